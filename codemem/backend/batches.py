"""Histories on their way to a backend, in batches of bounded size."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import replace

from codemem.model.records import History, Ingested, Record, WorkContext, text_of
from codemem.store.chunks import HistoryChunk

_BATCH_CHARS = 2_000_000
_BATCH_PIECES = 100

Write = Callable[[Sequence[HistoryChunk]], list[Ingested]]
_Written = list[tuple[HistoryChunk, Ingested]]


def ingested(histories: Iterable[History], write: Write) -> Iterator[Ingested]:
    """One report for each history, once all its pieces are written."""
    last: Ingested | None = None
    try:
        for piece, result in _written(_batches(histories), write):
            if last and piece.offset:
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
        said = [piece for piece in batch if piece.records]
        results = iter(write(said) if said else [])
        return [(piece, next(results) if piece.records else Ingested(piece.id, "empty")) for piece in batch]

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


def _pieces(history: History) -> Iterator[tuple[HistoryChunk, int]]:
    """A history without a unique id stays in one piece, since only all of it tells which source it is."""
    records: list[Record] = []
    offset = chars = 0
    for record in history.records:
        records.append(record)
        chars += len(text_of(record))
        if history.unique and chars >= _BATCH_CHARS:
            yield HistoryChunk(history.id, True, offset, records), chars
            records, offset, chars = [], offset + len(records), 0
    if records or not offset:
        said = offset or chars or not all(isinstance(record, WorkContext) for record in records)
        yield HistoryChunk(history.id, history.unique, offset, records if said else []), chars
