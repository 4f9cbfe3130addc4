"""How long the rest of a run will take, going by how it has gone."""

import time
from collections.abc import Callable, Iterable

_SECONDS_TO_TELL = 4.0


class TimeLeft:
    """Only `work` counts, so what is passed in no time does not flatter the pace."""

    def __init__(self, work: Iterable[str], clock: Callable[[], float] = time.monotonic) -> None:
        self._left, self._clock = set(work), clock
        self._start: tuple[float, int] | None = None
        self._last = 0.0

    def passed(self, name: str) -> None:
        self._left.discard(name)

    def stored(self, name: str) -> None:
        """The clock starts at the first, since loading the store and the model does not recur."""
        if name in self._left:
            self._left.remove(name)
            self._last = self._clock()
            self._start = self._start or (self._last, len(self._left))

    @property
    def seconds(self) -> float | None:
        """None while it is too early to tell."""
        if self._start is None or (elapsed := self._last - self._start[0]) < _SECONDS_TO_TELL:
            return None
        return len(self._left) * elapsed / (self._start[1] - len(self._left))
