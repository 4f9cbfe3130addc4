"""Paths as agents give them, joined to a working directory that may be known only in part."""

import posixpath
import re
from dataclasses import replace

from codemem.model.events import Diffed, FileEvent, Patched, Removed, Restored, Spliced, Stashed

_ROOTED = re.compile(r"[/~$]|[A-Za-z]:/")
_LONGEST_PATH = 1000


def join(directory: str, path: str) -> str:
    path = posixpath.normpath(path.replace("\\", "/"))
    if not directory or _ROOTED.match(path) or len(directory) > _LONGEST_PATH:
        return path
    # A path that repeats a relative directory suggests that the shell was elsewhere. Short is safe.
    folders, steps = directory.split("/"), path.split("/")
    if not _ROOTED.match(directory) and steps[0] != ".." and (steps[0] in folders or folders[-1] in steps):
        return path
    return posixpath.normpath(f"{directory}/{path}")


def locate(event: FileEvent, directory: str) -> FileEvent | None:
    """The event with its path joined to `directory`; None if it names no definite file."""
    if isinstance(event, Patched) and all(change.old_path and not change.hunks for change in event.changes):
        moves = ((change, join(directory, change.old_path)) for change in event.changes)
        return Patched(tuple(replace(c, path=join(directory, c.path), old_path=old) for c, old in moves))
    if isinstance(event, Patched | Diffed | Stashed) or event == Restored():
        return event
    if not 0 < len(event.path) < _LONGEST_PATH or event.path.startswith(("/dev/", "$", "`")):
        return None
    if "*" in event.path and not isinstance(event, Removed | Restored):
        return None
    path = join(directory, event.path)
    if isinstance(event, Spliced) and event.fallback:
        return replace(event, path=path, fallback=replace(event.fallback, path=path))
    if isinstance(event, Restored) and path == ".":
        return Restored()
    return event if path == event.path else replace(event, path=path)
