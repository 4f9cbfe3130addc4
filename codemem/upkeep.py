"""Work that no request should wait for: compaction, and vectors that could not be made in time."""

import atexit
import logging
import threading
from collections.abc import Callable

from codemem.errors import CodememError

_PAUSE_SECONDS = 2.0
_log = logging.getLogger(__name__)


class Upkeep:
    """Calls `tend` in one background thread for each user it is told of, until that returns True."""

    def __init__(self, tend: Callable[[str], bool]) -> None:
        self._tend = tend
        self._waiting: dict[str, None] = {}
        self._lock = threading.Lock()
        self._stopped = threading.Event()
        self._thread: threading.Thread | None = None

    def note(self, user_id: str) -> None:
        with self._lock:
            self._waiting[user_id] = None
            if self._thread is None and not self._stopped.is_set():
                self._thread = threading.Thread(target=self._run, name="codemem-upkeep", daemon=True)
                self._thread.start()
                atexit.register(self.stop)

    def stop(self) -> None:
        self._stopped.set()
        if thread := self._thread:
            thread.join()

    def _run(self) -> None:
        while not self._stopped.wait(_PAUSE_SECONDS):
            with self._lock:
                users, self._waiting = self._waiting, {}
                if not users:
                    atexit.unregister(self.stop)
                    self._thread = None
                    return
            for user_id in users:
                try:
                    if not self._stopped.is_set() and not self._tend(user_id):
                        self.note(user_id)
                except CodememError as error:
                    _log.warning("Upkeep failed, and is tried again after the next write: %s", error)
