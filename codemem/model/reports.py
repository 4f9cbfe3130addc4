"""What a store says of itself. Clients read these, so no field may be renamed."""

from typing import NotRequired, TypedDict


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
    table: NotRequired[str]
    """Where the episodes are as typed rows."""


class Health(TypedDict):
    users: int
    damage: list[str]
    """What is wrong with each table that is not sound."""
    damaged_copies: list[str]
    """Those that repairs have kept."""


class Repair(TypedDict):
    user_id: str
    table: str
    cause: str
    damaged_copy: str
    episodes: int
    lost_writes: int
    incomplete_sessions: list[str]
    may_lack_latest: bool
    """Nothing survived that tells how many writes there were."""


class Repairs(TypedDict):
    repaired: list[Repair]
    failures: list[str]
    """Why any other table could not be checked or repaired."""


class Permissions(TypedDict):
    """What the caller may do."""

    can_write: bool
    users: list[str] | None
    """None is any user."""
