"""Values to bytes: MessagePack inside a checksummed zstd frame."""

from collections.abc import Iterable
from typing import TypeVar, get_args

import msgspec
import zstandard

from codemem.records import Record

DAMAGE = (zstandard.ZstdError, msgspec.DecodeError)
_RECORD_TYPES = {kind.__name__: kind for kind in get_args(Record)}

Value = TypeVar("Value")


def pack(value: object) -> bytes:
    return zstandard.ZstdCompressor(write_checksum=True).compress(msgspec.msgpack.encode(value))


def unpack(data: bytes, kind: type[Value]) -> Value:
    return msgspec.msgpack.decode(zstandard.decompress(data), type=kind)


def pack_records(records: Iterable[Record]) -> bytes:
    return pack([(type(record).__name__, record) for record in records])


def unpack_records(data: bytes) -> list[Record]:
    tagged = unpack(data, list[tuple[str, msgspec.Raw]])
    return [msgspec.msgpack.decode(fields, type=_RECORD_TYPES[name]) for name, fields in tagged]
