"""What a format needs to say where its agent keeps sessions."""

import os
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from codemem.errors import InvalidInput
from codemem.sources.transcripts.document import Document
from codemem.sources.transcripts.fields import text_at

_HEAD_ROWS = 200
_HEAD_BYTES = 2000


@dataclass(frozen=True, slots=True)
class Session:
    path: Path
    """Its file. One in a database is `DATABASE/ID`."""
    cwd: str
    """The folder in which it began; empty if nothing tells."""


def folder_from(variable: str, default: str) -> Path:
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


def head_of(path: Path) -> bytes:
    try:
        with path.open("rb") as file:
            return file.read(_HEAD_BYTES)
    except OSError:
        return b""
