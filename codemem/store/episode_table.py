"""A user's episodes as typed LanceDB rows, for people's own tools. It follows the index."""

from collections.abc import Iterator
from typing import Any, Self

import numpy as np
import pyarrow as pa
from lancedb.expr import col

from codemem.index.catalog import Catalog
from codemem.index.fields import VECTORS
from codemem.model.entries import EpisodeRow
from codemem.model.episodes import StoredEpisode
from codemem.parsing.diffs import format_diff
from codemem.store.layout import episode_table_name
from codemem.store.tables import Table, Tables, failures, with_owner

_ROWS_A_COMMIT = 2_000
_TEXTS, _TIME = pa.list_(pa.string()), pa.timestamp("ms", "UTC")
_COLUMNS = {
    "former_ids": _TEXTS,
    "session_id": pa.string(),
    "time": _TIME,
    "task": pa.string(),
    "outcome": pa.string(),
    "paths": _TEXTS,
    "symbols": _TEXTS,
    "symptom": pa.string(),
    "cause": pa.string(),
    "command": pa.string(),
    "diff": pa.string(),
    "is_commit": pa.bool_(),
    "repo": pa.string(),
    "commit": pa.string(),
    "branch": pa.string(),
    "release": pa.string(),
    "votes": pa.int32(),
    "derivation": pa.int32(),
    "revision": pa.int64(),
    "model": pa.string(),
}


class EpisodeTable(Table):
    fragment_rows = 4_096

    @classmethod
    def find(cls, tables: Tables, user_id: str) -> Self | None:
        table = tables.find(name := episode_table_name(user_id))
        return None if table is None else cls(tables, name, table)

    @classmethod
    def following(cls, tables: Tables, user_id: str, catalog: Catalog) -> Self:
        """The table, brought up to date. It starts over when the vectors' size changes."""
        name, found = episode_table_name(user_id), cls.find(tables, user_id)
        model, size = catalog.newest_vectors()
        schema = _schema(size // VECTORS)
        if found is None or not found._has(schema):
            table = tables.create(name, with_owner(schema, user_id), "overwrite" if found else "create")
            found = cls(tables, name, table)
        found._follow(catalog, model, schema)
        return found

    def is_older_than(self, derivation: int) -> bool:
        with failures("read", self.name):
            return bool(self._table.count_rows(f"derivation < {derivation}"))

    def drop_indices(self) -> None:
        """One that someone built on the table would keep the words of deleted rows."""
        with failures("write to"):
            for index in self._table.list_indices():
                self._table.drop_index(index.name)

    def _has(self, schema: Any) -> bool:
        with failures("read", self.name):
            own = self._table.schema
        return bool(own.names == schema.names and own.types == schema.types)

    def _follow(self, catalog: Catalog, model: str, schema: Any) -> None:
        with failures("read", self.name):
            held = self._table.search().select(["id", "revision"]).limit(None).to_arrow().to_pydict()
        revisions, wanted = dict(zip(held["id"], held["revision"], strict=True)), catalog.revisions()
        changed = {number: seq for name, (number, seq) in wanted.items() if revisions.get(name) != seq}
        for ids in _pages(sorted(revisions.keys() - wanted.keys())):
            with failures("write to"):
                self._table.delete(col("id").isin(ids))
        for numbers in _pages(sorted(changed)):
            with catalog.transaction():
                rows = [
                    _row(each, catalog.row(each.id), model, schema.field("vector").type.list_size)
                    | {"revision": changed[each.number], "derivation": catalog.source(each.source).derivation}
                    for each in catalog.numbered(numbers)
                ]
            with failures("write to"):
                merge = self._table.merge_insert("id").when_matched_update_all().when_not_matched_insert_all()
                merge.execute(pa.Table.from_pylist(rows, schema=schema), on_bad_vectors="null")


def _schema(dimensions: int) -> Any:
    """With no vectors at all, the column is there, one wide, and null."""
    key = pa.field(
        "id", pa.string(), nullable=False, metadata={"lance-schema:unenforced-primary-key": "true"}
    )
    return pa.schema([key, *_COLUMNS.items(), ("vector", pa.list_(pa.float32(), dimensions or 1))])


def _row(stored: StoredEpisode, row: EpisodeRow, model: str, dimensions: int) -> dict[str, Any]:
    episode, version = stored.episode, stored.episode.version
    vector = None
    if row.model == model and len(row.vectors) == VECTORS * dimensions and any(row.vectors):
        vector = np.frombuffer(row.vectors, np.int8)[:dimensions].astype(np.float32)
        vector /= np.linalg.norm(vector) or 1
    return {
        "id": stored.id,
        "former_ids": [alias.id for alias in row.aliases],
        "session_id": stored.session_id,
        "time": stored.time,
        "task": episode.task,
        "outcome": episode.verdict.outcome,
        "paths": [change.path for change in episode.fix],
        "symbols": [anchor.symbol for anchor in episode.locations if anchor.symbol],
        "symptom": episode.symptom.error if episode.symptom else "",
        "cause": episode.cause,
        "command": episode.verdict.command,
        "diff": format_diff(episode.fix),
        "is_commit": episode.is_commit,
        "repo": version.repo,
        "commit": version.commit,
        "branch": version.branch,
        "release": version.release,
        "votes": stored.votes,
        "model": "" if vector is None else model,
        "vector": vector,
    }


def _pages(values: list[Any]) -> Iterator[list[Any]]:
    return (values[first : first + _ROWS_A_COMMIT] for first in range(0, len(values), _ROWS_A_COMMIT))
