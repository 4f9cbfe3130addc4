"""Memory's work on a store that this process opens itself."""

import logging
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import astuple
from functools import cached_property
from typing import TYPE_CHECKING, Any, TypeVar

from codemem.backend.protocol import Status
from codemem.embedding import Encoder, load_embedder
from codemem.errors import EmbeddingError, InvalidInput, NotFound
from codemem.index.browsing import CodeMap, SourceMessage, atlas_of, latest, said_in
from codemem.index.catalog import Source, StoredEpisode
from codemem.index.places import Past, past_of
from codemem.model.entries import Primary, Request, Vote, digest
from codemem.model.episodes import Version
from codemem.model.records import Ingested, Message
from codemem.search.hits import Hit
from codemem.search.query import read_query
from codemem.search.ranking import find, meaning_of
from codemem.search.silence import default_threshold, fitting
from codemem.settings import Settings
from codemem.sources.cleaning import encodable, storable
from codemem.store.chunks import HistoryChunk, cleaned_pieces, history_key
from codemem.store.erasure import forget
from codemem.store.layout import Layout
from codemem.store.purging import Purger
from codemem.store.transfer import Contents, SavedSource, contents_of, restore, saved
from codemem.store.upkeep import Upkeep
from codemem.store.user_store import UserStore
from codemem.store.user_stores import UserStores

if TYPE_CHECKING:
    from codemem.store.writer import Writer

Result = TypeVar("Result")
_log = logging.getLogger(__name__)


