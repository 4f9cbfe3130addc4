"""Which repository and which memory a tool call works with."""

import os
import threading
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from codemem.local.project import Project
    from codemem.memory import Memory

# Together within the minute that agents give a tool, so that they are told the cause.
_SERVER_SECONDS, _SERVER_RETRIES = 20.0, 1


class Scope:
    def __init__(self, user: str | None, repo: Path | None) -> None:
        self._user, self._repo = user, repo
        self._memory: Memory | None = None
        self._opening = threading.Lock()

    def project(self) -> "Project":
        """A new one for each call, since HEAD and the settings change while the server runs."""
        with self._opening:
            from codemem.local.project import Project, open_memory

            self._memory = self._memory or open_memory(_SERVER_SECONDS, _SERVER_RETRIES)
        project = Project.open(self._user, self._repo or _agents_folder(), self._memory)
        project.require_enabled()
        return project

    def close(self) -> None:
        if self._memory:
            self._memory.close()


def _agents_folder() -> Path | None:
    """None stands for the working folder."""
    named = os.environ.get("CODEMEM_REPO", "").strip()
    # With no folder open, an editor may leave its placeholder as it is.
    if named and not named.startswith("${"):
        return Path(named).expanduser()
    began = os.environ.get("CLAUDE_PROJECT_DIR")
    return Path(began) if began and not _is_in_repository(Path()) and _is_in_repository(Path(began)) else None


def _is_in_repository(folder: Path) -> bool:
    from codemem.checkout import Checkout
    from codemem.plumbing.git import GitError

    try:
        return Checkout.open(folder) is not None
    except GitError:
        return True  # Opening it gives git's reason, where another folder would give another memory.
