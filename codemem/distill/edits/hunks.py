"""A partial file's edits as hunks that `git apply` or `patch` accepts."""

from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher

from codemem.distill.edits.partial_file import PartialFile, narrowed
from codemem.model.episodes import Hunk
from codemem.model.events import Splice
from codemem.parsing.diffs import NO_NEWLINE

CONTEXT = 3
PATCH_FUZZ = 2
MAX_COMPARISONS = 250_000
_LAST = "\n"  # No line holds it, so it can mark one that lacks its line feed.


def differences(start: int, old: Sequence[str], new: Sequence[str]) -> list[Splice]:
    """The small splices that turn `old`, found at `start`, into `new`."""
    core = narrowed(0, old, new)
    old, start = old[core.start : core.end], start + core.start
    if not old and not core.lines:
        return []
    if len(old) * len(core.lines) > MAX_COMPARISONS:
        return _between_landmarks(start, old, core.lines)
    return [
        Splice(start + low, start + high, core.lines[first:last])
        for kind, low, high, first, last in SequenceMatcher(None, old, core.lines, False).get_opcodes()
        if kind != "equal"
    ]


def _between_landmarks(start: int, old: Sequence[str], new: tuple[str, ...]) -> list[Splice]:
    """For long texts, in linear time: keep in step at the pairs of lines that `new` has only once."""
    places: dict[tuple[str, str], int] = {}
    for at in range(len(new) - 1):
        pair = (new[at], new[at + 1])
        places[pair] = -1 if pair in places else at
    splices, low, first = [], 0, 0
    for high in range(len(old) - 1):
        last = places.get((old[high], old[high + 1]), -1)
        if last >= first:
            splices.append(narrowed(start + low, old[low:high], new[first:last]))
            low, first = high + 1, last + 1
    splices.append(narrowed(start + low, old[low:], new[first:]))
    return [splice for splice in splices if splice.lines or splice.end > splice.start]


def hunks_of(partial: PartialFile) -> tuple[tuple[Hunk, ...], bool]:
    """The net change, and whether it is complete enough to apply."""
    partial = _with_marked_endings(partial)
    edits = [small for group in _groups(partial, partial.edits) for small in _refined(partial, group)]
    hunks, shift, exact = [], 0, True
    for group in _groups(partial, edits):
        hunk = _hunk(partial, group, shift)
        shift += sum(len(edit.lines) - (edit.end - edit.start) for edit in group)
        floats = partial.length != 0 and len(hunk.added) == len(hunk.lines)
        exact = exact and not floats and partial.knows(group[0].start, group[-1].end)
        if hunk.added or hunk.removed:
            hunks.append(hunk)
    return tuple(hunks), exact


def _with_marked_endings(partial: PartialFile) -> PartialFile:
    if not any(partial.unterminated) or partial.length is None or partial.size is None:
        return partial
    old, new = partial.length - 1, partial.size - 1
    known = dict(partial.known)
    if old in known and partial.unterminated[0]:
        known[old] += _LAST
    # Rewriting both last lines brings them into the comparison, whichever of them has the mark.
    touched = [Splice(old, old + 1, (partial.known[old],))] if old in known else []
    if touched and not any(edit.start <= old < edit.end for edit in partial.edits):
        at = old + sum(len(e.lines) - (e.end - e.start) for e in partial.edits if e.end <= old)
        partial = partial.spliced([Splice(at, at + 1, touched[0].lines)])
    if new in partial.current:
        partial = partial.spliced(
            [Splice(new, new + 1, (partial.current[new] + _LAST * partial.unterminated[1],))]
        )
    return PartialFile(known, partial.edits, partial.length)


def _groups(partial: PartialFile, edits: Sequence[Splice]) -> Iterator[list[Splice]]:
    """Edits so close that their context would overlap."""
    group: list[Splice] = []
    for edit in edits:
        if group and not (
            edit.start - group[-1].end <= 2 * CONTEXT and partial.knows(group[-1].end, edit.start)
        ):
            yield group
            group = []
        group.append(edit)
    if group:
        yield group


def _refined(partial: PartialFile, group: list[Splice]) -> list[Splice]:
    start, end = group[0].start, group[-1].end
    if not partial.knows(start, end):
        return group
    new: list[str] = []
    reach = start
    for edit in group:
        new += [*(partial.known[at] for at in range(reach, edit.start)), *edit.lines]
        reach = edit.end
    return differences(start, [partial.known[at] for at in range(start, end)], new)


def _hunk(partial: PartialFile, group: list[Splice], shift: int) -> Hunk:
    known, start, end = partial.known, group[0].start, group[-1].end
    while end < group[-1].end + CONTEXT and end in known:
        end += 1
    # Without trailing context git looks only at the file's end; `patch` copes if its fuzz covers the rest.
    lead = PATCH_FUZZ if end == group[-1].end != partial.length else CONTEXT
    while start > group[0].start - lead and start - 1 in known:
        start -= 1
    lines: list[str] = []
    reach = start
    for edit in group:
        lines += (" " + known[at] for at in range(reach, edit.start))
        lines += ("-" + known[at] for at in _seen(partial, edit))
        lines += ("+" + line for line in edit.lines)
        reach = edit.end
    lines += (" " + known[at] for at in range(reach, end))
    has_old, has_new = (any(line[0] != sign for line in lines) for sign in "+-")
    marked = (part for line in lines for part in ((line[:-1], NO_NEWLINE) if line[-1] == _LAST else (line,)))
    return Hunk(start + has_old, start + shift + has_new, tuple(marked))


def _seen(partial: PartialFile, edit: Splice) -> Sequence[int]:
    span = range(edit.start, edit.end)
    return span if partial.knows(edit.start, edit.end) else sorted(at for at in partial.known if at in span)
