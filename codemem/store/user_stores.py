"""The shelves that are open, within bounds, and the repair of a damaged index."""

import logging
import sqlite3
import threading
from collections import OrderedDict
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

from codemem.errors import StoreError
from codemem.model.codec import DAMAGE
from codemem.store.layout import Layout, table_name
from codemem.store.user_store import StaleIndex, UserStore, index_path

if TYPE_CHECKING:
    from codemem.store.log import Database

_MAX_OPEN = 192
_MAX_BYTES = 250 * 2**20  # The shelf in use may exceed this alone.
_NOT_DAMAGE = (
    sqlite3.SQLITE_BUSY,
    sqlite3.SQLITE_LOCKED,
    sqlite3.SQLITE_FULL,
    sqlite3.SQLITE_IOERR,
    sqlite3.SQLITE_CANTOPEN,
    sqlite3.SQLITE_READONLY,
)

Result = TypeVar("Result")
_log = logging.getLogger(__name__)


class UserStores:
    def __init__(self, layout: Layout, model: str) -> None:
        layout.check()
        self._layout, self._model = layout, model
        self._open: OrderedDict[str, UserStore] = OrderedDict()
        self._lock, self._connecting = threading.Lock(), threading.Lock()
        self._database: Database | None = None

    def database(self) -> "Database":
        with self._connecting:
            if self._database is None:
                from codemem.store.log import Database  # Takes seconds, and a search seldom needs it.

                self._database = Database(self._layout)
            return self._database

    def exists(self, user_id: str) -> bool:
        if self._layout.is_shared:
            return user_id in self._open or self.database().has(user_id)
        return self._layout.has_table(table_name(user_id))

    def is_cached(self, user_id: str) -> bool:
        return index_path(self._layout, user_id).exists()

    def users(self) -> list[str]:
        return self.database().users() if self._layout.is_shared or self._layout.tables.is_dir() else []

    def use(self, user_id: str, work: Callable[[UserStore], Result]) -> Result:
        """Run `work` on the user's shelf, up to date. It runs again if the index had to be rebuilt."""
        shelf = None
        for last_try in (False, True):
            try:
                shelf = self._shelf(user_id)
                shelf.sync()
                return work(shelf)
            except (sqlite3.Error, StaleIndex, OSError, *DAMAGE) as error:
                if last_try or not _is_damage(error):
                    raise StoreError(f"cannot use the index in {self._layout.cache}: {error}") from error
                _log.warning("Rebuilding a search index: %r", error)
                self._discard(user_id, shelf)
        raise AssertionError("the last try returns or raises")

    def close(self) -> None:
        with self._lock:
            self._open.clear()

    def _shelf(self, user_id: str) -> UserStore:
        with self._lock:
            if user_id not in self._open:
                self._layout.create()
                shelf = UserStore(user_id, self._layout, self.database, self._model)
                if shelf.catalog.is_frozen:  # The disk is full, and may not be by the next call.
                    return shelf
                self._open[user_id] = shelf
            self._open.move_to_end(user_id)
            # An evicted shelf closes when its last user lets go of it.
            size = sum(shelf.nbytes for shelf in self._open.values())
            while len(self._open) > _MAX_OPEN or (size > _MAX_BYTES and len(self._open) > 1):
                size -= self._open.popitem(last=False)[1].nbytes
            return self._open[user_id]

    def _discard(self, user_id: str, damaged: UserStore | None) -> None:
        with self._lock:
            if self._open.get(user_id, damaged) is not damaged:
                return  # Another thread has begun the new one.
            self._open.pop(user_id, None)
            for suffix in ("-wal", "-shm", ""):
                Path(f"{index_path(self._layout, user_id)}{suffix}").unlink(missing_ok=True)


def _is_damage(error: Exception) -> bool:
    return not isinstance(error, OSError) and getattr(error, "sqlite_errorcode", 0) & 0xFF not in _NOT_DAMAGE
