"""LanceDB: opening its tables without harming a damaged one, and keeping them compact.

The store relies on these facts about LanceDB 0.42:

- A handle sees other processes' commits only with a zero `read_consistency_interval`.
- Racing inserts are kept apart only with a declared primary key.
- Each small commit slows the next, until the table is compacted.
- Replaced rows stay in their files until deletions are materialized and old versions are dropped.
- A table without versions is reported as not found.
- It cannot read a data file by itself, so a repair uses pylance.
"""

import json
import re
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import timedelta
from functools import partial
from typing import Any

import lancedb

from codemem.errors import CodememError, DamagedStore, StoreError
from codemem.plumbing.lazy import Lazy
from codemem.store.files import Bucket, Files, Folder
from codemem.store.layout import Layout

DAMAGED = "damaged"
"""The folder in which repairs keep what they replace."""

_PAGE_TABLES = 500
_LOG_NAME = re.compile("u[0-9a-f]{32}")
_FOREVER = timedelta(days=10_000)
_AT_ONCE = timedelta(milliseconds=1)  # LanceDB prints a warning at zero.
_METADATA_CACHE_BYTES = 32 * 2**20  # LanceDB would keep a gigabyte.
_DURABLE = {"local_fsync": "true"}  # LanceDB ignores this on `connect`; each table needs it.
_LOOSE_FRAGMENTS = 32
# LanceDB's errors differ only in their words. These blame the system, the network or another writer.
_PASSING = re.compile(r"(?i)os error (?!2\))|S3 error|permission|credential|timed? ?out|conflict|concurrent")


class Tables:
    def __init__(self, layout: Layout) -> None:
        self.layout = layout
        self._lock, self._is_checked = threading.RLock(), False
        self._files: Files | None = None
        with failures("open"):
            layout.prepare()
            session = lancedb.Session(_METADATA_CACHE_BYTES, _METADATA_CACHE_BYTES)
            connect = partial(lancedb.connect, layout.address, session=session)
            self._connection, self._unrefreshed = (
                connect(read_consistency_interval=timedelta(0)),
                Lazy(connect),
            )

    @property
    def files(self) -> Files:
        with self._lock:
            bucket = self.layout.bucket
            self._files = self._files or (Bucket(bucket) if bucket else Folder(self.layout.tables))
            return self._files

    def begin_writing(self) -> None:
        with self._lock, failures("write to"):
            self.layout.begin_writing()
            if not self._is_checked:
                self.files.check_conditional_writes()
                self._is_checked = True

    def find(self, name: str) -> Any:
        """None if there is no such table. Data files without a version to list them are a damaged one."""
        with failures("open", name):
            if (table := self._opened(name)) is not None or not self.data_files(name):
                return table
            if (table := self._opened(name)) is not None:  # Another writer has just made it.
                return table
        raise damaged(name, "it has data files, but no version that lists them")

    def pinned(self, name: str) -> Any:
        """A handle that stays at its version until `checkout_latest`. Any other asks anew at each step."""
        return self._unrefreshed().open_table(name, storage_options=_DURABLE)

    def create(self, name: str, schema: Any, mode: str = "create") -> Any:
        self.begin_writing()
        with failures("write to"):
            return self._connection.create_table(
                name, schema=schema, mode=mode, exist_ok=mode == "create", storage_options=_DURABLE
            )

    def logs(self) -> list[str]:
        """The names of all users' logs, damaged ones included."""
        with failures("list"):
            page = self._connection.list_tables(limit=_PAGE_TABLES)
            names = set(page.tables)
            while page.page_token:
                page = self._connection.list_tables(page_token=page.page_token, limit=_PAGE_TABLES)
                names.update(page.tables)
        return sorted(filter(_LOG_NAME.fullmatch, names))

    def owner(self, name: str) -> str | None:
        """A table's schema names its user, and so does each of its data files."""
        with suppress(StoreError), failures("open"):
            return _owner(self._opened(name).schema)
        for path in self.data_files(name):
            with suppress(StoreError), failures("read"):
                return _owner(self._reader(path).metadata().schema)
        return None

    def has_folder(self, name: str) -> bool:
        with failures("list"):
            return self.layout.has_table(name) or bool(self.files.under(f"{name}.lance"))

    def data_files(self, name: str) -> list[str]:
        with failures("list"):
            return self.files.under(f"{name}.lance/data")

    def damaged_copies(self) -> list[str]:
        with failures("list"):
            folders = {"/".join(path.split("/")[:3]) for path in self.files.under(DAMAGED)}
        return [f"{self.layout.address}/{folder}" for folder in sorted(folders)]

    def loose_rows(self, name: str) -> Iterator[dict[str, Any]]:
        """The rows of each data file that can be read, whether or not a version lists it."""
        for path in self.data_files(name):
            with suppress(DamagedStore), failures("read", name):
                for batch in self._reader(path).read_all(batch_size=16).to_batches():
                    yield from batch.to_pylist()

    def _reader(self, path: str) -> Any:
        from lance.file import LanceFileReader

        return LanceFileReader(f"{self.layout.address}/{path}")

    def _opened(self, name: str) -> Any:
        try:
            return self._connection.open_table(name, storage_options=_DURABLE)
        except ValueError as error:
            if "not found" not in str(error):
                raise
            return None


