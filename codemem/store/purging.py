"""Purges across users, on request and by the retention period."""

import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import partial

from codemem.errors import CodememError
from codemem.index.catalog import Source
from codemem.store import erasure
from codemem.store.layout import Layout
from codemem.store.user_store import UserStore
from codemem.store.user_stores import UserStores

_DAY_SECONDS = 86_400
_SWEEP_SECONDS = 3_600.0
_SWEEPS_A_PERIOD = 4
# The first round erases all that was forgotten before it. Later ones only chase what came meanwhile,
# of which a busy session, or another machine's purge, always has more.
_MAX_ROUNDS = 3


class Purger:
    def __init__(self, shelves: UserStores, layout: Layout, retention_days: float | None) -> None:
        self._shelves, self._layout = shelves, layout
        self._retention = retention_days and retention_days * _DAY_SECONDS

    @property
    def sweep_seconds(self) -> float | None:
        """None where a sweep would have nothing to do."""
        if self._retention:
            return max(1.0, min(_SWEEP_SECONDS, self._retention / _SWEEPS_A_PERIOD))
        return _SWEEP_SECONDS if self._layout.is_shared else None

    def purge(self, users: Iterable[str]) -> int:
        """Returns the number of sources that were erased from. One user's failure stops no other's."""
        failures: list[CodememError] = []
        cleaned: set[tuple[str, str]] = set()
        for _ in range(_MAX_ROUNDS):
            erased, again = {}, []
            for user_id in users:
                with _collected(failures):
                    erased[user_id] = self._shelves.use(user_id, self._erase)
            if any(erased.values()):
                time.sleep(self._layout.grace_seconds)
            for user_id, sources in erased.items():
                with _collected(failures):
                    if not self._shelves.use(user_id, partial(erasure.finish, erased=sources)):
                        again.append(user_id)
                    cleaned.update((user_id, source.key) for source in sources)
            users = again
        if failures:
            raise failures[0]
        return len(cleaned)

    def is_due(self, user_id: str) -> bool:
        """Whether the retention period calls for a purge. It also brings the user's index up to date."""

        def check(shelf: UserStore) -> bool:
            if not self._retention:
                return False
            return bool(
                shelf.catalog.kept("received < ? limit 1", self._cutoff()) or shelf.catalog.unpurged()
            )

        return self._shelves.use(user_id, check)

    def sweep(self, is_stopped: Callable[[], bool]) -> None:
        """One process of a machine does it. Catching up erases from its cache what another machine purged."""
        failures: list[CodememError] = []
        with self._layout.lock("sweep").held(wait=False) as is_mine:
            due = []
            for user_id in self._shelves.users() if is_mine else []:
                if (self._retention or self._shelves.is_cached(user_id)) and not is_stopped():
                    with _collected(failures):
                        due += [user_id] if self.is_due(user_id) else []
            self.purge(user_id for user_id in due if not is_stopped())
        if failures:
            raise failures[0]

    def _erase(self, shelf: UserStore) -> list[Source]:
        if self._retention:
            erasure.forget(shelf, "received < ?", self._cutoff(), for_good=False)
        return erasure.erase(shelf)

    def _cutoff(self) -> float:
        return (time.time() - (self._retention or 0)) * 1000


@contextmanager
def _collected(failures: list[CodememError]) -> Iterator[None]:
    try:
        yield
    except CodememError as error:
        failures.append(error)
