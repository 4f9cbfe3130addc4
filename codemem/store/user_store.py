"""UserStore: one user's memory, and all that can be done to it.

Its parts are imported where they are used, since a cold search needs neither LanceDB nor a parser, and a
briefing not even numpy.
"""

from __future__ import annotations

import re
import time
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

from codemem.distill import DERIVATION
from codemem.errors import DamagedStore, InvalidInput, NotFound
from codemem.model.episodes import StoredEpisode
from codemem.plumbing.lazy import Lazy
from codemem.store.journal import Journal

if TYPE_CHECKING:
    from codemem.embedding import Encoder
    from codemem.index.corpus import Corpus
    from codemem.model.chunks import HistoryChunk
    from codemem.model.entries import Request
    from codemem.model.records import Ingested, Record
    from codemem.model.reports import Repair
    from codemem.model.saved import Contents, SavedSource
    from codemem.store.change import Change
    from codemem.store.episode_table import EpisodeTable
    from codemem.store.writing.writer import Writer

_HASH = re.compile(r"[0-9a-fA-F]{7,64}")
_EXPIRED_AN_ENTRY = 256
# The episodes table waits for a pause in the writes, but not for ever.
_QUIET_SECONDS, _MAX_LAG_SECONDS = 5.0, 60.0
_IN_REPAIR = -1  # As the last entry published, so that the next repair finishes one that was interrupted.


