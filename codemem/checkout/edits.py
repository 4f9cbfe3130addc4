"""Whether a file still shows the lines of a change."""

from collections.abc import Callable, Iterator, Sequence
from itertools import groupby

from codemem.checkout.source import Passage, Source, defines, squeeze
from codemem.model.episodes import FileChange, Hunk

_MAX_LINES = 400
"""The start of a longer hunk tells enough."""
_TELLING_RUN = 3


def hunks_at(changes: Sequence[FileChange], symbol: str) -> list[Hunk]:
    hunks = [hunk for change in changes for hunk in change.hunks]
    return [hunk for hunk in hunks if symbol in hunk.symbols] or hunks


def side(hunk: Hunk, sign: str) -> list[str]:
    """The lines before (`-`) or after (`+`) a hunk, with their context."""
    return [line[1:] for line in hunk.lines[:_MAX_LINES] if line.startswith((" ", sign))]


def net_definition(path: str, hunks: Sequence[Hunk], symbol: str) -> int:
    """1 if the hunks brought the symbol into being, -1 if they deleted it, otherwise 0."""
    added = defines(path, (line for hunk in hunks for line in hunk.added), symbol)
    removed = defines(path, (line for hunk in hunks for line in hunk.removed), symbol)
    return added - removed


def is_applied(hunks: Sequence[Hunk], source: Source, symbol: str = "", exact: bool = True) -> bool:
    """Whether the added lines are there and the removed ones are not back, around a symbol or anywhere."""
    if not symbol:
        return _shows(hunks, Passage(source.lines), exact)
    # The symbol's own lines usually settle it, without a parse of the whole file.
    own = Passage(line for found in source.find(symbol) for line in source.body(found))
    symbols = {symbol, *(name for hunk in hunks for name in hunk.symbols)}
    if len(symbols) == 1 and any(hunk.added for hunk in hunks) and _shows(hunks, own, exact):
        return True
    if not all(squeeze([line]) in source.squeezed for hunk in hunks for line in hunk.added[:_MAX_LINES]):
        return False
    return _shows(hunks, Passage(source.around(symbols)), exact)


def _shows(hunks: Sequence[Hunk], today: Passage, exact: bool) -> bool:
    def has(lines: Sequence[str]) -> bool:
        # An inexact hunk may hold parts of lines.
        return today.has(lines) if exact else squeeze(lines) in today.text

    kept = Passage(line for hunk in hunks for line in side(hunk, "+"))
    for hunk in hunks:
        if not _has_added(hunk, has):
            return False
        for removed in _removals(hunk):
            is_telling = not (kept.has(removed) if exact else squeeze(removed) in kept.text)
            if is_telling and has(removed):
                return False
    return True


def _has_added(hunk: Hunk, has: Callable[[Sequence[str]], bool]) -> bool:
    added = (run for sign, run in _runs(hunk) if sign == "+")
    return all(has(run) or all(has([line]) for line in run) for run in added)


def _removals(hunk: Hunk) -> Iterator[list[str]]:
    """Each removed run with the line above it, and with the one below: a short one may be common."""
    runs = _runs(hunk)
    for at, (sign, run) in enumerate(runs):
        if sign != "-":
            continue
        above = [lines[-1] for sign, lines in runs[:at] if sign != "+"][-1:]
        below = [lines[0] for sign, lines in runs[at + 1 :] if sign != "+"][:1]
        if len(run) >= _TELLING_RUN:
            yield run
        if above:
            yield above + run
        if below or not above:
            yield run + below


def _runs(hunk: Hunk) -> list[tuple[str, list[str]]]:
    lines = (line for line in hunk.lines[:_MAX_LINES] if line[1:].strip() and line[0] != "\\")
    return [(sign, [line[1:] for line in run]) for sign, run in groupby(lines, key=lambda line: line[0])]
