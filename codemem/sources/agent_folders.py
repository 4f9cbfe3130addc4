"""A repository's transcripts, found in the folders where agents keep them."""

import os
from collections.abc import Callable, Iterator, Sequence
from functools import cache
from pathlib import Path

from codemem.sources.transcripts import FORMATS, Findable


def transcripts_for(
    roots: Sequence[Path],
    is_ours: Callable[[Path], bool] = lambda _: False,
    worked_here: Callable[[Path, Path], bool] = lambda *_: False,
) -> Iterator[Path]:
    """Those of sessions that began inside one of `roots`, or in a folder for which `is_ours` holds.

    Of any other, `worked_here` is given the transcript and the folder in which it began.
    """
    resolved = list(dict.fromkeys(root.resolve() for root in roots))

    @cache
    def belongs(cwd: str) -> bool:
        folder = _folder(cwd)
        return folder is not None and (any(_is_part(folder, root) for root in resolved) or is_ours(folder))

    spellings = list(dict.fromkeys([*resolved, *roots]))
    seen: set[str] = set()
    for session in (
        found for each in FORMATS if isinstance(each, Findable) for found in each.sessions(spellings)
    ):
        if (real := os.path.realpath(session.path)) in seen:
            continue
        seen.add(real)
        if belongs(session.cwd) or ((folder := _folder(session.cwd)) and worked_here(session.path, folder)):
            yield session.path


def _folder(cwd: str) -> Path | None:
    return None if "\0" in cwd or not Path(cwd).is_absolute() else Path(os.path.realpath(cwd))


def _is_part(folder: Path, root: Path) -> bool:
    """A nested repository or a submodule is no part of the one around it."""
    between = [folder, *folder.parents][: len(folder.parts) - len(root.parts)]
    return folder.is_relative_to(root) and not any(os.path.lexists(each / ".git") for each in between)
