"""A fix as a diff that fits a card. It gives up tests, then context, then hunks, and only then lines.

What bears on the query comes first. A whole diff keeps each file's hunks in order, so that it applies.
"""

import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace

from codemem.model.episodes import FileChange, Hunk
from codemem.parsing.diffs import format_diff
from codemem.parsing.inert import inert, inert_line
from codemem.parsing.paths import role
from codemem.search.passages import KeyTerms, share_in, text_of_hunk

_MIN_CUT_CHARS = 200
_LISTED = 4
_STEP = 0.05
_ANY: KeyTerms = {}

Paths = Collection[str]


def diff_block(fix: Sequence[FileChange], room: int, wanted: KeyTerms = _ANY, deleted: Paths = ()) -> str:
    """A fenced diff, and a line on what it leaves out, in at most `room` characters; or nothing."""
    core = _essential(fix, deleted)
    if not core:
        return ""
    core.sort(key=lambda change: -max((_bearing(change, hunk, wanted) for hunk in change.hunks), default=0))
    living = [each for each in fix if each.path not in deleted]
    for changes in ([*core, *_tests(fix, core)], core, [_tightened(change) for change in core]):
        if len(block := _block(changes, living)) <= room:
            return block
    return _cut(changes, room, wanted)


def diff_size(fix: Sequence[FileChange], deleted: Paths = (), with_tests: bool = False) -> int:
    core = _essential(fix, deleted)
    living = [each for each in fix if each.path not in deleted]
    return len(_block([*core, *_tests(fix, core)] if with_tests else core, living)) if core else 0


def _essential(fix: Sequence[FileChange], deleted: Paths) -> list[FileChange]:
    """The changes that make the fix work: its source and configuration, in files that still exist."""
    shown = [change for change in fix if change.hunks or change.status != "modified"]
    core = [change for change in shown if role(change.path) in ("source", "config")] or shown
    return [change for change in core if change.path not in deleted or change.status == "deleted"] or core


def _tests(fix: Sequence[FileChange], core: Sequence[FileChange]) -> list[FileChange]:
    return [change for change in fix if change not in core and change.hunks and role(change.path) == "test"]


def _bearing(change: FileChange, hunk: Hunk, wanted: KeyTerms) -> float:
    """In steps, so that a word or two do not upset the order in which the work was done."""
    return share_in(text_of_hunk(change, hunk), wanted) // _STEP if wanted else 0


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


def _cut(changes: Sequence[FileChange], room: int, wanted: KeyTerms) -> str:
    """As many whole hunks as fit, and the start of the first one that does not."""
    note = "\n(Cut to fit: this is only part of the diff.)"
    left = room - len(note) - len(_fenced("`" * 3))
    pieces: list[str] = []
    for piece in _pieces(changes, wanted):
        if len(piece) > left:
            if left >= _MIN_CUT_CHARS:
                pieces.append(piece[: piece.rfind("\n", 0, left) + 1])
            break
        pieces.append(piece)
        left -= len(piece)
    block = _fenced("".join(pieces)) + note
    return block if "\n@@" in block and len(block) <= room else ""


def _pieces(changes: Sequence[FileChange], wanted: KeyTerms) -> Iterator[str]:
    """Each hunk, under its file's header unless the one before it is of the same file."""
    hunks = [(change, hunk) for change in changes for hunk in change.hunks]
    last = ""
    for change, hunk in sorted(hunks, key=lambda pair: -_bearing(pair[0], pair[1], wanted)):
        header, mark, body = inert(format_diff([replace(change, hunks=(hunk,))])).partition("\n@@ ")
        yield header + mark + body if change.path != last else mark[1:] + body
        last = change.path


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
