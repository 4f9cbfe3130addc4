"""Histories in batches of bounded size, and what of each is not stored yet."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import count

from codemem.errors import InvalidInput
from codemem.index.catalog import Catalog, Source
from codemem.records import History, Record, Setting, text_of
from codemem.store.entries import digest

_BATCH_CHARS = 2_000_000
_BATCH_PIECES = 100


@dataclass(frozen=True, slots=True)
class Piece:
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


def batches(histories: Iterable[History]) -> Iterator[list[Piece]]:
    """If reading fails, what was read before still comes, and then the error."""
    batch: dict[str, Piece] = {}
    size = 0
    try:
        for history in histories:
            for piece, chars in _pieces(history):
                if piece.id in batch or size >= _BATCH_CHARS or len(batch) >= _BATCH_PIECES:
                    yield list(batch.values())
                    batch, size = {}, 0
                batch[piece.id] = piece
                size += chars
    except Exception:
        if batch:
            yield list(batch.values())
        raise
    if batch:
        yield list(batch.values())


def change_for(piece: Piece, catalog: Catalog) -> Change | None:
    """None when the piece is stored already."""
    for variant in count():
        source = catalog.source(history_key(piece.id, variant))
        if piece.offset > source.length:
            raise InvalidInput(f"a piece starts at record {piece.offset} of a history of {source.length}")
        stored = catalog.records(source.key, piece.offset, piece.offset + len(piece.records))
        if all(map(_is_same, stored, piece.records)):
            new = piece.records[len(stored) :]
            return Change(source, piece.id, source.length, new) if new else None
        if piece.unique:
            return Change(
                source, piece.id, 0, [*catalog.records(source.key, 0, piece.offset), *piece.records]
            )
    raise AssertionError("some variant is free")


def history_key(history_id: str, variant: int = 0) -> str:
    return digest("history", history_id, str(variant))


def _is_same(stored: Record, read: Record) -> bool:
    """A hook knows the commit that a session began at; the same transcript read later does not."""
    return stored == read or (isinstance(stored, Setting) and isinstance(read, Setting))


def _pieces(history: History) -> Iterator[tuple[Piece, int]]:
    """A history without a unique id stays in one piece, since only all of it tells which source it is."""
    records: list[Record] = []
    offset = chars = 0
    for record in history.records:
        records.append(record)
        chars += len(text_of(record))
        if history.unique and chars >= _BATCH_CHARS:
            yield Piece(history.id, True, offset, records), chars
            records, offset, chars = [], offset + len(records), 0
    if records or not offset:
        said = offset or chars or not all(isinstance(record, Setting) for record in records)
        yield Piece(history.id, history.unique, offset, records if said else []), chars
