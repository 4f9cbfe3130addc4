"""Finding the repository around a path, and telling "there is none" from "git will not open it"."""

import os
from pathlib import Path

from codemem.plumbing.git import TIMEOUT_SECONDS, Git, GitRefused

# A broken `.git` file gives the same words without the bracket.
_NO_REPOSITORY = "not a git repository (or any "


def find_root(path: str | os.PathLike[str]) -> tuple[Path, bool] | None:
    """The root, and whether it is bare. None if there is no repository, no such folder, or no git."""
    start = Path(os.path.realpath(path))
    folder = start.parent if os.path.isfile(start) else start  # noqa: PTH113 (Path's may raise)
    if not os.path.isdir(folder) or not has_git():  # noqa: PTH112
        return None
    git = Git(folder, variables={"LC_ALL": "C"})  # Only its words tell the causes apart.
    result = git.call("rev-parse", "--show-toplevel", timeout=TIMEOUT_SECONDS)
    if result.status == 0 and (top := _printed(result.output)):
        return Path(top), False
    if _NO_REPOSITORY in result.complaint.lower():
        return None
    result = git.call("rev-parse", "--is-bare-repository", "--absolute-git-dir", timeout=TIMEOUT_SECONDS)
    if result.status:
        raise GitRefused(f"git cannot open {folder}: {result.reason}")
    is_bare, _, name = _printed(result.output).partition("\n")
    root = Path(name)
    return (root.parent, False) if is_bare == "false" and root.name == ".git" else (root, True)


def has_git() -> bool:
    """As `shutil.which` tells, whose module would load three compression libraries."""
    name = "git.exe" if os.name == "nt" else "git"
    found = (Path(folder, name) for folder in os.get_exec_path())
    return any(os.access(each, os.X_OK) and each.is_file() for each in found)


def _printed(output: bytes) -> str:
    return os.fsdecode(output).removesuffix("\n")
