"""Git, set up so that a repository's history reads the same whatever the user's configuration."""

import os
import shutil
from pathlib import Path

from codemem.errors import InvalidInput
from codemem.plumbing.git import Git

MAX_BLOB_BYTES = 1_000_000

_SETTINGS = (
    f"core.attributesFile={os.devnull}",
    f"core.bigFileThreshold={MAX_BLOB_BYTES}",  # Git takes a larger file for binary, and does not diff it.
    "core.deltaBaseCacheLimit=64m",
    "core.packedGitLimit=128m",
    "core.packedGitWindowSize=16m",
    "core.quotePath=true",
    "diff.suppressBlankEmpty=false",
)
_VARIABLES = {
    "GIT_FLUSH": "1",
    "LC_ALL": "C",  # The cause of a failure is found by its English "fatal:".
}


def open_repository(path: Path) -> Git:
    if not shutil.which("git"):
        raise InvalidInput(f"{path}: reading a repository needs git, which is not on the PATH")
    if not path.is_dir() or not os.access(path, os.R_OK | os.X_OK):
        raise InvalidInput(f"{path}: not a folder that can be read")
    return Git(path, settings=_SETTINGS, variables=_VARIABLES)
