"""A short lock between hooks. Importing filelock takes half as long as starting Python."""

import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

_POLL_SECONDS = 0.003


@contextmanager
def locked(path: Path, seconds: float) -> Iterator[None]:
    """Raises TimeoutError if another thread or process holds it for `seconds`."""
    if sys.platform == "win32":
        from filelock import FileLock

        with FileLock(path, seconds):
            yield
    else:
        import fcntl

        deadline = time.monotonic() + seconds
        with path.open("ab") as file:
            while True:
                try:
                    fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
                    break
                except BlockingIOError:
                    if time.monotonic() > deadline:
                        raise TimeoutError(f"another process keeps the lock on {path}") from None
                    time.sleep(_POLL_SECONDS)
            yield
