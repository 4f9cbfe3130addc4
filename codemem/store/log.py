"""One user's log: a LanceDB table of entries, one row and one commit each.

On one machine, writers take turns under a lock. On shared storage `seq` is the primary key, so of two
writers who have both read up to entry n, only one can append n + 1.
"""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import partial
from typing import Any, Self

import pyarrow as pa
from lancedb.expr import col

from codemem.model.codec import DAMAGE, pack, unpack
from codemem.model.entries import Derived, Entry, Primary
from codemem.plumbing.lazy import Lazy
from codemem.store.layout import FORMAT, check_format, table_name
from codemem.store.tables import Table, Tables, damaged, failures, with_owner

_PAGE_ROWS = 64
_BUNDLE_ROWS = 2_048
_SQUASHED = pa.field("squashed", pa.int64())  # Format 1 lacks it.
_SCHEMA = pa.schema(
    [
        pa.field("seq", pa.int64(), nullable=False, metadata={"lance-schema:unenforced-primary-key": "true"}),
        pa.field("format", pa.int32()),
        pa.field("received", pa.int64()),
        pa.field("primary", pa.large_binary()),
        pa.field("derived", pa.large_binary()),
        _SQUASHED,
    ]
)


class Log(Table):
    _is_upgraded = False

    def __init__(self, tables: Tables, name: str, table: Any) -> None:
        super().__init__(tables, name, table)
        self._pinned = Lazy(partial(tables.pinned, name))

    @classmethod
    def open(cls, tables: Tables, user_id: str, name: str = "", had_entries: bool = False) -> Self:
        """It is created if need be."""
        name = name or table_name(user_id)
        if (table := tables.find(name)) is None:
            if had_entries and tables.has_folder(name):
                raise damaged(name, "it has lost its versions and its data files")
            table = tables.create(name, with_owner(_SCHEMA, user_id))
        return cls(tables, name, table)

    def append(self, *entries: Entry) -> int | None:
        """Commit and fsync. Returns the table's version, or None if another writer took the first `seq`."""
        self._begin_writing()
        with failures("write to"):
            if not self._layout.is_shared:  # A merge reads every fragment, and the lock makes it needless.
                return int(self._table.add(_rows(entries)).version)
            # The usual handle would list the bucket's versions seven times on the way.
            table = self._pinned()
            table.checkout_latest()
            before = table.version
            result = table.merge_insert("seq").when_not_matched_insert_all().execute(_rows(entries))
            if not result.num_inserted_rows:
                return None
            is_plain = before + 1 == result.version == self._table.version
            return int(result.version) if is_plain or self._has_landed(entries[0]) else None

    def replace(self, entries: Sequence[Entry], as_of: int) -> None:
        """Put entries that lack what was replaced up to entry `as_of`, unless their rows lack more."""
        self._begin_writing()
        is_fuller = "target.squashed is null or target.squashed < source.squashed"
        with failures("write to"):
            self._table.merge_insert("seq").when_matched_update_all(where=is_fuller).execute(
                _rows(entries, as_of)
            )

    def entries(self, first: int) -> Iterator[Entry]:
        """In order, from `seq` `first` to the end."""
        last = self.count()
        for start in range(first, last + 1, _PAGE_ROWS):
            yield from self.at(range(start, min(start + _PAGE_ROWS, last + 1)))

    def at(self, seqs: Sequence[int]) -> list[Entry]:
        with failures("read", self.name):
            entries = list(map(_entry, self._rows_at(seqs)))
        if missing := set(seqs) - {entry.seq for entry in entries}:
            raise damaged(self.name, f"entry {min(missing)} is missing")
        return entries

    def verify(self) -> None:
        """Reads and decodes every entry."""
        for _ in self.entries(1):
            pass

    def merge_fragments(self) -> None:
        """On shared storage an append asks each fragment for its keys, so full ones are bundled in turn."""
        super().merge_fragments()
        if self._layout.is_shared:
            rows, fragments = self._size()
            if fragments > rows // _BUNDLE_ROWS + _BUNDLE_ROWS // self.fragment_rows:
                self._merge_up_to(_BUNDLE_ROWS)

    def _full_fragments(self, rows: int) -> int:
        bundles, rest = divmod(rows, _BUNDLE_ROWS) if self._layout.is_shared else (0, rows)
        return bundles + rest // self.fragment_rows

    def _has_landed(self, entry: Entry) -> bool:
        """A writer that stalls while old versions are dropped may commit into one of them, where nobody will
        look, and LanceDB reports success (lancedb/lance#3718). The latest version tells.
        """
        rows = (row for row in self._rows_at([entry.seq]) if row["received"] == entry.received)
        return any(row["squashed"] or row["primary"] == pack(entry.primary) for row in rows)

    def _rows_at(self, seqs: Sequence[int]) -> list[dict[str, Any]]:
        found = self._table.search().where(col("seq").isin(list(seqs))).limit(None).to_arrow()
        return list(found.sort_by("seq").to_pylist())

    def _begin_writing(self) -> None:
        if not self._is_upgraded:
            self._tables.begin_writing()
            with failures("write to"):
                if _SQUASHED.name not in self._table.schema.names:
                    self._table.add_columns(_SQUASHED)
            self._is_upgraded = True


def salvage(tables: Tables, name: str) -> dict[int, Entry]:
    """The entries in a log's data files, by `seq`. Of several, the one written last, and squashed most."""
    best: dict[int, tuple[tuple[int, int, int], Entry]] = {}
    for row in tables.loose_rows(name):
        with suppress(*DAMAGE):
            rank = (row["received"], row.get("squashed") or 0, -len(row["primary"]) - len(row["derived"]))
            if row["seq"] not in best or best[row["seq"]][0] < rank:
                best[row["seq"]] = rank, _entry(row)
    return {seq: entry for seq, (_, entry) in best.items()}


def _rows(entries: Sequence[Entry], squashed: int | None = None) -> Any:
    rows = (
        (entry.seq, FORMAT, entry.received, pack(entry.primary), pack(entry.derived), squashed)
        for entry in entries
    )
    return pa.Table.from_pylist([dict(zip(_SCHEMA.names, row, strict=True)) for row in rows], schema=_SCHEMA)


def _entry(row: dict[str, Any]) -> Entry:
    check_format(row["format"], "this user's table")
    derived = unpack(row["derived"], tuple[Derived, ...])
    return Entry(row["seq"], row["received"], unpack(row["primary"], Primary), derived)
