"""One file through a task: what each view, edit and diff does to what is known of it."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

from codemem.distill.edits.hunks import differences, hunks_of
from codemem.distill.edits.inferred_edits import caught_up, shared_end
from codemem.distill.edits.partial_file import PartialFile, narrowed, sides
from codemem.distill.edits.unplaced_text import (
    UnplacedText,
    with_appended,
    with_edit,
    with_inferred,
    with_plan,
    with_view,
)
from codemem.model.episodes import FileChange, Hunk
from codemem.model.events import Replaced, Splice, Spliced, Viewed, Wrote

MAX_STRANDED_HUNKS = 40


@dataclass(frozen=True)
class Buffer:
    sheet: PartialFile = field(default_factory=PartialFile)
    loose: tuple[UnplacedText, ...] = ()
    stranded: tuple[Hunk, ...] = ()
    """Edits from before the file was found to differ from the sheet."""
    printed: FileChange | None = None
    """The change as a diff showed it, until the next edit."""
    old_path: str = ""
    created: bool = False
    deleted: bool = False
    blind: bool = False
    """It was edited in a way that is not known."""
    doubted: bool = False
    """It was seen to differ from the sheet."""

    @cached_property
    def change(self) -> FileChange | None:
        """The net change, without its path."""
        if self.printed:
            return self.printed
        if self.deleted:
            return None if self.created else self._deletion()
        hunks, exact = hunks_of(self.sheet)
        unplaced = (*self.stranded, *(hunk for piece in self.loose for hunk in piece.hunks))
        if exact and not (hunks or unplaced or self.blind or self.created or self.old_path):
            return None
        exact = exact and not (unplaced or self.blind or self.doubted)
        if self.created:
            return FileChange("", hunks + unplaced, "added", exact=exact)
        return FileChange(
            "", hunks + unplaced, "renamed" if self.old_path else "modified", self.old_path, exact
        )

    def _deletion(self) -> FileChange:
        original = self.sheet.unedited()
        hunks = hunks_of(original.spliced([Splice(0, original.length or 0, ())]))[0] if original.whole else ()
        return FileChange("", hunks, "deleted", exact=original.whole)

    @property
    def touched(self) -> bool:
        edited = self.sheet.edits or self.stranded or self.printed or any(p.edited for p in self.loose)
        return bool(edited or self.old_path) or self.created or self.deleted or self.blind

    def viewed(self, view: Viewed) -> "Buffer":
        start = 0 if view.whole else None if view.start is None else max(0, view.start - 1)
        if self.deleted:
            return Buffer(created=self.created, blind=self.created).viewed(view)
        is_news = view.whole and (self.blind or not self.sheet.agrees(0, view.lines, ends=True))
        if is_news and self.touched and (self.created or self.sheet.unedited().whole):
            return self._rewritten(view.lines, self.sheet.unterminated[1])
        buffer = self._caught_up(view.lines) if self.blind else self
        if start is None:
            return replace(buffer, loose=with_view(buffer.loose, view.lines))
        return buffer._placing_loose(start, view) or buffer._seeing(start, view)

    def _seeing(self, start: int, view: Viewed) -> "Buffer":
        # An edit of unknown place that added lines leaves every line number in doubt.
        if not view.whole and any(piece.growth for piece in self.loose):
            return replace(self, loose=with_view(self.loose, view.lines))
        if not self.sheet.agrees(start, view.lines, view.whole):
            return self._contradicted(start, view)
        sheet = self.sheet.seeing(start, view.lines, view.whole)
        return self if sheet is self.sheet else replace(self, sheet=sheet)

    def _caught_up(self, lines: Sequence[str]) -> "Buffer":
        sheet = caught_up(self.sheet, lines)
        if sheet is not self.sheet:
            return replace(self, sheet=sheet, printed=None)
        return replace(self, loose=with_inferred(self.loose, lines))

    def _placing_loose(self, start: int, view: Viewed) -> "Buffer | None":
        """Move to the sheet the loose edits that this view shows."""
        if not any(piece.edited for piece in self.loose):
            return None
        earlier, left = "\n".join(view.lines), []
        for piece in reversed(self.loose):
            if piece.edited and piece.after.strip() and earlier.count(piece.after) == 1:
                earlier = earlier.replace(piece.after, piece.before)
            else:
                left.append(piece)
        before = earlier.split("\n")
        if len(left) == len(self.loose) or not self.sheet.agrees(start, before, view.whole):
            return None
        sheet = self.sheet.seeing(start, before, view.whole).spliced(differences(start, before, view.lines))
        return replace(self, sheet=sheet, loose=tuple(reversed(left)))

    def _contradicted(self, start: int, view: Viewed) -> "Buffer":
        if view.searched:
            return replace(self, doubted=True)
        sheet = caught_up(self.sheet, view.lines) if self.touched else self.sheet
        if sheet.agrees(start, view.lines):
            return replace(self, sheet=sheet.seeing(start, view.lines), printed=None, doubted=True)
        stranded = (*self.stranded, *hunks_of(sheet)[0])[-MAX_STRANDED_HUNKS:]
        sheet = PartialFile().seeing(start, view.lines, view.whole)
        return replace(self, sheet=sheet, stranded=stranded, doubted=True)

    def replaced(self, edit: Replaced) -> "Buffer":
        if not edit.old:
            return self.wrote(Wrote(edit.path, edit.new))
        splices = []
        for start, lines in self.sheet.runs():
            text = "\n".join(lines) + "\n"
            if edit.old not in text:
                continue
            text = text.replace(edit.old, edit.new, -1 if edit.everywhere else 1)
            new = text.removesuffix("\n").split("\n") if text else []
            splices += differences(start, lines, new) if edit.everywhere else [narrowed(start, lines, new)]
            if not edit.everywhere:
                break
        if not splices:
            return replace(self, loose=with_edit(self.loose, edit.old, edit.new), printed=None)
        doubted = self.doubted or (edit.everywhere and not self.sheet.whole)
        return replace(self, sheet=self.sheet.spliced(splices), printed=None, doubted=doubted)

    def wrote(self, edit: Wrote) -> "Buffer":
        lines = edit.text.removesuffix("\n").split("\n") if edit.text else []
        unterminated = bool(edit.text) and not edit.text.endswith("\n")
        unheard_of = not (self.sheet.known or self.loose or self.touched or self.sheet.length is not None)
        if unheard_of and (edit.created or (edit.created is None and not edit.append)):
            return Buffer(PartialFile(length=0), created=True)._rewritten(lines, unterminated)
        if not edit.append or self.deleted:
            return self._rewritten(lines, unterminated)
        if (size := self.sheet.size) is None:
            return replace(self, loose=with_appended(self.loose, edit.text), printed=None)
        return replace(self, sheet=self.sheet.spliced([Splice(size, size, tuple(lines))]), printed=None)

    def _rewritten(self, lines: Sequence[str], unterminated: bool) -> "Buffer":
        original = PartialFile(length=0) if self.created else self.sheet.unedited()
        length = original.length if original.length is not None else max(original.known, default=-1) + 1
        endings = (original.unterminated[0], unterminated)
        sheet = PartialFile(original.known, (Splice(0, length, tuple(lines)),), length, endings)
        if not original.whole and original.knows(0, length) and length:
            head = [original.known[at] for at in range(length)]
            if shared := shared_end(head, lines):
                sheet = original.spliced([Splice(0, length, tuple(lines[:shared]))])
        doubted = not self.created and (not original.whole or bool(self.stranded))
        return Buffer(sheet, old_path=self.old_path, created=self.created, doubted=doubted)

    def spliced(self, edit: Spliced) -> "Buffer":
        splices = edit.plan(self.sheet.listed())
        if splices is None:
            if loose := with_plan(self.loose, edit):
                return replace(self, loose=loose, printed=None)
            return self.replaced(edit.fallback) if edit.fallback else replace(self, blind=True, printed=None)
        if not splices:
            return self
        doubted = self.doubted or any(piece.growth for piece in self.loose)
        return replace(self, sheet=self.sheet.spliced(splices), printed=None, doubted=doubted)

    def patched(self, change: FileChange) -> "Buffer":
        """Apply a patch on top, or in the place of an earlier version of it."""
        if change.status in ("added", "deleted") or not self.touched:
            if shown := self.showing(change, self.sheet.unedited()):
                return shown
        elif self.change and self.change.hunks and not all(self._holds(hunk) for hunk in change.hunks):
            fits = self.sheet.patched(change.hunks)
            if _redoes(change, self.change) and (shown := self.showing(change, self.sheet.unedited())):
                return shown
            if fits:
                return replace(self, sheet=fits, printed=None, doubted=self.doubted or not change.exact)
        buffer = replace(
            self, old_path=change.old_path or self.old_path, blind=self.blind or not change.hunks
        )
        for hunk in change.hunks:
            old, new = ("".join(line + "\n" for line in side) for side in sides(hunk))
            buffer = (
                buffer.replaced(Replaced("", old, new)) if old else buffer.wrote(Wrote("", new, append=True))
            )
        return buffer

    def _holds(self, hunk: Hunk) -> bool:
        old = "\n".join(sides(hunk)[0])
        return not _repeats(hunk, self.change) and any(old in "\n".join(run) for _, run in self.sheet.runs())

    def showing(self, change: FileChange, base: PartialFile) -> "Buffer | None":
        """The file if `change` is all that was done to `base`; None if it does not fit there."""
        change = replace(change, path="")
        if change.status == "deleted":
            return replace(self, deleted=True, printed=None if self.created else change)
        if change.status == "added" and not base.edits:
            lines = tuple(line for hunk in change.hunks for line in hunk.added)
            sheet = PartialFile(length=0).patched(change.hunks) or PartialFile({}, (Splice(0, 0, lines),), 0)
            return Buffer(sheet, printed=change, created=True, doubted=not change.exact)
        if (patched := base.patched(change.hunks)) is None:
            return None
        printed = None if base.edits else change
        return Buffer(patched, printed=printed, old_path=change.old_path, doubted=not change.exact)


def _repeats(hunk: Hunk, earlier: FileChange | None) -> bool:
    return earlier is not None and any(hunk.lines == other.lines for other in earlier.hunks)


def _redoes(change: FileChange, earlier: FileChange) -> bool:
    """Whether a hunk starts from text that the earlier change has already altered."""
    for hunk in change.hunks:
        before = sides(hunk)[0]
        for other in earlier.hunks:
            old, new = sides(other)
            shift = other.old_start - hunk.old_start
            shared = [(line, at - shift) for at, line in enumerate(before) if 0 <= at - shift < len(old)]
            as_before = all(line == old[at] for line, at in shared)
            if as_before and any(at >= len(new) or line != new[at] for line, at in shared):
                return True
            if hunk.lines == other.lines:
                return True
    return False
