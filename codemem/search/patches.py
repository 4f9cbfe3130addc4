"""A fix as a diff that fits a card. It gives up tests, then context, then hunks, and only then lines."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from codemem.model.episodes import FileChange, Hunk
from codemem.parsing.diffs import format_diff
from codemem.parsing.inert import inert, inert_line
from codemem.parsing.paths import role

_MIN_CUT_CHARS = 200
_LISTED = 4


def essential(fix: Sequence[FileChange]) -> list[FileChange]:
    """The changes that make the fix work: its source and configuration, if it has any."""
    shown = [change for change in fix if change.hunks or change.status != "modified"]
    return [change for change in shown if role(change.path) in ("source", "config")] or shown


def diff_block(fix: Sequence[FileChange], room: int) -> str:
    """A fenced diff, and a line on what it leaves out, in at most `room` characters; or nothing."""
    core = essential(fix)
    if not core:
        return ""
    tests = [change for change in fix if change not in core and change.hunks and role(change.path) == "test"]
    for changes in ([*core, *tests], core, [_tightened(change) for change in core]):
        if len(block := _block(changes, fix)) <= room:
            return block
    return _cut(changes, room)


def essential_size(fix: Sequence[FileChange]) -> int:
    core = essential(fix)
    return len(_block(core, fix)) if core else 0


def _block(changes: Sequence[FileChange], fix: Sequence[FileChange]) -> str:
    shown = {change.path for change in changes}
    diff = format_diff(changes)
    block = _fenced(escaped := inert(diff))
    if escaped != diff:
        block += "\n(Line breaks or tags in this diff are escaped, so it may not apply as it is.)"
    if not all(change.exact for change in changes):
        block += "\n(The history shows this change only in part, so it may not apply as it is.)"
    if others := [change.path for change in fix if change.path not in shown]:
        more = f" and {len(others) - _LISTED} more" if len(others) > _LISTED else ""
        listed = " ".join(", ".join(others[:_LISTED]).split())
        block += f"\nAlso changed: {inert_line(listed)}{more}"
    return block


def _cut(changes: Sequence[FileChange], room: int) -> str:
    """As many whole hunks as fit, and the start of the first one that does not."""
    note = "\n(Cut to fit: this is only part of the diff.)"
    left = room - len(note) - len(_fenced("`" * 3))
    pieces: list[str] = []
    for piece in _pieces(changes):
        if len(piece) > left:
            if left >= _MIN_CUT_CHARS:
                pieces.append(piece[: piece.rfind("\n", 0, left) + 1])
            break
        pieces.append(piece)
        left -= len(piece)
    block = _fenced("".join(pieces)) + note
    return block if "\n@@" in block and len(block) <= room else ""


def _pieces(changes: Sequence[FileChange]) -> Iterator[str]:
    for change in changes:
        header, *hunks = re.split(r"^(?=@@ )", inert(format_diff([change])), flags=re.MULTILINE)
        for index, hunk in enumerate(hunks):
            yield hunk if index else header + hunk


def _tightened(change: FileChange) -> FileChange:
    return replace(change, hunks=tuple(map(_with_less_context, change.hunks)))


def _with_less_context(hunk: Hunk) -> Hunk:
    """One line on each side, which is the least that `git apply` can place."""
    changed = [index for index, line in enumerate(hunk.lines) if line.startswith(("+", "-"))]
    if not changed:
        return hunk
    skipped = max(0, changed[0] - 1)
    end = changed[-1] + 2
    if "".join(hunk.lines[end - 1 : end + 1]).count("\\ No newline"):
        end = len(hunk.lines)  # The mark of a missing line feed stays with its line.
    lines = hunk.lines[skipped:end]
    return replace(hunk, old_start=hunk.old_start + skipped, new_start=hunk.new_start + skipped, lines=lines)


def _fenced(diff: str) -> str:
    fence = "`" * max(3, 1 + max(map(len, re.findall("`+", diff)), default=0))
    return f"{fence}diff\n{diff}{fence}"
