"""The tools, served on standard input and output."""

import os
import sys
from contextlib import closing
from itertools import chain
from pathlib import Path
from typing import BinaryIO

from codemem.agents.mcp.catalog import Catalog
from codemem.agents.mcp.opening import Opening
from codemem.agents.mcp.scope import Scope
from codemem.agents.mcp.tools import Tools


def serve(user: str | None, repo: Path | None) -> None:
    """Returns when standard input closes."""
    lines = _taken_input()
    with closing(Scope(user, repo)) as scope:
        catalog = Catalog(Tools(scope))
        if unanswered := Opening(catalog).answer(lines, sys.stdout.buffer):
            from codemem.agents.mcp.session import run_session

            run_session(catalog, chain(unanswered, lines))


def _taken_input() -> BinaryIO:
    """Standard input, moved to where no library or child process can read it or wait on it."""
    taken = os.fdopen(os.dup(0), "rb", closefd=False)  # A thread may be reading it to the last.
    with Path(os.devnull).open("rb") as nothing:
        os.dup2(nothing.fileno(), 0)
    return taken
