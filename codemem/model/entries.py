"""What one commit to a user's log holds. Field names are part of the store's format; class names are not."""

from dataclasses import dataclass

from codemem.model.digests import digest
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
class HiddenEpisode:
    """How format 1 forgot: by an episode's id and a digest of its task. `store/upgrade.py` converts these."""

    id: str
    source: str
    task: str = ""


@dataclass(frozen=True, slots=True)
class Turn:
    """The fingerprints of a prompt and of what followed it, up to the next prompt."""

    fingerprints: tuple[int, ...]
    time: int | None
    is_distinct: bool
    """It holds something that no other session would repeat by chance."""


@dataclass(frozen=True, slots=True)
class Tombstone:
    """What remains of forgotten records: hashes, by which they are known if they come again."""

    source: str
    turns: tuple[Turn, ...] = ()
    is_for_good: bool = True
    """False for what merely expired, which may be stored again if someone says it anew."""
    edits: tuple[int, ...] = ()
    """The lines that its fix changed, to know the commit that holds the same fix."""
    lines: tuple[int, ...] = ()
    """The lines that it wrote, to keep them out of later diffs."""
    checks: tuple[int, ...] = ()
    """Of records that format 1 erased, which left nothing else."""
    is_from_format_1: bool = False


@dataclass(frozen=True, slots=True)
class Primary:
    """What nothing else could rebuild."""

    request: Request | None = None
    additions: tuple[Addition, ...] = ()
    votes: tuple[Vote, ...] = ()
    forgotten: tuple[HiddenEpisode, ...] = ()
    served: tuple[Request, ...] = ()
    """Requests whose records came by an import."""
    purged: tuple[str, ...] = ()
    """Sources of which the tables no longer hold anything erased."""
    tombstones: tuple[Tombstone, ...] = ()
    erased: tuple[str, ...] = ()
    """Sources that lose text by this entry, which older entries hold until a purge."""
    retired: tuple[str, ...] = ()
    """Ids whose work is gone. No other work may get them."""
    is_renewal: bool = False


@dataclass(frozen=True, slots=True)
class Alias:
    """An id that an episode's work once had, and the position of a record of that work."""

    id: str
    at: int


@dataclass(frozen=True, slots=True)
class EpisodeRow:
    """An episode as it is kept. `vectors` holds int8 rows from `model`, and is empty until they are made."""

    id: str
    episode: Episode
    vectors: bytes = b""
    model: str = ""
    received: int = 0
    aliases: tuple[Alias, ...] = ()

    @property
    def ids(self) -> list[str]:
        """Its own, and then its former ones. Votes may stand under any of them."""
        return [self.id, *(alias.id for alias in self.aliases)]


@dataclass(frozen=True, slots=True)
class Derived:
    """A source's new or changed episodes; with `complete`, all that it has."""

    source: str
    memos: tuple[EpisodeRow, ...]
    complete: bool = False
    derivation: int = 0
    """The version of the code that derived them; 0 in format 1."""
    clues: tuple[int, ...] = ()
    """Hashes of how its turns open, by which a copy of them finds this source."""
    origins: tuple[str, ...] = ()
    """The sources that hold the records which this one copied."""


@dataclass(frozen=True, slots=True)
class Entry:
    """The `seq`-th commit, counting from 1. `received` is in Unix milliseconds, by the writer's clock."""

    seq: int
    received: int
    primary: Primary
    derived: tuple[Derived, ...]


def episode_id(user_id: str, source: str, start: int, *salt: str) -> str:
    """The id of an episode that inherits none."""
    return digest(user_id, source, str(start), *salt)[:16]
