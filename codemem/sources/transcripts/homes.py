"""What a format needs to say where its agent keeps sessions."""

import os
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path, PurePosixPath, PureWindowsPath

from codemem.errors import InvalidInput
from codemem.sources.transcripts.document import Document
from codemem.sources.transcripts.fields import text_at

_HEAD_ROWS = 200
_HEAD_BYTES = 2000
_LONGEST_PATH = 1000


@dataclass(frozen=True, slots=True)
class Session:
    path: Path
    """Its file. One in a database is `DATABASE/ID`."""
    cwd: str
    """The folder in which it began; empty if nothing tells."""


def folder_from(variable: str, default: str | Path) -> Path:
    """The folder that a variable of the environment names, or else `default` in the home folder."""
    return Path(os.environ.get(variable) or Path.home() / default).expanduser()


def files_in(folder: Path, *patterns: str) -> list[Path]:
    return [path for pattern in patterns for path in sorted(folder.glob(pattern)) if path.is_file()]


def sessions_in(paths: Iterable[Path], *keys: str) -> Iterator[Session]:
    """For files in which an early row has the working folder under `keys`."""
    for path in paths:
        try:
            rows = islice(Document(path).rows(), _HEAD_ROWS)
            cwd = next(filter(None, (text_at(row, *keys) for row in rows)), "")
        except InvalidInput:
            cwd = ""
        yield Session(path, cwd)


def root_among(values: Iterable[object], fits: Callable[[str], bool]) -> str:
    """Where only a hash or a slug of the folder is kept, absolute paths can be tried against it."""
    for value in values:
        if isinstance(value, str) and len(value) < _LONGEST_PATH:
            path = PurePosixPath(value) if value.startswith("/") else PureWindowsPath(value)
            for folder in (path, *path.parents) if path.is_absolute() else ():
                if fits(str(folder)):
                    return str(folder)
    return ""


def head_of(path: Path) -> bytes:
    try:
        with path.open("rb") as file:
            return file.read(_HEAD_BYTES)
    except OSError:
        return b""
