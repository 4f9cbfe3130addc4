"""The symbols around a hunk, from views that the model of its file could not place or has given up."""

import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import islice

from codemem.distill.edits.partial_file import PartialFile, sides
from codemem.model.episodes import FileChange, Hunk
from codemem.model.events import Viewed
from codemem.parsing.symbols import symbols_in, with_symbols

_MEMBER = re.compile(r"\b[A-Z]\w{0,80}+\.[A-Za-z_]\w{0,80}+")
_MAX_TEXT_CHARS = 8000
_MAX_HUNKS = 20
_MAX_DRIFT = 60
"""How many lines the edits above a place may have moved it."""
_MAX_JOINS = 4
_MAX_ANCHOR_LINES = 6
_MIN_ANCHOR_CHARS = 30


@dataclass(frozen=True, slots=True)
class NamedChange:
    """A change with all the symbols that its file shows."""

    change: FileChange
    owners: tuple[str, ...] = ()
    """For each of the first hunks, the last class seen above it, where unseen lines may hide another."""

    def with_classes(self, members: Collection[str]) -> FileChange:
        """An owner counts only if `members` bears it out."""
        hunks = list(self.change.hunks)
        for at, owner in enumerate(self.owners):
            names = tuple(
                f"{owner}.{name}" if f"{owner}.{name}" in members else name for name in hunks[at].symbols
            )
            if names != hunks[at].symbols:
                hunks[at] = replace(hunks[at], symbols=names)
        return replace(self.change, hunks=tuple(hunks))


def named(change: FileChange, after: PartialFile | None, views: Sequence[Viewed]) -> NamedChange:
    """`after` is the file with the change made, if the change could be placed."""
    lines = after.listed() if after else []
    if after and after.whole:
        return NamedChange(with_symbols(change, lines, whole=True))
    change = with_fuller_symbols(with_symbols(change, lines), views)
    return NamedChange(change, tuple(_owner(change.path, hunk, lines) for hunk in change.hunks[:_MAX_HUNKS]))


def with_fuller_symbols(change: FileChange, views: Sequence[Viewed]) -> FileChange:
    """A name is only ever lengthened, and only if all views agree."""
    if not views or change.status == "added":
        return change
    fuller = (_fuller(change, hunk, views) for hunk in change.hunks[:_MAX_HUNKS])
    return replace(change, hunks=(*fuller, *change.hunks[_MAX_HUNKS:]))


def members_named(text: str) -> list[str]:
    return _MEMBER.findall(text[:_MAX_TEXT_CHARS])


def _owner(path: str, hunk: Hunk, lines: Sequence[str | None]) -> str:
    if not (hunk.symbols and all(line[1:2] in " \t" for line in hunk.lines)):
        return ""
    above = (line for line in reversed(lines[: hunk.new_start]) if line and line[0].isalpha())
    return "".join(symbols_in(path, list(islice(above, 1))))


def _fuller(change: FileChange, hunk: Hunk, views: Sequence[Viewed]) -> Hunk:
    if hunk.symbols and all("." in symbol for symbol in hunk.symbols):
        return hunk
    after = sides(hunk)[1]
    readings = set()
    for above in {above for side in sides(hunk) for above in _texts_above(side, hunk.new_start, views)}:
        placed = replace(hunk, new_start=len(above) + bool(after))
        readings.add(with_symbols(replace(change, hunks=(placed,)), [*above, *after]).hunks[0].symbols)
    best = max(readings, key=lambda symbols: (len("".join(symbols)), symbols), default=())
    agreed = all(_extends(best, symbols) for symbols in (hunk.symbols, *readings))
    return replace(hunk, symbols=best) if agreed else hunk


def _extends(fuller: Sequence[str], symbols: Sequence[str]) -> bool:
    return all(any(f".{symbol}." in f".{name}." for name in fuller) for symbol in symbols)


def _texts_above(lines: Sequence[str], number: int, views: Sequence[Viewed]) -> Iterator[tuple[str, ...]]:
    """What stands above the lines, for each place at which a view has them. Overlapping views are joined."""
    for above in _preceding(lines, number, views):
        for _ in range(_MAX_JOINS):
            more = set(
                _preceding([*above[:_MAX_ANCHOR_LINES], *lines], number and number - len(above), views)
            )
            longest = max(more, key=len, default=())
            if not longest or any(longest[len(longest) - len(other) :] != other for other in more):
                break
            above = longest + above
        yield above


def _preceding(lines: Sequence[str], number: int, views: Sequence[Viewed]) -> Iterator[tuple[str, ...]]:
    anchor = tuple(lines[:_MAX_ANCHOR_LINES])
    for view in views if anchor else ():
        for at in _positions(view.lines, anchor):
            if not (number and view.start) or abs(view.start + at - number) <= _MAX_DRIFT:
                yield view.lines[:at]


def _positions(lines: tuple[str, ...], anchor: tuple[str, ...]) -> list[int]:
    """The anchor may run past the last line, if enough of it is left. Text that recurs is no anchor."""
    found = [
        at
        for at, line in enumerate(lines)
        if line == anchor[0]
        and (shown := lines[at : at + len(anchor)]) == anchor[: len(shown)]
        and sum(len(each.strip()) for each in shown) >= _MIN_ANCHOR_CHARS
    ]
    return found if len(found) <= _MAX_JOINS else []
