"""Which stored paths name a file or a folder today. Nothing is read, so no parser is loaded."""

import os
import re
from collections.abc import Collection

from codemem.plumbing.git import Git

_UNSAFE = re.compile(r"[\x00-\x1f\ud800-\udfff]|^[a-z]:[/\\]|(?:^|[/\\])(?:\.{0,2}|\.git)(?:[/\\]|$)", re.I)
_MAX_PATH_CHARS = 1000


def is_safe(path: str) -> bool:
    """Whether a stored path can only name a file of the repository."""
    return len(path) <= _MAX_PATH_CHARS and not _UNSAFE.search(path)


def existing(git: Git, pinned: str, paths: Collection[str]) -> set[str]:
    """`pinned` is the commit that stands in for a work tree."""
    names = {path: path.rstrip("/") for path in paths if is_safe(path.rstrip("/"))}
    if not pinned:
        return {path for path, name in names.items() if os.path.lexists(git.folder / name)}
    objects = git.objects(f"{pinned}:{name}" for name in names.values())
    return {path for path, name in names.items() if f"{pinned}:{name}" in objects}
