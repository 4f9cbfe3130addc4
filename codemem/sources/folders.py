"""What a folder holds that may be history."""

import os
import re
from collections.abc import Iterator
from pathlib import Path

from codemem.model.records import Skipped
from codemem.parsing.languages import language_of

_DEPENDENCIES = frozenset({"node_modules", "__pycache__", "site-packages", "venv"})
_MANUALS = frozenset({".md", ".mdx", ".rst", ".adoc"})
_EVENT_FILE = re.compile(r"(?:event-)?(\d{1,12})(?:-[\w-]{1,64})?\.json")


def is_repository(path: Path) -> bool:
    """Whether this is the root of a working tree, or a bare repository."""
    return os.path.lexists(path / ".git") or all(
        os.path.lexists(path / name) for name in ("HEAD", "objects", "refs")
    )


def walk(path: Path) -> Iterator[Path | Skipped]:
    """Files, repositories and folders of events, by name. What cannot be opened is left for its reader."""
    try:
        is_one = not path.is_dir() or is_repository(path) or _event_files(path)
        children = [] if is_one else sorted(path.iterdir())
    except OSError:
        is_one, children = True, []
    if is_one:
        yield path
    for child in children:
        if reason := _reason_to_skip(child):
            yield Skipped(str(child), reason)
        else:
            yield from walk(child)


def is_code_or_manual(path: Path) -> bool:
    """Such a file may quote a whole test log, and then only its name tells it from one."""
    return path.suffix.lower() in _MANUALS or language_of(path.name) is not None


def join_events(folder: Path, into: Path) -> Path:
    """OpenHands keeps a session as `ID/events/`, one event a file. This is the same session as one file."""
    joined = into / f"{folder.resolve().parent.name}.json"
    events = (path.read_bytes() for path in _event_files(folder))
    with joined.open("wb") as target:
        target.write(b"[" + next(events, b""))
        target.writelines(b",\n" + event for event in events)
        target.write(b"]")
    return joined


def _event_files(folder: Path) -> list[Path]:
    matches = [(_EVENT_FILE.fullmatch(path.name), path) for path in folder.iterdir()]
    numbered = sorted((int(match[1]), path) for match, path in matches if match)
    return [path for _, path in numbered] if folder.resolve().name == "events" else []


def _reason_to_skip(path: Path) -> str:
    # Unlike Path's methods, these answer "no" where permission is missing.
    if not os.path.isdir(path):  # noqa: PTH112
        is_special = os.path.exists(path) and not os.path.isfile(path)  # noqa: PTH110, PTH113
        return "not a regular file" if is_special else ""
    if path.is_symlink():
        return "link to a folder"
    if path.name.startswith("."):
        return "hidden folder"
    return "folder of dependencies" if path.name in _DEPENDENCIES else ""
