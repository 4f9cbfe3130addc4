"""A user's sources in a form that can leave one store and enter another. No field may be renamed."""

from dataclasses import dataclass
from typing import Any

from codemem.model.entries import Alias, Request, Tombstone
from codemem.model.episodes import Episode


@dataclass(frozen=True, slots=True)
class SavedBatch:
    received: int
    records: list[tuple[str, Any]]


@dataclass(frozen=True, slots=True)
class SavedEpisode:
    """An import derives episodes anew. These hand on their ids, votes and vectors."""

    episode: Episode
    received: int
    votes: int = 0
    model: str = ""
    vectors: bytes = b""
    id: str = ""
    aliases: tuple[Alias, ...] = ()


@dataclass(frozen=True, slots=True)
class SavedSource:
    key: str
    session_id: str
    batches: tuple[SavedBatch, ...]
    episodes: tuple[SavedEpisode, ...] = ()
    forgotten: tuple[tuple[int, str], ...] = ()
    """Format 1's marks: a position and a digest. The erased records say as much."""
    tombstones: tuple[Tombstone, ...] = ()


@dataclass(frozen=True, slots=True)
class Contents:
    """The keys of a user's sources, origins before copies, and the requests that must not be served twice."""

    keys: tuple[str, ...] = ()
    requests: tuple[Request, ...] = ()
