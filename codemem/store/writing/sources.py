"""A source while it is being changed."""

from dataclasses import dataclass, field
from itertools import groupby
from typing import Self

from codemem.index.catalog import Catalog, Source
from codemem.model.entries import Addition, EpisodeRow, Tombstone
from codemem.model.fingerprints import check_of, is_said
from codemem.model.record_codec import pack_records
from codemem.model.records import Copied, Record, time_of

Place = tuple[str, int]
"""A source's key, and a position in it."""


@dataclass(slots=True)
class SourceDraft:
    source: Source
    stored: list[Record]
    """As the log has them, with placeholders for copies."""
    before: list[Record]
    """The same with the copies in their places."""
    rows: list[EpisodeRow]
    """The episodes that it had, whose ids and vectors pass to the new ones."""
    session_id: str
    records: list[Record]
    received: list[int]
    copies: dict[int, Place]
    """Where the records that it copied are stored."""
    kin: set[str] = field(default_factory=set)
    """The sources that it is known to share records with."""
    tombstones: list[Tombstone] = field(default_factory=list)
    """The new ones."""
    has_moved: bool = False
    """Its positions no longer mean what they did."""
    has_lost_text: bool = False

    @classmethod
    def load(cls, catalog: Catalog, key: str) -> Self:
        with catalog.transaction():
            source, batches, rows = catalog.source(key), catalog.batches(key), catalog.rows_of(key)
            stored = [record for _, records in batches for record in records]
            before, kin = catalog.resolved(stored), {*catalog.origins(key), *catalog.copiers(key)}
        received = [time for time, records in batches for _ in records]
        copies = {at: (each.source, each.at) for at, each in enumerate(stored) if isinstance(each, Copied)}
        return cls(source, stored, before, rows, source.session_id, list(before), received, copies, kin)

    @property
    def key(self) -> str:
        return self.source.key

    def place_of(self, at: int) -> Place:
        return self.copies.get(at, (self.key, at))

    def said(self, start: int = 0, end: int | None = None) -> list[int]:
        """The positions of the records with content."""
        return [at for at in range(len(self.records))[start:end] if is_said(self.records[at])]

    def to_store(self) -> list[Record]:
        return [
            Copied(*self.copies[at], check_of(record), time_of(record))
            if at in self.copies and is_said(record)
            else record
            for at, record in enumerate(self.records)
        ]

    def batches(self, records: list[Record], offset: int) -> list[tuple[int, list[Record]]]:
        """`records` from `offset` on, by their time of receipt. A source may be begun with none."""
        runs = groupby(range(offset, len(self.received)), key=self.received.__getitem__)
        return [(received, [records[at] for at in run]) for received, run in runs] or [(0, [])]

    def additions(self, records: list[Record], offset: int) -> list[Addition]:
        additions = []
        for received, some in self.batches(records, offset):
            additions.append(
                Addition(self.key, self.session_id, offset, len(some), pack_records(some), received)
            )
            offset += len(some)
        return additions
