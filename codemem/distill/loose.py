"""Text whose place in its file is unknown: seen without numbers, or only as an edit's old string."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from codemem.distill.hunks import differences, hunks_of
from codemem.distill.sheet import Sheet
from codemem.distill.unseen import inferred
from codemem.events import Splice, Spliced
from codemem.model import Hunk

MAX_VIEWS = 16
MAX_EDITS = 60


@dataclass(frozen=True)
class Loose:
    before: str
    after: str

    @property
    def edited(self) -> bool:
        return self.before != self.after

    @property
    def growth(self) -> int:
        return self.after.count("\n") - self.before.count("\n")

    @property
    def lines(self) -> list[str]:
        return self.after.removesuffix("\n").split("\n")

    def spliced(self, splices: Sequence[Splice]) -> "Loose":
        lines = self.lines
        for splice in sorted(splices, key=lambda splice: (splice.start, splice.end))[::-1]:
            lines[splice.start : splice.end] = splice.lines
        return Loose(self.before, "\n".join(lines) + "\n" * self.after.endswith("\n"))

    @cached_property
    def hunks(self) -> list[Hunk]:
        """Numbered 0, for "not known"."""
        if not self.edited:
            return []
        old, new = (text.removesuffix("\n").split("\n") if text else [] for text in (self.before, self.after))
        sheet = Sheet(dict(enumerate(old)), tuple(differences(0, old, new)), len(old))
        return [replace(hunk, old_start=0, new_start=0) for hunk in hunks_of(sheet)[0]]


def with_view(pieces: Sequence[Loose], lines: Sequence[str]) -> tuple[Loose, ...]:
    text = "\n".join(lines) + "\n"
    return _bounded(_joined(pieces, Loose(text, text)))


def with_edit(pieces: Sequence[Loose], old: str, new: str) -> tuple[Loose, ...]:
    holders = [at for at, piece in enumerate(pieces) if old in piece.after]
    if not holders:
        return _bounded(_joined(pieces, Loose(old, old), new))
    at = max(holders, key=lambda at: (pieces[at].edited, at))
    edited = Loose(pieces[at].before, pieces[at].after.replace(old, new, 1))
    others = (piece for index, piece in enumerate(pieces) if index not in holders or piece.edited)
    return _bounded([*(piece for piece in others if piece is not pieces[at]), edited])


def with_appended(pieces: Sequence[Loose], text: str) -> tuple[Loose, ...]:
    earlier = "".join(piece.after for piece in pieces if not piece.before)
    return _bounded([*(piece for piece in pieces if piece.before), Loose("", earlier + text)])


def with_plan(pieces: Sequence[Loose], edit: Spliced) -> tuple[Loose, ...] | None:
    """Apply an edit by line to the latest piece in which it finds its place by text, not by number."""
    for piece in reversed(pieces):
        splices = _planned(edit, piece.lines, 1)
        if splices and splices == _planned(edit, piece.lines, 2):
            return _superseding(pieces, piece, splices)
    return None


def with_inferred(pieces: Sequence[Loose], lines: Sequence[str]) -> tuple[Loose, ...]:
    """Take from a later view the unseen edit that it shows in one of the pieces."""
    for piece in reversed(pieces):
        if splices := inferred(0, piece.lines, lines):
            return _superseding(pieces, piece, splices)
    return tuple(pieces)


def _planned(edit: Spliced, lines: Sequence[str], margin: int) -> list[Splice]:
    splices = edit.plan([*[None] * margin, *lines, None]) or []
    moved = [Splice(splice.start - margin, splice.end - margin, splice.lines) for splice in splices]
    return moved if all(0 <= splice.start <= splice.end <= len(lines) for splice in moved) else []


def _superseding(pieces: Sequence[Loose], piece: Loose, splices: Sequence[Splice]) -> tuple[Loose, ...]:
    """Edit one piece, and drop the views that show the same place as it was."""
    place = "\n".join(piece.lines[max(0, splices[0].start - 1) : splices[0].end + 1])
    others = (other for other in pieces if other is not piece and (other.edited or place not in other.after))
    return _bounded([*others, piece.spliced(splices)])


def _joined(pieces: Sequence[Loose], wider: Loose, after: str | None = None) -> list[Loose]:
    """Add a piece, which takes over the edits that lie inside it."""
    before, left = wider.before, []
    for piece in reversed(pieces):
        if piece.edited and piece.after.strip() and before.count(piece.after) == 1:
            before = before.replace(piece.after, piece.before)
        else:
            left.append(piece)
    return [*reversed(left), Loose(before, wider.after if after is None else after)]


def _bounded(pieces: Sequence[Loose]) -> tuple[Loose, ...]:
    views = [piece for piece in pieces if not piece.edited]
    edits = [piece for piece in pieces if piece.edited]
    return (*views[-MAX_VIEWS:], *edits[-MAX_EDITS:])
