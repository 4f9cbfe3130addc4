"""Threads for work that no request should wait for. No error ends them, and what failed is tried again."""

import atexit
import logging
import threading
import time
import traceback
from collections.abc import Callable

from codemem.errors import CodememError

_PAUSE_SECONDS = 2.0
_LONGEST_PAUSE_SECONDS = 600.0
_log = logging.getLogger(__name__)


class Upkeep:
    """Calls `tend` in one background thread for each user it is told of, until that returns True.

    Those still waiting at the end get `finish`, or a process that lives for one write would never compact.
    """

    def __init__(self, tend: Callable[[str], bool], finish: Callable[[str], object]) -> None:
        self._tend, self._finish = tend, finish
        self._waiting: dict[str, None] = {}
        self._failed: dict[
            str, tuple[float, float]
        ] = {}  # The pause after a user's last failure, and its end.
        self._lock = threading.Lock()
        self._stopped = threading.Event()
        self._thread: threading.Thread | None = None
        self._sweepers: dict[str, threading.Thread] = {}

    def note(self, user_id: str) -> None:
        with self._lock:
            self._waiting[user_id] = None
            if self._thread is None and not self._stopped.is_set():
                self._thread = threading.Thread(target=self._run, name="codemem-upkeep", daemon=True)
                self._thread.start()
                atexit.register(self._halt)

    def repeat(self, sweep: Callable[[], object], seconds: float | None, name: str = "sweep") -> None:
        """Call `sweep` at once, and then every so many seconds; with None, only until it succeeds."""

        def run() -> None:
            pause = _PAUSE_SECONDS
            while not self._stopped.is_set():
                if not _succeeds(sweep, "will be tried again"):
                    pause = min(2 * pause, _LONGEST_PAUSE_SECONDS)
                    self._stopped.wait(min(pause, seconds or pause))
                elif seconds is None:
                    return
                else:
                    self._stopped.wait(seconds)

        if name not in self._sweepers:
            self._sweepers[name] = threading.Thread(target=run, name=f"codemem-{name}", daemon=True)
            self._sweepers[name].start()

    def is_stopped(self) -> bool:
        return self._stopped.is_set()

    def stop(self) -> None:
        self._halt()
        atexit.unregister(self._halt)
        users, self._waiting = self._waiting, {}
        for user_id in users:
            _succeeds(lambda: self._finish(user_id), "is left to the next write")  # noqa: B023

    def _halt(self) -> None:
        self._stopped.set()
        for thread in filter(None, (self._thread, *self._sweepers.values())):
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
                self._visit(user_id)

    def _visit(self, user_id: str) -> None:
        def tend() -> None:
            if not self._tend(user_id):
                self.note(user_id)

        pause, until = self._failed.get(user_id, (_PAUSE_SECONDS / 2, 0.0))
        if self._stopped.is_set() or time.monotonic() < until:
            self.note(user_id)
        elif _succeeds(tend, "will be tried again"):
            self._failed.pop(user_id, None)
        else:
            pause = min(2 * pause, _LONGEST_PAUSE_SECONDS)
            self._failed[user_id] = pause, time.monotonic() + pause
            self.note(user_id)


def _succeeds(work: Callable[[], object], sequel: str) -> bool:
    try:
        work()
    except (KeyboardInterrupt, SystemExit):
        raise
    except CodememError as error:
        _log.warning("Upkeep failed, and %s: %s", sequel, error)
    except (
        BaseException
    ) as error:  # A panic in Rust is no `Exception`. A foreign message may quote stored text.
        frames = "".join(traceback.format_tb(error.__traceback__)).rstrip()
        _log.error("Upkeep failed with %s, and %s\n%s", type(error).__name__, sequel, frames)
    else:
        return True
    return False
