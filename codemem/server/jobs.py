"""A job is a function of (memory, bytes), done in a worker on behalf of a key."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import partial
from typing import TYPE_CHECKING, Any, NamedTuple, Protocol, cast

from codemem.errors import Refused
from codemem.server.keys import UNSCOPED, Scope
from codemem.server.replies import Reply, answer
from codemem.settings import Settings

if TYPE_CHECKING:
    from codemem.memory import Memory

_THREADS = 3  # More would only take turns at the GIL.
_WAITING_THREADS = 16
LOGGED_ID_CHARS = 128

# Returns a `Reply`, or what is to be sent as JSON. It is pickled: a module's function, or a partial of one.
# It must pass `user_id` to the memory by name, or scoped keys are refused.
Work = Callable[["Memory", bytes], object]


class Kind(NamedTuple):
    writes: bool
    is_maintenance: bool


@dataclass(frozen=True)
class Job:
    work: Work
    writes: bool
    scope: Scope = UNSCOPED
    is_maintenance: bool = False


class Workers(Protocol):
    """Where jobs are done. Writes and reads have their own threads, so that Adds do not queue searches."""

    operations: Mapping[str, Kind]  # Those under /v1/.
    count: int
    restarts: int

    async def run(self, job: Job, body: bytearray) -> Reply: ...
    def ready_count(self) -> int: ...
    def is_embedding_failing(self) -> bool: ...
    async def close(self) -> None: ...


def thread_count(settings: Settings) -> int:
    """How many writes a worker does at once, and how many reads."""
    return _WAITING_THREADS if settings.store or settings.embedder.startswith("openai:") else _THREADS


def wire_operations() -> dict[str, Kind]:
    from codemem.backend.messages import OPERATIONS  # It brings numpy, so the front asks a worker.

    return {name: Kind(each.writes, each.is_maintenance) for name, each in OPERATIONS.items()}


def perform(job: Job, memory: "Memory", body: bytes) -> Reply:
    request_ids: list[str] = []
    guarded = cast("Memory", _Guarded(memory, job.scope, request_ids))
    reply = answer(lambda: job.work(guarded, body))
    return replace(reply, request_id=request_ids[0]) if request_ids else reply


@dataclass(frozen=True)
class _Guarded:
    """A memory that checks the `user_id` of each call, so the check and the work cannot differ."""

    _target: object
    _scope: Scope
    _request_ids: list[str]

    def __getattr__(self, name: str) -> Any:
        member = getattr(self._target, name)
        return partial(self._call, member) if callable(member) else member

    def _call(self, method: Callable[..., object], /, *values: object, **named: object) -> object:
        if isinstance(request_id := named.get("request_id"), str):
            self._request_ids.append(request_id[:LOGGED_ID_CHARS])
        user_id = named.get("user_id")
        # A key that can read every user may list them, also as a client.
        lists_users = "users" in (method.__name__, *values[:1])
        if user_id is None and self._scope != UNSCOPED and not lists_users:
            raise Refused("user_id: An operation on all users needs an unscoped key")
        if self._scope.users is not None and user_id not in self._scope.users:
            raise Refused("user_id: This key is limited to other users")
        return method(*values, **named)
