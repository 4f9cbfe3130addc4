"""Records to bytes and to JSON, each with the tag of its kind."""

from collections.abc import Iterable
from typing import Any

import msgspec

from codemem.model.codec import pack, unpack
from codemem.model.records import RECORD_TAGS, RECORD_TYPES, Record


def tagged(records: Iterable[Record]) -> list[tuple[str, Any]]:
    """Each record's kind and fields, ready for JSON."""
    return [(RECORD_TAGS[type(record)], msgspec.to_builtins(record)) for record in records]


def untagged(records: Iterable[tuple[str, Any]]) -> list[Record]:
    return [msgspec.convert(fields, RECORD_TYPES[kind]) for kind, fields in records]


def pack_records(records: Iterable[Record]) -> bytes:
    return pack([(RECORD_TAGS[type(record)], record) for record in records])


def unpack_records(data: bytes) -> list[Record]:
    raw = unpack(data, list[tuple[str, msgspec.Raw]])
    return [msgspec.msgpack.decode(fields, type=RECORD_TYPES[name]) for name, fields in raw]
