"""Work that no request should wait for: compaction, retention, and vectors that could not be made in time."""

import atexit
import logging
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from codemem.errors import CodememError

_PAUSE_SECONDS = 2.0
_log = logging.getLogger(__name__)


class Upkeep:
    """Calls `tend` in one background thread for each user it is told of, until that returns True.

    Those still waiting at the end get `tidy`, or a process that lives for one write would never compact.
    """

    def __init__(self, tend: Callable[[str], bool], tidy: Callable[[str], object]) -> None:
        self._tend, self._tidy = tend, tidy
        self._waiting: dict[str, None] = {}
        self._lock = threading.Lock()
        self._stopped = threading.Event()
        self._thread: threading.Thread | None = None
        self._sweeper: threading.Thread | None = None

    def note(self, user_id: str) -> None:
        with self._lock:
            self._waiting[user_id] = None
            if self._thread is None and not self._stopped.is_set():
                self._thread = threading.Thread(target=self._run, name="codemem-upkeep", daemon=True)
                self._thread.start()
                atexit.register(self._halt)

    def repeat(self, sweep: Callable[[], object], seconds: float) -> None:
        """Call `sweep` now and then, beginning at once."""

        def run() -> None:
            while not self._stopped.is_set():
                with _logged():
                    sweep()
                self._stopped.wait(seconds)

        if self._sweeper is None:
            self._sweeper = threading.Thread(target=run, name="codemem-sweep", daemon=True)
            self._sweeper.start()

    @property
    def is_stopped(self) -> bool:
        return self._stopped.is_set()

    def stop(self) -> None:
        self._halt()
        atexit.unregister(self._halt)
        users, self._waiting = self._waiting, {}
        for user_id in users:
            with _logged():
                self._tidy(user_id)

    def _halt(self) -> None:
        self._stopped.set()
        for thread in filter(None, (self._thread, self._sweeper)):
            thread.join()

    def _run(self) -> None:
        while not self._stopped.wait(_PAUSE_SECONDS):
            with self._lock:
                users, self._waiting = self._waiting, {}
                if not users:
                    atexit.unregister(self._halt)
                    self._thread = None
                    return
            for user_id in users:
                with _logged():
                    if self._stopped.is_set() or not self._tend(user_id):
                        self.note(user_id)


@contextmanager
def _logged() -> Iterator[None]:
    try:
        yield
    except CodememError as error:
        _log.warning("Upkeep failed, and will be tried again: %s", error)
