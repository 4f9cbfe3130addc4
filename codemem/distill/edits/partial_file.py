"""A sparse, immutable model of one file: the lines of it that were seen, and the edits made to it."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

from codemem.model.episodes import Hunk
from codemem.model.events import Splice

MAX_LISTED_LINES = 60_000


def sides(hunk: Hunk) -> tuple[list[str], list[str]]:
    """The hunk's lines before and after the change."""
    before = [line[1:] for line in hunk.lines if not line.startswith(("+", "\\"))]
    after = [line[1:] for line in hunk.lines if not line.startswith(("-", "\\"))]
    return before, after


def alike(one: str, other: str) -> bool:
    """Viewers expand tabs and drop trailing blanks."""
    return one == other or one.rstrip().expandtabs() == other.rstrip().expandtabs()


def narrowed(start: int, old: Sequence[str], new: Sequence[str]) -> Splice:
    """The splice that turns `old`, found at `start`, into `new`, less the lines shared at each end."""
    head, tail, most = 0, 0, min(len(old), len(new))
    while head < most and old[head] == new[head]:
        head += 1
    while head + tail < most and old[-1 - tail] == new[-1 - tail]:
        tail += 1
    return Splice(start + head, start + len(old) - tail, tuple(new[head : len(new) - tail]))


def _growth(edit: Splice) -> int:
    return len(edit.lines) - (edit.end - edit.start)


