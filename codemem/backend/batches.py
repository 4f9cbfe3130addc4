"""Histories on their way to a backend, in batches of bounded size."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import replace
from itertools import islice

from codemem.errors import InvalidInput
from codemem.model.chunks import HistoryChunk
from codemem.model.records import Copied, Erased, History, Ingested, Record, WorkContext, text_of
from codemem.plumbing.text import encodable
from codemem.sources.cleaning import storable

_BATCH_CHARS = 2_000_000
_BATCH_CHUNKS = 100
_FIRST_CHUNKS = 20  # So that the first are searchable soon, and the store loads while more are read.

Write = Callable[[Sequence[HistoryChunk]], list[Ingested]]
_Written = list[tuple[HistoryChunk, Ingested]]


def cleaned_chunks(chunks: Sequence[HistoryChunk]) -> list[HistoryChunk]:
    if any(isinstance(record, Copied | Erased) for chunk in chunks for record in chunk.records):
        raise InvalidInput("a history holds its records themselves, not placeholders for them")
    return [replace(chunk, id=encodable(chunk.id), records=storable(chunk.records)) for chunk in chunks]


def ingested(histories: Iterable[History], write: Write) -> Iterator[Ingested]:
    """One report for each history, once all its chunks are written."""
    last: Ingested | None = None
    try:
        for chunk, result in _written(_batches(histories), write):
            if last and chunk.offset and encodable(last.id) == encodable(chunk.id):
                is_known = result.status == "known"
                result = last if is_known else replace(result, episodes=last.episodes + result.episodes)
            elif last:
                yield last
            last = result
    except Exception:
        if last:
            yield last
        raise
    if last:
        yield last


def _written(batches: Iterable[list[HistoryChunk]], write: Write) -> Iterator[tuple[HistoryChunk, Ingested]]:
    """A batch is embedded and written while the next is read, which gives each a core."""

    def write_batch(batch: list[HistoryChunk]) -> _Written:
        said = [chunk for chunk in batch if chunk.records]
        results = iter(write(said) if said else [])
        return [(chunk, next(results) if chunk.records else Ingested(chunk.id, "empty")) for chunk in batch]

    pending: list[Future[_Written]] = []
    with ThreadPoolExecutor(1, "codemem-ingest") as thread:
        try:
            for batch in batches:
                done = pending.pop().result() if pending else []
                pending.append(thread.submit(write_batch, batch))
                yield from done
        except Exception:
            yield from pending.pop().result() if pending else []
            raise
        yield from pending.pop().result() if pending else []


def _batches(histories: Iterable[History]) -> Iterator[list[HistoryChunk]]:
    """If reading fails, what was read before still comes, and then the error."""
    batch: dict[str, HistoryChunk] = {}
    size, most = 0, _FIRST_CHUNKS
    try:
        for history in histories:
            for chunk, chars in _chunks(history):
                if chunk.id in batch or size >= _BATCH_CHARS or len(batch) >= most:
                    yield list(batch.values())
                    batch, size, most = {}, 0, _BATCH_CHUNKS
                batch[chunk.id] = chunk
                size += chars
    except Exception:
        if batch:
            yield list(batch.values())
        raise
    if batch:
        yield list(batch.values())


def _chunks(history: History) -> Iterator[tuple[HistoryChunk, int]]:
    """A history without a unique id stays in one chunk, since only all of it tells which source it is."""
    records: list[Record] = []
    offset, chars = history.stored, 0
    for record in islice(history.records, offset, None):
        if history.unique and chars >= _BATCH_CHARS:
            yield HistoryChunk(history.id, True, offset, records, has_more=True), chars
            records, offset, chars = [], offset + len(records), 0
        records.append(record)
        chars += len(text_of(record))
    said = offset or chars or not all(isinstance(record, WorkContext) for record in records)
    yield HistoryChunk(history.id, history.unique, offset, records if said else []), chars
