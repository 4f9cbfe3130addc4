"""A piece of a history, and what of it is not stored yet."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import count

from codemem.errors import InvalidInput
from codemem.index.catalog import Catalog, Source
from codemem.model.entries import digest
from codemem.model.records import Record
from codemem.sources.cleaning import encodable, storable
from codemem.store.snapshots import is_same


@dataclass(frozen=True, slots=True)
class HistoryChunk:
    """The records of a history from `offset` on. Writing it twice is harmless."""

    id: str
    unique: bool
    offset: int
    records: Sequence[Record]


@dataclass(frozen=True, slots=True)
class Change:
    """Records for the end of a source; or, with `offset` 0, for the whole of it."""

    source: Source
    session_id: str
    offset: int
    records: Sequence[Record]


def cleaned_pieces(pieces: Sequence[HistoryChunk]) -> list[HistoryChunk]:
    return [HistoryChunk(encodable(p.id), p.unique, p.offset, storable(p.records)) for p in pieces]


def change_for(piece: HistoryChunk, catalog: Catalog) -> Change | None:
    """None when the piece is stored already."""
    for variant in count():
        source = catalog.source(history_key(piece.id, variant))
        if not 0 <= piece.offset <= source.length:
            raise InvalidInput(f"a piece starts at record {piece.offset} of a history of {source.length}")
        stored = catalog.records(source.key, piece.offset, piece.offset + len(piece.records))
        if all(map(is_same, stored, piece.records)):
            new = piece.records[len(stored) :]
            return Change(source, piece.id, source.length, new) if new else None
        if piece.unique:
            return Change(
                source, piece.id, 0, [*catalog.records(source.key, 0, piece.offset), *piece.records]
            )
    raise AssertionError("some variant is free")


def history_key(history_id: str, variant: int = 0) -> str:
    return digest("history", history_id, str(variant))