@dataclass(frozen=True)
class PartialFile:
    """Lines count from 0. The fields speak of the original's lines, the methods of the current ones."""

    known: Mapping[int, str] = field(default_factory=dict)
    edits: tuple[Splice, ...] = ()
    """In order, and never touching each other."""
    length: int | None = None
    unterminated: tuple[bool, bool] = (False, False)
    """Whether the original, and the current text, lack a final line feed."""

    @cached_property
    def current(self) -> Mapping[int, str]:
        if not self.edits:
            return self.known
        lines: dict[int, str] = {}
        shift, passed = 0, 0
        for index in sorted(self.known):
            while passed < len(self.edits) and self.edits[passed].end <= index:
                shift += _growth(self.edits[passed])
                passed += 1
            if passed == len(self.edits) or index < self.edits[passed].start:
                lines[index + shift] = self.known[index]
        for start, edit in self.placed():
            lines.update(enumerate(edit.lines, start))
        return lines

    @property
    def size(self) -> int | None:
        return None if self.length is None else self.length + sum(map(_growth, self.edits))

    @property
    def whole(self) -> bool:
        return len(self.current) == self.size

    def placed(self) -> Iterator[tuple[int, Splice]]:
        """Each edit, after the line at which it now starts."""
        shift = 0
        for edit in self.edits:
            yield edit.start + shift, edit
            shift += _growth(edit)

    def listed(self) -> list[str | None]:
        """The current lines, None where unseen. One more None stands for an unseen end."""
        size = self.size if self.size is not None else max(self.current, default=-1) + 2
        return list(map(self.current.get, range(size))) if size <= MAX_LISTED_LINES else [None]

    def runs(self) -> Iterator[tuple[int, list[str]]]:
        """Each stretch of consecutive known lines, after its start."""
        lines = self.current
        for start in sorted(index for index in lines if index - 1 not in lines):
            end = start
            while end in lines:
                end += 1
            yield start, [lines[index] for index in range(start, end)]

    def agrees(self, start: int, lines: Sequence[str], ends: bool = False) -> bool:
        current, size, end = self.current, self.size, start + len(lines)
        if size is not None and any(line.strip() for line in lines[max(0, size - start) :]):
            return False
        if ends and any(index >= end and line.strip() for index, line in current.items()):
            return False
        return all(alike(current[at], line) for at, line in enumerate(lines, start) if at in current)

    def seeing(self, start: int, lines: Sequence[str], ends: bool = False) -> "PartialFile":
        """Fill in the original from lines that agree with the current text."""
        size = self.size
        shown = lines if size is None else lines[: max(0, size - start)]
        fresh = {at: line for at, line in enumerate(shown, start) if at not in self.current}
        if self.edits:
            fresh = self._in_original(fresh)
        length = self.length
        if ends and length is None:
            end = max(start + len(lines), max(self.current, default=-1) + 1)
            length = end - sum(map(_growth, self.edits))
        if not fresh and length == self.length:
            return self
        return replace(self, known={**self.known, **fresh}, length=length)

    def _in_original(self, lines: dict[int, str]) -> dict[int, str]:
        original, shift, passed = {}, 0, 0
        for index, line in lines.items():
            while passed < len(self.edits) and self.edits[passed].start + shift <= index:
                shift += _growth(self.edits[passed])
                passed += 1
            original[index - shift] = line
        return original

    def spliced(self, splices: Iterable[Splice]) -> "PartialFile":
        """Apply splices that do not overlap, all numbered by the current lines."""
        size = self.size
        done: list[Splice] = []
        waiting = list(self.placed())[::-1]
        shift = 0  # Current less original line numbers, for the text before the waiting edits.
        reach = -1  # The current line at which the last of `done` ends.
        rest: tuple[str, ...] = ()  # What an earlier edit wrote past the last splice.
        for splice in sorted(splices, key=lambda splice: (splice.start, splice.end)):
            start = max(0, splice.start if size is None else min(splice.start, size))
            end = max(start, splice.end if size is None else min(splice.end, size))
            if start == end and not splice.lines:
                continue
            while waiting and waiting[-1][0] <= start:
                at, edit = waiting.pop()
                done.append(edit)
                shift, reach, rest = shift + _growth(edit), at + len(edit.lines), edit.lines
            if start <= reach:
                last = done.pop()
                first, kept = last.start, last.lines[: len(last.lines) - min(reach - start, len(rest))]
            else:
                first, kept = start - shift, ()
            while waiting and waiting[-1][0] <= end:
                at, edit = waiting.pop()
                shift, reach, rest = shift + _growth(edit), at + len(edit.lines), edit.lines
            rest = rest[max(0, len(rest) - (reach - end)) :] if end < reach else ()
            reach = max(reach, end)
            done.append(Splice(first, reach - shift, kept + splice.lines + rest))
        return replace(self, edits=(*done, *(edit for _, edit in reversed(waiting))))

    def patched(self, hunks: Sequence[Hunk]) -> "PartialFile | None":
        """Apply hunks at the lines that they name; None if they have no numbers or do not fit there."""
        partial, splices, reach = self, [], 0
        shown: dict[int, str] = {}
        for hunk in hunks:
            before, after = sides(hunk)
            start = hunk.old_start - bool(before)
            if start < reach or not self.agrees(start, before):
                return None
            reach = start + len(before)
            shown.update(enumerate(before, start))
            splices.append(narrowed(start, before, after))
        fresh = {at: line for at, line in shown.items() if at not in self.current}
        partial = replace(self, known={**self.known, **self._in_original(fresh)})
        last = hunks[-1].lines if hunks else ()
        marked = {last[at - 1][:1] for at, line in enumerate(last) if at and line.startswith("\\")}
        if marked:
            endings = (bool(marked - {"+"}), bool(marked - {"-"}))
            partial = replace(partial.seeing(reach, (), ends=True), unterminated=endings)
        return partial.spliced(splices)

    def rebased(self) -> "PartialFile":
        """The current text as an original."""
        return PartialFile(self.current, (), self.size, (self.unterminated[1],) * 2)

    def unedited(self) -> "PartialFile":
        return PartialFile(self.known, (), self.length, (self.unterminated[0],) * 2)

    def inverted(self) -> "PartialFile":
        """The way from the current text back to the original, as far as that is known."""
        back = [
            Splice(
                start, start + len(edit.lines), tuple(self.known[at] for at in range(edit.start, edit.end))
            )
            for start, edit in self.placed()
            if self.knows(edit.start, edit.end)
        ]
        return self.rebased().spliced(back)

    def knows(self, start: int, end: int) -> bool:
        """Whether all these lines of the original were seen."""
        return all(index in self.known for index in range(start, end))
