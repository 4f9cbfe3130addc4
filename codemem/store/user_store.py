"""One user's memory: their log in the store, and the index that follows it."""

import sqlite3
import time
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING

from codemem.errors import Conflict
from codemem.index.applying import apply_entries
from codemem.index.catalog import LAYOUT, Catalog, Source, is_disk_full
from codemem.index.corpus import Corpus
from codemem.index.fields import Terms
from codemem.model.entries import Distilled, Entry, Primary, Request, digest
from codemem.store.layout import Layout, table_name

if TYPE_CHECKING:
    from codemem.store.log import Database, Log

_ENTRIES_A_TRANSACTION = 32
_LOOSE_FRAGMENTS = 32


class StaleIndex(Exception):
    """The index follows another table than the one in the store, as after a backup was restored."""


def index_path(layout: Layout, user_id: str) -> Path:
    store = f"-{digest(layout.bucket)[:12]}" if layout.bucket else ""
    return layout.cache / f"index-{LAYOUT}{store}" / f"{table_name(user_id)}.sqlite"


class UserStore:
    def __init__(self, user_id: str, layout: Layout, database: Callable[[], "Database"], model: str) -> None:
        self.user_id = user_id
        self.catalog = Catalog(index_path(layout, user_id))
        self._corpus = Corpus(self.catalog, model)
        self._layout, self._database, self._table = layout, database, table_name(user_id)
        self._log: Log | None = None
        # Who takes both takes `_tidying` first.
        self._advancing, self._tidying = (
            layout.lock(f"{self._table}.write"),
            layout.lock(f"{self._table}.tidy"),
        )

    @property
    def log(self) -> "Log":
        # Not a cached_property, whose one lock would make all users wait for each other's tables to open.
        self._log = self._log or self._database().open(self.user_id)
        return self._log

    @property
    def nbytes(self) -> int:
        return self._corpus.nbytes

    @property
    def size(self) -> int:
        """The number of episodes at the last reading."""
        return self._corpus.size

    def sync(self) -> None:
        """Catch up with every write that was acknowledged. When there is none, LanceDB is not touched."""
        if self._is_current():
            return
        # A writer on this machine updates the index before it answers, so a whole index lacks nothing.
        may_lack = self._layout.is_shared or not self.catalog.mark().version
        with self._advancing.held(wait=may_lack) as is_mine:
            try:
                if is_mine:
                    self._advance()
            except sqlite3.OperationalError as error:
                if may_lack or not (is_disk_full(error) or self.catalog.is_frozen):
                    raise

    @contextmanager
    def reading(self) -> Iterator[Corpus]:
        with self.catalog.transaction():
            self._corpus.refresh()
            yield self._corpus

    def has(self, request: Request | None) -> bool:
        body = request and self.catalog.request_body(request.key)
        if request and body and body != request.body:
            raise Conflict("this request_id was used before with another session_id or other messages")
        return bool(body)

    def commit(
        self,
        primary: Primary,
        derived: tuple[Distilled, ...],
        read: Iterable[Source],
        ready: Mapping[str, Terms] | None = None,
    ) -> int | None:
        """Append an entry and return its `seq`; or None if the sources `read` have changed since."""
        with self._advancing.held():
            self._advance()
            while True:
                mark = self.catalog.mark()
                if self.has(primary.request) or any(self.catalog.source(seen.key) != seen for seen in read):
                    return None
                entry = Entry(mark.seq + 1, time.time_ns() // 1_000_000, primary, derived)
                if version := self.log.append(entry):
                    apply_entries(self.catalog, [entry], ready or {})
                    self._reflect(entry.seq, version)
                    return entry.seq
                self._catch_up()

    def compact_if_due(self) -> None:
        """Each commit leaves a fragment and a version, which slow the next commit and take room."""
        with self._tidying.held(wait=False) as is_mine:
            if is_mine and self.log.small_fragments() >= _LOOSE_FRAGMENTS:
                self.log.merge_fragments()
                self.drop_old_versions()

    def tidying(self) -> AbstractContextManager[bool]:
        """Keeps this machine's compactions away."""
        return self._tidying.held()

    def replace(self, entries: Sequence[Entry]) -> None:
        """Under the lock, since LanceDB gives up on it when appends keep coming between."""
        with self._advancing.held():
            self.log.replace(entries)
            self._advance()

    def drop_old_versions(self) -> None:
        """Call it while `tidying`."""
        with self._advancing.held():
            self._advance()
            self.log.drop_old_versions()
            self._advance()

    def scrub_index(self) -> None:
        """Leave nothing in the cache but what the index holds now."""
        own = index_path(self._layout, self.user_id).parent
        for path in self._layout.cache.glob(f"index-*/{self._table}.*"):
            if path.parent != own:
                path.unlink(missing_ok=True)
        self.catalog.scrub()

    def _advance(self) -> None:
        if not self._is_current():
            self._catch_up()

    def _is_current(self) -> bool:
        mark = self.catalog.mark()
        if self._layout.is_shared:
            return mark.version == self.log.version()
        return bool(mark.stamp) and mark.stamp == self._layout.stamp(self._table, mark.version)

    def _catch_up(self) -> None:
        mark, version = self.catalog.mark(), self.log.version()
        entries = self.log.entries(max(1, mark.seq))
        if mark.seq and ((last := next(entries, None)) is None or last.received != mark.received):
            raise StaleIndex
        seq, was_purged = mark.seq, False
        while batch := list(islice(entries, _ENTRIES_A_TRANSACTION)):
            apply_entries(self.catalog, batch, {})
            seq, was_purged = batch[-1].seq, was_purged or any(entry.primary.purged for entry in batch)
        if was_purged:
            self.scrub_index()
        self._reflect(seq, version)

    def _reflect(self, seq: int, version: int) -> None:
        self.catalog.reflect(seq, version, self._layout.stamp(self._table, version))
