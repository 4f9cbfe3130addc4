"""Tells when a job has run so long that its thread must be stuck."""

import time
from collections.abc import Iterator
from contextlib import contextmanager

from codemem.server.jobs import Job

# Far above any real job, since the worker's other jobs fail with it. AML waits 30 minutes for an Add.
READ_SECONDS, WRITE_SECONDS = 300.0, 1_800.0


class Deadlines:
    """Of the jobs that one worker has begun."""

    def __init__(self) -> None:
        self._ends: dict[object, float | None] = {}

    @contextmanager
    def timing(self, job: Job) -> Iterator[None]:
        key, seconds = object(), WRITE_SECONDS if job.writes else READ_SECONDS
        self._ends[key] = None if job.is_maintenance else time.monotonic() + seconds
        try:
            yield
        finally:
            del self._ends[key]

    def is_overdue(self) -> bool:
        """Maintenance takes as long as the store is large, and other jobs may be waiting for its locks."""
        ends, now = list(self._ends.values()), time.monotonic()
        return None not in ends and any(end < now for end in ends if end)
