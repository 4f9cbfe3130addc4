"""What Memory needs of a store, whether this process opens it or a server does."""

from collections.abc import Sequence
from typing import Protocol, TypedDict

from codemem.index.catalog import Kept
from codemem.index.places import Past
from codemem.model import Version
from codemem.pieces import Piece
from codemem.records import Ingested, Message
from codemem.search.hits import Hit


class Status(TypedDict):
    user_id: str
    sources: int
    episodes: int
    commits: int
    outcomes: dict[str, int]
    without_vectors: int
    embedder: str
    home: str
    bytes: int


class Backend(Protocol):
    """A backend redacts what it is given before it writes or sends any of it."""

    def add(self, user_id: str, session_id: str, request_id: str, messages: Sequence[Message]) -> None: ...
    def write(self, user_id: str, pieces: Sequence[Piece]) -> list[Ingested]: ...
    def known(self, user_id: str) -> dict[str, int]: ...
    def hits(
        self, user_id: str, text: str, version: Version, count: int, min_score: float | None
    ) -> list[Hit]: ...
    def lookup(self, user_id: str, prefix: str) -> Kept: ...
    def session(self, user_id: str, session_id: str) -> list[Kept]: ...
    def past(self, user_id: str, path: str, symbol: str, limit: int) -> Past: ...
    def status(self, user_id: str) -> Status: ...
    def reindex(self, user_id: str | None) -> int: ...
    def warm_up(self) -> None: ...
    def embedding_problem(self) -> str: ...
    def close(self) -> None: ...
