"""From format 1, which forgot by an episode's position and title, to erased records and their tombstones."""

from collections.abc import Sequence
from dataclasses import replace

from codemem.distill.distiller import distill
from codemem.model.entries import HiddenEpisode, Tombstone, digest, episode_id
from codemem.model.episodes import Episode
from codemem.model.fingerprints import check_of
from codemem.model.records import Erased
from codemem.store.writing.sources import SourceDraft
from codemem.store.writing.tombstones import tombstone_for, tombstones_for_gaps


def hidden_in(
    source: SourceDraft, hidden: Sequence[HiddenEpisode], user_id: str
) -> list[tuple[list[int], Tombstone]]:
    """The positions to erase, with their tombstones.

    They are those that no stored episode covers, except other work that was hidden only for its title.
    """
    if not hidden:
        return []
    gaps = tombstones_for_gaps(source.key, source.records)
    tasks = {mark.id: mark.task for mark in hidden}
    marked = {
        at: tasks[x]
        for at in range(len(source.records))
        if (x := episode_id(user_id, source.key, at)) in tasks
    }
    shown = {at for row in source.rows for at in range(row.episode.start, row.episode.end)}
    episodes = distill(source.records)
    # A mark whose place holds another title has been left behind by a rewrite, and proves nothing.
    titles = {
        _task_key(source.key, each)
        for each in episodes
        if marked.get(each.start) == _task_key(source.key, each)
    }
    titles |= {task for at, task in marked.items() if isinstance(source.records[at], Erased)}
    forgotten = [gap.checks for gap in gaps]
    found: list[tuple[list[int], Tombstone]] = [([], gap) for gap in gaps]
    for episode in episodes:
        span = range(episode.start, episode.end)
        positions = [at for at in source.said(episode.start, episode.end) if at not in shown]
        records = [source.records[at] for at in positions]
        is_namesake = marked.keys().isdisjoint(span) and _task_key(source.key, episode) in titles
        checks = tuple(map(check_of, records))
        if positions and not (is_namesake and checks not in forgotten):
            forgotten.append(checks)
            is_for_good = all(marked[at] for at in span if at in marked)
            # No edits: format 1 kept the commit of a forgotten session, and an upgrade takes nothing away.
            tombstone = tombstone_for(source.key, records, episode, is_for_good)
            found.append((positions, replace(tombstone, edits=(), is_from_format_1=True)))
    return found


def _task_key(source: str, episode: Episode) -> str:
    return digest(source, episode.task or " ".join(change.path for change in episode.fix))
