"""The changes that are stored for a commit: cut to size, and named by the symbols in the real files."""

from collections.abc import Sequence
from dataclasses import replace

from codemem.model.episodes import FileChange, Hunk
from codemem.parsing.paths import role
from codemem.parsing.symbols import with_symbols
from codemem.sources.git.noise import EMPTY, reason_to_skip, says_generated
from codemem.sources.git.objects import Objects
from codemem.sources.git.patches import Patch

_MAX_FILES = 200
"""Beyond these, only renames are listed."""
_MAX_FILES_READ = 40
_MAX_HUNKS = 60
_MAX_FILE_CHARS = 16_000
_MAX_COMMIT_CHARS = 48_000
_MASS_MOVE = 20
_FIRST_SERVED = ("source", "test", "config", "doc", "generated")


def changes_of(message: str, patches: Sequence[Patch], objects: Objects) -> tuple[FileChange, ...] | str:
    """The changes, source first; or the reason why the commit is noise."""
    if not patches:
        return EMPTY
    patches = sorted(patches, key=lambda patch: _FIRST_SERVED.index(role(patch.change.path)))
    is_mass_move = sum(patch.change.status == "renamed" for patch in patches) >= _MASS_MOVE
    if is_mass_move:
        patches = [replace(p, change=_bare(p.change)) if p.change.old_path else p for p in patches]
    texts = _texts(patches, objects)
    by_hand: list[FileChange] = []
    generated: list[FileChange] = []
    for patch in patches:
        is_generated = patch.is_generated or says_generated(
            texts.get(patch.change.path) or _top(patch.change)
        )
        (generated if is_generated else by_hand).append(patch.change)
    if reason := reason_to_skip(message, by_hand):
        return reason
    changes = [*_fitted(by_hand, texts), *map(_bare, generated)]
    return tuple(change for index, change in enumerate(changes) if index < _MAX_FILES or change.old_path)


def _texts(patches: Sequence[Patch], objects: Objects) -> dict[str, str]:
    """Source and tests as the commit left them. A file that is too large has no hunks, so is not read."""
    wanted = [
        patch
        for patch in patches
        if patch.change.hunks and patch.change.status != "deleted" and not patch.is_generated
        if role(patch.change.path) in ("source", "test")
    ]
    return {patch.change.path: objects.text(patch.blob) for patch in wanted[:_MAX_FILES_READ]}


def _top(change: FileChange) -> str:
    """The file's first lines, if the diff shows them."""
    shown = (hunk for hunk in change.hunks[:1] if hunk.new_start <= 1)
    return "\n".join(line[1:] for hunk in shown for line in hunk.lines)


def _fitted(changes: Sequence[FileChange], texts: dict[str, str]) -> list[FileChange]:
    chars, hunks, fitted = _MAX_COMMIT_CHARS, _MAX_HUNKS, []
    for index, change in enumerate(changes):
        # The first file must leave something for the others, such as the test that came with it.
        waiting = min(len(changes) - index - 1, _MAX_HUNKS // 2)
        kept = _cut(change.hunks[: max(hunks - waiting, hunks > 0)], min(chars, _MAX_FILE_CHARS))
        chars -= sum(len(line) for hunk in kept for line in hunk.lines)
        hunks -= len(kept)
        change = replace(change, hunks=kept, exact=change.exact and kept == change.hunks)
        text = texts.get(change.path, "")
        fitted.append(with_symbols(change, text.split("\n") if text else (), whole=bool(text)))
    return fitted


def _cut(hunks: Sequence[Hunk], room: int) -> tuple[Hunk, ...]:
    """The hunks that fit whole; failing that, the start of the first."""
    for index, hunk in enumerate(hunks):
        for count, line in enumerate(hunk.lines):
            if (room := room - len(line)) < 0:
                start = replace(hunk, lines=hunk.lines[:count])
                return tuple(hunks[:index]) or ((start,) if start.added or start.removed else ())
    return tuple(hunks)


def _bare(change: FileChange) -> FileChange:
    return replace(change, hunks=(), exact=change.exact and not change.hunks)
