"""A history on its way to a store."""

from collections.abc import Sequence
from dataclasses import dataclass

from codemem.model.digests import digest
from codemem.model.records import Record


@dataclass(frozen=True, slots=True)
class HistoryChunk:
    """The records of a history from `offset` on. Writing it twice is harmless."""

    id: str
    unique: bool
    offset: int
    records: Sequence[Record]
    has_more: bool = False


def history_key(history_id: str, variant: int = 0) -> str:
    return digest("history", history_id, str(variant))