class UserStore:
    def __init__(
        self, journal: Journal, encoder: Callable[[], Encoder], writer: Callable[[], Writer]
    ) -> None:
        self.journal, self.user_id, self.catalog = journal, journal.user_id, journal.catalog
        self._corpus = Lazy(lambda: _corpus_of(journal, encoder()))
        self._lazy_encoder, self._writer = encoder, writer
        self._published_at = time.monotonic()

    @property
    def corpus(self) -> Corpus:
        return self._corpus()

    @property
    def nbytes(self) -> int:
        """What its searches hold in memory."""
        return 0 if self._corpus.if_made is None else self._corpus.if_made.nbytes

    @property
    def _encoder(self) -> Encoder:
        return self._lazy_encoder()

    def episode(self, prefix: str) -> StoredEpisode:
        """By any unambiguous start of its id, or of an id that its work once had."""
        found = self.catalog.starting_with(prefix) if prefix else []
        if len(found) > 1:
            raise InvalidInput(f"more than one id starts with {prefix!r}")
        if not found:
            raise no_such_episode(prefix)
        return found[0]

    def episode_or_commit(self, prefix: str) -> StoredEpisode:
        """By its id; failing that, by a commit's hash, no shorter than a card prints it."""
        if not _HASH.fullmatch(prefix) or self.catalog.starting_with(prefix):
            return self.episode(prefix)
        if len(found := self.catalog.of_commit(prefix.lower())) > 1:
            raise InvalidInput(f"more than one commit starts with {prefix!r}")
        if not found:
            raise no_such_episode(prefix)
        return found[0]

    # Commits

    def append(self, key: str, session_id: str, records: Sequence[Record], request: Request) -> None:
        self._writer().append(self._upgraded(), key, session_id, records, request)

    def write(self, chunks: Sequence[HistoryChunk]) -> list[Ingested]:
        return self._writer().write(self._upgraded(), chunks)

    def vote(self, prefix: str, helpful: bool) -> str:
        from codemem.store.corrections import vote

        vote(self._upgraded(), stored := self.episode(prefix), helpful)
        return stored.id

    # Erasure

    def forget_episode(self, prefix: str) -> int:
        from codemem.store.corrections import forget_episodes

        journal, name = self._upgraded(), self.episode(prefix).id
        return forget_episodes(journal, self._encoder, lambda: self.catalog.starting_with(name))

    def forget_sessions(self, session_id: str | None) -> int:
        """With None, all of them."""
        from codemem.store.corrections import forget_sources

        sources = self.catalog.sources() if session_id is None else self.catalog.sources_named(session_id)
        return forget_sources(self._upgraded(), self._encoder, [source.key for source in sources])

    def is_purge_due(self, cutoff: float) -> bool:
        return bool(self.catalog.received_before(cutoff, 1) or self.catalog.unpurged())

    def erase(self, cutoff: float | None) -> Change:
        """Half a purge: take what is forgotten, or came before `cutoff`, out of the latest versions.

        Returns what `finish_erasing` is to commit. Until then, the purge is still due.
        """
        from codemem.model.entries import Primary
        from codemem.store.change import Change
        from codemem.store.corrections import forget_episodes
        from codemem.store.squashing import squash

        self.verify()
        if cutoff is not None:
            find = self.catalog.received_before
            forget_episodes(self._upgraded(), self._encoder, lambda: find(cutoff, _EXPIRED_AN_ENTRY), False)
        self.renew(wait=True)  # An older store may hold copies of what was forgotten.
        with self.journal.tidying.held():
            with self.catalog.transaction():
                done = Change(
                    Primary(purged=tuple(self.catalog.unpurged())), erased=self.catalog.fact("erased")
                )
            if done.primary.purged:
                squash(self.journal)
                table = self._published()
                table.drop_indices()
                table.merge_fragments()
        return done

    def finish_erasing(self, done: Change) -> bool:
        """Drop the old versions, and the index's free pages. False if more has been forgotten meanwhile."""
        with self.journal.tidying.held():
            self._compact(self._published())
        self.journal.scrub_index()
        return not done.primary.purged or bool(self.journal.commit(done))

    # Export

    def contents(self) -> Contents:
        from codemem.store.transfer import contents_of

        return contents_of(self.catalog)

    def save(self, keys: Sequence[str]) -> list[SavedSource]:
        from codemem.store.transfer import saved

        return [saved(self.journal, key) for key in keys]

    def restore(self, sources: Sequence[SavedSource], requests: Sequence[Request]) -> int:
        from codemem.store.transfer import restore

        return restore(self._upgraded(), self._encoder, sources, requests)

    # Renewal and upkeep

    @property
    def is_outdated(self) -> bool:
        """Whether older code derived some of its episodes, or the log still holds what that derived."""
        is_unsquashed = self.catalog.fact("renewed") > self.catalog.fact("squashed")
        return is_unsquashed or bool(self.catalog.outdated(DERIVATION, 1))

    @property
    def is_published(self) -> bool:
        return self.catalog.fact("published") == self.catalog.mark().seq

    def renew(self, is_stopped: Callable[[], bool] = lambda: False, wait: bool = False) -> None:
        """Derive again what older code derived. One process does it for all."""
        if not self.is_outdated:
            return
        from codemem.store.renewal import renew

        with self.journal.renewing.held(wait) as is_mine:
            if is_mine and self.is_outdated:
                renew(self._upgraded(), self._encoder, is_stopped)
                if not is_stopped():
                    self._shrink()

    def reindex(self) -> int:
        """Redact, distill and embed all anew. Returns the number of episodes."""
        from codemem.store.renewal import rebuild

        with self.journal.renewing.held():
            rebuild(self._upgraded(), self._encoder)
            self._shrink()
        self.journal.scrub_index()
        return len(self.catalog.revisions())

    def fill_vectors(self) -> bool:
        """False if the model is still down."""
        from codemem.store.renewal import fill_vectors

        return fill_vectors(self.journal, self._encoder)

    def tidy(self, is_patient: bool = False) -> bool:
        """Compact if that is due, and bring the episodes table up to date. False if that has to wait."""
        with self.journal.tidying.held(wait=not is_patient) as is_mine:
            if is_mine and self.journal.log.is_loose():
                self.journal.log.merge_fragments()
                self.journal.drop_old_versions()
            if self.is_published:
                return True
            is_busy = time.time() - self.catalog.mark().received / 1000 < _QUIET_SECONDS
            if not is_mine or (
                is_patient and is_busy and time.monotonic() - self._published_at < _MAX_LAG_SECONDS
            ):
                return False
            if (table := self._published()).is_loose():
                table.merge_fragments()
                table.drop_old_versions()
        return True

    # Damage

    def verify(self) -> None:
        """Reads both tables whole, and raises DamagedStore for the first that is not sound."""
        with self.journal.tidying.held():
            self._verify_log()
            self._verify_episode_table()

    def repair(self) -> list[Repair]:
        from codemem.store.repair import delete_draft, repair_episode_table, repair_log

        repairs = []
        with self.journal.tidying.held():
            for verify, repair in (
                (self._verify_log, repair_log),
                (self._verify_episode_table, repair_episode_table),
            ):
                try:
                    verify()
                except DamagedStore as error:
                    self.journal.tables().begin_writing()
                    self.catalog.note("published", _IN_REPAIR)
                    repairs.append(repair(self.journal, str(error)))
            if self.catalog.fact("published") == _IN_REPAIR:
                delete_draft(self.journal)
                self._published()
        return repairs

    def _verify_log(self) -> None:
        self.journal.reopen()
        self.journal.advance()
        self.journal.log.verify()

    def _verify_episode_table(self) -> None:
        from codemem.store.episode_table import EpisodeTable

        if table := EpisodeTable.find(self.journal.tables(), self.user_id):
            table.verify()

    def _upgraded(self) -> Journal:
        """The journal, ready to be written to."""
        from codemem.store.renewal import upgrade

        upgrade(self.journal, self._encoder)
        return self.journal

    def _shrink(self) -> None:
        """Leave nothing of the episodes that were replaced."""
        from codemem.store.squashing import squash

        with self.journal.tidying.held():
            seq = squash(self.journal)
            self._compact(self._published())
            self.catalog.note("squashed", seq)

    def _compact(self, table: EpisodeTable) -> None:
        self.journal.log.merge_fragments()
        self.journal.drop_old_versions()
        table.merge_fragments()
        table.drop_old_versions()

    def _published(self) -> EpisodeTable:
        """The episodes table, up to date. Call it while `tidying`."""
        from codemem.store.episode_table import EpisodeTable

        while True:
            self.journal.layout.begin_writing()
            self.journal.advance()
            erased, seq = self.catalog.fact("erased"), self.catalog.mark().seq
            table = EpisodeTable.following(self.journal.tables(), self.user_id, self.catalog)
            self.journal.advance()  # Another machine may have erased a row that this one has just written.
            if erased == self.catalog.fact("erased"):
                self.catalog.note("published", seq)
                self._published_at = time.monotonic()
                return table


def _corpus_of(journal: Journal, encoder: Encoder) -> Corpus:
    from codemem.index.corpus import Corpus

    return Corpus(journal.catalog, encoder.name)


def no_such_episode(prefix: str) -> NotFound:
    return NotFound(f"no memory has the id {prefix[:80]!r}")
