"""All that codemem must know of one agent program: its settings, its hooks' dialect, and its transcripts."""

import os
from collections.abc import Callable, Sequence
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from codemem.agents.hook.call import Call, Fields, Reply

if TYPE_CHECKING:
    from codemem.agents.setup.part import Part


def folder_from(variable: str, default: str) -> Path:
    """The folder that a variable of the environment names, if it is set."""
    return Path(os.environ.get(variable) or default).expanduser().absolute()


def _as_named(_session_id: str, named: Sequence[Path]) -> Sequence[Path]:
    return named


class Agent(NamedTuple):
    name: str
    program: str
    """Its command, by which a plain `codemem install` finds it on the PATH."""
    home: Callable[[], Path]
    """The folder of the user's settings. The agent also counts as found if that exists."""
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

    def parts(self, root: Path | None) -> "list[Part]":
        """What codemem fills in the settings of the repository at a root, or with None in the user's."""
        settings = import_module(f"{__package__}.{self.name.replace('-', '_')}_settings")
        return list(settings.parts(root))
