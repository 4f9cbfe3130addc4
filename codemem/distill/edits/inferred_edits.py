"""Edits that the history does not spell out, worked out from the text shown before and after them."""

from collections import Counter
from collections.abc import Sequence

from codemem.distill.edits.hunks import differences
from codemem.distill.edits.partial_file import PartialFile
from codemem.model.events import Splice

MIN_LANDMARK_CHARS = 12
MIN_SHARED = 0.5
"""Of the shorter text between two landmarks, the share of lines that the other must have too."""


def inferred(start: int, old: Sequence[str], new: Sequence[str]) -> list[Splice]:
    """What changed in `old`, found at `start`, between the first and last line that it shares with `new`."""
    places = _landmarks(new)
    shared = [(at, places[line]) for line, at in _landmarks(old).items() if line in places]
    if len(shared) < 2:
        return []
    (low, first), (high, last) = shared[0], shared[-1]
    before, after = old[low : high + 1], new[first : last + 1]
    kept = (Counter(before) & Counter(after)).total()
    if last <= first or kept < MIN_SHARED * min(len(before), len(after)):
        return []
    return differences(start + low, before, after)


def caught_up(partial: PartialFile, lines: Sequence[str]) -> PartialFile:
    """The partial file with the edits that a later view of it gives away."""
    splices = [splice for start, run in partial.runs() for splice in inferred(start, run, lines)]
    return partial.spliced(splices) if splices else partial


def shared_end(head: Sequence[str], lines: Sequence[str]) -> int:
    """Where the last lines of a file's head end in its new text, or 0."""
    last = list(head[-3:])
    if len("".join(last).strip()) < MIN_LANDMARK_CHARS:
        return 0
    ends = (at for at in range(len(last), len(lines) + 1) if list(lines[at - len(last) : at]) == last)
    return next(ends, 0)


def _landmarks(lines: Sequence[str]) -> dict[str, int]:
    counts = Counter(lines)
    telling = ((line, at) for at, line in enumerate(lines) if len(line.strip()) >= MIN_LANDMARK_CHARS)
    return {line: at for line, at in telling if counts[line] == 1}
