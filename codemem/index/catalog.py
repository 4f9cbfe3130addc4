"""The index on disk: an SQLite file that holds the outcome of a user's log up to some entry."""

import sqlite3
import threading
import weakref
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from codemem.errors import StoreError
from codemem.model.codec import unpack, unpack_records
from codemem.model.entries import EpisodeRow, Forgotten, task_key
from codemem.model.episodes import Episode
from codemem.model.records import Record

LAYOUT = 1  # Part of the file's name: raise it when the tables or the terms change, and it is rebuilt.
_BUSY_SECONDS = 120
_PRAGMAS = "pragma synchronous = normal; pragma wal_autocheckpoint = 250; pragma cache_size = -512"
_SCHEMA = """
create table if not exists mark (seq, received, version, stamp);
insert into mark select 0, 0, 0, 0 where not exists (select * from mark);
create table if not exists requests (key text primary key, body text) without rowid;
create table if not exists sources (key text primary key, session_id, length, revision) without rowid;
create index if not exists sources_by_session on sources (session_id);
create table if not exists votes (episode text primary key, balance) without rowid;
create table if not exists forgotten (id text primary key, source, task) without rowid;
create index if not exists forgotten_by_task on forgotten (task);
create index if not exists forgotten_by_source on forgotten (source);
create table if not exists unpurged (source text primary key) without rowid;
create table if not exists records (source, offset, count, received, packed);
create index if not exists records_by_source on records (source, offset);
-- A removed episode keeps its row, emptied, so that readers of later revisions learn of it.
create table if not exists episodes (
    number integer primary key, id text unique, source, revision, received, outcome, is_commit,
    model, vectors, body, postings
);
create index if not exists episodes_by_source on episodes (source);
create index if not exists episodes_by_revision on episodes (revision);
create index if not exists episodes_by_receipt on episodes (received) where id is not null;
create index if not exists episodes_by_model on episodes (model);
create table if not exists places (number, time, path, symbol, old_path, failed);
create index if not exists places_by_number on places (number);
create index if not exists places_by_path on places (path, symbol);
create index if not exists renames on places (old_path) where old_path != '';
create table if not exists mentions (number, revision, hashes);
create index if not exists mentions_by_number on mentions (number);
create index if not exists mentions_by_revision on mentions (revision);
"""
_KEPT = """select body, number, id, source, session_id, received, coalesce(balance, 0) from episodes
           join sources on key = source left join votes on episode = id where id is not null"""


@dataclass(frozen=True, slots=True)
class Mark:
    """The last entry applied, and the table version (with its `Layout.stamp`) known to hold no later one."""

    seq: int
    received: int
    version: int
    stamp: int


@dataclass(frozen=True, slots=True)
class Source:
    """`revision` is the `seq` of the last entry that touched it; 0 for an unknown source."""

    key: str
    session_id: str = ""
    length: int = 0
    revision: int = 0


@dataclass(frozen=True, slots=True)
class StoredEpisode:
    """An episode with its place in the store."""

    episode: Episode
    number: int
    id: str
    source: str
    session_id: str
    received: int
    votes: int = 0
    """Times marked helpful, less times marked misleading."""

    @property
    def time(self) -> int:
        return self.episode.time or self.received


def is_disk_full(error: sqlite3.Error) -> bool:
    return error.sqlite_errorcode & 0xFF in (sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR)


