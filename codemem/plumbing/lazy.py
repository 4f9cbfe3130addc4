"""A value that is made when it is first needed."""

import threading
from collections.abc import Callable
from typing import Generic, TypeVar

Value = TypeVar("Value")


class Lazy(Generic[Value]):
    """Call it for the value. Unlike `cached_property`, it makes one only, and has a lock of its own."""

    def __init__(self, make: Callable[[], Value]) -> None:
        self._make, self._lock = make, threading.Lock()
        self.if_made: Value | None = None

    def __call__(self) -> Value:
        with self._lock:
            if self.if_made is None:
                self.if_made = self._make()
            return self.if_made
