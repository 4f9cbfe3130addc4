"""What identifies a record, wherever it stands. These hashes are stored, so none of them may change."""

import hashlib
import zlib
from dataclasses import replace

from codemem.model.records import (
    RECORD_TAGS,
    Commit,
    Copied,
    Erased,
    Message,
    Note,
    Prompt,
    Prose,
    Record,
    ToolResult,
    WorkContext,
    text_of,
)

_TELLING_LINE_CHARS = 8
LOST = Erased(-1)
"""Stands for a record that a repair could not find. No record has its check, so a new reading replaces it."""


def hash_of(*parts: object) -> int:
    """63 bits, which both SQLite and MessagePack hold."""
    data = "\0".join(map(str, parts)).encode(errors="replace")
    return int.from_bytes(hashlib.blake2b(data, digest_size=8).digest()) >> 1


def fingerprint_of(record: Record) -> int:
    """Its kind, its text and a tool call's id; not its time, which a fork may change."""
    if isinstance(record, Commit) and record.version.commit:
        return hash_of("Commit", record.version.commit)
    return hash_of(RECORD_TAGS[type(record)], getattr(record, "id", ""), text_of(record))


def check_of(record: Record) -> int:
    """16 bits of its time and text: enough to notice another record in its place."""
    if isinstance(record, Erased | Copied):
        return record.check
    return zlib.crc32(f"{getattr(record, 'time', '')} {text_of(record)}".encode()) & 0xFFFF


def hashed_line(path: str, text: str) -> int:
    """0 for a line that says too little to be anyone's. The folder is left out, as it is only inferred."""
    name, text = path.replace("\\", "/").rpartition("/")[2], text.strip()
    return hash_of(name, text) if len(text) >= _TELLING_LINE_CHARS else 0


def is_said(record: Record) -> bool:
    """Whether it has content of its own, as opposed to a context or a placeholder."""
    return not isinstance(record, WorkContext | Erased | Copied)


def is_same(stored: Record, read: Record) -> bool:
    """A hook knows the commit that a session began at; the same transcript read later does not.

    Nor does the file that is attached to an edit count, since a forget may have blanked lines of it.
    """
    if isinstance(stored, ToolResult) and isinstance(read, ToolResult) and stored.original and read.original:
        stored = replace(stored, original=read.original)
    if isinstance(stored, Erased) or isinstance(read, Erased):
        return check_of(stored) == check_of(read)
    return stored == read or (isinstance(stored, WorkContext) and isinstance(read, WorkContext))


def at_time(record: Record, time: int | None) -> Record:
    if isinstance(record, Message | Prompt | Prose | Commit | Note) and record.time != time:
        return replace(record, time=time)
    return record


def original_of(copy: Copied, found: Record | None) -> Record:
    """The record that `copy` stands for, given what its origin holds there now."""
    record = at_time(found, copy.time) if found and is_said(found) else LOST
    if check_of(record) == copy.check:
        return record
    return Erased(copy.check) if isinstance(found, Erased) and found != LOST else LOST
