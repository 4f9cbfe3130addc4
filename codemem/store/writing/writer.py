"""The way in: records are distilled and embedded, and all of it is committed as one entry."""

import threading
from collections.abc import Sequence
from dataclasses import replace
from itertools import count
from typing import NamedTuple

from cachetools import LRUCache

from codemem.distill import DERIVATION
from codemem.distill.distiller import Distiller
from codemem.embedding import Encoder
from codemem.errors import InvalidInput
from codemem.index.catalog import Catalog, Source
from codemem.index.clues import clues_of_source
from codemem.index.fields import recut_from
from codemem.model.chunks import HistoryChunk, history_key
from codemem.model.entries import Addition, Derived, EpisodeRow, Primary, Request, episode_id
from codemem.model.fingerprints import is_same
from codemem.model.record_codec import pack_records
from codemem.model.records import Erased, Ingested, Prompt, Record, WorkContext
from codemem.plumbing.installation import code_stamp
from codemem.store.change import Change
from codemem.store.journal import Journal, now
from codemem.store.writing.checkpoints import Checkpoint, save
from codemem.store.writing.deriving import completed, derive
from codemem.store.writing.draft import Draft
from codemem.store.writing.sameness import is_same_history
from codemem.store.writing.screening import Screen
from codemem.store.writing.vectors import with_known_vectors

_LIVE_SESSIONS = 256
_TURNS = 1024
_LANDMARK_RECORDS = 3
_TOO_SHORT_TO_TELL = 8  # A transcript of so few records may yet turn out to be a copy of another.


class _Update(NamedTuple):
    """Records for the end of a source; or, with `is_rewrite`, for the whole of it."""

    source: Source
    session_id: str
    records: Sequence[Record]
    is_rewrite: bool = False
    namesakes: Sequence[str] = ()


class _Live(NamedTuple):
    """A distiller at a source's end, and the source's last episode."""

    distiller: Distiller
    last: EpisodeRow | None


class _Prepared(NamedTuple):
    change: Change
    live: _Live | None
    checkpoints: dict[str, Checkpoint]


