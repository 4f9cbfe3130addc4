"""Which episodes a search or a timeline is about. All that is given must hold."""

from dataclasses import dataclass
from typing import Literal, get_args

from codemem.model.episodes import Outcome

Kind = Literal["session", "commit", "note", "rule", "fix", "change"]
OUTCOMES: tuple[Outcome, ...] = get_args(Outcome)
KINDS: tuple[Kind, ...] = get_args(Kind)


@dataclass(frozen=True, slots=True)
class BetweenTags:
    """Commits pass by their ancestry, which a checkout tells, and all else by the tagged commits' times."""

    commits: tuple[str, ...]
    since: int | None = None
    until: int | None = None


@dataclass(frozen=True, slots=True)
class Filters:
    path: str = ""
    """A file, a folder, or a pattern as in `.gitignore`."""
    since: int | None = None
    until: int | None = None
    """Both are Unix milliseconds, and are themselves included."""
    outcome: str = ""
    kind: str = ""
    agent: str = ""
    author: str = ""
    """Any part of the name or the address."""
    metadata: dict[str, str] | None = None
    tags: BetweenTags | None = None


@dataclass(frozen=True, slots=True)
class MapPlace:
    """A row of the code map, under exactly its name. A folder's path ends in a slash."""

    path: str
    symbol: str | None = None
    """None is any, and empty is the code outside all symbols."""
    failed: bool = False
    """Only episodes with a failed edit there."""
