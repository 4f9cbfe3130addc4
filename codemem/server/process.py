"""One worker process, as the front sees it."""

import asyncio
import os
import socket
import subprocess
import sys
from contextlib import suppress
from typing import cast

from codemem.errors import CodememError
from codemem.server import frames
from codemem.server.jobs import Job, thread_count
from codemem.server.machine import start_with_sockets
from codemem.server.replies import RETRY_LATER, Reply, refusal
from codemem.settings import Settings

_FEW_ARENAS = {"MALLOC_ARENA_MAX": "2"}  # Or glibc keeps the peak of each thread for good.


class Process:
    """Each of its threads has a socket. Jobs wait here for a free one, so a body is buffered only once."""

    def __init__(self, settings: Settings) -> None:
        self.is_ready = self.is_embedding_failing = False
        self.load = 0
        self._settings = settings
        ours, theirs = zip(*(socket.socketpair() for _ in range(1 + 2 * thread_count(settings))), strict=True)
        self._control, *channels = ours
        self._free: dict[bool, asyncio.Queue[socket.socket]] = {False: asyncio.Queue(), True: asyncio.Queue()}
        for number, channel in enumerate(channels):
            self._free[number % 2 == 0].put_nowait(channel)
        for channel in ours:
            channel.setblocking(False)
        try:
            self._child = _spawn([channel.fileno() for channel in theirs])
        finally:
            for channel in theirs:
                channel.close()

    async def start(self) -> dict[str, bool]:
        """Wait until it has warmed up, and return its operations. Raises what stopped it."""
        try:
            await frames.send_async(self._control, self._settings)
            greeting = await frames.receive_async(self._control)
        except (EOFError, OSError):
            greeting = CodememError(f"A worker process ended with code {await self.ended()} as it started")
        if isinstance(greeting, Exception):
            await self.kill()
            raise greeting
        operations, self.is_embedding_failing = greeting
        self.is_ready = True
        return dict(operations)

    async def run(self, job: Job, body: bytearray) -> Reply | None:
        """None if the process ended before it was given the job."""
        self.load += 1
        channel = await self._free[job.writes].get()
        try:
            return await self._exchange(channel, job, body) if self.is_ready else None
        finally:
            self.load -= 1
            self._free[job.writes].put_nowait(channel)

    async def ended(self) -> int:
        """Wait for its end, and return the exit code."""
        with suppress(EOFError, OSError):
            await frames.receive_async(self._control)
        self.is_ready = False
        code = await asyncio.to_thread(self._child.wait)
        self._control.close()
        return code

    async def stop(self) -> None:
        """Ask it to close its memory and end."""
        with suppress(OSError):
            await frames.send_async(self._control, None)

    async def kill(self) -> None:
        self.is_ready = False
        self._child.kill()
        await asyncio.to_thread(self._child.wait)

    async def _exchange(self, channel: socket.socket, job: Job, body: bytearray) -> Reply:
        try:
            await frames.send_async(channel, job, body)
            reply, self.is_embedding_failing = await frames.receive_async(channel)
        except (EOFError, OSError):
            await self.kill()
            return refusal(503, "The worker process ended during this request", RETRY_LATER)
        return cast(Reply, reply)


def _spawn(descriptors: list[int]) -> subprocess.Popen[bytes]:
    """A new interpreter, since LanceDB's threads do not survive a fork. It has our import path."""
    command = [sys.executable, "-P", "-m", "codemem.server.worker", *map(str, descriptors)]
    env = _FEW_ARENAS | os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)}
    return start_with_sockets(command, env, descriptors)
