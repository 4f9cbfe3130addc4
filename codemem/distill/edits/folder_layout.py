"""What the usual layout of a machine and of a project says of a path. Any evidence outweighs it."""

import re

from codemem.distill.edits.spellings import DRIVE, Parts, home_depth, is_absolute, join
from codemem.parsing.paths import AGENT_HOMES, is_temporary

INSTALLED = frozenset({"site-packages", "dist-packages", "node_modules"})
LAYOUT = frozenset({"src", "lib", "tests", "test", "docs"})
_PACKAGE_HOLDERS = frozenset({"packages", "crates"})
_PROJECT_TOPS = LAYOUT | _PACKAGE_HOLDERS | {"apps", "cmd", "internal", "pkg"}
_AT_THE_TOP = re.compile(r"\.(?:github|claude|vscode|[\w-]+\.ya?ml)|(?:CLAUDE|AGENTS)\.md|LICENSE|go\.mod")
_PROJECT_HOLDERS = frozenset(
    {"src", "source", "code", "projects", "dev", "git", "github", "repos", "work", "documents", "desktop"}
) | {"workspace", "workspaces", "apps", DRIVE}
_MACHINE_TOPS = frozenset(
    {"home", "Users", "root", "mnt", "media", "Volumes", "opt", "srv", "var", "data", "tmp", "private", "usr"}
) | {"bin", "lib", "nix", "run", "snap", "sys", "go", "builds", "Library", "Applications", "System"}
_SYSTEM = re.compile(r"/(usr/(?!src/)|etc/|dev/|proc/)|.*/lib/python\d|.*/Python\d+/Lib/")
_DEEPEST_ROOT = 4


def is_foreign(path: Parts) -> bool:
    """Whether the file is no repository's own, wherever it is."""
    return not INSTALLED.isdisjoint(path) or ".git" in path or join(path).startswith("<")


def system_depth(path: Parts) -> int:
    """How many names lead to the system's or an agent's own folder that a path is in; 0 if it is in none."""
    home = home_depth(path)
    if home and not AGENT_HOMES.isdisjoint(path[home : home + 1]):
        return home + 1
    return 2 if _SYSTEM.match(join(path)) else 0


def holds_projects(folder: Parts) -> bool:
    """Whether this is a folder such as `~/code`, which has repositories in it and is none itself."""
    start = home_depth(folder) or (2 if folder[1:2] == (DRIVE,) else 0)
    return start > 0 and all(name.lower() in _PROJECT_HOLDERS for name in folder[start:])


def is_mount(path: Parts) -> bool:
    """Whether the path's first folder is no system's, as where a container has its one repository."""
    return is_absolute(path) and len(path) > 2 and path[1] not in _MACHINE_TOPS | {DRIVE}


def may_hold_projects(name: str) -> bool:
    return name.lower() in _PROJECT_HOLDERS


def worktree_depth(path: Parts) -> int:
    """How many names lead to a linked worktree in one of the places that tools keep them; else 0."""
    for at in range(len(path) - 3, -1, -1):
        if path[at] == ".worktrees" or (path[at] == "worktrees" and at and path[at - 1] in AGENT_HOMES):
            # Under the home folder, the worktrees of all projects are together, and so a level deeper.
            return min(at + 2 + (at > 1 and at - 1 == home_depth(path)), len(path) - 1)
    return 0


def above_package(folder: Parts) -> Parts:
    """The monorepo, if the folder is in one of its packages."""
    holders = (at for at in range(_first_own(folder) + 1, len(folder) - 1) if folder[at] in _PACKAGE_HOLDERS)
    return folder[: next(holders, len(folder))]


def layout_depth(path: Parts) -> int:
    """How many names precede the first folder of an absolute path that projects have at their top; else 0."""
    if is_temporary(join(path)):
        return 0
    start = _first_own(path)
    below = range(start + 1, min(len(path) - 1, start + _DEEPEST_ROOT))
    marked = (at for at in range(start + 1, len(path)) if _AT_THE_TOP.fullmatch(path[at]))
    return next((at for at in below if path[at] in _PROJECT_TOPS), 0) or next(marked, 0)


def guessed_depth(path: Parts) -> int:
    own = _first_own(path) + 1 + (path[1:2] in (("opt",), ("srv",)))
    return layout_depth(path) or min(own, max(len(path) - 1, 1))


def _first_own(path: Parts) -> int:
    """The position of the first name that may be a project's."""
    start = home_depth(path) or 1
    while start < len(path) - 2 and path[start].lower() in _PROJECT_HOLDERS:
        start += 1
    return start
