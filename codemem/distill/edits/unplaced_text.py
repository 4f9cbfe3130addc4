"""Text whose place in its file is unknown: seen without numbers, or only as an edit's old string."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from codemem.distill.edits.hunks import differences, hunks_of
from codemem.distill.edits.inferred_edits import inferred
from codemem.distill.edits.partial_file import PartialFile
from codemem.model.episodes import Hunk
from codemem.model.events import Splice, Spliced

MAX_VIEWS = 16
MAX_EDITS = 60


@dataclass(frozen=True)
class UnplacedText:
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

    def spliced(self, splices: Sequence[Splice]) -> "UnplacedText":
        lines = self.lines
        for splice in sorted(splices, key=lambda splice: (splice.start, splice.end))[::-1]:
            lines[splice.start : splice.end] = splice.lines
        return UnplacedText(self.before, "\n".join(lines) + "\n" * self.after.endswith("\n"))

    @cached_property
    def hunks(self) -> list[Hunk]:
        """Numbered 0, for "not known"."""
        if not self.edited:
            return []
        old, new = (text.removesuffix("\n").split("\n") if text else [] for text in (self.before, self.after))
        partial = PartialFile(dict(enumerate(old)), tuple(differences(0, old, new)), len(old))
        return [replace(hunk, old_start=0, new_start=0) for hunk in hunks_of(partial)[0]]


def with_view(pieces: Sequence[UnplacedText], lines: Sequence[str]) -> tuple[UnplacedText, ...]:
    text = "\n".join(lines) + "\n"
    return _bounded(_joined(pieces, UnplacedText(text, text)))


def with_edit(pieces: Sequence[UnplacedText], old: str, new: str) -> tuple[UnplacedText, ...]:
    holders = [at for at, piece in enumerate(pieces) if old in piece.after]
    if not holders:
        return _bounded(_joined(pieces, UnplacedText(old, old), new))
    at = max(holders, key=lambda at: (pieces[at].edited, at))
    edited = UnplacedText(pieces[at].before, pieces[at].after.replace(old, new, 1))
    others = (piece for index, piece in enumerate(pieces) if index not in holders or piece.edited)
    return _bounded([*(piece for piece in others if piece is not pieces[at]), edited])


def with_appended(pieces: Sequence[UnplacedText], text: str) -> tuple[UnplacedText, ...]:
    earlier = "".join(piece.after for piece in pieces if not piece.before)
    return _bounded([*(piece for piece in pieces if piece.before), UnplacedText("", earlier + text)])


def with_plan(pieces: Sequence[UnplacedText], edit: Spliced) -> tuple[UnplacedText, ...] | None:
    """Apply an edit by line to the latest piece in which it finds its place by text, not by number."""
    for piece in reversed(pieces):
        splices = _planned(edit, piece.lines, 1)
        if splices and splices == _planned(edit, piece.lines, 2):
            return _superseding(pieces, piece, splices)
    return None


def with_inferred(pieces: Sequence[UnplacedText], lines: Sequence[str]) -> tuple[UnplacedText, ...]:
    """Take from a later view the unseen edit that it shows in one of the pieces."""
    for piece in reversed(pieces):
        if splices := inferred(0, piece.lines, lines):
            return _superseding(pieces, piece, splices)
    return tuple(pieces)


def _planned(edit: Spliced, lines: Sequence[str], margin: int) -> list[Splice]:
    splices = edit.plan([*[None] * margin, *lines, None]) or []
    moved = [Splice(splice.start - margin, splice.end - margin, splice.lines) for splice in splices]
    return moved if all(0 <= splice.start <= splice.end <= len(lines) for splice in moved) else []


def _superseding(
    pieces: Sequence[UnplacedText], piece: UnplacedText, splices: Sequence[Splice]
) -> tuple[UnplacedText, ...]:
    """Edit one piece, and drop the views that show the same place as it was."""
    place = "\n".join(piece.lines[max(0, splices[0].start - 1) : splices[0].end + 1])
    others = (other for other in pieces if other is not piece and (other.edited or place not in other.after))
    return _bounded([*others, piece.spliced(splices)])


def _joined(
    pieces: Sequence[UnplacedText], wider: UnplacedText, after: str | None = None
) -> list[UnplacedText]:
    """Add a piece, which takes over the edits that lie inside it."""
    before, left = wider.before, []
    for piece in reversed(pieces):
        if piece.edited and piece.after.strip() and before.count(piece.after) == 1:
            before = before.replace(piece.after, piece.before)
        else:
            left.append(piece)
    return [*reversed(left), UnplacedText(before, wider.after if after is None else after)]


def _bounded(pieces: Sequence[UnplacedText]) -> tuple[UnplacedText, ...]:
    views = [piece for piece in pieces if not piece.edited]
    edits = [piece for piece in pieces if piece.edited]
    return (*views[-MAX_VIEWS:], *edits[-MAX_EDITS:])