class Writer:
    """One serves all users of a process."""

    def __init__(self, encoder: Encoder) -> None:
        self._encoder = encoder
        code_stamp()  # Now, since the files may be upgraded under a running server.
        # A growing session goes on from its distiller's state. Losing that costs one replay.
        self._live: LRUCache[tuple[str, str, int], _Live] = LRUCache(_LIVE_SESSIONS)
        self._live_lock = threading.Lock()
        # Only to save work: Adds to one session would otherwise keep overtaking each other.
        self._turns = [threading.Lock() for _ in range(_TURNS)]

    def append(
        self, journal: Journal, key: str, session_id: str, records: Sequence[Record], request: Request
    ) -> None:
        """Add records to the end of a source, unless `request` has been served."""
        with self._turns[hash((journal.user_id, key)) % _TURNS]:
            while not journal.has(request):
                self._commit(journal, [_Update(journal.catalog.source(key), session_id, records)], request)

    def write(self, journal: Journal, chunks: Sequence[HistoryChunk]) -> list[Ingested]:
        """Store what is new in each chunk, all in one commit. No two chunks may have the same id."""
        while True:
            updates = [_update_for(chunk, journal.catalog) for chunk in chunks]
            counts = self._commit(journal, [each for each in updates if each]) if any(updates) else {}
            if counts is not None:
                return [
                    Ingested(chunk.id, "stored", counts.get(update.source.key, 0))
                    if update
                    else Ingested(chunk.id, "known")
                    for chunk, update in zip(chunks, updates, strict=True)
                ]

    def _commit(
        self, journal: Journal, updates: Sequence[_Update], request: Request | None = None
    ) -> dict[str, int] | None:
        """How many episodes of each source began or changed; None if another writer came between."""
        last = updates[-1]
        with self._live_lock:
            live = self._live.pop((journal.user_id, last.source.key, last.source.revision), None)
        continued = self._continued(journal, last, live) if live and len(updates) == 1 else None
        change, live, checkpoints = continued or self._drafted(journal, updates)
        primary, read = replace(change.primary, request=request), [each.source for each in updates]
        if not (seq := journal.commit(replace(change, primary=primary, read=[*change.read, *read]))):
            return None
        # A transcript's next part comes from another process. Adds come to this one, and must be quick.
        for key in (each.source.key for each in updates if request is None):
            if key in checkpoints:
                save(journal.catalog, key, seq, checkpoints[key])
        if live:
            changed = (row for part in change.derived for row in part.memos)
            embedded = next((row for row in changed if live.last and row.id == live.last.id), live.last)
            with self._live_lock:
                self._live[journal.user_id, last.source.key, seq] = _Live(live.distiller, embedded)
        return {part.source: len(part.memos) for part in change.derived}

    def _drafted(self, journal: Journal, updates: Sequence[_Update]) -> _Prepared:
        draft = Draft(journal.catalog, journal.user_id)
        for each in updates:
            if each.is_rewrite:
                source = draft.rewrite(each.source.key, each.session_id, each.records)
            else:
                source = draft.extend(each.source.key, each.session_id, each.records, each.namesakes)
        result = derive(draft, self._encoder)
        kinds = set(map(type, source.records))
        is_alone = not source.kin and (Prompt not in kinds or len(source.records) > _TOO_SHORT_TO_TELL)
        live = None
        if is_alone and Erased not in kinds and (checkpoint := result.checkpoints.get(source.key)):
            live = _Live(checkpoint.distiller, next(reversed(result.rows[source.key]), None))
        return _Prepared(result.change, live, result.checkpoints)

    def _continued(self, journal: Journal, update: _Update, live: _Live) -> _Prepared | None:
        """The usual case, at a cost in step with the new records alone. None if they need a draft."""
        catalog, (source, session_id, records, is_rewrite, _) = journal.catalog, update
        erased, key, time = catalog.fact("erased"), source.key, now()
        if is_rewrite or (catalog.has_tombstones() and catalog.tombstones(key, Screen(records).clues())):
            return None
        last_start = live.last.episode.start if live.last else -1
        rows = [
            replace(live.last, episode=episode, vectors=b"", model="")
            if live.last and episode.start == last_start
            else EpisodeRow(episode_id(journal.user_id, key, episode.start), episode, received=time)
            for episode in live.distiller.extend(records)
        ]
        if any(catalog.is_taken(row.id) for row in rows if row.episode.start > last_start):
            return None
        rows = with_known_vectors(rows, filter(None, [live.last]), self._encoder.name)
        recut = recut_from([row.episode for row in rows], source.length)
        offset = source.length if recut is None else recut
        fresh = records if recut is None else [*catalog.records(key, recut, source.length), *records]
        clues = clues_of_source(fresh, {row.episode.start - offset for row in rows})
        addition = Addition(key, session_id, source.length, len(records), pack_records(records), time)
        derived = Derived(key, tuple(rows), False, DERIVATION, clues)
        change = Change(Primary(additions=(addition,)), (derived,), [source], erased)
        return _Prepared(
            completed(change, {key: (fresh, offset)}, self._encoder),
            _Live(live.distiller, rows[-1] if rows else live.last),
            {key: Checkpoint(live.distiller)},
        )


def _update_for(chunk: HistoryChunk, catalog: Catalog) -> _Update | None:
    """None when the chunk is stored already."""
    for variant in count():
        source = catalog.source(history_key(chunk.id, variant))
        if not 0 <= chunk.offset <= source.length:
            raise InvalidInput(f"a piece starts at record {chunk.offset} of a history of {source.length}")
        stored = catalog.records(source.key, chunk.offset, chunk.offset + len(chunk.records))
        if (
            all(map(is_same, stored, chunk.records))
            if chunk.unique
            else is_same_history(stored, chunk.records)
        ):
            if not (new := chunk.records[len(stored) :]):
                return None
            # Where all was forgotten, so were its folders, which the work that follows needs.
            pairs = zip(stored, chunk.records, strict=False)
            if not any(isinstance(old, Erased) and isinstance(read, WorkContext) for old, read in pairs):
                return _Update(
                    source, chunk.id, new, namesakes=[history_key(chunk.id, n) for n in range(variant)]
                )
        elif not chunk.unique:
            continue
        old = catalog.records(source.key)
        return _Update(source, chunk.id, [*old[: chunk.offset], *chunk.records, *_rest(old, chunk)], True)
    raise AssertionError("some variant is free")


def _rest(stored: list[Record], chunk: HistoryChunk) -> list[Record]:
    """What stands in for the chunks to come of a rewritten history, so that their episodes keep their ids."""
    if not chunk.has_more:
        return []
    last, expected = chunk.records[-_LANDMARK_RECORDS:], chunk.offset + len(chunk.records)
    ends = range(chunk.offset + len(last), len(stored) + 1)
    found = (end for end in ends if all(map(is_same, stored[end - len(last) : end], last)))
    return stored[min(found, key=lambda end: abs(end - expected), default=expected) :]
