"""What lets a long source go on from its end. No entry holds it, and losing it costs only time."""

import hashlib
from collections.abc import Iterable

from codemem.index.catalog import Catalog

_KEPT = 32


def checkpoint_of(catalog: Catalog, source: str, code: str) -> bytes | None:
    query = "select state from checkpoints where source = ? and code = ?"
    return next(iter(catalog.column(query, source, code)), None)


def put_checkpoint(catalog: Catalog, source: str, revision: int, code: str, state: bytes) -> None:
    """Unless the source has changed since `revision`: that may have been to forget some of it."""
    with catalog.transaction(write=True):
        if catalog.source(source).revision == revision:
            catalog.rows("insert or replace into checkpoints values (null, ?, ?, ?)", source, code, state)
            latest = "select number from checkpoints order by number desc limit ?"
            catalog.rows(f"delete from checkpoints where number not in ({latest})", _KEPT)


def drop_checkpoints(catalog: Catalog, sources: Iterable[str]) -> None:
    catalog.run_each("delete from checkpoints where source = ?", [(key,) for key in sources])


def seal_of(catalog: Catalog, source: str, count: int) -> str:
    """A digest of the first `count` records as they are stored. Empty unless a write ended there."""
    query = "select count, packed from records where source = ? and offset < ? order by offset"
    with catalog.transaction():
        known = catalog.source(source)
        # A source that was forgotten whole has lost its name and its folders, and must be told them again.
        batches = catalog.rows(query, source, count) if known.session_id and 0 < count <= known.length else []
    if not batches or sum(size for size, _ in batches) != count:
        return ""
    return hashlib.sha256(b"".join(packed for _, packed in batches)).hexdigest()
