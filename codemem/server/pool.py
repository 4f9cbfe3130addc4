"""Several worker processes: which one gets a job, and replacing one that dies or hangs."""

import asyncio
import logging
import re
import zlib
from collections.abc import Mapping, Sequence

from codemem.errors import CodememError
from codemem.server.jobs import Job, Kind
from codemem.server.process import Process
from codemem.server.replies import RETRY_LATER, Reply, refusal
from codemem.settings import Settings

_USER = re.compile(rb'"user_id"\s*:\s*"?([^",}]{0,256})')
_GLANCE_BYTES = 8_192
_SPILL_RATIO = 2  # An idle worker always helps out; among busy ones, users stay with their caches.
_RESTART_PAUSE_SECONDS = 2

log = logging.getLogger(__name__)


def home_of(body: bytes | bytearray, count: int) -> int:
    """The worker of the user named near either end of `body`. A wrong guess costs only a cold cache."""
    named = _USER.search(body, 0, _GLANCE_BYTES) or _USER.search(body, max(0, len(body) - _GLANCE_BYTES))
    return zlib.crc32(named[1]) % count if named else 0


def choose(loads: Sequence[int | None], home: int) -> int | None:
    """The worker for a job, given each one's jobs in hand, or None for one that is down."""
    ready = {number: load for number, load in enumerate(loads) if load is not None}
    idlest = min(ready, key=ready.__getitem__, default=None)
    if idlest is not None and home in ready and ready[home] <= _SPILL_RATIO * ready[idlest]:
        return home
    return idlest


class Pool:
    def __init__(self, settings: Settings, count: int) -> None:
        self.operations: Mapping[str, Kind] = {}
        self.count, self.restarts = count, 0
        self._settings = settings
        self._processes = [Process(settings) for _ in range(count)]
        self._keepers: list[asyncio.Task[None]] = []
        self._is_closing = False

    async def start(self) -> None:
        """Wait until every worker is ready. Raises what stopped one."""
        starts = [asyncio.create_task(process.start()) for process in self._processes]
        try:
            greeting, *_ = await asyncio.gather(*starts)
        except BaseException:
            for start in starts:
                start.cancel()
            await asyncio.gather(*(process.kill() for process in self._processes))
            raise
        self.operations = greeting.operations
        self._keepers = [asyncio.create_task(self._keep(slot)) for slot in range(self.count)]

    async def run(self, job: Job, body: bytearray) -> Reply:
        home = home_of(body, self.count)
        while (slot := choose(self._loads(), home)) is not None:
            # Shielded, as an exchange cut short would leave its reply for the socket's next job.
            if reply := await asyncio.shield(self._processes[slot].run(job, body)):
                return reply
        return refusal(503, "The worker processes are restarting", RETRY_LATER)

    def ready_count(self) -> int:
        return sum(process.is_ready for process in self._processes)

    def is_embedding_failing(self) -> bool:
        return any(process.is_embedding_failing for process in self._processes)

    async def close(self) -> None:
        self._is_closing = True
        await asyncio.gather(*(process.stop() for process in self._processes))
        await asyncio.gather(*self._keepers)

    def _loads(self) -> list[int | None]:
        """A silent worker may only be busy, so it still gets jobs while no other is ready."""
        is_any_ready = self.ready_count() > 0
        return [p.load if (p.is_ready if is_any_ready else p.is_up) else None for p in self._processes]

    async def _keep(self, slot: int) -> None:
        while not self._is_closing:
            code = await self._processes[slot].ended()
            if not self._is_closing:
                log.error("Worker %d ended with code %d, and is being replaced", slot, code)
                self.restarts += 1
                await self._replace(slot)

    async def _replace(self, slot: int) -> None:
        while not self._is_closing:
            try:
                self._processes[slot] = Process(self._settings)
                await self._processes[slot].start()
                log.info("Worker %d is ready", slot)
                return
            except (CodememError, OSError) as error:
                if not self._is_closing:
                    log.error("Worker %d did not start: %s", slot, error)
                    await asyncio.sleep(_RESTART_PAUSE_SECONDS)
