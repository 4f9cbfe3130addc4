"""Whatever goes wrong in a hook's process is logged, and the process ends in time."""

import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from codemem.agents.hook.log import log_error
from codemem.errors import CodememError


class Guard:
    def __init__(self, event: str) -> None:
        self.event = event

    @contextmanager
    def watching(self, seconds: float) -> Iterator[None]:
        """For all of a process's work: after `seconds` the process exits, with status 0."""
        timer = threading.Timer(seconds, self._give_up, [seconds])
        timer.daemon = True
        timer.start()
        try:
            yield
        except (CodememError, OSError) as error:
            self.log(str(error))
        except BaseException as error:
            self.log(_unforeseen(error))
        finally:
            timer.cancel()

    @contextmanager
    def taking_warnings(self) -> Iterator[None]:
        """Logs the library's too, such as that the model is missing."""
        import logging  # Most hooks end without the library.

        def take(record: logging.LogRecord) -> bool:
            self.log(record.getMessage())
            return False

        handler = logging.Handler(logging.WARNING)
        handler.addFilter(take)
        logging.getLogger("codemem").addHandler(handler)
        try:
            yield
        finally:
            logging.getLogger("codemem").removeHandler(handler)

    def log(self, cause: str) -> None:
        try:
            # Not through Settings, as a bad setting may be what is logged.
            home = Path(os.environ.get("CODEMEM_HOME", "").strip() or "~/.codemem").expanduser()
            log_error(home, self.event, cause)
        except Exception:
            return  # A broken installation must not block the agent either.

    def _give_up(self, seconds: float) -> None:
        self.log(f"gave up after {seconds:g} seconds")
        os._exit(0)


def _unforeseen(error: BaseException) -> str:
    """Its kind and place. Its message could quote a prompt or a command's output."""
    import traceback

    frame = traceback.extract_tb(error.__traceback__)[-1]
    detail = f": {error}" if isinstance(error, ImportError) else ""
    return f"{type(error).__name__} in {frame.name} ({Path(frame.filename).name}:{frame.lineno}){detail}"
