"""What one commit to a user's table holds. Field names are part of the store's format."""

import hashlib
import json
from dataclasses import dataclass

from codemem.model.episodes import Episode


@dataclass(frozen=True, slots=True)
class Request:
    """An Add, by the digests of its id and of its redacted body."""

    key: str
    body: str


@dataclass(frozen=True, slots=True)
class Addition:
    """Packed records that take the place of a source's from `offset` on: its end, or 0 to rewrite it."""

    source: str
    session_id: str
    offset: int
    count: int
    records: bytes
    received: int = 0
    """When they first came, if that was before this entry."""


@dataclass(frozen=True, slots=True)
class Vote:
    id: str
    helpful: bool


@dataclass(frozen=True, slots=True)
class Forgotten:
    """`task`, a `task_key`, also hides the same task sent to that source again."""

    id: str
    source: str
    task: str = ""


@dataclass(frozen=True, slots=True)
class Primary:
    """What nothing else could rebuild."""

    request: Request | None = None
    additions: tuple[Addition, ...] = ()
    votes: tuple[Vote, ...] = ()
    forgotten: tuple[Forgotten, ...] = ()
    served: tuple[Request, ...] = ()
    """Requests whose records came by an import."""
    purged: tuple[str, ...] = ()
    """Sources of which the table no longer holds anything forgotten."""


@dataclass(frozen=True, slots=True)
class EpisodeRow:
    """An episode as it is kept. `vectors` holds int8 rows from `model`, and is empty until they are made."""

    id: str
    episode: Episode
    vectors: bytes = b""
    model: str = ""
    received: int = 0


@dataclass(frozen=True, slots=True)
class Distilled:
    """A source's new or changed episodes; with `complete`, all that it has."""

    source: str
    memos: tuple[EpisodeRow, ...]
    complete: bool = False


@dataclass(frozen=True, slots=True)
class Entry:
    """The `seq`-th commit, counting from 1. `received` is in Unix milliseconds, by the writer's clock."""

    seq: int
    received: int
    primary: Primary
    derived: tuple[Distilled, ...]


def digest(*parts: str) -> str:
    """A name for any strings, lone surrogates included, that is safe in paths and filters."""
    return hashlib.sha256(json.dumps(parts).encode()).hexdigest()[:32]


def task_key(source: str, episode: Episode) -> str:
    return digest(source, episode.task or " ".join(change.path for change in episode.fix))


def episode_id(user_id: str, source: str, start: int) -> str:
    """It depends only on where the episode starts, so it survives a growing session and a reindex."""
    return digest(user_id, source, str(start))[:16]