class LocalBackend:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._layout = Layout(settings.home, settings.store)
        self._encoder = Encoder(load_embedder(settings), self._layout.cache)
        self._shelves = UserStores(self._layout, self._encoder.name)
        self._purger = Purger(self._shelves, self._layout, settings.retention_days)
        self._upkeep = Upkeep(self._tend, self._tidy)
        self._long_lived = False
        self._other_model = ""

    def add(self, user_id: str, session_id: str, request_id: str, messages: Sequence[Message]) -> None:
        records = storable(messages)
        said = (f"{m.time} {m.role} {m.version and astuple(m.version)} {m.text}" for m in records)
        request = Request(digest(request_id), digest(session_id, *said))
        # Adds without a session have nothing to do with each other.
        source = digest("session", session_id) if session_id else digest("request", request_id)
        self._write(
            user_id, lambda shelf: self._writer.append(shelf, source, encodable(session_id), records, request)
        )

    def write(self, user_id: str, pieces: Sequence[HistoryChunk]) -> list[Ingested]:
        if len({piece.id for piece in pieces}) < len(pieces):
            raise InvalidInput("pieces must have different ids")
        safe = cleaned_pieces(pieces)
        return self._write(user_id, lambda shelf: self._writer.write(shelf, safe))

    def known(self, user_id: str) -> dict[str, int]:
        sources: list[Source] = self._read(user_id, lambda shelf: shelf.catalog.sources(), [])
        return {s.session_id: s.length for s in sources if s.key == history_key(s.session_id)}

    def hits(
        self, user_id: str, text: str, version: Version, count: int, min_score: float | None
    ) -> list[Hit]:
        if not self._shelves.exists(user_id):
            return []
        query = read_query(text, version)
        meaning = meaning_of(query, self._encoder)
        hits, size = self._shelves.use(
            user_id, lambda shelf: (find(query, meaning, self._checked(shelf), count), shelf.size)
        )
        thresholds = (min_score, self._settings.min_score, default_threshold(size))
        return fitting(hits, next(score for score in thresholds if score is not None))

    def lookup(self, user_id: str, prefix: str) -> StoredEpisode:
        prefix = encodable(prefix)
        found: list[StoredEpisode] = self._read(
            user_id, lambda shelf: shelf.catalog.kept("id >= ?1 and id < ?1 || 'g' limit 2", prefix), []
        )
        if len(found) > 1:
            raise InvalidInput(f"more than one id starts with {prefix!r}")
        if not (found and prefix):
            raise NotFound(f"no memory has the id {prefix[:80]!r}")
        return found[0]

    def session(self, user_id: str, session_id: str) -> list[StoredEpisode]:
        name = encodable(session_id)
        return self._read(
            user_id, lambda shelf: shelf.catalog.kept("session_id = ? order by number", name), []
        )

    def vote(self, user_id: str, prefix: str, helpful: bool) -> str:
        vote = Vote(self.lookup(user_id, prefix).id, helpful)
        self._write(user_id, lambda shelf: shelf.commit(Primary(votes=(vote,)), (), ()))
        return vote.id

    def forget(self, user_id: str, prefix: str | None, session_id: str | None) -> int:
        """One episode, one session's, or with neither all."""
        if prefix is not None:
            condition: tuple[str, ...] = ("id = ?", self.lookup(user_id, prefix).id)
        else:
            condition = ("true",) if session_id is None else ("session_id = ?", encodable(session_id))
        return self._read(user_id, lambda shelf: forget(shelf, *condition), 0)

    def past(self, user_id: str, path: str, symbol: str, limit: int) -> Past:
        return self._read(
            user_id, lambda shelf: past_of(shelf.catalog, encodable(path), encodable(symbol), limit), Past()
        )

    def users(self) -> list[str]:
        return self._shelves.users()

    def latest(self, user_id: str, skip: int, limit: int) -> list[StoredEpisode]:
        return self._read(user_id, lambda shelf: latest(shelf.catalog, skip, limit), [])

    def said(self, user_id: str, prefix: str, positions: Sequence[int]) -> list[SourceMessage]:
        kept = self.lookup(user_id, prefix)
        return self._read(user_id, lambda shelf: said_in(shelf.catalog, kept, positions), [])

    def atlas(self, user_id: str, path: str) -> CodeMap:
        return self._read(user_id, lambda shelf: atlas_of(shelf.catalog, encodable(path)), CodeMap())

    def status(self, user_id: str) -> Status:
        query = "select outcome, is_commit, model, source from episodes where id is not null"
        rows: list[Any] = self._read(user_id, lambda shelf: shelf.catalog.rows(query), [])
        outcomes = Counter(row[0] for row in rows)
        return Status(
            user_id=user_id,
            sources=len({row[3] for row in rows}),
            episodes=len(rows),
            commits=sum(row[1] for row in rows),
            outcomes={outcome: outcomes[outcome] for outcome in ("passed", "failed", "unverified")},
            without_vectors=sum(row[2] != self._encoder.name for row in rows),
            embedder=self._encoder.name,
            home=str(self._settings.home),
            bytes=self._layout.size_of(user_id),
        )

    def reindex(self, user_id: str | None) -> int:
        if self._encoder.name != "none" and self._encoder.encode(["a test"]) is None:
            raise EmbeddingError(f"nothing was reindexed: {self._encoder.problem}")
        users = self._shelves.users() if user_id is None else [user_id]
        count = sum(self._read(user, self._writer.rebuild, 0) for user in users)
        self._other_model = ""
        return count

    def purge(self, user_id: str | None) -> int:
        users = self._shelves.users() if user_id is None else [user_id]
        return self._purger.purge([user for user in users if self._shelves.exists(user)])

    def contents(self, user_id: str) -> Contents:
        return self._read(user_id, lambda shelf: contents_of(shelf.catalog), Contents())

    def save(self, user_id: str, keys: Sequence[str]) -> list[SavedSource]:
        return self._read(user_id, lambda shelf: [saved(shelf, encodable(key)) for key in keys], [])

    def restore(self, user_id: str, sources: Sequence[SavedSource], requests: Sequence[Request]) -> int:
        if len({source.key for source in sources}) < len(sources):
            raise InvalidInput("sources must have different keys")
        count = self._write(user_id, lambda shelf: restore(shelf, sources, requests, self._encoder.name))
        self._shelves.use(user_id, self._writer.fill_vectors)
        return count

    def warm_up(self) -> None:
        self._long_lived = True
        self._shelves.database()
        _ = self._writer
        if seconds := self._purger.sweep_seconds:
            self._upkeep.repeat(lambda: self._purger.sweep(lambda: self._upkeep.is_stopped), seconds)
        if self._encoder.scale("a test"):
            self._encoder.encode(["a test"])

    def embedding_problem(self) -> str:
        return self._encoder.problem or self._other_model

    def close(self) -> None:
        self._upkeep.stop()
        self._shelves.close()

    @cached_property
    def _writer(self) -> "Writer":
        from codemem.store.writer import Writer  # A search from a cold start should not load the parsers.

        return Writer(self._encoder)

    def _read(self, user_id: str, work: Callable[[UserStore], Result], nothing: Result) -> Result:
        """Leaves no trace of a user who has stored nothing."""
        return self._shelves.use(user_id, work) if self._shelves.exists(user_id) else nothing

    def _write(self, user_id: str, work: Callable[[UserStore], Result]) -> Result:
        result = self._shelves.use(user_id, work)
        self._encoder.scale("a test")  # Calibrates now, so that a search from a cold start need not.
        self._upkeep.note(user_id)
        return result

    def _checked(self, shelf: UserStore) -> UserStore:
        """Notices vectors that are missing, or from another model."""
        models, own = shelf.catalog.models(), self._encoder.name
        if "" in models and self._long_lived:
            self._upkeep.note(shelf.user_id)
        if (others := models - {"", own}) and own != "none" and not self._other_model:
            self._other_model = f"the store has vectors from {min(others)}, not {own}: run `codemem reindex`"
            _log.warning("Searching older episodes by words alone: %s", self._other_model)
        return shelf

    def _tend(self, user_id: str) -> bool:
        self._tidy(user_id)
        return self._shelves.use(user_id, self._writer.fill_vectors)

    def _tidy(self, user_id: str) -> None:
        self._shelves.use(user_id, UserStore.compact_if_due)
        if not self._long_lived and self._purger.is_due(user_id):  # A server leaves it to its sweep.
            self._purger.purge([user_id])
