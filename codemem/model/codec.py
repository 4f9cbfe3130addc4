"""Values to bytes: MessagePack inside a checksummed zstd frame."""

from typing import TypeVar

import msgspec
import zstandard

DAMAGE = (zstandard.ZstdError, msgspec.DecodeError)

Value = TypeVar("Value")


def pack(value: object) -> bytes:
    return zstandard.ZstdCompressor(write_checksum=True).compress(msgspec.msgpack.encode(value))


def unpack(data: bytes, kind: type[Value]) -> Value:
    return msgspec.msgpack.decode(zstandard.decompress(data), type=kind)
