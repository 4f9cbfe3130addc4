"""Work on many users' stores: purges, retention, checks and repairs. One's failure stops no other's."""

import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import partial

from codemem.distill import DERIVATION
from codemem.errors import CodememError, DamagedStore
from codemem.model.reports import Health, Repairs
from codemem.store.user_store import UserStore
from codemem.store.user_stores import UserStores

_DAY_SECONDS = 86_400
_SWEEP_SECONDS = 3_600.0
_SWEEPS_A_PERIOD = 4
# The first round erases all that was forgotten before it. Later ones only chase what came meanwhile.
_MAX_ROUNDS = 3


class Maintenance:
    """Where a method takes a `user_id`, None means all users."""

    def __init__(self, stores: UserStores, retention_days: float | None) -> None:
        self._stores, self._layout = stores, stores.layout
        self._retention = retention_days and retention_days * _DAY_SECONDS

    @property
    def sweep_seconds(self) -> float | None:
        """None where one sweep is enough."""
        if self._retention:
            return max(1.0, min(_SWEEP_SECONDS, self._retention / _SWEEPS_A_PERIOD))
        return _SWEEP_SECONDS if self._layout.is_shared else None

    def purge(self, user_id: str | None) -> int:
        """Returns the number of sources that were erased from."""
        with _Failures() as failures:
            return self._purge(self._users(user_id, failures), failures)

    def reindex(self, user_id: str | None) -> int:
        count = 0
        with _Failures() as failures:
            for user in self._users(user_id, failures):
                with failures.of(user):
                    count += self._stores.use(user, UserStore.reindex)
        return count

    def verify(self, user_id: str | None) -> Health:
        failures = _Failures()
        users = self._users(user_id, failures)
        for user in users:
            with failures.of(user):
                self._stores.use(user, UserStore.verify)
        if others := [error for error in failures.errors if not isinstance(error, DamagedStore)]:
            raise others[0]
        if self._layout.is_shared:
            self._stores.tables().begin_writing()
        copies = self._stores.tables().damaged_copies() if users and user_id is None else []
        return Health(users=len(users), damage=list(map(str, failures.errors)), damaged_copies=copies)

    def repair(self, user_id: str | None) -> Repairs:
        repairs, failures = [], _Failures()
        for user in self._users(user_id, failures):
            with failures.of(user):
                repairs += self._stores.use(user, UserStore.repair, sync=False)
        return Repairs(repaired=repairs, failures=list(map(str, failures.errors)))

    def apply_retention(self, user_id: str) -> None:
        if self._retention and self._stores.use(user_id, self._is_purge_due):
            self.purge(user_id)

    def sweep(self, tend: Callable[[str], None], is_stopped: Callable[[], bool]) -> None:
        """Apply the retention period, and name to `tend` the users who need upkeep. One process of a machine
        does it. Catching up also erases from its cache what another machine has purged.
        """
        if self._layout.is_read_only:
            return
        self._layout.prepare()
        with self._layout.lock("sweep").held(wait=False) as is_mine, _Failures() as failures:
            due = []
            for user in self._users(None, failures) if is_mine else []:
                with failures.of(user):
                    if not is_stopped() and self._is_of_concern(user):
                        due += [user] if self._stores.use(user, self._is_purge_due) else []
                        if self._stores.use(user, lambda store: store.is_outdated or not store.is_published):
                            tend(user)
            self._purge((user for user in due if not is_stopped()), failures)

    def _purge(self, users: Iterable[str], failures: "_Failures") -> int:
        cleaned: set[tuple[str, str]] = set()
        for _ in range(_MAX_ROUNDS):
            erased, again = {}, []
            for user in users:
                with failures.of(user):
                    erased[user] = self._stores.use(user, partial(UserStore.erase, cutoff=self._cutoff()))
            if any(done.primary.purged for done in erased.values()):
                time.sleep(self._layout.grace_seconds)
            for user, done in erased.items():
                with failures.of(user):
                    if not self._stores.use(user, partial(UserStore.finish_erasing, done=done)):
                        again.append(user)
                    cleaned.update((user, key) for key in done.primary.purged)
            users = again
        return len(cleaned)

    def _users(self, user_id: str | None, failures: "_Failures") -> list[str]:
        if user_id is not None:
            return [user_id] if self._stores.exists(user_id) else []
        owners = self._stores.owners()
        for table in (table for table, owner in owners.items() if owner is None):
            advice = "Run `codemem repair --user USER`, or restore a backup"
            failures.errors.append(DamagedStore(f"the table {table} is damaged, and names no user. {advice}"))
        return [owner for owner in owners.values() if owner is not None]

    def _is_of_concern(self, user_id: str) -> bool:
        """A replica does not fetch every user's log from a bucket just to look."""
        if self._retention or not self._layout.is_shared or self._stores.is_cached(user_id):
            return True
        from codemem.store.episode_table import EpisodeTable

        table = EpisodeTable.find(self._stores.tables(), user_id)
        return table is None or table.is_older_than(DERIVATION)

    def _is_purge_due(self, store: UserStore) -> bool:
        return (cutoff := self._cutoff()) is not None and store.is_purge_due(cutoff)

    def _cutoff(self) -> float | None:
        return (time.time() - self._retention) * 1000 if self._retention else None


class _Failures:
    """Collects each user's error. As a context, it raises them as one when all users have had their turn."""

    def __init__(self) -> None:
        self.errors: list[Exception] = []

    @contextmanager
    def of(self, user_id: str) -> Iterator[None]:
        try:
            yield
        except CodememError as error:
            self.errors.append(type(error)(f"user {user_id[:80]!r}: {error}"))
        except Exception as error:
            self.errors.append(error)

    def __enter__(self) -> "_Failures":
        return self

    def __exit__(self, kind: object, *_: object) -> None:
        if kind is None and self.errors:
            first, more = self.errors[0], len(self.errors) - 1
            raise (
                type(first)(f"{first} ({more} more failed)")
                if more and isinstance(first, CodememError)
                else first
            )
