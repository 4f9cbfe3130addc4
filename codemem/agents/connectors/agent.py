"""All that codemem must know of one agent program: its settings, its hooks' dialect, and its transcripts."""

import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from codemem.agents.hook.call import Call, Fields, Reply
from codemem.agents.setup.part import Part


def folder_from(variable: str, default: str) -> Path:
    """The folder that a variable of the environment names, if it is set."""
    return Path(os.environ.get(variable) or default).expanduser().absolute()


def _as_named(_session_id: str, named: Sequence[Path]) -> Sequence[Path]:
    return named


@dataclass(frozen=True, slots=True)
class Agent:
    name: str
    program: str
    """Its command, by which a plain `codemem install` finds it on the PATH."""
    home: Callable[[], Path]
    """The folder of the user's settings. The agent also counts as found if that exists."""
    parts: Callable[[Path | None], Sequence[Part]]
    """What codemem fills in the settings of the repository at a root, or with None in the user's."""
    next_step: str
    next_step_in_project: str
    read: Callable[[Fields, str], Call | None]
    """A hook's input, given the name of its event. None for one that codemem has no use for."""
    write: Callable[[Call, Reply], Fields | list[Fields]]
    """A hook's output. It is asked for an empty reply too, and nothing is printed if it gives nothing."""
    transcripts: Callable[[str, Sequence[Path]], Sequence[Path]] = _as_named
    """A session's files, given its id and those that its hooks have named."""
    keeps_results: bool = True
    """Its transcripts have what the tools answered."""
