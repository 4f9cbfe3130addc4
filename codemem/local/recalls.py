"""What agents on this machine were shown lately. Only ids are kept, so what is forgotten leaves the list."""

import json
from contextlib import suppress
from functools import cache
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Literal, NamedTuple

from codemem.errors import NotFound
from codemem.model.digests import digest
from codemem.plumbing.rotating_log import append, lines_in, log_file

if TYPE_CHECKING:
    from codemem.local.project import Project
    from codemem.model.episodes import StoredEpisode

Occasion = Literal["briefing", "prompt", "failure", "file", "command", "search"]
OCCASIONS = {
    "briefing": "at a start",
    "prompt": "on a prompt",
    "failure": "on a failure",
    "file": "on opening a file",
    "command": "before a command",
    "search": "in a search",
}
MAX_BYTES = 64_000
_LOOKED_AT = 5  # For each one wanted, as some may be forgotten.


class Recall(NamedTuple):
    time: int
    """Unix milliseconds."""
    agent: str
    occasion: Occasion
    episodes: list[str]
    chars: int


def record(home: Path, user_id: str, recall: Recall) -> None:
    """A list that cannot be kept must not cost the agent its answer."""
    append(_path(home, user_id), json.dumps(recall._asdict()), MAX_BYTES)


def recalled_lately(
    home: Path, project: "Project", limit: int
) -> list[tuple[Recall, dict[str, "StoredEpisode"]]]:
    """The newest first, each with those of its memories that still exist, by the ids that were shown."""

    @cache
    def memory_of(name: str) -> "StoredEpisode | None":
        with suppress(NotFound):
            return project.memory.episode(user_id=project.user_id, id=name)
        return None

    shown = (
        (each, memories)
        for each in _latest(home, project.user_id)[: _LOOKED_AT * limit]
        if (memories := {name: kept for name in each.episodes if (kept := memory_of(name))})
    )
    return list(islice(shown, limit))


def _latest(home: Path, user_id: str) -> list[Recall]:
    recalls = []
    for line in lines_in(_path(home, user_id)):
        with suppress(ValueError, TypeError):
            recalls.append(Recall(**json.loads(line)))
    return recalls[::-1]


def _path(home: Path, user_id: str) -> Path:
    return log_file(home, f"recalls-{digest(user_id)}.jsonl")
