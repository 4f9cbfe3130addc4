"""All that is remembered of one source, with gaps where something was forgotten."""

import zlib
from dataclasses import dataclass

from codemem.index.catalog import Catalog, Source
from codemem.model.codec import pack_records, unpack_records
from codemem.model.entries import Addition, Distilled, EpisodeRow
from codemem.model.records import Erased, Record, WorkContext, text_of


@dataclass(frozen=True, slots=True)
class Snapshot:
    source: Source
    batches: tuple[tuple[int, list[Record]], ...]
    """The records, in order, by the time at which they were received."""
    memos: tuple[EpisodeRow, ...]
    session_id: str
    """Empty once every episode is forgotten, since it may say something too."""

    def additions(self) -> list[Addition]:
        additions, offset = [], 0
        for received, records in self.batches:
            packed = pack_records(records)
            additions.append(
                Addition(self.source.key, self.session_id, offset, len(records), packed, received)
            )
            offset += len(records)
        return additions

    def distilled(self) -> Distilled:
        return Distilled(self.source.key, self.memos, complete=True)


def snapshot_of(catalog: Catalog, key: str) -> Snapshot:
    with catalog.transaction():
        source, memos = catalog.source(key), catalog.memos("source = ? order by number", key)
        rows = catalog.rows("select offset, received, packed from records where source = ? order by 1", key)
        is_whole = not catalog.marks(key)
    remembered = {at for memo in memos for at in range(memo.episode.start, memo.episode.end)}

    def kept(at: int, record: Record) -> Record:
        # Later tasks still need to know where they took place.
        stays = (
            is_whole
            or at in remembered
            or isinstance(record, Erased)
            or (memos and isinstance(record, WorkContext))
        )
        return record if stays else Erased(_check(record))

    batches = (
        (received, [kept(*pair) for pair in enumerate(unpack_records(packed), offset)])
        for offset, received, packed in rows
    )
    return Snapshot(source, tuple(batches), tuple(memos), source.session_id if memos or is_whole else "")


def is_same(stored: Record, read: Record) -> bool:
    """A hook knows the commit that a session began at; the same transcript read later does not."""
    if isinstance(stored, Erased) or isinstance(read, Erased):
        return _check(stored) == _check(read)
    return stored == read or (isinstance(stored, WorkContext) and isinstance(read, WorkContext))


def _check(record: Record) -> int:
    if isinstance(record, Erased):
        return record.check
    return zlib.crc32(f"{getattr(record, 'time', '')} {text_of(record)}".encode()) & 0xFFFF
