"""Memory: the one door for every front end."""

import logging
import os
import uuid
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from codemem.embedding import Encoder, load_embedder
from codemem.errors import EmbeddingError, InvalidInput
from codemem.index.shelf import Shelf
from codemem.index.shelves import Shelves
from codemem.search.noise import weigh_noise
from codemem.search.query import Query, read_query
from codemem.search.ranking import SHORTLIST, Hit, find, fitting, meaning_of
from codemem.search.reply import items_for
from codemem.search.weights import MIN_SCORE
from codemem.settings import Settings
from codemem.sources.cleaning import cleaned, encodable
from codemem.sources.contract import read_messages
from codemem.store.entries import Request, digest
from codemem.store.layout import Layout
from codemem.upkeep import Upkeep

if TYPE_CHECKING:
    from codemem.writer import Writer

_MAX_RESULTS = 1_000
_CHARS_A_RESULT = 400
_log = logging.getLogger(__name__)


class Memory:
    """Safe to share between threads, and to use beside other processes on the same home."""

    def __init__(
        self, home: str | os.PathLike[str] | None = None, *, settings: Settings | None = None
    ) -> None:
        settings = settings or Settings.from_env()
        self._settings = replace(settings, home=Path(home).absolute()) if home is not None else settings
        layout = Layout(self._settings.home)
        self._encoder = Encoder(load_embedder(self._settings), layout.cache)
        self._shelves = Shelves(layout, self._encoder.name)
        self._upkeep = Upkeep(lambda user_id: self._shelves.use(user_id, self._tend))
        self._long_lived = False
        self._other_model = ""

    def add(
        self,
        *,
        user_id: str,
        session_id: str,
        messages: Sequence[Mapping[str, Any]],
        request_id: str | None = None,
    ) -> dict[str, Any]:
        """Append messages to a session. Returns once they are on disk and searchable."""
        request_id = uuid.uuid4().hex if request_id is None else request_id
        _require_text(user_id=user_id, session_id=session_id, request_id=request_id)
        records = cleaned(read_messages(messages))
        request = Request(
            digest(request_id), digest(session_id, *(f"{m.time} {m.role} {m.text}" for m in records))
        )
        # Adds without a session have nothing to do with each other.
        source = digest("session", session_id) if session_id else digest("request", request_id)
        self._shelves.use(
            user_id, lambda shelf: self._writer.append(shelf, source, encodable(session_id), records, request)
        )
        self._upkeep.note(user_id)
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
    ) -> dict[str, Any]:
        """`{"data": [...]}`: the cards that fit the query, best first, or none."""
        _require_text(query=query, user_id=user_id)
        max_chars = self._settings.max_chars if max_chars is None else max_chars
        min_score = next(
            score for score in (min_score, self._settings.min_score, MIN_SCORE) if score is not None
        )
        if not query.strip() or min(top_k, max_chars) < 1 or not self._shelves.exists(user_id):
            return {"data": []}
        count = max(SHORTLIST, min(top_k, _MAX_RESULTS, max_chars // _CHARS_A_RESULT))
        hits = self._hits(user_id, read_query("\n".join([query, *(options or ())])), count)
        return {"data": items_for(weigh_noise(fitting(hits, min_score))[:top_k], max_chars, explain)}

    def reindex(self, user_id: str | None = None) -> int:
        """Rebuild episodes, vectors and index from the stored sources. Returns the number of episodes."""
        if self._encoder.name != "none" and self._encoder.encode(["a test"]) is None:
            raise EmbeddingError(f"nothing was reindexed: {self._encoder.problem}")
        users = self._shelves.users() if user_id is None else filter(self._shelves.exists, [user_id])
        count = sum(self._shelves.use(user, self._writer.rebuild) for user in users)
        self._other_model = ""
        return count

    def warm_up(self) -> None:
        """Load LanceDB and the model now, for a process that will serve many requests."""
        self._long_lived = True
        self._shelves.database()
        _ = self._writer
        if self._encoder.scale("a test"):
            self._encoder.encode(["a test"])

    @property
    def embedding_problem(self) -> str:
        """Why searches are going without vectors, if they are."""
        return self._encoder.problem or self._other_model

    def close(self) -> None:
        self._upkeep.stop()
        self._shelves.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @cached_property
    def _writer(self) -> "Writer":
        from codemem.writer import Writer  # A search from a cold start should not load the parsers.

        return Writer(self._encoder)

    def _hits(self, user_id: str, query: Query, count: int) -> list[Hit]:
        meaning = meaning_of(query, self._encoder)
        return self._shelves.use(user_id, lambda shelf: find(query, meaning, self._checked(shelf), count))

    def _checked(self, shelf: Shelf) -> Shelf:
        """Notices vectors that are missing, or from another model."""
        models = shelf.catalog.models()
        if "" in models and self._long_lived:
            self._upkeep.note(shelf.user_id)
        if (
            (others := models - {"", self._encoder.name})
            and self._encoder.name != "none"
            and not self._other_model
        ):
            self._other_model = (
                f"the store has vectors from {min(others)}, not {self._encoder.name}: run `codemem reindex`"
            )
            _log.warning("Searching older episodes by words alone: %s", self._other_model)
        return shelf

    def _tend(self, shelf: Shelf) -> bool:
        shelf.compact_if_due()
        return self._writer.fill_vectors(shelf)


def _require_text(**values: object) -> None:
    for name, value in values.items():
        if not isinstance(value, str):
            raise InvalidInput(f"{name} must be a string")
