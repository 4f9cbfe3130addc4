"""Memory: the one door for every front end.

Methods import what only they need, since a hook waits for every module that a briefing loads.
"""

from __future__ import annotations

import os
import time
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self, Unpack

from codemem.backend.local import LocalBackend
from codemem.checkout import Checkout
from codemem.errors import InvalidInput, OlderServer
from codemem.knowledge.advice import Advice, advice_named, episode_in
from codemem.knowledge.advice_lines import bearing_on, item_of, lines_about
from codemem.knowledge.briefing import briefing_reply
from codemem.knowledge.pitfalls import KnownPitfall
from codemem.model.episodes import Anchor, Lead, StoredEpisode, Version
from codemem.model.lessons import NoteTerms
from codemem.plumbing.text import encodable
from codemem.settings import Settings

if TYPE_CHECKING:
    from codemem.backend.protocol import Backend
    from codemem.index.browsing import CodeMap, Listing
    from codemem.index.source_messages import SourceMessage
    from codemem.knowledge.cautions import Caution
    from codemem.knowledge.timeline import FilterArguments
    from codemem.model.filters import Filters, MapPlace
    from codemem.model.records import History, Ingested, KnownCommit, Note
    from codemem.model.reports import Health, Permissions, Repairs, Status
    from codemem.search.hits import Hit
    from codemem.search.reply import Item

_MAX_RESULTS = 1_000
_CHARS_A_RESULT = 400
_HISTORY_CARD_CHARS = 1_800
_UNCUT_CHARS = 10_000_000

Repo = Mapping[str, Any] | str | None
Place = Checkout | str | os.PathLike[str] | None


