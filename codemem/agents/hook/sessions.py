"""What the hook keeps between calls: one small file for each session that it has seen."""

import json
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING

from codemem.agents.connectors import agent_named
from codemem.agents.hook.call import Fields
from codemem.agents.hook.locking import locked
from codemem.model.digests import digest
from codemem.model.version import Version

if TYPE_CHECKING:
    from filelock import FileLock

BRIEFED = "briefing"
KEPT_SECONDS = 30 * 24 * 3600  # As long as Claude Code keeps a transcript.
_TURN_SECONDS = 6 * 3600  # A turn that has shown no sign of life for this long has crashed.
_LOCK_SECONDS = 5.0


@dataclass(frozen=True, slots=True)
class Context:
    """What one model has before it: the session's since its last compaction, or a subagent's."""

    awaits_briefing: bool = False
    told: tuple[str, ...] = ()
    """The `key_of` each thing that it has been told, or that was looked up for it."""
    awaited_query: str = ""
    """Redacted. It came with an event from which the agent takes no context."""
    awaits_failure: bool = False
    """That query is a failure's, and no prompt."""


@dataclass(frozen=True, slots=True)
class Session:
    id: str
    user_id: str
    root: str
    start: Version = field(default_factory=Version)
    agent: str = "claude-code"
    transcripts: tuple[str, ...] = ()
    is_working: bool = False
    """It is in the middle of a turn."""
    events: int = 0
    """How many have been noted."""
    contexts: Mapping[str, Context] = field(default_factory=dict)
    """By the id of the subagent; the session's own has none."""
    spent: int = 0
    """The characters that it has been given since it began or was last compacted."""
    risky: tuple[str, ...] | None = None
    """The programs that have pitfalls, so that other commands need not open the store."""
    ingested: str = ""
    """The `stamp` at the last ingest."""
    sources: tuple[str, ...] = ()
    """The ids under which it and its subagents were stored."""

    def context(self, subagent: str) -> Context:
        return self.contexts.get(subagent, Context())

    def with_context(self, subagent: str, context: Context) -> "Session":
        return replace(self, contexts={**self.contexts, subagent: context})

    def files(self) -> list[Path]:
        """A session in a database is named as if that were a folder."""
        found = agent_named(self.agent).transcripts(self.id, [Path(each) for each in self.transcripts])
        return [each for each in dict.fromkeys(found) if each.is_file() or each.parent.is_file()]

    def stamp(self) -> str:
        """Changes whenever a transcript does. Empty if there is none."""
        try:
            marks = list(map(self._mark, self.files()))
        except OSError:
            return ""
        return digest(*marks) if marks else ""

    def owns(self, session_id: str) -> bool:
        """Whether a memory from `session_id` is this session's own work."""
        names = {self.id, *self.sources, *(Path(each).stem for each in self.transcripts)}
        return session_id.partition("-agent-")[0] in names or session_id in names

    def _mark(self, path: Path) -> str:
        if not path.is_file():  # A database changes with every session in it.
            return f"{path.name} {self.events}"
        stat = path.stat()
        return f"{stat.st_size} {stat.st_mtime_ns}"


class Sessions:
    """Safe for parallel hooks. The files are only bookkeeping: a damaged one counts as absent."""

    def __init__(self, home: Path) -> None:
        self.home = home
        self._folder = home / "hooks"

    def get(self, session_id: str) -> Session | None:
        return _read(self._path(session_id))

    def update(self, session: Session, change: Callable[[Session], Session]) -> Session:
        """Change the stored session, or `session` if none is stored. Returns it as it is now."""
        path = self._path(session.id)
        with locked(self._lock_path("sessions"), _LOCK_SECONDS):
            changed = change(_read(path) or session)
            draft = path.with_suffix(".tmp")
            draft.write_bytes(json.dumps(asdict(changed)).encode())
            draft.replace(path)
        return changed

    def drop(self, session_id: str) -> None:
        self._path(session_id).unlink(missing_ok=True)

    def due(self, user_id: str) -> Iterator[Session]:
        """The repository's sessions whose transcripts have changed since they were ingested."""
        for session in filter(None, map(_read, self._paths())):
            if session.user_id == user_id and session.stamp() not in ("", session.ingested):
                yield session

    def is_watching(self, user_id: str) -> bool:
        """Whether an agent is in the middle of a turn in the repository, and its calls will be stored."""
        live = (_read(path) for path in self._paths() if _idle_seconds(path) < _TURN_SECONDS)
        working = (each for each in live if each and each.user_id == user_id and each.is_working)
        return any(agent_named(each.agent).keeps_results for each in working)

    def prune(self) -> None:
        for path in self._paths():
            if (idle := _idle_seconds(path)) > KEPT_SECONDS:
                path.unlink(missing_ok=True)
            elif idle > _TURN_SECONDS and (session := _read(path)) and session.is_working:
                self.update(session, stopped)

    def lock(self, *name: str) -> "FileLock":
        from filelock import FileLock  # Only the worker needs it.

        return FileLock(self._lock_path(*name))

    def _lock_path(self, *name: str) -> Path:
        self.home.mkdir(mode=0o700, parents=True, exist_ok=True)
        self._folder.mkdir(mode=0o700, exist_ok=True)
        return self._folder / f"{digest(*name)}.lock"

    def _path(self, session_id: str) -> Path:
        return self._folder / f"{digest(session_id)}.json"

    def _paths(self) -> list[Path]:
        return sorted(self._folder.glob("*.json"))


def key_of(kind: str, name: str) -> str:
    """No text is kept here, where a purge would not reach it."""
    return f"{kind} {name if kind == 'card' else digest(name)[:12]}"


def stopped(session: Session) -> Session:
    """What was waiting to be recalled belonged to the turn."""
    contexts = {name: replace(each, awaited_query="") for name, each in session.contexts.items()}
    return replace(session, is_working=False, contexts=contexts)


def _idle_seconds(path: Path) -> float:
    with suppress(OSError):
        return time.time() - path.stat().st_mtime
    return 0.0


def _read(path: Path) -> Session | None:
    try:
        fields = _with_tuples(json.loads(path.read_bytes()))
        if "transcript" in fields:  # As the first release wrote it.
            fields["transcripts"] = tuple(filter(None, [fields.pop("transcript")]))
            fields["contexts"] = {"": {"told": [key_of("card", each) for each in fields.pop("shown")]}}
        contexts = {name: Context(**_with_tuples(each)) for name, each in fields["contexts"].items()}
        fields.update(start=Version(**fields["start"]), contexts=contexts)
        return Session(**fields)
    except (OSError, ValueError, TypeError, KeyError, AttributeError):
        return None


def _with_tuples(fields: Fields) -> Fields:
    return {name: tuple(value) if isinstance(value, list) else value for name, value in fields.items()}
