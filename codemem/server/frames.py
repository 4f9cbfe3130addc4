"""Messages between the front process and a worker, over a socket pair: a pickled head and a raw body."""

import asyncio
import pickle
import socket
import struct
from typing import Any

_SIZES = struct.Struct("!QQ")
_ONE_PACKET_BYTES = 1 << 16  # A larger body is sent apart, so that it is not copied.


def send(channel: socket.socket, head: object) -> None:
    for part in _parts(head, b""):
        channel.sendall(part)


def receive(channel: socket.socket) -> tuple[Any, bytes]:
    """Raises `EOFError` or `OSError` when the other side has gone."""
    head_size, body_size = _SIZES.unpack(_read(channel, _SIZES.size))
    if body_size >= _ONE_PACKET_BYTES:
        return pickle.loads(_read(channel, head_size)), _read(channel, body_size)
    both = _read(channel, head_size + body_size)
    return pickle.loads(both[:head_size]), both[head_size:]


async def send_async(channel: socket.socket, head: object, body: bytes | bytearray = b"") -> None:
    for part in _parts(head, body):
        await asyncio.get_running_loop().sock_sendall(channel, part)


async def receive_async(channel: socket.socket) -> Any:
    """The head of a message from `send`."""
    size, _ = _SIZES.unpack(await _read_async(channel, _SIZES.size))
    return pickle.loads(await _read_async(channel, size))


def _parts(head: object, body: bytes | bytearray) -> list[bytes | bytearray]:
    pickled = pickle.dumps(head)
    start = _SIZES.pack(len(pickled), len(body)) + pickled
    return [start + body] if len(body) < _ONE_PACKET_BYTES else [start, body]


def _read(channel: socket.socket, size: int) -> bytes:
    parts = []
    while size:
        # One call for all of it, as each has to win the GIL back from the busy threads.
        if not (part := channel.recv(size, socket.MSG_WAITALL)):
            raise EOFError
        parts.append(part)
        size -= len(part)
    return b"".join(parts)


async def _read_async(channel: socket.socket, size: int) -> bytearray:
    data = bytearray(size)
    rest = memoryview(data)
    while rest:
        if not (count := await asyncio.get_running_loop().sock_recv_into(channel, rest)):
            raise EOFError
        rest = rest[count:]
    return data
