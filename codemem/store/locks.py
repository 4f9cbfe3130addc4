"""Locks between the threads and the processes of one machine. They end with their process."""

import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from filelock import BaseFileLock

_POLL_SECONDS = 0.003


class Lock:
    def __init__(self, path: Path | None) -> None:
        """Without a path, as in a read-only home, it holds only between threads."""
        self._path = path
        self._threads = threading.RLock()  # They queue here, and need not poll the file.

    @contextmanager
    def held(self, wait: bool = True) -> Iterator[bool]:
        """Yields False, at once, if someone else has it and `wait` is false."""
        from filelock import Timeout  # Slow to import, and a search seldom takes a lock.

        with ExitStack() as stack:
            if is_held := self._threads.acquire(blocking=wait):
                stack.callback(self._threads.release)
                try:
                    if self._file:
                        stack.enter_context(self._file.acquire(blocking=wait, poll_interval=_POLL_SECONDS))
                except Timeout:
                    is_held = False
            yield is_held

    @cached_property
    def _file(self) -> "BaseFileLock | None":
        from filelock import FileLock

        return FileLock(self._path, mode=0o600) if self._path else None
