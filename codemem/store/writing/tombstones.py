"""What is kept of forgotten records."""

from collections.abc import Sequence
from itertools import groupby, pairwise

from codemem.index.twins import edits_of
from codemem.model.entries import Tombstone, Turn
from codemem.model.episodes import Episode
from codemem.model.fingerprints import LOST, check_of, fingerprint_of, hash_of, hashed_line, is_said
from codemem.model.records import Erased, Prompt, Prose, Record, ToolCall, WorkContext, time_of

_DISTINCT_PROSE_CHARS = 200


def tombstone_for(
    source: str, records: Sequence[Record], episode: Episode | None = None, is_for_good: bool = True
) -> Tombstone:
    said = list(filter(is_said, records))
    turns = tuple(_turn(said[turn.start : turn.stop]) for turn in turns_in(said))
    if episode is None or episode.is_commit:
        return Tombstone(source, turns, is_for_good)
    has_twins = is_for_good and episode.verdict.outcome != "failed"
    changes = (*episode.fix, *(change for attempt in episode.attempts for change in attempt.changes))
    lines = {hashed_line(c.path, line) for c in changes for hunk in c.hunks for line in hunk.added} - {0}
    edits = hashed_edits(episode) if has_twins else ()
    return Tombstone(source, turns, is_for_good, tuple(sorted(edits)), tuple(sorted(lines)))


def tombstones_for_gaps(source: str, records: Sequence[Record]) -> list[Tombstone]:
    """For records that were erased with no tombstone, as format 1 did."""
    context = Erased(check_of(WorkContext()))
    known = (
        record for record in records if record not in (context, LOST) and not isinstance(record, WorkContext)
    )
    runs = groupby(known, key=lambda record: isinstance(record, Erased))
    return [
        Tombstone(source, checks=tuple(map(check_of, run)), is_from_format_1=True)
        for is_gap, run in runs
        if is_gap
    ]


def turns_in(said: Sequence[Record]) -> list[range]:
    starts = [at for at, record in enumerate(said) if at == 0 or isinstance(record, Prompt)]
    return [range(*bounds) for bounds in pairwise([*starts, len(said)])]


def is_distinct(record: Record) -> bool:
    """No other session would have the same by chance."""
    if isinstance(record, ToolCall):
        return bool(record.id)
    return isinstance(record, Prose) and len(record.text) >= _DISTINCT_PROSE_CHARS


def hashed_edits(episode: Episode) -> set[int]:
    return {hash_of(*edit) for edit in edits_of(episode)}


def _turn(records: Sequence[Record]) -> Turn:
    is_own = isinstance(records[0], Prompt) and any(map(is_distinct, records))
    return Turn(tuple(map(fingerprint_of, records)), time_of(records[0]), is_own)
