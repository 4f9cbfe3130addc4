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
_MIN_SHARED_LINES = 3


@dataclass(frozen=True)
class Buffer:
    partial: PartialFile = field(default_factory=PartialFile)
    unplaced: tuple[UnplacedText, ...] = ()
    stranded: tuple[Hunk, ...] = ()
    """Edits from before the file was found to differ from what was known of it."""
    printed: FileChange | None = None
    """The change as a diff showed it, until the next edit."""
    old_path: str = ""
    created: bool = False
    deleted: bool = False
    blind: bool = False
    """It was edited in a way that is not known."""
    doubted: bool = False
    """It was seen to differ from what was known of it."""

    @cached_property
    def change(self) -> FileChange | None:
        """The net change, without its path."""
        if self.printed:
            return self.printed
        if self.deleted:
            return None if self.created else self._deletion()
        hunks, exact = hunks_of(self.partial)
        unplaced = (*self.stranded, *(hunk for piece in self.unplaced for hunk in piece.hunks))
        if exact and not (hunks or unplaced or self.blind or self.created or self.old_path):
            return None
        exact = exact and not (unplaced or self.blind or self.doubted)
        if self.created:
            return FileChange("", hunks + unplaced, "added", exact=exact)
        return FileChange(
            "", hunks + unplaced, "renamed" if self.old_path else "modified", self.old_path, exact
        )

    def _deletion(self) -> FileChange:
        original = self.partial.unedited()
        hunks = hunks_of(original.spliced([Splice(0, original.length or 0, ())]))[0] if original.whole else ()
        return FileChange("", hunks, "deleted", exact=original.whole)

    @property
    def touched(self) -> bool:
        edited = self.partial.edits or self.stranded or self.printed or any(p.edited for p in self.unplaced)
        return bool(edited or self.old_path) or self.created or self.deleted or self.blind

    def viewed(self, view: Viewed) -> "Buffer":
        start = 0 if view.whole else None if view.start is None else max(0, view.start - 1)
        if self.deleted:
            return Buffer(created=self.created, blind=self.created).viewed(view)
        is_news = view.whole and (self.blind or not self.partial.agrees(0, view.lines, ends=True))
        if is_news and self.touched and (self.created or self.partial.unedited().whole):
            return self._rewritten(view.lines, self.partial.unterminated[1])
        buffer = self._caught_up(view.lines) if self.blind else self
        if start is None:
            return replace(buffer, unplaced=with_view(buffer.unplaced, view.lines))
        if buffer._is_numbered_late(start, view):
            buffer, start = replace(buffer, doubted=True), start - 1
        return buffer._placing_unplaced(start, view) or buffer._seeing(start, view)

    def _is_numbered_late(self, start: int, view: Viewed) -> bool:
        """Some editors number the lines that they show after an edit one too high."""
        if not start or self.blind or self.partial.agrees(start, view.lines):
            return False
        shared = sum(
            at in self.partial.current for at, line in enumerate(view.lines, start - 1) if line.strip()
        )
        return shared >= _MIN_SHARED_LINES and self.partial.agrees(start - 1, view.lines)

    def _seeing(self, start: int, view: Viewed) -> "Buffer":
        # An edit of unknown place that added lines leaves every line number in doubt.
        if not view.whole and any(piece.growth for piece in self.unplaced):
            return replace(self, unplaced=with_view(self.unplaced, view.lines))
        if not self.partial.agrees(start, view.lines, view.whole):
            return self._contradicted(start, view)
        partial = self.partial.seeing(start, view.lines, view.whole)
        return self if partial is self.partial else replace(self, partial=partial)

    def _caught_up(self, lines: Sequence[str]) -> "Buffer":
        partial = caught_up(self.partial, lines)
        if partial is not self.partial:
            return replace(self, partial=partial, printed=None)
        return replace(self, unplaced=with_inferred(self.unplaced, lines))

    def _placing_unplaced(self, start: int, view: Viewed) -> "Buffer | None":
        """Place the unplaced edits that this view shows."""
        if not any(piece.edited for piece in self.unplaced):
            return None
        earlier, left = "\n".join(view.lines), []
        for piece in reversed(self.unplaced):
            if piece.edited and piece.after.strip() and earlier.count(piece.after) == 1:
                earlier = earlier.replace(piece.after, piece.before)
            else:
                left.append(piece)
        before = earlier.split("\n")
        if len(left) == len(self.unplaced) or not self.partial.agrees(start, before, view.whole):
            return None
        partial = self.partial.seeing(start, before, view.whole).spliced(
            differences(start, before, view.lines)
        )
        return replace(self, partial=partial, unplaced=tuple(reversed(left)))

    def _contradicted(self, start: int, view: Viewed) -> "Buffer":
        if view.searched:
            return replace(self, doubted=True)
        partial = caught_up(self.partial, view.lines) if self.touched else self.partial
        if partial.agrees(start, view.lines):
            return replace(self, partial=partial.seeing(start, view.lines), printed=None, doubted=True)
        stranded = (*self.stranded, *hunks_of(partial)[0])[-MAX_STRANDED_HUNKS:]
        partial = PartialFile().seeing(start, view.lines, view.whole)
        return replace(self, partial=partial, stranded=stranded, doubted=True)

    def replaced(self, edit: Replaced) -> "Buffer":
        if not edit.old:
            return self.wrote(Wrote(edit.path, edit.new))
        splices = []
        for start, lines in self.partial.runs():
            text = "\n".join(lines) + "\n"
            if edit.old not in text:
                continue
            text = text.replace(edit.old, edit.new, -1 if edit.everywhere else 1)
            new = text.removesuffix("\n").split("\n") if text else []
            splices += differences(start, lines, new) if edit.everywhere else [narrowed(start, lines, new)]
            if not edit.everywhere:
                break
        if not splices:
            return replace(self, unplaced=with_edit(self.unplaced, edit.old, edit.new), printed=None)
        doubted = self.doubted or (edit.everywhere and not self.partial.whole)
        return replace(self, partial=self.partial.spliced(splices), printed=None, doubted=doubted)

    def wrote(self, edit: Wrote) -> "Buffer":
        lines = edit.text.removesuffix("\n").split("\n") if edit.text else []
        unterminated = bool(edit.text) and not edit.text.endswith("\n")
        unheard_of = not (
            self.partial.known or self.unplaced or self.touched or self.partial.length is not None
        )
        if unheard_of and (edit.created or (edit.created is None and not edit.append)):
            return Buffer(PartialFile(length=0), created=True)._rewritten(lines, unterminated)
        if not edit.append or self.deleted:
            return self._rewritten(lines, unterminated)
        if (size := self.partial.size) is None:
            return replace(self, unplaced=with_appended(self.unplaced, edit.text), printed=None)
        return replace(self, partial=self.partial.spliced([Splice(size, size, tuple(lines))]), printed=None)

    def _rewritten(self, lines: Sequence[str], unterminated: bool) -> "Buffer":
        original = PartialFile(length=0) if self.created else self.partial.unedited()
        length = original.length if original.length is not None else max(original.known, default=-1) + 1
        endings = (original.unterminated[0], unterminated)
        partial = PartialFile(original.known, (Splice(0, length, tuple(lines)),), length, endings)
        if not original.whole and original.knows(0, length) and length:
            head = [original.known[at] for at in range(length)]
            if shared := shared_end(head, lines):
                partial = original.spliced([Splice(0, length, tuple(lines[:shared]))])
        doubted = not self.created and (not original.whole or bool(self.stranded))
        return Buffer(partial, old_path=self.old_path, created=self.created, doubted=doubted)

    def spliced(self, edit: Spliced) -> "Buffer":
        splices = edit.plan(self.partial.listed())
        if splices is None:
            if unplaced := with_plan(self.unplaced, edit):
                return replace(self, unplaced=unplaced, printed=None)
            return self.replaced(edit.fallback) if edit.fallback else replace(self, blind=True, printed=None)
        if not splices:
            return self
        doubted = self.doubted or any(piece.growth for piece in self.unplaced)
        return replace(self, partial=self.partial.spliced(splices), printed=None, doubted=doubted)

    def patched(self, change: FileChange) -> "Buffer":
        """Apply a patch on top, or in the place of an earlier version of it."""
        if change.status in ("added", "deleted") or not self.touched:
            if shown := self.showing(change, self.partial.unedited()):
                return shown
        elif self.change and self.change.hunks and not all(self._holds(hunk) for hunk in change.hunks):
            fits = self.partial.patched(change.hunks)
            if _redoes(change, self.change) and (shown := self.showing(change, self.partial.unedited())):
                return shown
            if fits:
                return replace(self, partial=fits, printed=None, doubted=self.doubted or not change.exact)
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
        return not _repeats(hunk, self.change) and any(
            old in "\n".join(run) for _, run in self.partial.runs()
        )

    def showing(self, change: FileChange, base: PartialFile) -> "Buffer | None":
        """The file if `change` is all that was done to `base`; None if it does not fit there."""
        change = replace(change, path="")
        if change.status == "deleted":
            return replace(self, deleted=True, printed=None if self.created else change)
        if change.status == "added" and not base.edits:
            lines = tuple(line for hunk in change.hunks for line in hunk.added)
            partial = PartialFile(length=0).patched(change.hunks) or PartialFile(
                {}, (Splice(0, 0, lines),), 0
            )
            return Buffer(partial, printed=change, created=True, doubted=not change.exact)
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
