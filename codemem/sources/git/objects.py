"""Commit messages and file contents, from one `git cat-file`."""

from dataclasses import dataclass

from codemem.errors import InvalidInput
from codemem.plumbing.git import Dialogue, Git
from codemem.plumbing.text import decode
from codemem.sources.git.repository import MAX_BLOB_BYTES

_MAX_MESSAGE_CHARS, _MAX_AUTHOR_CHARS = 20_000, 300
_MAX_TIME_DIGITS = 11


@dataclass(frozen=True, slots=True)
class Header:
    message: str
    time: int | None
    has_parent: bool
    author: str = ""


class Objects:
    def __init__(self, git: Git) -> None:
        self._path = git.folder
        self._batch = Dialogue(git, "cat-file", "--batch")

    def header(self, sha: str) -> Header:
        head, _, body = self._read(sha).partition(b"\n\n")
        fields = {key: value for key, _, value in (line.partition(b" ") for line in head.split(b"\n"))}
        encoding = fields.get(b"encoding", b"unknown")
        message = _message(body, encoding)[:_MAX_MESSAGE_CHARS]
        seconds = fields.get(b"committer", b"").rpartition(b"> ")[2].partition(b" ")[0]
        time = int(seconds) * 1000 if seconds.isdigit() and len(seconds) <= _MAX_TIME_DIGITS else None
        author = _message(b"".join(fields.get(b"author", b"").partition(b">")[:2]), encoding)[
            :_MAX_AUTHOR_CHARS
        ]
        return Header(message.replace("\r\n", "\n").strip(), time, b"parent" in fields, author)

    def text(self, blob: str) -> str:
        return decode(self._read(blob))

    def close(self) -> None:
        self._batch.close()

    def _read(self, name: str) -> bytes:
        self._batch.ask(name)
        size = self._batch.line().split()[-1]
        if not size.isdigit():
            raise InvalidInput(f"{self._path}: object {name} is missing")
        content = self._batch.read(int(size), keep=MAX_BLOB_BYTES)
        self._batch.line()
        return content


def _message(body: bytes, declared: bytes) -> str:
    """A commit may name its encoding, but git does not check the name."""
    try:
        text = body.decode(declared.decode(), "replace")
        return text.encode().decode()  # Some codecs yield lone surrogates.
    except (ValueError, LookupError):
        return decode(body)
