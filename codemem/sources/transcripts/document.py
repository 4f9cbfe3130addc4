"""A file, read only as far as it is asked for, and the same whatever its encoding or compression."""

import gzip
import io
import json
import re
import zlib
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import IO, Any, cast

import zstandard

from codemem.errors import InvalidInput
from codemem.plumbing.text import CODE_PAGES, SAMPLE_BYTES, encoding_of
from codemem.sources.transcripts.fields import Fields, objects_at, parsed

_HEAD_LINES = 50
_NEWLINE_WITHIN_CHARS = 1_000_000
_BINARY_WITHIN_BYTES = 4096
_GZIP_MAGIC = b"\x1f\x8b"
_ZSTD_MAGIC = b"\x28\xb5\x2f\xfd"
_MOST_CONTROL_SHARE = 0.1
_CONTROL = re.compile(r"[\x00-\x06\x0e-\x1a]")
_JSON_OPENING = re.compile(r'\s*(?:\{\s*(?:["}]|$)|\[\s*(?:[{\]]|$))')


class Document:
    """Any property may raise `InvalidInput` if the file cannot be read; its message names the cause."""

    def __init__(self, path: Path, content: bytes | None = None) -> None:
        """`content` stands in for the file, where a session is part of a database."""
        self.path = path
        self.name = path.name
        self._content = content

    def lines(self) -> Iterator[str]:
        """Every line, without its ending. Each call starts again from the top."""
        encoding, newline = self._encoding, self._newline
        # A compressed file that is still being written ends early, and loses only its end.
        with self._open() as stream, suppress(EOFError):
            for line in io.TextIOWrapper(stream, encoding, "replace", newline=newline):
                yield line.rstrip("\r\n").removeprefix("\ufeff")

    def rows(self) -> Iterator[Fields]:
        """Every line that is a JSON object, or every object of a file that is one array."""
        return iter(objects_at(self.value)) if isinstance(self.value, list) else _rows(self.lines())

    @cached_property
    def first_lines(self) -> list[str]:
        """The first lines that are not blank."""
        return list(islice((line for line in self.lines() if line.strip()), _HEAD_LINES))

    @cached_property
    def first_rows(self) -> list[Fields]:
        """The first rows of a JSONL file or of an array; none for any other file."""
        return self._line_rows or objects_at(self.value)[:_HEAD_LINES]

    @cached_property
    def _line_rows(self) -> list[Fields]:
        rows = list(_rows(line for line in self.first_lines if line.startswith("{")))
        # Text, or one value spread over many lines, may have a stray line that looks like a row.
        is_jsonl = 2 * len(rows) >= len(self.first_lines) or any(_rows(self.first_lines[:1]))
        return rows if is_jsonl else []

    @property
    def value(self) -> Any:
        """The file as one JSON value; None for JSONL of several rows, for text and for broken JSON."""
        return self._whole[0]

    @property
    def fault(self) -> str:
        """What is wrong with a file that opens like one JSON value, if anything is."""
        return self._whole[1]

    @property
    def is_binary(self) -> bool:
        text = self._sample[:_BINARY_WITHIN_BYTES].decode(self._encoding, errors="replace")
        odd = len(_CONTROL.findall(text))
        is_unicode = self._encoding not in CODE_PAGES and "\ufffd" not in text
        return odd > _MOST_CONTROL_SHARE * len(text) or ("\0" in text and not is_unicode)

    @cached_property
    def _whole(self) -> tuple[Any, str]:
        if self._line_rows:
            return self._line_rows[0] if len(self.first_lines) == 1 else None, ""
        if not self._opens_as_json:
            return None, ""
        try:
            return json.loads("\n".join(self.lines()), strict=False), ""
        except json.JSONDecodeError as error:
            is_cut = error.pos >= len(error.doc.rstrip()) or error.msg.startswith("Unterminated")
            cause = "it ends too early" if is_cut else error.msg.removesuffix(" at").lower()
            return None, f"broken JSON at line {error.lineno}: {cause}"
        except (ValueError, RecursionError):
            return None, "broken JSON: it is nested too deeply, or a number is too long"

    @property
    def _opens_as_json(self) -> bool:
        return bool(self.first_lines and _JSON_OPENING.match(self.first_lines[0]))

    @cached_property
    def _sample(self) -> bytes:
        sample = b""
        with self._open() as stream, suppress(EOFError):
            while len(sample) < SAMPLE_BYTES and (more := stream.read1(SAMPLE_BYTES - len(sample))):
                sample += more
        return sample

    @cached_property
    def _encoding(self) -> str:
        return encoding_of(self._sample)

    @cached_property
    def _newline(self) -> str:
        """A lone CR ends a line only where no LF does, as progress bars use it to redraw one line."""
        encoding, line = self._encoding, ""
        with self._open() as stream, suppress(EOFError):
            text = io.TextIOWrapper(stream, encoding, "replace", newline="\n")
            line = text.readline(_NEWLINE_WITHIN_CHARS)
        return "\r" if "\r" in line[:-1] and not line.endswith("\n") else "\n"

    @contextmanager
    def _open(self) -> Iterator[io.BufferedReader]:
        try:
            with ExitStack() as stack:
                held = None if self._content is None else io.BufferedReader(io.BytesIO(self._content))
                file = stack.enter_context(cast(io.BufferedReader, held or self.path.open("rb")))
                yield cast(io.BufferedReader, stack.enter_context(_decompressed(file)))
        except (gzip.BadGzipFile, zlib.error, zstandard.ZstdError) as error:
            raise InvalidInput(f"broken compressed data: {error}") from error
        except OSError as error:
            raise InvalidInput(f"cannot be read: {error.strerror or error}") from error


def _decompressed(file: io.BufferedReader) -> IO[bytes] | gzip.GzipFile:
    magic = file.peek(len(_ZSTD_MAGIC))
    if magic.startswith(_GZIP_MAGIC):
        return gzip.GzipFile(fileobj=file)
    if magic.startswith(_ZSTD_MAGIC):
        return zstandard.ZstdDecompressor().stream_reader(file, read_across_frames=True)
    return file


def _rows(lines: Iterable[str]) -> Iterator[Fields]:
    return (row for row in map(parsed, lines) if isinstance(row, dict))
