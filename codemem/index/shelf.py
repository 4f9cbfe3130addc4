"""One user's memory: their log in the store, and the index that follows it."""

import threading
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING

from codemem.errors import Conflict
from codemem.index.catalog import LAYOUT, Catalog, Source
from codemem.index.corpus import Corpus
from codemem.store.entries import Distilled, Entry, Primary, Request
from codemem.store.layout import Layout, table_name

if TYPE_CHECKING:
    from codemem.store.log import Database, Log

_ENTRIES_A_TRANSACTION = 32
_LOOSE_FRAGMENTS = 32


class StaleIndex(Exception):
    """The index follows another table than the one in the store, as after a backup was restored."""


def index_path(layout: Layout, user_id: str) -> Path:
    return layout.cache / f"index-{LAYOUT}" / f"{table_name(user_id)}.sqlite"


class Shelf:
    def __init__(self, user_id: str, layout: Layout, database: Callable[[], "Database"], model: str) -> None:
        self.user_id = user_id
        self.catalog = Catalog(index_path(layout, user_id))
        self._corpus = Corpus(self.catalog, model)
        self._layout, self._database, self._table = layout, database, table_name(user_id)
        self._advancing = threading.RLock()

    @cached_property
    def log(self) -> "Log":
        return self._database().open(self.user_id)

    @property
    def nbytes(self) -> int:
        return self._corpus.nbytes

    @property
    def size(self) -> int:
        """The number of episodes at the last reading."""
        return self._corpus.size

    def sync(self) -> None:
        """Catch up with what anyone has committed. When nobody has, LanceDB is not touched."""
        if self._is_current():
            return
        with self._advancing:
            if not self._is_current():
                self._catch_up()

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

    def commit(self, primary: Primary, derived: tuple[Distilled, ...], read: Iterable[Source]) -> int | None:
        """Append an entry and return its `seq`; or None if the sources `read` have changed since."""
        with self._advancing:
            self.sync()
            while True:
                mark = self.catalog.mark()
                if self.has(primary.request) or any(self.catalog.source(seen.key) != seen for seen in read):
                    return None
                entry = Entry(mark.seq + 1, time.time_ns() // 1_000_000, primary, derived)
                if version := self.log.append(entry):
                    self.catalog.apply([entry])
                    self._reflect(entry.seq, version)
                    return entry.seq
                self._catch_up()

    def compact_if_due(self) -> None:
        """Each commit leaves a fragment, and each fragment slows the next commit."""
        if self.log.small_fragments() >= _LOOSE_FRAGMENTS:
            self.log.compact()
            self.sync()

    def _is_current(self) -> bool:
        mark = self.catalog.mark()
        return bool(mark.stamp) and mark.stamp == self._layout.stamp(self._table, mark.version)

    def _catch_up(self) -> None:
        mark, version = self.catalog.mark(), self.log.version()
        entries = self.log.entries(max(1, mark.seq))
        if mark.seq and ((last := next(entries, None)) is None or last.received != mark.received):
            raise StaleIndex
        seq = mark.seq
        while batch := list(islice(entries, _ENTRIES_A_TRANSACTION)):
            self.catalog.apply(batch)
            seq = batch[-1].seq
        self._reflect(seq, version)

    def _reflect(self, seq: int, version: int) -> None:
        self.catalog.reflect(seq, version, self._layout.stamp(self._table, version))
