"""From format 1, which forgot by an episode's position and title, to erased records and their tombstones."""

from collections.abc import Sequence
from dataclasses import replace

from codemem.distill.distiller import distill
from codemem.distill.tasks.conversation import MAX_TASK_CHARS
from codemem.model.digests import digest
from codemem.model.entries import HiddenEpisode, Tombstone, episode_id
from codemem.model.episodes import Episode
from codemem.model.fingerprints import check_of
from codemem.model.records import Commit, Copied, Erased, Note, Prompt, Reverted, WorkContext
from codemem.parsing.requests import task_of
from codemem.sources.reader import Reader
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
    keys = _task_keys(source)
    # A mark whose place holds another title has been left behind by a rewrite, and proves nothing.
    titles = {
        task for at, task in marked.items() if keys.get(at) == task or isinstance(source.records[at], Erased)
    }
    starts = {*marked, *(at for at, key in keys.items() if key in tasks.values())}
    forgotten = [gap.checks for gap in gaps]
    found: list[tuple[list[int], Tombstone]] = [([], gap) for gap in gaps]
    for span in _unshown_spans(source, shown, starts):
        positions = source.said(span.start, span.stop)
        records = [source.records[at] for at in positions]
        is_namesake = span.start not in marked and keys.get(span.start) in titles
        checks = tuple(map(check_of, records))
        if positions and not (is_namesake and checks not in forgotten):
            forgotten.append(checks)
            # No edits: format 1 kept the commit of a forgotten session, and an upgrade takes nothing away.
            tombstone = tombstone_for(
                source.key, records, _work_in(source, span), bool(marked.get(span.start, True))
            )
            found.append((positions, replace(tombstone, edits=(), is_from_format_1=True)))
    return found


def _task_keys(source: SourceDraft) -> dict[int, str]:
    """How format 1 knew an episode that began at a prompt, at the start, or after a gap."""
    reader, keys, opening = Reader(), {}, [0]
    for at, record in enumerate(source.records):
        if isinstance(record, Erased | Copied):
            reader, opening = Reader(), [at + 1]
        elif isinstance(record, Note):
            keys[at] = digest(source.key, record.text[:MAX_TASK_CHARS])
        elif not isinstance(record, Commit | Reverted):
            for event in reader.feed(record):
                if isinstance(event, Prompt):
                    keys |= dict.fromkeys(
                        [at, *opening], digest(source.key, task_of(event.text)[:MAX_TASK_CHARS])
                    )
                    opening = []
    return keys


def _unshown_spans(source: SourceDraft, shown: set[int], starts: set[int]) -> list[range]:
    """Format 1's hidden episodes, told by their marks and titles, since today's boundaries are others."""
    spans: list[range] = []
    for at, record in enumerate(source.records):
        if at not in shown and not isinstance(record, Erased):
            if spans and spans[-1].stop == at and not (at in starts and source.said(spans[-1].start, at)):
                spans[-1] = range(spans[-1].start, at + 1)
            else:
                spans.append(range(at, at + 1))
    return spans


def _work_in(source: SourceDraft, span: range) -> Episode:
    """All that was changed and tried there, as one episode."""
    contexts = [each for each in source.records[: span.start] if isinstance(each, WorkContext)]
    parts = distill([*contexts, *source.records[span.start : span.stop]])
    fix = tuple(change for each in parts for change in each.fix)
    attempts = tuple(attempt for each in parts for attempt in each.attempts)
    return Episode(
        span.start, span.stop, "", fix, attempts=attempts, is_commit=any(x.is_commit for x in parts)
    )
