"""One user's LanceDB table: a log of entries, one row and one commit each.

On one machine, writers take turns under a lock. On shared storage `seq` is the primary key, so of two
writers who have both read up to entry n, only one can append n + 1.
"""

import json
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from datetime import timedelta
from typing import Any

import lancedb
import pyarrow as pa
from lancedb.expr import col, lit

from codemem.errors import CodememError, StoreError
from codemem.model.codec import pack, unpack
from codemem.model.entries import Distilled, Entry, Primary
from codemem.store.layout import FORMAT, Layout, check_format, table_name

_PAGE_ROWS = 64
_PAGE_TABLES = 500
_TABLE_NAME = re.compile("u[0-9a-f]{32}")
_FRAGMENT_ROWS = 256  # Full fragments are left alone, so that a compaction's cost stays level.
_FOREVER = timedelta(days=10_000)
_AT_ONCE = timedelta(milliseconds=1)  # LanceDB prints a warning at zero.
_METADATA_CACHE_BYTES = 32 * 2**20  # LanceDB would keep a gigabyte.
_SCHEMA = pa.schema(
    [
        pa.field("seq", pa.int64(), nullable=False, metadata={"lance-schema:unenforced-primary-key": "true"}),
        pa.field("format", pa.int32()),
        pa.field("received", pa.int64()),
        pa.field("primary", pa.large_binary()),
        pa.field("derived", pa.large_binary()),
    ]
)
_DURABLE = {"local_fsync": "true"}  # LanceDB ignores this on `connect`; each table needs it.


class Database:
    def __init__(self, layout: Layout) -> None:
        self._layout = layout
        with _failures("open"):
            layout.create()
            self._connection = lancedb.connect(
                layout.bucket or layout.tables,
                read_consistency_interval=timedelta(0),
                session=lancedb.Session(_METADATA_CACHE_BYTES, _METADATA_CACHE_BYTES),
            )

    def open(self, user_id: str) -> "Log":
        """The user's log, which is created if need be."""
        with _failures("open"):
            if (table := self._table(table_name(user_id))) is None:
                schema = _SCHEMA.with_metadata({"user": json.dumps(user_id)})
                table = self._connection.create_table(
                    table_name(user_id), schema=schema, exist_ok=True, storage_options=_DURABLE
                )
            return Log(table, self._layout)

    def has(self, user_id: str) -> bool:
        with _failures("open"):
            return self._table(table_name(user_id)) is not None

    def users(self) -> list[str]:
        with _failures("list"):
            page = self._connection.list_tables(limit=_PAGE_TABLES)
            names = set(page.tables)
            while page.page_token:
                page = self._connection.list_tables(page_token=page.page_token, limit=_PAGE_TABLES)
                names.update(page.tables)
            tables = (self._table(name) for name in sorted(names) if _TABLE_NAME.fullmatch(name))
            return [json.loads(table.schema.metadata[b"user"]) for table in tables if table is not None]

    def _table(self, name: str) -> Any:
        try:
            return self._connection.open_table(name, storage_options=_DURABLE)
        except ValueError as error:
            if "not found" not in str(error):
                raise
            return None


class Log:
    def __init__(self, table: Any, layout: Layout) -> None:
        self._table, self._layout = table, layout

    def version(self) -> int:
        with _failures("read"):
            return int(self._table.version)

    def append(self, entry: Entry) -> int | None:
        """Commit and fsync. Returns the table's version, or None if another writer took `entry.seq`."""
        with _failures("write to"):
            if not self._layout.is_shared:  # A merge reads every fragment, and the lock makes it needless.
                return int(self._table.add(_rows([entry])).version)
            result = self._table.merge_insert("seq").when_not_matched_insert_all().execute(_rows([entry]))
        return int(result.version) if result.num_inserted_rows else None

    def replace(self, entries: Sequence[Entry]) -> None:
        with _failures("write to"):
            self._table.merge_insert("seq").when_matched_update_all().execute(_rows(entries))

    def entries(self, first: int) -> Iterator[Entry]:
        """In order, from `seq` `first` to the end."""
        while True:
            wanted = (col("seq") >= lit(first)) & (col("seq") < lit(first + _PAGE_ROWS))
            with _failures("read"):
                rows = self._table.search().where(wanted).limit(None).to_arrow().sort_by("seq").to_pylist()
                page = [_entry(row) for row in rows]
            yield from page
            if len(page) < _PAGE_ROWS:
                return
            first += _PAGE_ROWS

    def small_fragments(self) -> int:
        with _failures("read"):
            stats = self._table.stats()
        return int(stats["fragment_stats"]["num_fragments"] - stats["num_rows"] // _FRAGMENT_ROWS)

    def merge_fragments(self) -> None:
        """Also leaves replaced rows out. Readers and writers go on meanwhile."""
        options = {"target_rows_per_fragment": _FRAGMENT_ROWS, "materialize_deletions_threshold": 0.0}
        with _failures("compact"):
            self._table.optimize(cleanup_older_than=_FOREVER, compaction_options=options)

    def drop_old_versions(self) -> None:
        """On one machine nobody else may be using the table, and files left by a crash go too."""
        with _failures("compact"):
            self._table.optimize(
                cleanup_older_than=max(timedelta(seconds=self._layout.grace_seconds), _AT_ONCE),
                delete_unverified=not self._layout.is_shared,
                compaction_options={"target_rows_per_fragment": 1},  # So that nothing is merged.
            )


def _rows(entries: Sequence[Entry]) -> Any:
    rows = (
        (entry.seq, FORMAT, entry.received, pack(entry.primary), pack(entry.derived)) for entry in entries
    )
    return pa.Table.from_pylist([dict(zip(_SCHEMA.names, row, strict=True)) for row in rows], schema=_SCHEMA)


def _entry(row: dict[str, Any]) -> Entry:
    check_format(row["format"], "this user's table")
    derived = unpack(row["derived"], tuple[Distilled, ...])
    return Entry(row["seq"], row["received"], unpack(row["primary"], Primary), derived)


@contextmanager
def _failures(verb: str) -> Iterator[None]:
    """LanceDB raises built-in errors of many kinds."""
    try:
        yield
    except CodememError:
        raise
    except Exception as error:
        raise StoreError(f"cannot {verb} the store: {error}") from error