class Catalog:
    """Safe to share between threads, and to open in several processes."""

    def __init__(self, path: Path) -> None:
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        self._lock = threading.RLock()
        self._db, self.is_frozen = self._connect(path.absolute().as_uri()), False
        try:
            self._db.executescript(_PRAGMAS)
            if not self.rows("select * from sqlite_master where name = 'mentions_by_revision'"):
                self._db.executescript(f"pragma journal_mode = wal; begin immediate; {_SCHEMA} commit")
        except sqlite3.OperationalError as error:
            if not is_disk_full(error) or not path.stat().st_size:
                raise
            # Even reading needs room for a file beside the index, unless it is taken as it stands.
            self._db, self.is_frozen = self._connect(f"{path.absolute().as_uri()}?immutable=1"), True

    def _connect(self, uri: str) -> sqlite3.Connection:
        db = sqlite3.connect(
            uri, timeout=_BUSY_SECONDS, isolation_level=None, check_same_thread=False, uri=True
        )
        weakref.finalize(self, db.close)
        return db

    def rows(self, query: str, *values: object) -> list[Any]:
        with self._lock:
            return self._db.execute(query, values).fetchall()

    def named_rows(self, query: str, values: Mapping[str, object]) -> list[Any]:
        with self._lock:
            return self._db.execute(query, values).fetchall()

    def run_each(self, query: str, rows: Sequence[Sequence[object]]) -> None:
        with self._lock:
            self._db.executemany(query, rows)

    @contextmanager
    def transaction(self, write: bool = False) -> Iterator[None]:
        """All reads inside see the same entries."""
        with self._lock, self._db:
            self._db.execute("begin immediate" if write else "begin")
            yield

    def mark(self) -> Mark:
        return Mark(*self.rows("select * from mark")[0])

    def request_body(self, key: str) -> str | None:
        return next((body for (body,) in self.rows("select body from requests where key = ?", key)), None)

    def source(self, key: str) -> Source:
        return next(
            (Source(*row) for row in self.rows("select * from sources where key = ?", key)), Source(key)
        )

    def sources(self) -> list[Source]:
        return [Source(*row) for row in self.rows("select * from sources order by revision")]

    def records(self, source: str, start: int = 0, end: int = 2**62) -> list[Record]:
        batches = self.rows(
            """select offset, packed from records
               where source = ? and offset < ? and offset + count > ? order by offset""",
            *(source, end, start),
        )
        return [
            record
            for offset, packed in batches
            for record in unpack_records(packed)[max(0, start - offset) : end - offset]
        ]

    def kept(self, condition: str, *values: object) -> list[StoredEpisode]:
        return [
            StoredEpisode(unpack(row[0], Episode), *row[1:])
            for row in self.rows(f"{_KEPT} and {condition}", *values)
        ]

    def memos(self, condition: str, *values: object) -> list[EpisodeRow]:
        rows = self.rows(
            f"select id, body, vectors, model, received from episodes where {condition}", *values
        )
        return [EpisodeRow(name, unpack(body, Episode), *rest) for name, body, *rest in rows]

    def marks(self, source: str) -> list[Forgotten]:
        return [Forgotten(*row) for row in self.rows("select * from forgotten where source = ?", source)]

    def unpurged(self) -> list[str]:
        """The sources that may still hold something forgotten."""
        return [key for (key,) in self.rows("select source from unpurged")]

    def scrub(self) -> None:
        """Deleted rows linger in free pages and in the write-ahead log."""
        self.rows("vacuum")
        if self.rows("pragma wal_checkpoint(truncate)")[0][0]:
            raise StoreError("another process keeps reading the index, so it still holds forgotten text")

    def episode_ids(self, source: str) -> set[str]:
        return {row[0] for row in self.rows("select id from episodes where source = ?", source)}

    def is_forgotten(self, source: str, episode_id: str, episode: Episode) -> bool:
        return bool(
            self.rows(
                "select 1 from forgotten where id = ? or task = ?", episode_id, task_key(source, episode)
            )
        )

    def models(self) -> set[str]:
        """The models that made the vectors, with "" if some episode has none. One index look-up each."""
        found = {row[0] for row in self.rows("select model from episodes where model = '' limit 1")}
        following = "select min(model) from episodes where model > ?"
        while name := self.rows(following, max(found, default=""))[0][0]:
            found.add(name)
        return found

    def reflect(self, seq: int, version: int, stamp: int) -> None:
        self.rows("update mark set version = ?, stamp = ? where seq = ?", version, stamp, seq)
