"""One worker process, as the front sees it."""

import asyncio
import logging
import os
import socket
import subprocess
import sys
from contextlib import suppress
from typing import cast

from codemem.errors import CodememError
from codemem.server import frames
from codemem.server.deadlines import READ_SECONDS, Deadlines
from codemem.server.jobs import Job, thread_count
from codemem.server.machine import start_with_sockets
from codemem.server.replies import RETRY_LATER, Reply, refusal
from codemem.server.reports import PULSE_SECONDS, Greeting, Pulse
from codemem.settings import Settings

_FEW_ARENAS = {"MALLOC_ARENA_MAX": "2"}  # Or glibc keeps the peak of each thread for good.
_DOUBT_SECONDS = 3.0
_STARTING_SECONDS = 120.0  # Loading a library from a cold disk holds the GIL, and with it the pulse.

log = logging.getLogger(__name__)


class Process:
    """Each of its threads has a socket. Jobs wait here for a free one, so a body is buffered only once."""

    def __init__(self, settings: Settings) -> None:
        self.is_up = self.is_embedding_failing = False
        self.load = 0
        self._settings = settings
        self._deadlines = Deadlines()
        self._silent_seconds = 0.0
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
        self._greeting: asyncio.Future[Greeting | Exception] = asyncio.get_running_loop().create_future()
        self._life = asyncio.create_task(self._follow())

    @property
    def is_ready(self) -> bool:
        return self.is_up and self._silent_seconds <= _DOUBT_SECONDS

    async def start(self) -> Greeting:
        """Wait until it has warmed up. Raises what stopped it."""
        greeting = await asyncio.shield(self._greeting)
        if isinstance(greeting, Exception):
            await self.kill()
            raise greeting
        return greeting

    async def run(self, job: Job, body: bytearray) -> Reply | None:
        """None if the process ended before it was given the job."""
        self.load += 1
        channel = await self._free[job.writes].get()
        try:
            with self._deadlines.timing(job):
                return await self._exchange(channel, job, body) if self.is_up else None
        finally:
            self.load -= 1
            self._free[job.writes].put_nowait(channel)

    async def ended(self) -> int:
        """Wait for its end, and return the exit code."""
        return await asyncio.shield(self._life)

    async def stop(self) -> None:
        """Have it close its memory and end. What it acknowledged is on disk, so a kill loses nothing."""
        if self.is_ready:
            with suppress(OSError, TimeoutError):
                await frames.send_async(self._control, None)
                await asyncio.wait_for(self.ended(), READ_SECONDS)
        await self.kill()

    async def kill(self) -> None:
        self.is_up = False
        self._child.kill()
        await self.ended()

    async def _follow(self) -> int:
        """Hear what it reports for as long as it lives."""
        watching = asyncio.create_task(self._watch())
        with suppress(EOFError, OSError):
            await frames.send_async(self._control, self._settings)
            while True:
                self._hear(await frames.receive_async(self._control))
        self.is_up = False
        code = await asyncio.to_thread(self._child.wait)
        watching.cancel()
        self._control.close()
        if not self._greeting.done():
            self._greeting.set_result(CodememError(f"A worker process ended with code {code} as it started"))
        return code

    def _hear(self, report: Pulse | Greeting | Exception) -> None:
        self._silent_seconds = 0.0
        if not isinstance(report, Exception):
            self.is_embedding_failing = report.is_embedding_failing
        if not isinstance(report, Pulse):
            self.is_up = isinstance(report, Greeting)
            self._greeting.set_result(report)

    async def _watch(self) -> None:
        while not (cause := self._sign_of_hanging()):
            await asyncio.sleep(PULSE_SECONDS)
            self._silent_seconds += PULSE_SECONDS  # Not by the clock: the whole machine may have been paused.
        log.error("The worker process %d %s, and is killed", self._child.pid, cause)
        await self.kill()

    def _sign_of_hanging(self) -> str:
        patience = max(self._settings.worker_timeout, 0 if self._greeting.done() else _STARTING_SECONDS)
        if self._silent_seconds > max(patience, 2 * PULSE_SECONDS):
            return f"has given no sign of life for {patience:g} s"
        return "has a request that does not end" if self._deadlines.is_overdue() else ""

    async def _exchange(self, channel: socket.socket, job: Job, body: bytearray) -> Reply:
        try:
            await frames.send_async(channel, job, body)
            reply, self.is_embedding_failing = await frames.receive_async(channel)
        except (EOFError, OSError):
            await self.kill()
            return refusal(503, "The worker process hung or ended during this request", RETRY_LATER)
        return cast(Reply, reply)


def _spawn(descriptors: list[int]) -> subprocess.Popen[bytes]:
    """A new interpreter, since LanceDB's threads do not survive a fork. It has our import path."""
    command = [sys.executable, "-P", "-m", "codemem.server.worker", *map(str, descriptors)]
    env = _FEW_ARENAS | os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)}
    return start_with_sockets(command, env, descriptors)
