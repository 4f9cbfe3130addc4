"""One worker, inside the front process. A stuck thread cannot be replaced here, only reported."""

from collections.abc import Mapping
from typing import TYPE_CHECKING

from anyio import CapacityLimiter, to_thread

from codemem.server.deadlines import Deadlines
from codemem.server.jobs import Job, Kind, perform, thread_count, wire_operations
from codemem.server.replies import RETRY_LATER, Reply, refusal
from codemem.settings import Settings

if TYPE_CHECKING:
    from codemem.memory import Memory


class Threads:
    count, restarts = 1, 0

    def __init__(self, memory: "Memory", settings: Settings) -> None:
        self.operations: Mapping[str, Kind] = wire_operations()
        self._memory = memory
        self._deadlines = Deadlines()
        self._lanes = {writes: CapacityLimiter(thread_count(settings)) for writes in (False, True)}

    async def run(self, job: Job, body: bytearray) -> Reply:
        def timed() -> Reply:
            with self._deadlines.timing(job):
                return perform(job, self._memory, bytes(body))

        if not self.ready_count():
            return refusal(503, "The worker has a request that does not end", RETRY_LATER)
        return await to_thread.run_sync(timed, limiter=self._lanes[job.writes])

    def ready_count(self) -> int:
        return 0 if self._deadlines.is_overdue() else 1

    def is_embedding_failing(self) -> bool:
        return bool(self._memory.embedding_problem)

    async def close(self) -> None:
        await to_thread.run_sync(self._memory.close)