class Table:
    """`fragment_rows` make a full fragment, which is left alone so that a compaction's cost stays level."""

    fragment_rows = 256

    def __init__(self, tables: Tables, name: str, table: Any) -> None:
        self._tables, self._layout, self.name, self._table = tables, tables.layout, name, table

    def version(self) -> int:
        with failures("read", self.name):
            return int(self._table.version)

    def count(self) -> int:
        with failures("read", self.name):
            return int(self._table.count_rows())

    def is_loose(self) -> bool:
        """Each commit leaves a fragment and a version, which slow the next commit and take room."""
        rows, fragments = self._size()
        return fragments - self._full_fragments(rows) >= _LOOSE_FRAGMENTS

    def verify(self) -> None:
        """Reads every row."""
        with failures("read", self.name):
            for _ in self._table.search().limit(None).to_batches(self.fragment_rows):
                pass

    def merge_fragments(self) -> None:
        """Also leaves replaced rows out. Readers and writers go on meanwhile."""
        self._merge_up_to(self.fragment_rows)

    def drop_old_versions(self) -> None:
        """On one machine nobody else may be using the table, and files left by a crash go too."""
        with failures("compact", self.name):
            self._table.optimize(
                cleanup_older_than=max(timedelta(seconds=self._layout.grace_seconds), _AT_ONCE),
                delete_unverified=not self._layout.is_shared,
                compaction_options={"target_rows_per_fragment": 1},  # So that nothing is merged.
            )

    def _size(self) -> tuple[int, int]:
        """In rows and in fragments."""
        with failures("read", self.name):
            stats = self._table.stats()
        return stats["num_rows"], stats["fragment_stats"]["num_fragments"]

    def _full_fragments(self, rows: int) -> int:
        return rows // self.fragment_rows

    def _merge_up_to(self, rows: int) -> None:
        options = {
            "target_rows_per_fragment": rows,
            "batch_size": self.fragment_rows,
            "materialize_deletions_threshold": 0.0,
        }
        with failures("compact", self.name):
            self._table.optimize(cleanup_older_than=_FOREVER, compaction_options=options)


def damaged(name: str, cause: object) -> DamagedStore:
    return DamagedStore(f"the table {name} is damaged: {cause}. Run `codemem repair`")


def with_owner(schema: Any, user_id: str) -> Any:
    return schema.with_metadata({"user": json.dumps(user_id)})


def _owner(schema: Any) -> str:
    return str(json.loads(schema.metadata[b"user"]))


@contextmanager
def failures(verb: str, suspect: str = "") -> Iterator[None]:
    """LanceDB raises built-in errors of many kinds. One that will not pass is damage to `suspect`."""
    try:
        yield
    except (CodememError, KeyboardInterrupt, SystemExit, GeneratorExit):
        raise
    except BaseException as error:  # A panic in Rust is no `Exception`.
        cause = re.sub(r", \S*\.rs:\d+:\d+", "", str(error))
        if suspect and not _PASSING.search(cause):
            raise damaged(suspect, cause[:300]) from error
        raise StoreError(f"cannot {verb} the store: {cause}") from error
