"""A process that runs a scenario, notes each stage as it begins and ends, and sends itself SIGKILL in one."""

import json
import os
import signal
import threading
import time
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from functools import wraps
from itertools import count
from pathlib import Path
from typing import Any

import lance.file  # noqa: F401  Loaded once, for all victims.
from lancedb.table import LanceTable

from codemem.index import applying
from codemem.index.catalog import Catalog
from codemem.store import corrections, renewal, repair, squashing  # noqa: F401
from codemem.store.episode_table import EpisodeTable
from codemem.store.files import Folder
from codemem.store.journal import Journal
from codemem.store.log import Log
from codemem.store.tables import Tables
from codemem.store.user_store import UserStore
from kills.scenarios import SCENARIOS, opened, use_small_batches

_STAGES = {
    UserStore: "append tidy renew forget_sessions forget_episode erase finish_erasing repair",
    renewal: "upgrade",
    squashing: "squash",
    applying: "apply_entries",
    repair: "apply_entries",
    Journal: "commit scrub_index",
    Catalog: "reflect note",
    Tables: "create",
    Log: "replace",
    EpisodeTable: "_follow",
    LanceTable: "add add_columns optimize",
    Folder: "copy delete",
}

# The fork server has only imported Lance. It has opened no table, and started none of Lance's threads.
warnings.filterwarnings("ignore", "lance.* fork")


@dataclass(frozen=True)
class Aim:
    note: int
    """The number of the note after which the victim dies."""
    seconds: float


@dataclass(frozen=True)
class Note:
    """What was so from this moment on."""

    time: float
    stages: list[str]
    acknowledged: int


def notes_in(path: Path) -> list[Note]:
    return [Note(*json.loads(line)) for line in path.read_text().split("\n")[:-1]]


class _Notebook:
    def __init__(self, path: Path, aim: Aim | None) -> None:
        self._file = os.open(path, os.O_WRONLY | os.O_CREAT | os.O_TRUNC | os.O_APPEND)
        self._aim, self._numbers = aim, count()
        self._stages: list[str] = []
        self.acknowledged = 0

    def note(self) -> None:
        os.write(self._file, f"{json.dumps([time.monotonic(), self._stages, self.acknowledged])}\n".encode())
        if self._aim and next(self._numbers) == self._aim.note:
            if not self._aim.seconds:
                signal.raise_signal(signal.SIGKILL)
            threading.Timer(self._aim.seconds, signal.raise_signal, [signal.SIGKILL]).start()

    def noting(self, stage: str, function: Callable[..., Any]) -> Callable[..., Any]:
        @wraps(function)
        def noted(*arguments: Any, **options: Any) -> Any:
            self._stages.append(stage)
            self.note()
            try:
                return function(*arguments, **options)
            finally:
                self._stages.remove(stage)
                self.note()

        return noted


def run(scenario: str, home: Path, notes: Path, aim: Aim | None) -> None:
    use_small_batches()
    notebook = _Notebook(notes, aim)
    for owner, names in _STAGES.items():
        for name in names.split():
            setattr(owner, name, notebook.noting(name, getattr(owner, name)))
    memory = opened(home)
    for step in SCENARIOS[scenario].steps:
        step(memory)
        notebook.acknowledged += 1
        notebook.note()
    os._exit(0)
