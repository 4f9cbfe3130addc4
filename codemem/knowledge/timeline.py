"""Episodes as the entries of a timeline, and the filters that pick them."""

from collections.abc import Callable, Mapping
from datetime import date, datetime
from typing import Any, TypedDict

from codemem.checkout import Checkout
from codemem.errors import InvalidInput
from codemem.index.facets import kind_of
from codemem.knowledge.statements import short_id
from codemem.model.episodes import StoredEpisode
from codemem.model.filters import KINDS, OUTCOMES, BetweenTags, Filters
from codemem.parsing.globs import is_pattern, matcher
from codemem.parsing.inert import inert_line
from codemem.parsing.times import span_of
from codemem.plumbing.text import encodable
from codemem.search.card_text import clip, iso_time, worked_by
from codemem.sources.cleaning import cleaned

_TITLE_CHARS, _NAME_CHARS, _MAX_PATHS = 120, 40, 20
_CHOICES: dict[str, tuple[str, ...]] = {"outcome": OUTCOMES, "kind": KINDS}

ReleaseFinder = Callable[[str], int | None]
"""The time of a tag, going by the stored commits."""


class FilterArguments(TypedDict, total=False):
    path: str | None
    since: str | date | None
    until: str | date | None
    outcome: str | None
    kind: str | None
    agent: str | None
    author: str | None
    metadata: Mapping[str, str] | None


def read_filters(
    given: Mapping[str, Any], checkout: Checkout | None, time_of_release: ReleaseFinder
) -> Filters | None:
    """None if there are none. A bad one raises InvalidInput that names it."""
    if unknown := sorted(given.keys() - FilterArguments.__annotations__.keys()):
        raise TypeError(f"got an unexpected keyword argument {unknown[0]!r}")
    values = {name: _value(name, value) for name, value in given.items() if value not in (None, {})}
    times: dict[str, int] = {}
    tags: dict[str, str] = {}
    for name in values.keys() & {"since", "until"}:
        if checkout and (tagged := checkout.time_of_tag(values[name])) is not None:
            tags[name], times[name] = values.pop(name), tagged
        else:
            values[name] = times[name] = _time(name, values[name], time_of_release)
    if len(times) == 2 and times["since"] > times["until"]:
        raise InvalidInput("since is later than until")
    if checkout and tags:
        commits = checkout.commits_between(tags.get("since", ""), tags.get("until", ""))
        values["tags"] = BetweenTags(tuple(commits), **{name: times[name] for name in tags})
    return Filters(**values) if values else None


def entry_of(kept: StoredEpisode) -> dict[str, Any]:
    episode = kept.episode
    return {
        "id": kept.id,
        "created_at": iso_time(kept.time),
        "kind": kind_of(episode, kept.session_id),
        "work": episode.kind if episode.fix else "",
        "outcome": episode.verdict.outcome,
        "title": clip(episode.title, _TITLE_CHARS),
        "paths": episode.paths[:_MAX_PATHS],
        "author": episode.author,
        "agent": episode.agent,
        "session_id": kept.session_id,
        "commit": episode.version.commit if episode.is_commit else kept.committed_as,
        "reverted_by": episode.reverted_by,
        "metadata": dict(episode.metadata),
    }


def entry_line(entry: Mapping[str, Any]) -> str:
    """In local time, as the days of a filter are."""
    when = datetime.fromisoformat(entry["created_at"]).astimezone().strftime("%Y-%m-%d %H:%M")
    outcome = "reverted" if entry["reverted_by"] else entry["outcome"].removeprefix("unverified")
    what = ", ".join(filter(None, [" ".join(filter(None, [entry["kind"], entry["commit"][:7]])), outcome]))
    who = clip(worked_by(entry["author"], entry["agent"]), _NAME_CHARS)
    paths = entry["paths"]
    where = paths[0] + (f" +{len(paths) - 1}" if paths[1:] else "") if paths else ""
    return inert_line(
        " · ".join(filter(None, [f"{when} {short_id(entry['id'])} {what}", who, entry["title"], where]))
    )


def _value(name: str, value: object) -> Any:
    if name == "metadata":
        return _pairs(value)
    text = value.isoformat() if isinstance(value, date) else value
    if not (isinstance(text, str) and (text := encodable(text.strip()))):
        raise InvalidInput(f"{name} must be a string that is not blank")
    if text not in (allowed := _CHOICES.get(name, (text,))):
        raise InvalidInput(f"{name} must be one of {', '.join(allowed)}, not {text[:40]!r}")
    if name == "path" and is_pattern(text):
        matcher((text,))
    return text


def _time(name: str, text: str, time_of_release: ReleaseFinder) -> int:
    if span := span_of(text, datetime.now()):
        return span[name == "until"]
    if (time := time_of_release(text)) is None:
        raise InvalidInput(
            f"{name}: {text[:60]!r} is neither a tag nor a time such as 2026-01-31, 2026-01-31T09:00, "
            "yesterday, monday or 2 weeks ago"
        )
    return time


def _pairs(value: object) -> dict[str, str]:
    if not isinstance(value, Mapping) or not all(
        isinstance(each, str) for pair in value.items() for each in pair
    ):
        raise InvalidInput("metadata must be an object whose values are strings")
    return cleaned(dict(value))
