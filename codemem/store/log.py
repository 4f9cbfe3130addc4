"""One user's LanceDB table: a log of entries, one row and one commit each.

`seq` is the primary key, so of two writers who have both read up to entry n, only one can append
n + 1. That orders all writes, across threads, processes and machines, without a lock.
"""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta
from typing import Any

import lancedb
import pyarrow as pa
from lancedb.expr import col, lit

from codemem.errors import CodememError, StoreError
from codemem.store.codec import pack, unpack
from codemem.store.entries import Distilled, Entry, Primary
from codemem.store.layout import FORMAT, Layout, check_format, table_name

_PAGE_ROWS = 64
_FRAGMENT_ROWS = 256  # Full fragments are left alone, so that a compaction's cost stays level.
_READERS_GRACE = timedelta(seconds=60)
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
            self._connection = lancedb.connect(layout.tables, read_consistency_interval=timedelta(0))

    def open(self, user_id: str) -> "Log":
        """The user's log, which is created if need be."""
        schema = _SCHEMA.with_metadata({"user": json.dumps(user_id)})
        name = table_name(user_id)
        with _failures("open"):
            try:
                return Log(self._connection.open_table(name, storage_options=_DURABLE))
            except ValueError:
                return Log(
                    self._connection.create_table(
                        name, schema=schema, exist_ok=True, storage_options=_DURABLE
                    )
                )

    def users(self) -> list[str]:
        with _failures("list"):
            names = sorted(path.stem for path in self._layout.tables.glob("u*.lance"))
            return [json.loads(self._connection.open_table(name).schema.metadata[b"user"]) for name in names]


class Log:
    def __init__(self, table: Any) -> None:
        self._table = table

    def version(self) -> int:
        with _failures("read"):
            return int(self._table.version)

    def append(self, entry: Entry) -> int | None:
        """Commit and fsync. Returns the table's version, or None if another writer took `entry.seq`."""
        with _failures("write to"):
            result = self._table.merge_insert("seq").when_not_matched_insert_all().execute(_row(entry))
        return int(result.version) if result.num_inserted_rows else None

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

    def compact(self) -> None:
        with _failures("compact"):
            self._table.optimize(
                cleanup_older_than=_READERS_GRACE,
                compaction_options={"target_rows_per_fragment": _FRAGMENT_ROWS},
            )


def _row(entry: Entry) -> Any:
    values = (entry.seq, FORMAT, entry.received, pack(entry.primary), pack(entry.derived))
    return pa.Table.from_pylist([dict(zip(_SCHEMA.names, values, strict=True))], schema=_SCHEMA)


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
