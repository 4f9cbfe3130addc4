"""Waiting for other programs while this one has work of its own."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress


@contextmanager
def meanwhile(fill: Callable[[], object]) -> Iterator[None]:
    """Fills a cache in a thread, beside the block. If that fails, the value's first user gets the error."""

    def quietly() -> None:
        with suppress(Exception):
            fill()

    thread = threading.Thread(target=quietly, daemon=True)
    thread.start()
    yield
    thread.join()
