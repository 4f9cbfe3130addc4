"""What the hook keeps between calls: one small file for each session that it has seen."""

import json
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import asdict, dataclass, field
from pathlib import Path

from filelock import FileLock

from codemem.model.entries import digest
from codemem.model.episodes import Version

KEPT_SECONDS = 30 * 24 * 3600  # As long as Claude Code keeps a transcript.
_LOCK_SECONDS = 5.0


@dataclass(frozen=True, slots=True)
class Session:
    id: str
    user_id: str
    root: str
    start: Version = field(default_factory=Version)
    transcript: str = ""
    shown: tuple[str, ...] = ()
    ingested: str = ""
    """The `stamp` at the last ingest."""

    def files(self) -> list[Path]:
        """The transcript, and those of Claude Code's subagents."""
        if not (self.transcript and (main := Path(self.transcript)).is_file()):
            return []
        return [main, *sorted((main.parent / main.stem / "subagents").glob("**/agent-*.jsonl"))]

    def stamp(self) -> str:
        """Changes whenever a transcript does. Empty if there is none."""
        try:
            marks = [f"{stat.st_size} {stat.st_mtime_ns}" for stat in map(Path.stat, self.files())]
        except OSError:
            return ""
        return digest(*marks) if marks else ""

    def owns(self, session_id: str) -> bool:
        """Whether a memory from `session_id` is this session's own work."""
        names = {self.id, Path(self.transcript).stem} - {""}
        return session_id.partition("-agent-")[0] in names or session_id in names


class Sessions:
    """Safe for parallel hooks. The files are only bookkeeping: a damaged one counts as absent."""

    def __init__(self, home: Path) -> None:
        self.home = home
        self._folder = home / "hooks"

    def get(self, session_id: str) -> Session | None:
        return _read(self._path(session_id))

    def update(self, session: Session, change: Callable[[Session], Session]) -> Session:
        """Change the stored session, or `session` if none is stored. Returns it as it was before."""
        path = self._path(session.id)
        with self.lock("sessions").acquire(_LOCK_SECONDS):
            before = _read(path) or session
            draft = path.with_suffix(".tmp")
            draft.write_text(json.dumps(asdict(change(before))))
            draft.replace(path)
        return before

    def drop(self, session_id: str) -> None:
        self._path(session_id).unlink(missing_ok=True)

    def due(self, user_id: str) -> Iterator[Session]:
        """The repository's sessions whose transcripts have changed since they were ingested."""
        for session in filter(None, map(_read, sorted(self._folder.glob("*.json")))):
            if session.user_id == user_id and session.stamp() not in ("", session.ingested):
                yield session

    def prune(self) -> None:
        for path in self._folder.glob("*.json"):
            with suppress(OSError):
                if time.time() - path.stat().st_mtime > KEPT_SECONDS:
                    path.unlink()

    def lock(self, *name: str) -> FileLock:
        self.home.mkdir(mode=0o700, parents=True, exist_ok=True)
        self._folder.mkdir(mode=0o700, exist_ok=True)
        return FileLock(self._folder / f"{digest(*name)}.lock")

    def _path(self, session_id: str) -> Path:
        return self._folder / f"{digest(session_id)}.json"


def _read(path: Path) -> Session | None:
    try:
        fields = json.loads(path.read_bytes())
        return Session(**fields | {"start": Version(**fields["start"]), "shown": tuple(fields["shown"])})
    except (OSError, ValueError, TypeError, KeyError):
        return None
