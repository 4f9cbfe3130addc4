"""What agents on this machine were shown lately. Only ids are kept, so what is forgotten leaves the list."""

import json
from contextlib import suppress
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Literal

from codemem.model.entries import digest

Occasion = Literal["briefing", "prompt", "failure", "file", "command", "search"]
MAX_BYTES = 64_000


@dataclass(frozen=True, slots=True)
class Recall:
    time: int
    """Unix milliseconds."""
    agent: str
    occasion: Occasion
    episodes: list[str]
    chars: int


def record(home: Path, user_id: str, recall: Recall) -> None:
    """A list that cannot be kept must not cost the agent its answer."""
    path = _path(home, user_id)
    with suppress(OSError):
        home.mkdir(mode=0o700, parents=True, exist_ok=True)
        path.parent.mkdir(mode=0o700, exist_ok=True)
        # One write in append mode, so that the lines of parallel hooks do not mix.
        with path.open("ab", buffering=0) as file:
            file.write(f"{json.dumps(asdict(recall))}\n".encode())
        if path.stat().st_size > MAX_BYTES:
            path.replace(_previous(path))


def latest(home: Path, user_id: str) -> list[Recall]:
    """The newest first."""
    recalls = []
    for path in (_previous(_path(home, user_id)), _path(home, user_id)):
        with suppress(OSError):
            for line in path.read_bytes().splitlines():
                with suppress(ValueError, TypeError):
                    recalls.append(Recall(**json.loads(line)))
    return recalls[::-1]


def _path(home: Path, user_id: str) -> Path:
    return home / "logs" / f"recalls-{digest(user_id)}.jsonl"


def _previous(path: Path) -> Path:
    return path.with_suffix(".jsonl.1")
