"""A user's log and the index that follows it, kept in step. Every change is one `commit`."""

from __future__ import annotations

import json
import logging
import time
from collections.abc import Callable
from itertools import islice
from typing import TYPE_CHECKING

from codemem.errors import Conflict, DamagedStore
from codemem.index.catalog import Catalog, Mark
from codemem.index.database import DatabaseError, is_disk_full
from codemem.store.layout import Layout, table_name

if TYPE_CHECKING:
    from codemem.model.entries import Request
    from codemem.store.change import Change
    from codemem.store.log import Log
    from codemem.store.tables import Tables

_ENTRIES_A_TRANSACTION = 32
_log = logging.getLogger(__name__)


class StaleIndex(Exception):
    """The index follows another table than the one in the store, as after a backup was restored."""


def now() -> int:
    return time.time_ns() // 1_000_000


class Journal:
    def __init__(self, user_id: str, catalog: Catalog, layout: Layout, tables: Callable[[], Tables]) -> None:
        self.user_id, self.layout, self.tables, self._name = user_id, layout, tables, table_name(user_id)
        self.catalog = catalog
        self._log: Log | None = None
        self._has_warned = False
        # Who takes several takes them in this order.
        self.renewing, self.tidying, self.advancing = (
            layout.lock(f"{self._name}.{job}") for job in ("renew", "tidy", "write")
        )

    @property
    def log(self) -> Log:
        from codemem.store.log import Log

        # Not a cached_property, whose one lock would make all users wait for each other's tables to open.
        self._log = self._log or Log.open(
            self.tables(), self.user_id, had_entries=self.catalog.mark().seq > 0
        )
        return self._log

    def reopen(self) -> None:
        self._log = None

    def sync(self) -> None:
        """Catch up with every write that was acknowledged. When there is none, LanceDB is not touched."""
        is_whole = bool(self.catalog.mark().version)
        # A writer on this machine updates the index before it answers, so a whole index lacks nothing.
        may_lack = self.layout.is_shared or self.layout.is_read_only or not is_whole
        try:
            if not self._is_current():
                with self.advancing.held(wait=may_lack) as is_mine:
                    if is_mine:
                        self.advance()
        except DatabaseError as error:
            if may_lack or not (is_disk_full(error) or self.catalog.is_frozen):
                raise
        except DamagedStore as error:
            if not is_whole:
                raise
            if not self._has_warned:
                _log.warning("Going by the search index alone, since %s", error)
            self._has_warned, self._log = True, None

    def has(self, request: Request | None) -> bool:
        body = request and self.catalog.request_body(request.key)
        if request and body and body != request.body:
            raise Conflict("this request_id was used before with another session_id or other messages")
        return bool(body)

    def commit(self, change: Change) -> int | None:
        """Append an entry and return its `seq`; or None if it is outdated, or its request has been served."""
        from codemem.index.applying import apply_entries
        from codemem.model.entries import Entry

        self.layout.begin_writing()
        with self.advancing.held():
            self.advance()
            while not self.has(change.primary.request) and self._still_holds(change):
                entry = Entry(self.catalog.mark().seq + 1, now(), change.primary, change.derived)
                if version := self.log.append(entry):
                    apply_entries(self.catalog, [entry], change.terms)
                    self._reflect(entry.seq, version)
                    return entry.seq
                self._catch_up()
        return None

    def advance(self) -> None:
        """As `sync`, for a writer: it waits its turn, and a damaged log is an error."""
        with self.advancing.held():
            if not self._is_current():
                self._catch_up()

    def drop_old_versions(self) -> None:
        """Call it while `tidying`."""
        with self.advancing.held():
            self.advance()
            self.log.drop_old_versions()
            self.advance()

    def scrub_index(self) -> None:
        """Leave nothing in the cache but what the index holds now."""
        if not self.layout.is_read_only:
            own = self.layout.index_paths(self._name)[-1]
            for path in self.layout.cache.glob(f"index-*/{self._name}.*"):
                if path.parent != own.parent or ".tmp" in path.name:
                    path.unlink(missing_ok=True)
            self.catalog.scrub()

    def _still_holds(self, change: Change) -> bool:
        is_unchanged = all(self.catalog.source(seen.key) == seen for seen in change.read)
        return is_unchanged and change.erased in (None, self.catalog.fact("erased"))

    def _is_current(self) -> bool:
        mark = self.catalog.mark()
        if self.layout.is_shared:
            return mark.version == self.log.version()
        return bool(mark.stamp) and mark.stamp == self.layout.stamp(self._name, mark.version)

    def _catch_up(self) -> None:
        from codemem.index.applying import apply_entries

        mark = self.catalog.mark()
        if not (self.layout.is_shared or self.layout.stamp(self._name, self.log.version())):
            self.reopen()  # A handle outlives its table's files, and would write a new version over the ruin.
        version, entries = self.log.version(), self.log.entries(max(1, mark.seq))
        if mark.seq and ((last := next(entries, None)) is None or last.received != mark.received):
            raise self._disagreement(mark)
        seq, was_purged = mark.seq, False
        while batch := list(islice(entries, _ENTRIES_A_TRANSACTION)):
            apply_entries(self.catalog, batch, {})
            seq, was_purged = batch[-1].seq, was_purged or any(entry.primary.purged for entry in batch)
        if was_purged:
            self.scrub_index()
        if not mark.seq:
            self.catalog.note("owner", json.dumps(self.user_id))
        self._reflect(seq, version)

    def _disagreement(self, mark: Mark) -> Exception:
        """A restored backup lacks the index's last entry. A table that lost versions has its file."""
        from codemem.store.log import salvage
        from codemem.store.tables import damaged

        found = salvage(self.tables(), self._name).get(mark.seq)
        if found and found.received == mark.received:
            return damaged(self._name, "its latest versions are missing")
        return StaleIndex()

    def _reflect(self, seq: int, version: int) -> None:
        self.catalog.reflect(seq, version, self.layout.stamp(self._name, version))
