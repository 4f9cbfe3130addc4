"""The way in: records are distilled and embedded, and all of it is committed as one entry."""

import threading
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from typing import NamedTuple

from cachetools import LRUCache

from codemem.distill.distiller import Distiller
from codemem.embedding import Encoder
from codemem.index.catalog import Source
from codemem.index.fields import Terms, embedded_texts, quantize, terms_for
from codemem.model.codec import pack_records
from codemem.model.entries import Addition, Distilled, EpisodeRow, Primary, Request, episode_id
from codemem.model.episodes import Episode
from codemem.model.records import Ingested, Record
from codemem.store.chunks import Change, HistoryChunk, change_for
from codemem.store.user_store import UserStore

_LIVE_SESSIONS = 256
_TURNS = 1024
_BATCH = 64


class _Revision(NamedTuple):
    user_id: str
    source: Source


class _Staged(NamedTuple):
    source: Source
    addition: Addition
    distilled: Distilled
    distiller: Distiller
    records: Sequence[Record]


class Writer:
    def __init__(self, encoder: Encoder) -> None:
        self._encoder = encoder
        # A growing session goes on from its distiller's state. Losing that costs one replay.
        self._live: LRUCache[_Revision, Distiller] = LRUCache(_LIVE_SESSIONS)
        self._live_lock = threading.Lock()
        # Only to save work: Adds to one session would otherwise keep overtaking each other.
        self._turns = [threading.Lock() for _ in range(_TURNS)]

    def append(
        self, shelf: UserStore, key: str, session_id: str, records: Sequence[Record], request: Request
    ) -> None:
        """Add records to the end of a source, unless `request` has been served."""
        with self._turns[hash((shelf.user_id, key)) % _TURNS]:
            while not shelf.has(request):
                source = shelf.catalog.source(key)
                if self._commit(
                    shelf, [self._staged(shelf, Change(source, session_id, source.length, records))], request
                ):
                    return

    def write(self, shelf: UserStore, pieces: Sequence[HistoryChunk]) -> list[Ingested]:
        """Store what is new in each piece, all in one commit. No two pieces may have the same id."""
        while True:
            changes = [change_for(piece, shelf.catalog) for piece in pieces]
            staged = [self._staged(shelf, change) if change else None for change in changes]
            if not any(staged) or self._commit(shelf, [part for part in staged if part]):
                return [
                    Ingested(piece.id, "stored", len(part.distilled.memos))
                    if part
                    else Ingested(piece.id, "known")
                    for piece, part in zip(pieces, staged, strict=True)
                ]

    def rebuild(self, shelf: UserStore) -> int:
        """Distill and embed every source anew. Returns the number of episodes."""
        keys, count = [source.key for source in shelf.catalog.sources()], 0
        while keys:
            sources = [shelf.catalog.source(key) for key in keys[:_BATCH]]
            derived = [self._redistilled(shelf, source.key) for source in sources]
            if shelf.commit(Primary(), self._embedded(derived), sources):
                del keys[:_BATCH]
                count += sum(len(distilled.memos) for distilled in derived)
        return count

    def fill_vectors(self, shelf: UserStore) -> bool:
        """Embed the episodes that were stored while the model was down. False if it still is."""
        while self._encoder.name != "none":
            with shelf.catalog.transaction():
                bare = shelf.catalog.kept("model = '' limit ?", _BATCH)
                sources = [shelf.catalog.source(kept.source) for kept in bare]
            derived = self._embedded(
                [Distilled(kept.source, (EpisodeRow(kept.id, kept.episode),)) for kept in bare]
            )
            if not derived or not derived[0].memos[0].vectors:
                return not derived
            shelf.commit(Primary(), derived, sources)
        return True

    def _staged(self, shelf: UserStore, change: Change) -> _Staged:
        key = change.source.key
        rewrites = change.offset < change.source.length
        distiller, earlier = (Distiller(), []) if rewrites else self._resume(shelf, change.source)
        episodes = {episode.start: episode for episode in [*earlier, *distiller.extend(change.records)]}
        distilled = Distilled(
            key, self._memos(shelf, key, list(episodes.values())), rewrites or bool(earlier)
        )
        addition = Addition(
            key, change.session_id, change.offset, len(change.records), pack_records(change.records)
        )
        return _Staged(change.source, addition, distilled, distiller, change.records)

    def _commit(self, shelf: UserStore, staged: Sequence[_Staged], request: Request | None = None) -> bool:
        primary = Primary(request, tuple(part.addition for part in staged))
        with ThreadPoolExecutor(1) as beside:  # The model lets go of the GIL, and indexing needs it.
            ready = beside.submit(_terms, staged)
            derived = self._embedded([part.distilled for part in staged])
        if seq := shelf.commit(primary, derived, [part.source for part in staged], ready.result()):
            last = staged[-1]
            source = Source(last.source.key, last.addition.session_id, last.distiller.position, seq)
            with self._live_lock:
                self._live[_Revision(shelf.user_id, source)] = last.distiller
        return bool(seq)

    def _resume(self, shelf: UserStore, source: Source) -> tuple[Distiller, list[Episode]]:
        """A distiller at the source's end; with all its episodes if it now divides the source otherwise."""
        with self._live_lock:
            if distiller := self._live.pop(_Revision(shelf.user_id, source), None):
                return distiller, []
        distiller = Distiller()
        episodes = distiller.extend(shelf.catalog.records(source.key, 0, source.length))
        ids = {memo.id for memo in self._named(shelf, source.key, episodes)}
        return distiller, [] if ids == shelf.catalog.episode_ids(source.key) else episodes

    def _redistilled(self, shelf: UserStore, key: str) -> Distilled:
        episodes = Distiller().extend(shelf.catalog.records(key))
        return Distilled(key, tuple(self._named(shelf, key, episodes)), complete=True)

    def _named(self, shelf: UserStore, key: str, episodes: Sequence[Episode]) -> list[EpisodeRow]:
        memos = (EpisodeRow(episode_id(shelf.user_id, key, episode.start), episode) for episode in episodes)
        return [memo for memo in memos if not shelf.catalog.is_forgotten(key, memo.id, memo.episode)]

    def _memos(self, shelf: UserStore, key: str, episodes: Sequence[Episode]) -> tuple[EpisodeRow, ...]:
        """An episode that has only grown keeps its vectors."""
        memos = []
        for memo in self._named(shelf, key, episodes):
            episode = memo.episode
            old = next(iter(shelf.catalog.memos("id = ?", memo.id)), None)
            if (
                old
                and old.model == self._encoder.name
                and embedded_texts(old.episode) == embedded_texts(episode)
            ):
                memo = replace(old, episode=episode)
            memos.append(memo)
        return tuple(memos)

    def _embedded(self, derived: Sequence[Distilled]) -> tuple[Distilled, ...]:
        """The same with all vectors made; or unchanged, if the model is down."""
        bare = {
            memo.id: embedded_texts(memo.episode)
            for part in derived
            for memo in part.memos
            if not memo.vectors
        }
        texts = list(dict.fromkeys(text for pair in bare.values() for text in pair))
        if not texts or (vectors := self._encoder.encode(texts)) is None:
            return tuple(derived)
        rows = {text: row.tobytes() for text, row in zip(texts, quantize(vectors), strict=True)}

        def filled(memo: EpisodeRow) -> EpisodeRow:
            if memo.vectors:
                return memo
            return replace(
                memo, vectors=b"".join(rows[text] for text in bare[memo.id]), model=self._encoder.name
            )

        return tuple(replace(part, memos=tuple(map(filled, part.memos))) for part in derived)


def _terms(staged: Sequence[_Staged]) -> dict[str, Terms]:
    """For the episodes whose unindexed records are all at hand."""
    return {
        memo.id: terms_for(memo.episode, part.records, part.addition.offset)
        for part in staged
        if not (part.distilled.complete and part.addition.offset)
        for memo in part.distilled.memos
    }
