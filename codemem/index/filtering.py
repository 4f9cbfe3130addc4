"""The episodes that pass some filters."""

import json
from dataclasses import replace

import msgspec

from codemem.index.catalog import Catalog
from codemem.index.joins import joined
from codemem.index.places import names_of
from codemem.model.episodes import StoredEpisode
from codemem.model.filters import Filters
from codemem.model.lessons import NoteTerms
from codemem.parsing.globs import bears_on
from codemem.parsing.words import folded

_CONDITIONS = {
    "since": "time >= :since",
    # A commit's milliseconds only keep the commits of one second in order.
    "until": "time < :until + 1000 and iif(kind = 'commit', time / 1000 * 1000, time) <= :until",
    "commits": """iif(kind = 'commit', number in (select number from json_each(:commits)
                  cross join sources on session_id = value cross join episodes on source = sources.key),
                  time >= coalesce(:after, time) and time <= coalesce(:before, time))""",
    "outcome": "outcome = :outcome",
    "kind": """(:kind in (kind, work)
               or (:kind = 'rule' and number in (select number from advice where is_standing)))""",
    # `claude` finds `claude-code`.
    "agent": "(agent = :agent or instr(agent, :agent || '-') = 1)",
    "author": "instr(author, :author)",
    "paths": """(number in (select number from places where path in (select value from json_each(:paths)))
                or number in (select value from json_each(:notes)))""",
    "metadata": """not exists (select 1 from json_each(:metadata) wanted where not exists (
                   select 1 from metadata m
                   where m.number = +facets.number and m.key = wanted.key and m.value = wanted.value))""",
}


def passing(catalog: Catalog, filters: Filters) -> list[int]:
    """Their numbers, the newest first. One search asks for its matches and again for its lessons."""
    return list(catalog.remembered(_passing, filters))


def _passing(catalog: Catalog, filters: Filters) -> list[int]:
    values = {
        "since": filters.since,
        "until": filters.until,
        "commits": filters.tags and json.dumps(filters.tags.commits),
        "after": filters.tags and filters.tags.since,
        "before": filters.tags and filters.tags.until,
        "outcome": filters.outcome or None,
        "kind": filters.kind or None,
        "agent": folded(filters.agent) or None,
        "author": folded(filters.author) or None,
        "paths": json.dumps(names_of(catalog, filters.path)) if filters.path else None,
        "notes": json.dumps(_notes_on(catalog, filters.path)) if filters.path else None,
        "metadata": json.dumps(filters.metadata) if filters.metadata else None,
    }
    wanted = " and ".join(condition for name, condition in _CONDITIONS.items() if values[name] is not None)
    query = f"select number from facets where {wanted or 'true'} order by time desc, number desc"
    return [number for (number,) in catalog.named_rows(query, values)]


def timeline(catalog: Catalog, filters: Filters, limit: int) -> list[StoredEpisode]:
    """Newest first. A commit gives way to the session that made it, where both pass."""
    shown: list[StoredEpisode] = []
    with catalog.transaction():
        numbers = passing(catalog, filters)
        allowed = set(numbers)
        for number in numbers:
            if len(shown) >= limit:
                break
            [kept] = joined(catalog, catalog.numbered([number]))
            if not (
                kept.made_in and _is_shown_by(catalog.starting_with(kept.made_in), kept, allowed, catalog)
            ):
                shown.append(_under_its_commits_title(catalog, kept))
    return shown


def time_of_release(catalog: Catalog, tag: str) -> int | None:
    """That of the oldest stored commit at or after the tag."""
    time: int | None = catalog.column("select min(time) from facets where release = ?", tag)[0]
    return time


def _is_shown_by(
    sessions: list[StoredEpisode], commit: StoredEpisode, allowed: set[int], catalog: Catalog
) -> bool:
    own = joined(catalog, (each for each in sessions if each.number in allowed))
    return any(each.committed_as == commit.episode.version.commit for each in own)


def _under_its_commits_title(catalog: Catalog, kept: StoredEpisode) -> StoredEpisode:
    """The commit is not listed, and says better than a request what was done in the end."""
    if kept.committed_as and (commits := catalog.of_session(kept.committed_as)):
        return replace(kept, episode=replace(kept.episode, task=commits[0].episode.task))
    return kept


def _notes_on(catalog: Catalog, path: str) -> list[int]:
    rows = catalog.rows("select number, note from advice where is_standing and note is not null")
    return [
        number for number, note in rows if bears_on(msgspec.json.decode(note, type=NoteTerms).paths, path)
    ]
