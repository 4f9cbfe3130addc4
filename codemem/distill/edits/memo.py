"""Every Add reads the open episode, so what follows from an unchanged file is kept with that file."""

from collections.abc import Callable, Hashable
from typing import Generic, TypeVar

MAX_RESULTS = 32

Key = TypeVar("Key", bound=Hashable)
Result = TypeVar("Result")


class Memo(Generic[Key, Result]):
    """The latest results of a pure function. Forks may share it, since it changes no answer."""

    def __init__(self) -> None:
        self._results: dict[Key, Result] = {}

    def get(self, key: Key, compute: Callable[[], Result]) -> Result:
        if (result := self._results.get(key)) is None:
            if len(self._results) >= MAX_RESULTS:
                self._results = {}
            result = self._results[key] = compute()
        return result