class Memory:
    """Safe to share between threads, and to use beside other processes on the same home."""

    def __init__(
        self, home: str | os.PathLike[str] | None = None, *, settings: Settings | None = None
    ) -> None:
        settings = settings or Settings.from_env()
        self._max_chars = settings.max_chars
        self._backend: Backend = LocalBackend(
            settings if home is None else replace(settings, home=Path(home).absolute())
        )

    def add(
        self,
        *,
        user_id: str,
        session_id: str,
        messages: Sequence[Mapping[str, Any]],
        request_id: str | None = None,
        repo: Repo = None,
        metadata: Mapping[str, str] | None = None,
    ) -> dict[str, Any]:
        """Append messages to a session. Returns once they are on disk and searchable."""
        from codemem.sources.contract import read_messages, read_metadata, read_version

        request_id = os.urandom(16).hex() if request_id is None else request_id
        _require_text(user_id=user_id, session_id=session_id, request_id=request_id)
        records, version, labels = read_messages(messages), read_version(repo), read_metadata(metadata)
        if records:
            records[0] = replace(
                records[0], version=None if version == Version() else version, metadata=labels
            )
        self._backend.add(user_id, session_id, request_id, records)
        return {"success": True, "request_id": request_id, "user_id": user_id, "session_id": session_id}

    def search(
        self,
        *,
        query: str,
        user_id: str,
        top_k: int = 10,
        options: Sequence[str] | None = None,
        max_chars: int | None = None,
        min_score: float | None = None,
        explain: bool = False,
        repo: Repo = None,
        checkout: Place = None,
        without: Collection[str] = (),
        **filters: Unpack[FilterArguments],
    ) -> dict[str, Any]:
        """`{"data": [...]}`: the cards that fit the query, best first, or none; `without` these ids."""
        _require_text(query=query, user_id=user_id)
        self.expect_search(user_id=user_id)
        from codemem.search.reply import items_for

        max_chars = self._max_chars if max_chars is None else max_chars
        here = _opened(checkout)
        version = _version(repo, here)
        only = self._filters(user_id, filters, here)
        if not query.strip() or min(top_k, max_chars) < 1:
            return {"data": []}
        wanted = min(top_k, _MAX_RESULTS, max_chars // _CHARS_A_RESULT)
        hits = self._hits(
            user_id, query, options or (), version, wanted, top_k, min_score, here, without, only
        )
        unseen = [hit for hit in hits if hit.kept.id not in without]
        return {"data": items_for(unseen[:top_k], max_chars, explain)}

    def get(self, *, user_id: str, id: str, checkout: Place = None) -> Item:
        """One memory with its card uncut. Any unambiguous start of its id will do, or a commit's hash."""
        from codemem.search.cards import full_card
        from codemem.search.hits import Hit
        from codemem.search.pipeline import checked
        from codemem.search.reply import item_for

        _require_text(user_id=user_id, id=id)
        kept = self._backend.lookup(user_id, episode_in(id))
        [hit] = checked(
            [Hit(kept, lessons=lines_about(kept.id, self.advice(user_id=user_id)))], _opened(checkout)
        )
        return item_for(hit, full_card(hit, _UNCUT_CHARS))

    def history(
        self,
        *,
        user_id: str,
        path: str,
        symbol: str = "",
        limit: int = 20,
        checkout: Place = None,
        line: int | None = None,
        code: str | None = None,
    ) -> dict[str, Any]:
        """What was fixed and tried in a file or at a symbol, newest first, and the files tied to it.

        With a `line`, the one episode that wrote it. Without a checkout, `code` must say what it holds.
        """
        from codemem.knowledge.line_history import line_at, line_reply
        from codemem.knowledge.relations import relations_reply
        from codemem.search.cards import full_card
        from codemem.search.hits import Hit
        from codemem.search.lineage import merge_commits
        from codemem.search.pipeline import checked
        from codemem.search.reply import item_for

        _require_text(user_id=user_id, path=path, symbol=symbol)
        here, place = _opened(checkout), Anchor(encodable(path), symbol.replace("::", "."))
        if line is not None or code is not None:
            asked = line_at(place, line, code, here)
            return line_reply(asked, self._backend.writing(user_id, asked))
        past = self._backend.past(user_id, path, place.symbol, max(0, min(limit, _MAX_RESULTS)))
        hits = merge_commits(checked([Hit(kept) for kept in past.episodes], here))
        cards = [item_for(hit, full_card(hit, _HISTORY_CARD_CHARS)) for hit in hits]
        return {"data": cards, **relations_reply(place, past, here)}

    def brief(
        self, *, user_id: str, path: str = "", symbol: str = "", repo: Repo = None, checkout: Place = None
    ) -> dict[str, Any]:
        """What to know of the repository, or of a file, folder or symbol, in at most 1,500 characters."""
        _require_text(user_id=user_id, path=path, symbol=symbol)
        here, place = (
            _opened(checkout),
            Anchor("" if path == "." else encodable(path), symbol.replace("::", ".")),
        )
        if symbol and not place.path:
            raise InvalidInput("symbol needs a path")
        name = ("" if repo is None else _version(repo, None).repo) or (here.repo_name if here else "")
        return briefing_reply(self._backend.briefing(user_id, place.path, place.symbol, name), place, here)

    def log(
        self, *, user_id: str, limit: int = 20, checkout: Place = None, **filters: Unpack[FilterArguments]
    ) -> dict[str, Any]:
        """`{"data": [...]}`: what was done, newest first."""
        from codemem.knowledge.timeline import entry_of
        from codemem.model.filters import Filters

        _require_text(user_id=user_id)
        only = self._filters(user_id, filters, _opened(checkout)) or Filters()
        episodes = self._backend.timeline(user_id, only, max(0, min(limit, _MAX_RESULTS)))
        return {"data": [entry_of(kept) for kept in episodes]}

    def notes(self, *, user_id: str, path: str = "") -> dict[str, Any]:
        """`{"data": [...]}`: the notes and rules, newest first; with a `path`, those that bear on it."""
        _require_text(user_id=user_id, path=path)
        return {
            "data": [item_of(each) for each in bearing_on(self._backend.advice(user_id), encodable(path))]
        }

    def remember(
        self,
        *,
        user_id: str,
        text: str,
        repo: Repo = None,
        checkout: Place = None,
        always: bool = False,
        path: str | Sequence[str] | None = None,
        replaces: str | None = None,
        author: str | None = None,
        agent: str = "",
    ) -> Item:
        """Keep a piece of advice; with `always` or a `path`, as a rule. The same again stores nothing new."""
        from codemem.knowledge.notes import read_paths
        from codemem.model.records import Note
        from codemem.sources.echoes import without_cards

        _require_text(user_id=user_id, text=text, replaces=replaces or "", author=author or "", agent=agent)
        if not (text := without_cards(text).strip()):
            raise InvalidInput("text is blank, or only codemem's own cards: there is nothing to remember")
        here, terms = _opened(checkout), NoteTerms(bool(always), read_paths(path))
        # An older server would store a rule as a plain note.
        is_plain = not terms.is_rule and replaces is None
        advice = self.advice(user_id=user_id) if is_plain else self._backend.advice(user_id)
        if replaces is not None:
            old = advice_named(advice, replaces)
            terms = replace(terms if terms.is_rule else NoteTerms(old.always, old.paths), replaces=old.key)
        author = here.author if author is None and here else author or ""
        note = Note(text, _version(repo, here), time.time_ns() // 1_000_000, author, agent, terms)
        return self.get(user_id=user_id, id=self._keep(user_id, note, advice))

    def feedback(self, *, user_id: str, id: str, helpful: bool) -> dict[str, Any]:
        """Mark a memory helpful or misleading, which moves its rank within bounds."""
        _require_text(user_id=user_id, id=id)
        if not isinstance(helpful, bool):
            raise InvalidInput("helpful must be true or false")
        return {"success": True, "id": self._backend.vote(user_id, episode_in(id), helpful)}

    def forget(
        self, *, user_id: str, id: str | None = None, session_id: str | None = None, all: bool = False
    ) -> dict[str, Any]:
        """Remove one memory, a session's, or all. They stay forgotten when their source comes again."""
        named = {name: value for name, value in (("id", id), ("session_id", session_id)) if value is not None}
        _require_text(user_id=user_id, **named)
        if len(named) + (all is True) != 1 or "" in named.values():
            raise InvalidInput("give exactly one of id, session_id and all: true")
        if id and episode_in(id) != id:
            raise InvalidInput(
                f"{id} is one rule of the episode {episode_in(id)}. Replace it, or forget all of that."
            )
        return {"success": True, "forgotten": self._backend.forget(user_id, id, session_id, all is True)}

    def status(self, *, user_id: str) -> Status:
        """Counts, the embedder and the size on disk."""
        return self._backend.status(user_id)

    def reindex(self, user_id: str | None = None) -> int:
        """Redact the sources again, and rebuild all that is derived. Returns the number of episodes."""
        return self._backend.reindex(user_id)

    def purge(self, user_id: str | None = None) -> int:
        """Erase from the disk what is forgotten or past its retention. Returns the number of sources."""
        return self._backend.purge(user_id)

    def repair(self, user_id: str | None = None) -> Repairs:
        """Rebuild each damaged table from what survives, and keep a copy of it as it was."""
        return self._backend.repair(user_id)

    def export(self, *, user_id: str) -> Iterator[str]:
        """The user's whole memory, as lines of JSON."""
        from codemem.backend import exports

        _require_text(user_id=user_id)
        return exports.export(self._backend, user_id)

    def import_lines(self, lines: Iterable[str], *, user_id: str | None = None) -> dict[str, Any]:
        """Add an export to the memory of `user_id`, or of the user that it names."""
        from codemem.backend import exports

        return exports.import_lines(self._backend, lines, user_id)

    def warm_up(self) -> None:
        """Load LanceDB and the model now, for a process that will serve many requests."""
        self._backend.warm_up()

    @property
    def embedding_problem(self) -> str:
        """Why searches are going without vectors, if they are."""
        return self._backend.embedding_problem()

    def close(self) -> None:
        """Finish the upkeep and release the store, as leaving a `with` block does."""
        self._backend.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    # The rest is for codemem's own front ends, and may change in any release.

    def ingest(self, *, user_id: str, histories: Iterable[History]) -> Iterator[Ingested]:
        """Store what is new in each history, and report on each once all of it is on disk."""
        from codemem.backend.batches import ingested

        return ingested(histories, partial(self._backend.write, user_id))

    def expect_search(self, *, user_id: str) -> None:
        """Begin to load what a search will need."""
        self._backend.expect_search(user_id)

    def hits(
        self, *, user_id: str, query: str, count: int, checkout: Checkout | None, without: Collection[str]
    ) -> list[Hit]:
        """What `search` makes its cards of. Knowledge may answer from an episode among those `without`."""
        return self._hits(
            user_id, query, (), _version(None, checkout), count, count, None, checkout, without, None
        )

    def cautions(self, *, user_id: str, path: str, fixed_since: int) -> list[Caution]:
        return self._backend.cautions(user_id, encodable(path), fixed_since)

    def pitfalls(self, *, user_id: str, repo: str) -> list[KnownPitfall]:
        return self._backend.pitfalls(user_id, repo)

    def known(self, *, user_id: str) -> dict[str, int]:
        """For each ingested history, how many of its records are stored."""
        return self._backend.known(user_id)

    def seal(self, *, user_id: str, session_id: str, count: int) -> str:
        """Stays the same while a history's first `count` records are stored unchanged. Empty if in doubt."""
        return self._backend.seal(user_id, session_id, count)

    def known_commits(self, *, user_id: str) -> dict[str, KnownCommit]:
        return self._backend.known_commits(user_id)

    def verify(self, *, user_id: str | None = None) -> Health:
        """Read the tables whole, of one user or of all."""
        return self._backend.verify(user_id)

    def users(self) -> list[str]:
        return self._backend.users()

    def episode(self, *, user_id: str, id: str) -> StoredEpisode:
        return self._backend.lookup(user_id, id)

    def latest(self, *, user_id: str, skip: int, limit: int) -> list[StoredEpisode]:
        return self._backend.latest(user_id, skip, limit)

    def listing(
        self,
        *,
        user_id: str,
        skip: int,
        limit: int,
        place: MapPlace | None = None,
        checkout: Checkout | None = None,
        **filters: Unpack[FilterArguments],
    ) -> Listing:
        from codemem.model.filters import Filters

        only = self._filters(user_id, filters, checkout) or Filters()
        return self._backend.listing(user_id, only, place, skip, limit)

    def evidence(self, *, user_id: str, id: str) -> dict[str, list[SourceMessage]]:
        return self._backend.evidence(user_id, id)

    def advice(self, *, user_id: str) -> list[Advice]:
        try:
            return self._backend.advice(user_id)
        except OlderServer:
            return []

    def permissions(self) -> Permissions:
        return self._backend.permissions()

    def retire(self, *, user_id: str, id: str, checkout: Checkout | None) -> None:
        """Withdraw a note or rule. It stays listed, and the episode that it was said in stays too."""
        from codemem.knowledge.notes import retirement_of
        from codemem.model.records import Note

        advice = self._backend.advice(user_id)
        old, author = advice_named(advice, id), checkout.author if checkout else ""
        if not (old.replaced_by or old.retires):
            terms, now = NoteTerms(replaces=" ".join(old.all_keys), retires=True), time.time_ns() // 1_000_000
            self._keep(
                user_id, Note(retirement_of(old), _version(None, checkout), now, author, "", terms), advice
            )

    def messages(self, *, user_id: str, id: str, positions: Sequence[int]) -> list[SourceMessage]:
        return self._backend.messages(user_id, id, positions)

    def code_map(self, *, user_id: str, path: str) -> CodeMap:
        return self._backend.code_map(user_id, path)

    def answer_client(self, operation: str, /, **arguments: Any) -> object:
        """Do what a `Client` has asked under `/v1/`."""
        from codemem.backend import messages as wire

        return wire.perform(self._backend, operation, arguments)

    def _hits(
        self,
        user_id: str,
        query: str,
        options: Sequence[str],
        version: Version,
        wanted: int,
        top_k: int,
        min_score: float | None,
        checkout: Checkout | None,
        without: Collection[str],
        only: Filters | None,
    ) -> list[Hit]:
        """The best `top_k` matches, with what knowledge adds to them."""
        from codemem.knowledge.answers import with_lessons
        from codemem.search.pipeline import ordered_hits

        text = "\n".join([query, *options])

        def matches(count: int, leads: list[Lead] | None) -> list[Hit]:
            return self._backend.matches(user_id, text, version, count, min_score, leads, list(without), only)

        ordered = ordered_hits(matches, text, wanted, checkout)
        hits = [hit for hit in ordered if hit.kept.id not in without][:top_k]
        found = [hit.kept.id for hit in hits]
        return with_lessons(hits, self._backend.lessons(user_id, query, found, version.repo, only))

    def _keep(self, user_id: str, note: Note, advice: Sequence[Advice]) -> str:
        """The note's id, which is that of the same note if one still stands."""
        from codemem.knowledge.notes import names_for
        from codemem.model.chunks import HistoryChunk

        spent = {each.id for each in advice if each.replaced_by or each.retires}
        for name in names_for(note):
            if not (known := self._backend.session(user_id, name)):
                # Not unique, since a note that was forgotten may be given anew.
                self._backend.write(user_id, [HistoryChunk(name, False, 0, [note])])
                known = self._backend.session(user_id, name)
            if known[0].id not in spent and (note.agent or not known[0].episode.agent):
                break
        return known[0].id

    def _filters(self, user_id: str, given: FilterArguments, checkout: Checkout | None) -> Filters | None:
        from codemem.knowledge.timeline import read_filters

        return read_filters(given, checkout, partial(self._backend.release_time, user_id))


def _opened(place: Place) -> Checkout | None:
    if place is None or isinstance(place, Checkout):
        return place
    if (checkout := Checkout.open(place)) is None:
        raise InvalidInput(f"checkout is not in a git repository: {os.fspath(place)}")
    return checkout


def _version(repo: Repo, checkout: Checkout | None) -> Version:
    from codemem.sources.contract import read_version

    return read_version(repo).filled_from(checkout.version if checkout else Version())


def _require_text(**values: object) -> None:
    for name, value in values.items():
        if not isinstance(value, str):
            raise InvalidInput(f"{name} must be a string")
