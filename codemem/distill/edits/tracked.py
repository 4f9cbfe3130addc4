"""A file's buffer, beside what git would compare it with."""

from dataclasses import dataclass, field, replace
from functools import cached_property

from codemem.distill.edits.buffer import MAX_STRANDED_HUNKS, Buffer
from codemem.distill.edits.enclosing import NamedChange, named
from codemem.distill.edits.hunks import hunks_of
from codemem.distill.edits.memo import Memo
from codemem.distill.edits.partial_file import PartialFile, sides
from codemem.distill.edits.seen_text import SeenText
from codemem.distill.edits.spellings import Parts
from codemem.model.episodes import FileChange, Hunk
from codemem.model.events import Viewed

MAX_POSITIONS = 24
MAX_VIEWS = 12
MAX_UNDOS = 12
MAX_CLAIMED_HUNKS = 200


@dataclass(frozen=True)
class Tracked:
    spelling: Parts
    name: str
    """Relative to the root, or the whole spelling of a file outside it."""
    inside: bool = True
    buffer: Buffer = field(default_factory=Buffer)
    undos: tuple[Buffer, ...] = ()
    pristine: Buffer | None = None
    """The buffer before the first edit."""
    head: PartialFile | None = None
    """The way from this task's baseline to git's HEAD, where they may differ."""
    committed: Buffer | None = None
    """The file at this task's last commit. Without one, `head` tells of changes that the task began with."""
    adrift: bool = False
    """Git has moved to other commits since, so the file on disk may lack this work or hold other people's."""
    claimed: tuple[Hunk, ...] = ()
    """Earlier changes that `head` could not place."""
    edits_at: tuple[int, ...] = ()
    lines_read: int = 0
    views: tuple[Viewed, ...] = ()
    """The longest that were seen, for the names around a change."""
    discarded: bool = False
    """It was an earlier task's scratch."""
    written: bool = False
    """The agent wrote its text, as opposed to a program."""
    run: bool = False
    """It is new, and a command named it or ran in its folder."""
    kept: bool = False
    """It is new, and a commit took it in."""

    @cached_property
    def change(self) -> FileChange | None:
        change = self.buffer.change
        return change and replace(change, path=self.name)

    @cached_property
    def text(self) -> SeenText:
        return SeenText(self.name, self.buffer)

    def with_symbols(self, change: FileChange) -> NamedChange:
        """`change` is the file's own, or one that it had earlier."""
        return self._named.get(change, lambda: named(change, self._after(change), self.views))

    @cached_property
    def _named(self) -> Memo[FileChange, NamedChange]:
        return Memo()

    def _after(self, change: FileChange) -> PartialFile | None:
        partial = self.buffer.partial
        return partial if change == self.change else partial.unedited().patched(change.hunks)

    @property
    def attested(self) -> bool:
        """Whether the history shows that the file was there before the work."""
        buffer = self.buffer
        return bool(self.lines_read or buffer.partial.known or buffer.printed) and not buffer.created

    def edited(self, buffer: Buffer, at: int) -> "Tracked":
        undos = (*self.undos, self.buffer)[-MAX_UNDOS:]
        pristine = self.pristine if self.buffer.touched else self.buffer
        return replace(
            self,
            buffer=buffer,
            undos=undos,
            pristine=pristine,
            edits_at=(*self.edits_at, at)[-MAX_POSITIONS:],
        )

    @property
    def is_dirty(self) -> bool:
        """Whether it has changes that no commit of this task holds."""
        return self.buffer.change != (self.committed and self.committed.change)

    def seen(self, view: Viewed) -> "Tracked":
        start = 0 if view.whole else max((view.start or 1) - 1, 0)
        is_other = self.adrift and not self.buffer.partial.agrees(start, view.lines, view.whole)
        lines_read = self.lines_read + (0 if view.searched else len(view.lines))
        views = sorted((view, *self.views), key=lambda each: -len(each.lines))[:MAX_VIEWS]
        buffer = self.buffer if is_other else self.buffer.viewed(view)
        return replace(self, buffer=buffer, lines_read=lines_read, views=tuple(views))

    def at_commit(self) -> "Tracked":
        head = self.buffer.partial if self.buffer.partial.edits else None
        if head or self.head or self.buffer.touched:
            return replace(self, head=head, committed=self.buffer)
        return self

    def undone(self) -> "Tracked":
        return replace(self, buffer=self.undos[-1], undos=self.undos[:-1]) if self.undos else self

    def restored(self) -> "Tracked":
        """As after `git checkout`, which leaves a new file alone."""
        if self.committed:
            return replace(self, buffer=self.committed, undos=())
        if self.buffer.created:
            return self
        # What was seen since an edit that is not fully known may be part of that edit.
        is_sure = self.change is None or self.change.exact
        buffer = Buffer(self.buffer.partial.unedited()) if is_sure else self.pristine or Buffer()
        return replace(self, buffer=Buffer() if self.head else buffer, undos=())

    def diffed(self, change: FileChange, at: int) -> "Tracked":
        """Take `change` for the difference between HEAD and the file."""
        if not change.exact and self.change and _bulk(change) < _bulk(self.change):
            return self
        unclaimed = tuple(hunk for hunk in change.hunks if not self._is_claimed(hunk))
        if len(unclaimed) < len(change.hunks):
            if not unclaimed:
                return self
            change = replace(change, hunks=unclaimed)
        buffer = self._showing_since(self.committed, change) if self.committed else self._showing(change)
        if self.edits_at:
            return replace(self, buffer=buffer)
        return self.edited(buffer, at)

    def _showing(self, change: FileChange) -> Buffer:
        head = self.head
        if head and change.status == "added" and not self.buffer.created and head.unedited().whole:
            change = replace(change, status="modified")
        if (
            head
            and not self.committed
            and _overlaps(head, change)
            and (shown := self.buffer.showing(change, head))
        ):
            return replace(shown, created=self.buffer.created)
        # Lines seen around an unknown edit may be numbered wrongly, or be part of it.
        trusted = not (self.buffer.blind or self.buffer.doubted or self.buffer.created)
        base = self.buffer.partial.unedited() if trusted else PartialFile()
        shown = self.buffer.showing(change, base) or self.buffer.showing(change, PartialFile())
        return shown or Buffer().patched(change)

    def _showing_since(self, committed: Buffer, change: FileChange) -> Buffer:
        """The committed work with `change` on top, unless the commit turns out to have left this file out."""
        earlier = committed.change.hunks if committed.change else ()
        if change.status != "modified" or any(_repeats(change, hunk) for hunk in earlier):
            return self._showing(change)
        placed = hunks_of(committed.partial)[0]
        unplaced = () if committed.printed and placed else tuple(h for h in earlier if h not in placed)
        shown = self.buffer.showing(change, committed.partial)
        if (unplaced or not shown) and self.is_dirty and not self.buffer.blind:
            return self.buffer  # The edits themselves compose, where hunks could only be listed in turn.
        if shown:
            merged = replace(committed, partial=shown.partial, unplaced=(), stranded=unplaced, printed=None)
            return replace(merged, doubted=committed.doubted or shown.doubted)
        shown = self.buffer.showing(change, PartialFile()) or Buffer().patched(change)
        return replace(shown, stranded=earlier[-MAX_STRANDED_HUNKS:], printed=None, created=committed.created)

    def began_with(self, change: FileChange) -> bool:
        """Whether the file, as first seen, already had some of the change."""
        first = self.pristine if self.buffer.touched else self.buffer
        texts = ["\n".join(lines) for _, lines in first.partial.runs()] if first else []
        for hunk in change.hunks:
            before, after = ("\n".join(side) for side in sides(hunk))
            if any(after in text and before not in text for text in texts) and not self._is_claimed(hunk):
                return True
        return False

    def _is_claimed(self, hunk: Hunk) -> bool:
        return any((hunk.added, hunk.removed) == (other.added, other.removed) for other in self.claimed)

    def rebased(self) -> "Tracked":
        """The file as a new task finds it."""
        buffer = self.buffer
        fresh = Tracked(self.spelling, self.name, self.inside, views=self.views, discarded=self.discarded)
        if buffer.deleted:
            return replace(fresh, buffer=Buffer(created=True, deleted=True))
        way_back = buffer.partial.inverted()
        if self.head:
            way_back = way_back.spliced(self.head.edits)
        placed = hunks_of(buffer.partial)[0] if buffer.partial.edits else ()
        unplaced = [hunk for hunk in self.change.hunks if hunk not in placed] if self.change else []
        stale = buffer.blind or any(piece.edited for piece in buffer.unplaced)
        return replace(
            fresh,
            buffer=Buffer() if stale else Buffer(buffer.partial.rebased()),
            head=way_back if way_back.edits and not stale else None,
            claimed=(*self.claimed, *(placed if stale else ()), *(() if buffer.printed else unplaced))[
                -MAX_CLAIMED_HUNKS:
            ],
        )


def _bulk(change: FileChange) -> int:
    return sum(line.startswith(("+", "-")) for hunk in change.hunks for line in hunk.lines)


def _repeats(change: FileChange, hunk: Hunk) -> bool:
    """Whether the change makes the hunk's edit again, however it is cut."""
    edited = {line for line in hunk.lines if line.startswith(("+", "-")) and line[1:].strip()}
    return bool(edited) and edited <= {line for other in change.hunks for line in other.lines}


def _overlaps(head: PartialFile, change: FileChange) -> bool:
    """Whether a diff still shows earlier changes. If not, somebody has committed them."""
    spans = [(hunk.old_start - 1, hunk.old_start + len(sides(hunk)[0])) for hunk in change.hunks]
    return any(low <= start <= high for start, _ in head.placed() for low, high in spans)
