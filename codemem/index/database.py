"""The SQLite file behind an index: opening it in any state, and telling its failures apart."""

import sqlite3
import threading
import weakref
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import Any

from codemem.errors import StoreError
from codemem.index.schema import LAYOUT, STEPS

DatabaseError = sqlite3.Error

_BUSY_SECONDS = 120
_PRAGMAS = "pragma synchronous = normal; pragma wal_autocheckpoint = 250; pragma cache_size = -512"
_FULL = (sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR)
_PASSING = (
    *_FULL,
    sqlite3.SQLITE_BUSY,
    sqlite3.SQLITE_LOCKED,
    sqlite3.SQLITE_CANTOPEN,
    sqlite3.SQLITE_READONLY,
)


def is_disk_full(error: Exception) -> bool:
    return getattr(error, "sqlite_errorcode", 0) & 0xFF in _FULL


def is_passing(error: Exception) -> bool:
    """Whether the failure says nothing against the file itself."""
    return isinstance(error, OSError) or getattr(error, "sqlite_errorcode", 0) & 0xFF in _PASSING


def delete_database(path: Path) -> None:
    for suffix in ("-wal", "-shm", ""):
        Path(f"{path}{suffix}").unlink(missing_ok=True)


class Database:
    """Safe to share between threads, and to open in several processes."""

    def __init__(self, paths: Sequence[Path], in_memory: bool = False) -> None:
        """`paths` has the file's place in each layout, the latest last. `in_memory` works on a copy."""
        self._lock = threading.RLock()
        self.is_frozen = False
        if in_memory:
            self._db = self._connect("file::memory:")
            with suppress(sqlite3.Error):  # Without a readable file it starts empty, and follows the log.
                _copy_latest(paths, self._db)
            self._upgrade()
            return
        *older, path = paths
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        if not path.exists() and any(each.exists() for each in older):
            _inherit(older, path)
        if not path.exists():
            path.touch(0o600)
        self._db = self._connect(path.absolute().as_uri())
        try:
            self._db.executescript(_PRAGMAS)
            self._upgrade()
        except sqlite3.OperationalError as error:
            if not is_disk_full(error) or not path.stat().st_size:
                raise
            # Even reading needs room for a file beside the index, unless it is taken as it stands.
            self._db, self.is_frozen = self._connect(f"{path.absolute().as_uri()}?immutable=1"), True

    def rows(self, query: str, *values: object) -> list[Any]:
        with self._lock:
            return self._db.execute(query, values).fetchall()

    def column(self, query: str, *values: object) -> list[Any]:
        return [row[0] for row in self.rows(query, *values)]

    def named_rows(self, query: str, values: Mapping[str, object]) -> list[Any]:
        with self._lock:
            return self._db.execute(query, values).fetchall()

    def run_each(self, query: str, rows: Sequence[Sequence[object]]) -> None:
        with self._lock:
            self._db.executemany(query, rows)

    @contextmanager
    def transaction(self, write: bool = False) -> Iterator[None]:
        """All reads inside see the same entries. Inside another transaction, it is part of that one."""
        with self._lock:
            if self._db.in_transaction:
                yield
                return
            with self._db:
                self._db.execute("begin immediate" if write else "begin")
                yield

    def scrub(self) -> None:
        """Deleted rows linger in free pages and in the write-ahead log."""
        self.rows("vacuum")
        if self.rows("pragma wal_checkpoint(truncate)")[0][0]:
            raise StoreError("another process keeps reading the index, so it still holds forgotten text")

    def _connect(self, uri: str) -> sqlite3.Connection:
        db = sqlite3.connect(
            uri, timeout=_BUSY_SECONDS, isolation_level=None, check_same_thread=False, uri=True
        )
        weakref.finalize(self, db.close)
        return db

    def _layout(self) -> int:
        """Layout 1 did not record its number."""
        recorded: int = self.column("pragma user_version")[0]
        return recorded or len(self.rows("select 1 from sqlite_master where name = 'mark'"))

    def _upgrade(self) -> None:
        if self._layout() < LAYOUT:
            self.rows("pragma journal_mode = wal")
            with self.transaction(write=True):
                if steps := STEPS[self._layout() :]:
                    for statement in "".join(steps).split(";"):
                        self.rows(statement)
                    self._fill_new_tables()
                    self.rows(f"pragma user_version = {LAYOUT}")

    def _fill_new_tables(self) -> None:
        """For what an upgrade cannot do in SQL."""


def _inherit(older: Sequence[Path], path: Path) -> None:
    """Start from an older layout's file. It is copied, since an older codemem may still have it open."""
    draft = path.with_suffix(f".{threading.get_native_id()}.tmp")
    try:
        draft.touch(0o600)
        with closing(sqlite3.connect(draft)) as db:
            _copy_latest(older, db)
        with suppress(FileExistsError):  # Another process was faster.
            path.hardlink_to(draft)
    finally:
        delete_database(draft)
    for each in older:
        delete_database(each)


def _copy_latest(paths: Sequence[Path], target: sqlite3.Connection) -> None:
    if path := next((path for path in reversed(paths) if path.exists()), None):
        # With no write-ahead log beside it, reading would have to make one.
        mode = "mode=ro" if Path(f"{path}-wal").exists() else "immutable=1"
        with closing(sqlite3.connect(f"{path.absolute().as_uri()}?{mode}", uri=True)) as source:
            source.backup(target)
