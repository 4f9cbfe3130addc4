"""The users' stores that are open, within bounds, and the rebuilding of a damaged index."""

import logging
import threading
from collections import OrderedDict
from collections.abc import Callable
from contextlib import suppress
from typing import TYPE_CHECKING, TypeVar

from codemem.errors import DamagedStore, StoreError
from codemem.index.catalog import Catalog
from codemem.index.database import DatabaseError, delete_database, is_passing
from codemem.model.codec import DAMAGE
from codemem.store.journal import Journal, StaleIndex
from codemem.store.layout import Layout, table_name
from codemem.store.user_store import UserStore

if TYPE_CHECKING:
    from codemem.embedding import Encoder
    from codemem.store.tables import Tables
    from codemem.store.writing.writer import Writer

_MAX_OPEN = 192
_MAX_BYTES = 250 * 2**20  # The store in use may exceed this alone.

Result = TypeVar("Result")
_log = logging.getLogger(__name__)


class UserStores:
    def __init__(self, layout: Layout, encoder: Callable[[], "Encoder"]) -> None:
        layout.check()
        self.layout, self._encoder = layout, encoder
        self._open: OrderedDict[str, UserStore] = OrderedDict()
        self._lock, self._loading = threading.Lock(), threading.Lock()
        self._tables: Tables | None = None
        self._writer: Writer | None = None

    def tables(self) -> "Tables":
        with self._loading:
            if self._tables is None:
                from codemem.store.tables import Tables  # Takes seconds, and a search seldom needs it.

                self._tables = Tables(self.layout)
            return self._tables

    def writer(self) -> "Writer":
        with self._loading:
            if self._writer is None:
                from codemem.store.writing.writer import Writer  # It brings the parsers.

                self._writer = Writer(self._encoder())
            return self._writer

    def exists(self, user_id: str) -> bool:
        if not self.layout.is_shared:
            return self.layout.has_table(table_name(user_id))
        with suppress(DamagedStore):
            return user_id in self._open or self.tables().find(table_name(user_id)) is not None
        return True

    def is_cached(self, user_id: str) -> bool:
        return any(path.exists() for path in self.layout.index_paths(table_name(user_id)))

    def owners(self) -> dict[str, str | None]:
        """The user of each log, by the table's name; None where a damaged one no longer tells."""
        if not (self.layout.is_shared or self.layout.tables.is_dir()):
            return {}
        owners = {name: self.tables().owner(name) for name in self.tables().logs()}
        for name in (name for name, owner in owners.items() if owner is None):
            owners[name] = Catalog(self.layout.index_paths(name), in_memory=True).owner()
        # A folder with no data in it is a table that was never finished.
        return {
            name: owner
            for name, owner in owners.items()
            if owner is not None or self.tables().data_files(name)
        }

    def users(self) -> list[str]:
        return [owner for owner in self.owners().values() if owner is not None]

    def use(self, user_id: str, work: Callable[[UserStore], Result], sync: bool = True) -> Result:
        """Run `work` on the user's store, up to date. It runs again if the index had to be rebuilt."""
        store, is_new = None, False
        while True:
            try:
                store = self._store(user_id, is_new)
                if sync:
                    store.journal.sync()
                return work(store)
            except (DatabaseError, StaleIndex, OSError, *DAMAGE) as error:
                if is_new or is_passing(error):
                    raise StoreError(f"cannot use the index in {self.layout.cache}: {error}") from error
                _log.warning("Rebuilding a search index: %r", error)
                self._discard(user_id, store)
                is_new = True

    def close(self) -> None:
        with self._lock:
            self._open.clear()

    def _store(self, user_id: str, is_new: bool) -> UserStore:
        with self._lock:
            if user_id not in self._open:
                self.layout.prepare()
                paths = self.layout.index_paths(table_name(user_id))
                is_read_only = (
                    self.layout.is_read_only
                )  # Then a bad index cannot be deleted, only passed over.
                catalog = Catalog([] if is_read_only and is_new else paths, in_memory=is_read_only)
                store = UserStore(
                    Journal(user_id, catalog, self.layout, self.tables), self._encoder, self.writer
                )
                if catalog.is_frozen:  # The disk is full, and may not be by the next call.
                    return store
                self._open[user_id] = store
            self._open.move_to_end(user_id)
            # An evicted store closes when its last user lets go of it.
            size = sum(store.nbytes for store in self._open.values())
            while len(self._open) > _MAX_OPEN or (size > _MAX_BYTES and len(self._open) > 1):
                size -= self._open.popitem(last=False)[1].nbytes
            return self._open[user_id]

    def _discard(self, user_id: str, damaged: UserStore | None) -> None:
        with self._lock:
            if self._open.get(user_id, damaged) is not damaged:
                return  # Another thread has begun the new one.
            self._open.pop(user_id, None)
            for path in () if self.layout.is_read_only else self.layout.index_paths(table_name(user_id)):
                delete_database(path)
