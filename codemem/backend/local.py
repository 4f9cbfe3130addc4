"""The backend whose store this process opens itself. It finds the user's store, and sees to its upkeep.

Methods import what only they need, so that a briefing waits for neither numpy nor the parsers.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import astuple, replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

from codemem.backend.unusable_vectors import UnusableVectors
from codemem.distill import DERIVATION
from codemem.errors import EmbeddingError, InvalidInput, StoreError
from codemem.index.catalog import Counts, Source
from codemem.index.checkpoints import seal_of
from codemem.index.joins import joined
from codemem.index.lessons import advice_rows
from codemem.index.places import Past, past_of
from codemem.knowledge.advice import Advice, advice_from
from codemem.knowledge.briefing import Briefing, briefing_of
from codemem.knowledge.cautions import Caution, cautions_at, foreseeable
from codemem.knowledge.pitfalls import KnownPitfall
from codemem.model.digests import digest
from codemem.model.episodes import Lead, Line, StoredEpisode, Version
from codemem.model.reports import Health, Permissions, Repairs, Status
from codemem.plumbing.lazy import Lazy
from codemem.plumbing.text import encodable
from codemem.settings import Settings
from codemem.store.layout import Layout, episode_table_name
from codemem.store.maintenance import Maintenance
from codemem.store.upkeep import Upkeep
from codemem.store.user_store import UserStore, no_such_episode
from codemem.store.user_stores import UserStores

if TYPE_CHECKING:
    from codemem.embedding import Encoder
    from codemem.embedding.reranker import Reranker
    from codemem.index.browsing import CodeMap, Listing
    from codemem.index.source_messages import SourceMessage
    from codemem.knowledge.answers import Lessons
    from codemem.knowledge.line_history import Writing
    from codemem.model.chunks import HistoryChunk
    from codemem.model.entries import Request
    from codemem.model.filters import Filters, MapPlace
    from codemem.model.records import Ingested, KnownCommit, Message
    from codemem.model.saved import Contents, SavedSource
    from codemem.search.hits import Hit

Result = TypeVar("Result")
_EMBEDDING_CHECK_SECONDS = 2.0


class LocalBackend:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._layout = Layout(settings.home, settings.store)
        self._lazy_encoder = Lazy(partial(_encoder_for, settings, self._layout.cache))
        self._reranker = _reranker_named(settings.reranker) if settings.reranker else None
        self._stores = UserStores(self._layout, self._lazy_encoder)
        self._maintenance = Maintenance(self._stores, settings.retention_days)
        self._upkeep = Upkeep(self._tend, self._finish)
        self._is_server = False
        self._unusable = UnusableVectors(self._lazy_encoder)

    @property
    def _encoder(self) -> Encoder:
        return self._lazy_encoder()

    def add(self, user_id: str, session_id: str, request_id: str, messages: Sequence[Message]) -> None:
        from codemem.model.entries import Request
        from codemem.sources.cleaning import storable

        records = storable(messages)
        said = (f"{m.time} {m.role} {m.version and astuple(m.version)} {m.text}" for m in records)
        # Not the metadata, which format 1 ignored: its Adds may be retried here.
        request = Request(digest(request_id), digest(session_id, *said))
        # Adds without a session have nothing to do with each other.
        source = digest("session", session_id) if session_id else digest("request", request_id)
        self._write(user_id, lambda store: store.append(source, encodable(session_id), records, request))

    def write(self, user_id: str, pieces: Sequence[HistoryChunk]) -> list[Ingested]:
        from codemem.backend.batches import cleaned_chunks

        chunks = cleaned_chunks(pieces)
        if len({chunk.id for chunk in chunks}) < len(chunks):
            raise InvalidInput("pieces must have different ids")
        return self._write(user_id, lambda store: store.write(chunks))

    def known(self, user_id: str) -> dict[str, int]:
        from codemem.model.chunks import history_key

        sources: list[Source] = self._read(user_id, lambda store: store.catalog.sources(), [])
        return {s.session_id: s.length for s in sources if s.key == history_key(s.session_id)}

    def seal(self, user_id: str, session_id: str, count: int) -> str:
        from codemem.model.chunks import history_key

        key = history_key(encodable(session_id))
        return self._read(user_id, lambda store: seal_of(store.catalog, key, count), "")

    def known_commits(self, user_id: str) -> dict[str, KnownCommit]:
        return self._read(user_id, lambda store: store.catalog.known_commits(), {})

    def matches(
        self,
        user_id: str,
        text: str,
        version: Version,
        count: int,
        min_score: float | None,
        leads: Sequence[Lead] | None = None,
        without: Sequence[str] | None = None,
        filters: Filters | None = None,
    ) -> list[Hit]:
        from codemem.search.pipeline import Question, matches_in

        if count < 1:
            raise InvalidInput("count must be at least 1")
        min_score = self._settings.min_score if min_score is None else min_score
        question = Question(text, version, count, min_score, leads, frozenset(without or ()), filters)

        def search(store: UserStore) -> list[Hit]:
            hits = matches_in(self._tended(store).corpus, self._encoder, self._reranker, question)
            self._unusable.check(store)
            return hits

        return self._read(user_id, search, [])

    def lessons(
        self, user_id: str, text: str, found: Sequence[str], repo: str, filters: Filters | None
    ) -> Lessons:
        from codemem.knowledge.answers import Lessons, lessons_for
        from codemem.search.query import sendable

        ids = [encodable(name) for name in found]
        return self._read(
            user_id, lambda store: lessons_for(store.catalog, sendable(text), ids, repo, filters), Lessons()
        )

    def advice(self, user_id: str) -> list[Advice]:
        return self._read(user_id, lambda store: list(advice_from(advice_rows(store.catalog))), [])

    def briefing(self, user_id: str, path: str, symbol: str, repo: str) -> Briefing:
        def brief(store: UserStore) -> Briefing:
            briefing = briefing_of(self._tended(store).catalog, encodable(path), encodable(symbol), repo)
            return replace(briefing, is_outdated=bool(store.catalog.outdated(DERIVATION, 1)))

        return self._read(user_id, brief, Briefing())

    def cautions(self, user_id: str, path: str, fixed_since: int) -> list[Caution]:
        return self._read(user_id, lambda store: cautions_at(store.catalog, encodable(path), fixed_since), [])

    def pitfalls(self, user_id: str, repo: str) -> list[KnownPitfall]:
        return self._read(user_id, lambda store: foreseeable(store.catalog, repo), [])

    def writing(self, user_id: str, line: Line) -> Writing | None:
        from codemem.knowledge.line_history import writing_of
        from codemem.sources.cleaning import cleaned

        return self._read(user_id, lambda store: writing_of(store.catalog, cleaned(line)), None)

    def timeline(self, user_id: str, filters: Filters, limit: int) -> list[StoredEpisode]:
        from codemem.index.filtering import timeline

        return self._read(user_id, lambda store: timeline(store.catalog, filters, limit), [])

    def release_time(self, user_id: str, tag: str) -> int | None:
        from codemem.index.filtering import time_of_release

        return self._read(user_id, lambda store: time_of_release(store.catalog, encodable(tag)), None)

    def lookup(self, user_id: str, prefix: str) -> StoredEpisode:
        self._require(user_id, prefix)
        name = encodable(prefix)
        return self._stores.use(
            user_id, lambda store: joined(store.catalog, [store.episode_or_commit(name)])[0]
        )

    def session(self, user_id: str, session_id: str) -> list[StoredEpisode]:
        return self._read(user_id, lambda store: store.catalog.of_session(encodable(session_id)), [])

    def vote(self, user_id: str, prefix: str, helpful: bool) -> str:
        self._require(user_id, prefix)
        return self._write(user_id, lambda store: store.vote(encodable(prefix), helpful))

    def forget(self, user_id: str, prefix: str | None, session_id: str | None, everything: bool) -> int:
        if (prefix is not None) + (session_id is not None) + everything != 1:
            raise InvalidInput("give exactly one of prefix, session_id and everything: true")
        if prefix is not None:
            self._require(user_id, prefix)
            return self._write(user_id, lambda store: store.forget_episode(encodable(prefix)))
        name = None if session_id is None else encodable(session_id)
        return (
            self._write(user_id, lambda store: store.forget_sessions(name))
            if self._stores.exists(user_id)
            else 0
        )

    def past(self, user_id: str, path: str, symbol: str, limit: int) -> Past:
        place = encodable(path), encodable(symbol)
        return self._read(user_id, lambda store: past_of(store.catalog, *place, limit), Past())

    def users(self) -> list[str]:
        return self._stores.users()

    def latest(self, user_id: str, skip: int, limit: int) -> list[StoredEpisode]:
        from codemem.index.browsing import latest

        return self._read(user_id, lambda store: latest(store.catalog, skip, limit), [])

    def messages(self, user_id: str, prefix: str, positions: Sequence[int]) -> list[SourceMessage]:
        from codemem.index.source_messages import messages_in

        stored = self.lookup(user_id, prefix)
        return self._read(user_id, lambda store: messages_in(store.catalog, stored, positions), [])

    def listing(
        self, user_id: str, filters: Filters, place: MapPlace | None, skip: int, limit: int
    ) -> Listing:
        from codemem.index.browsing import Listing, listing

        return self._read(
            user_id, lambda store: listing(store.catalog, filters, place, skip, limit), Listing()
        )

    def evidence(self, user_id: str, prefix: str) -> dict[str, list[SourceMessage]]:
        from codemem.index.source_messages import evidence_in

        stored = self.lookup(user_id, prefix)
        return self._read(user_id, lambda store: evidence_in(store.catalog, stored), {})

    def permissions(self) -> Permissions:
        return Permissions(can_write=not self._layout.is_read_only, users=None)

    def code_map(self, user_id: str, path: str) -> CodeMap:
        from codemem.index.browsing import CodeMap, code_map_of

        return self._read(user_id, lambda store: code_map_of(store.catalog, encodable(path)), CodeMap())

    def status(self, user_id: str) -> Status:
        counts = self._read(user_id, lambda store: store.catalog.counts(self._encoder.name), Counts())
        episodes = counts.passed + counts.failed + counts.unverified
        return Status(
            user_id=user_id,
            sources=counts.sources,
            episodes=episodes,
            commits=counts.commits,
            outcomes={"passed": counts.passed, "failed": counts.failed, "unverified": counts.unverified},
            without_vectors=episodes - counts.with_vectors,
            embedder=self._encoder.name,
            home=str(self._settings.home),
            bytes=self._layout.size_of(user_id),
            table=episode_table_name(user_id),
        )

    def reindex(self, user_id: str | None) -> int:
        if self._encoder.name != "none" and self._encoder.encode(["a test"]) is None:
            raise EmbeddingError(f"nothing was reindexed: {self._encoder.problem}")
        count = self._maintenance.reindex(user_id)
        self._encoder.scale("a test")
        self._check_vectors_again()
        return count

    def purge(self, user_id: str | None) -> int:
        return self._maintenance.purge(user_id)

    def verify(self, user_id: str | None) -> Health:
        return self._maintenance.verify(user_id)

    def repair(self, user_id: str | None) -> Repairs:
        return self._maintenance.repair(user_id)

    def publish(self, user_id: str) -> None:
        self._read(user_id, UserStore.tidy, True)

    def contents(self, user_id: str) -> Contents:
        from codemem.model.saved import Contents

        return self._read(user_id, UserStore.contents, Contents())

    def save(self, user_id: str, keys: Sequence[str]) -> list[SavedSource]:
        return self._read(user_id, lambda store: store.save([encodable(key) for key in keys]), [])

    def restore(self, user_id: str, sources: Sequence[SavedSource], requests: Sequence[Request]) -> int:
        if len({source.key for source in sources}) < len(sources):
            raise InvalidInput("sources must have different keys")
        return self._write(user_id, lambda store: store.restore(sources, requests))

    def expect_search(self, user_id: str) -> None:
        """Before a process's first, the model loads while the index is read and git is asked."""
        if self._lazy_encoder.if_made is None and self._stores.exists(user_id):
            self._encoder.load_ahead()
            self._read(user_id, _load_corpus, None)

    def warm_up(self) -> None:
        self._is_server = True
        tables = self._stores.tables()
        if self._layout.is_shared:
            with suppress(StoreError):  # The bucket may be back by the first write, which checks again.
                tables.begin_writing()
        self._stores.writer()
        upkeep, maintenance = self._upkeep, self._maintenance
        upkeep.repeat(lambda: maintenance.sweep(upkeep.note, upkeep.is_stopped), maintenance.sweep_seconds)
        self._try_model()
        upkeep.repeat(self._look_for_recovery, _EMBEDDING_CHECK_SECONDS, "embedding")

    def embedding_problem(self) -> str:
        return self._encoder.problem or self._unusable.problem

    def close(self) -> None:
        self._upkeep.stop()
        self._stores.close()

    def _require(self, user_id: str, prefix: str) -> None:
        if not self._stores.exists(user_id):
            raise no_such_episode(encodable(prefix))

    def _read(self, user_id: str, work: Callable[[UserStore], Result], nothing: Result) -> Result:
        """Leaves no trace of a user who has stored nothing."""
        return self._stores.use(user_id, work) if self._stores.exists(user_id) else nothing

    def _write(self, user_id: str, work: Callable[[UserStore], Result]) -> Result:
        self._layout.begin_writing()
        result = self._stores.use(user_id, work)
        self._encoder.scale("a test")  # Calibrates now, so that a search from a cold start need not.
        self._upkeep.note(user_id)
        return result

    def _tended(self, store: UserStore) -> UserStore:
        """A server sees to episodes that are outdated or lack vectors."""
        if self._is_server and not self._layout.is_read_only:
            lacks_vectors = self._encoder.name != "none" and "" in store.catalog.models()
            if lacks_vectors or store.is_outdated:
                self._upkeep.note(store.user_id)
        return store

    def _try_model(self) -> None:
        if self._encoder.scale("a test"):
            self._encoder.encode(["a test"])

    def _look_for_recovery(self) -> None:
        """So that `/health` recovers also in a worker that gets no request."""
        if self._encoder.problem:
            self._try_model()
        self._check_vectors_again()

    def _check_vectors_again(self) -> None:
        self._unusable.check_again(lambda user_id: self._read(user_id, self._unusable.check, ""))

    def _tend(self, user_id: str) -> bool:
        def tend(store: UserStore) -> bool:
            store.renew(self._upkeep.is_stopped)
            return all([store.fill_vectors(), store.tidy(is_patient=True), not store.is_outdated])

        is_done = self._read(user_id, tend, True)
        if not self._is_server:  # A server leaves it to its sweep.
            self._maintenance.apply_retention(user_id)
        return is_done

    def _finish(self, user_id: str) -> None:
        """A server does not wait for a renewal to end, since its next start takes that up."""
        if not self._is_server:
            self._read(user_id, UserStore.renew, None)
            self._maintenance.apply_retention(user_id)
        self.publish(user_id)


def _load_corpus(store: UserStore) -> None:
    with store.corpus.reading():
        pass


def _encoder_for(settings: Settings, cache: Path) -> Encoder:
    from codemem.embedding import Encoder, load_embedder

    return Encoder(load_embedder(settings), cache)


def _reranker_named(model: str) -> Reranker:
    from codemem.embedding.reranker import Reranker

    return Reranker(model)
