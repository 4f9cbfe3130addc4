"""Where a fixture's commands run."""

import os
import subprocess
import tempfile
import time
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO, Protocol

from codemem.replay.tasks.leftovers import end_all

OUTPUT_BYTES = 40_000


@dataclass(frozen=True, slots=True)
class Run:
    exit_code: int | None
    """None if it was stopped at the time limit."""
    output: str

    @property
    def last_line(self) -> str:
        return self.output.strip().rpartition("\n")[2][:300] or "no output"


class Sandbox(Protocol):
    def run(self, command: str, folder: Path, seconds: float) -> Run:
        """Run a shell command in `folder`, and leave nothing of it running."""


class Subprocess:
    def __init__(self, variables: Mapping[str, str] | None = None) -> None:
        # A build folder shared between checkouts would let one task's products pass for another's.
        inherited = {
            name: value
            for name, value in os.environ.items()
            if not name.startswith(("CODEMEM_", "CARGO_TARGET_DIR", "GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX"))
        }
        self._env = inherited | {"NO_COLOR": "1"} | dict(variables or {})

    def run(self, command: str, folder: Path, seconds: float, stdin: BinaryIO | None = None) -> Run:
        with tempfile.TemporaryFile() as output:
            began = time.time()
            process = subprocess.Popen(
                command,
                shell=True,
                cwd=folder,
                env=self._env,
                stdin=stdin or subprocess.DEVNULL,
                stdout=output,
                stderr=output,
                start_new_session=True,
            )
            try:
                exit_code = process.wait(seconds)
            except subprocess.TimeoutExpired:
                exit_code = None
            finally:
                end_all(process.pid, began)
                process.wait()
            output.seek(max(0, output.seek(0, os.SEEK_END) - OUTPUT_BYTES))  # A log has its point at the end.
            return Run(exit_code, output.read().decode(errors="replace"))
