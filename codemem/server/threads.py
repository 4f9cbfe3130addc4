"""One worker, inside the front process."""

from collections.abc import Mapping
from typing import TYPE_CHECKING

from anyio import CapacityLimiter, to_thread

from codemem.server.jobs import Job, perform, thread_count, wire_operations
from codemem.server.replies import Reply
from codemem.settings import Settings

if TYPE_CHECKING:
    from codemem.memory import Memory


class Threads:
    restarts = 0

    def __init__(self, memory: "Memory", settings: Settings) -> None:
        self.operations: Mapping[str, bool] = wire_operations()
        self._memory = memory
        self._lanes = {writes: CapacityLimiter(thread_count(settings)) for writes in (False, True)}

    async def run(self, job: Job, body: bytearray) -> Reply:
        return await to_thread.run_sync(
            lambda: perform(job, self._memory, bytes(body)), limiter=self._lanes[job.writes]
        )

    def is_embedding_failing(self) -> bool:
        return bool(self._memory.embedding_problem)

    async def close(self) -> None:
        await to_thread.run_sync(self._memory.close)
