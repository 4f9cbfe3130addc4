"""Values to bytes: MessagePack inside a checksummed zstd frame."""

from collections.abc import Iterable
from typing import TypeVar

import msgspec
import zstandard

from codemem.records import RECORD_TYPES, Record

DAMAGE = (zstandard.ZstdError, msgspec.DecodeError)

Value = TypeVar("Value")


def pack(value: object) -> bytes:
    return zstandard.ZstdCompressor(write_checksum=True).compress(msgspec.msgpack.encode(value))


def unpack(data: bytes, kind: type[Value]) -> Value:
    return msgspec.msgpack.decode(zstandard.decompress(data), type=kind)


def pack_records(records: Iterable[Record]) -> bytes:
    return pack([(type(record).__name__, record) for record in records])


def unpack_records(data: bytes) -> list[Record]:
    tagged = unpack(data, list[tuple[str, msgspec.Raw]])
    return [msgspec.msgpack.decode(fields, type=RECORD_TYPES[name]) for name, fields in tagged]
