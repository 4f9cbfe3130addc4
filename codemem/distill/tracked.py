"""A file's draft, beside what git would compare it with."""

from dataclasses import dataclass, field, replace
from functools import cached_property

from codemem.distill.draft import Draft
from codemem.distill.hunks import hunks_of
from codemem.distill.roots import Parts
from codemem.distill.sheet import Sheet, sides
from codemem.model import FileChange, Hunk

MAX_POSITIONS = 24
MAX_UNDOS = 4
MAX_CLAIMED_HUNKS = 200


@dataclass(frozen=True)
class Tracked:
    spelling: Parts
    name: str
    """Relative to the root, or the whole spelling of a file outside it."""
    inside: bool = True
    draft: Draft = field(default_factory=Draft)
    undos: tuple[Draft, ...] = ()
    head: Sheet | None = None
    """The way from this task's baseline to git's HEAD, where they may differ."""
    committed: bool = False
    """Whether this task moved HEAD, as opposed to starting with changes in the work tree."""
    claimed: tuple[Hunk, ...] = ()
    """Earlier changes that `head` could not place."""
    edits_at: tuple[int, ...] = ()
    lines_read: int = 0
    discarded: bool = False
    """It was an earlier task's scratch."""

    @cached_property
    def change(self) -> FileChange | None:
        change = self.draft.change
        return change and replace(change, path=self.name)

    def edited(self, draft: Draft, at: int) -> "Tracked":
        undos = (*self.undos, self.draft)[-MAX_UNDOS:]
        return replace(self, draft=draft, undos=undos, edits_at=(*self.edits_at, at)[-MAX_POSITIONS:])

    def undone(self) -> "Tracked":
        return replace(self, draft=self.undos[-1], undos=self.undos[:-1]) if self.undos else self

    def restored(self) -> "Tracked":
        """As after `git checkout`, which leaves a new file alone."""
        if self.head and self.committed:
            return replace(self, draft=Draft(self.head, created=self.draft.created), undos=())
        if self.draft.created:
            return self
        lost = self.head or self.draft.stranded or self.draft.blind
        return replace(self, draft=Draft() if lost else Draft(self.draft.sheet.unedited()), undos=())

    def diffed(self, change: FileChange, at: int) -> "Tracked":
        """Take `change` for the difference between HEAD and the file."""
        if not change.exact and self.change and _bulk(change) < _bulk(self.change):
            return self
        unclaimed = tuple(hunk for hunk in change.hunks if not self._is_claimed(hunk))
        if len(unclaimed) < len(change.hunks):
            if not unclaimed:
                return self
            change = replace(change, hunks=unclaimed)
        draft = self._showing(change)
        if self.edits_at:
            return replace(self, draft=draft)
        return self.edited(draft, at)

    def _showing(self, change: FileChange) -> Draft:
        head = self.head
        if head and change.status == "added" and not self.draft.created and head.unedited().whole:
            change = replace(change, status="modified")
        if (
            head
            and (self.committed or _overlaps(head, change))
            and (shown := self.draft.showing(change, head))
        ):
            return replace(shown, created=self.draft.created)
        # Lines seen around an unknown edit may be numbered wrongly, or be part of it.
        trusted = not (self.draft.blind or self.draft.doubted or self.draft.created)
        base = self.draft.sheet.unedited() if trusted else Sheet()
        shown = self.draft.showing(change, base) or self.draft.showing(change, Sheet())
        return shown or Draft().patched(change)

    def _is_claimed(self, hunk: Hunk) -> bool:
        return any((hunk.added, hunk.removed) == (other.added, other.removed) for other in self.claimed)

    def rebased(self) -> "Tracked":
        """The file as a new task finds it."""
        draft, fresh = self.draft, Tracked(self.spelling, self.name, self.inside, discarded=self.discarded)
        if draft.deleted:
            return replace(fresh, draft=Draft(created=True, deleted=True))
        way_back = draft.sheet.inverted()
        if self.head:
            way_back = way_back.spliced(self.head.edits)
        placed = hunks_of(draft.sheet)[0] if draft.sheet.edits else ()
        unplaced = [hunk for hunk in self.change.hunks if hunk not in placed] if self.change else []
        stale = draft.blind or any(piece.edited for piece in draft.loose)
        return replace(
            fresh,
            draft=Draft() if stale else Draft(draft.sheet.rebased()),
            head=way_back if way_back.edits and not stale else None,
            claimed=(*self.claimed, *(placed if stale else ()), *(() if draft.printed else unplaced))[
                -MAX_CLAIMED_HUNKS:
            ],
        )


def _bulk(change: FileChange) -> int:
    return sum(line.startswith(("+", "-")) for hunk in change.hunks for line in hunk.lines)


def _overlaps(head: Sheet, change: FileChange) -> bool:
    """Whether a diff still shows earlier changes. If not, somebody has committed them."""
    spans = [(hunk.old_start - 1, hunk.old_start + len(sides(hunk)[0])) for hunk in change.hunks]
    return any(low <= start <= high for start, _ in head.placed() for low, high in spans)
