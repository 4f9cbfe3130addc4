"""Paths as tuples of names, so that the spellings of one file on any system compare equal."""

import posixpath
import re

Parts = tuple[str, ...]
"""A path's names. The first is "/" if it is absolute."""

DRIVE = "drive:"
"""Stands for any of Windows' drives."""
_MAX_PATH_CHARS = 1000
# As Windows, Git Bash, Cygwin and WSL write it.
_ON_DRIVE = re.compile(r"(?://\?/|/)?[A-Za-z]:/|(?:/mnt|/cygdrive)?/[c-z]/")


def split(path: str) -> Parts:
    path = path[:_MAX_PATH_CHARS].replace("\\", "/")
    if drive := _ON_DRIVE.match(path):
        path = path[drive.end() :]
        path = f"/{path}" if path.startswith("Users/") else f"/{DRIVE}/{path}"
    elif path.startswith("~"):
        path = "/home/" + path
    names = tuple(name for name in posixpath.normpath(path).split("/") if name not in ("", "."))
    return ("/", *names) if path.startswith("/") else names


def join(parts: Parts) -> str:
    return "/" + "/".join(parts[1:]) if is_absolute(parts) else "/".join(parts)


def is_absolute(parts: Parts) -> bool:
    return parts[:1] == ("/",)


def home_depth(parts: Parts) -> int:
    """How many names lead to the home folder that a path is in; 0 if it is in none."""
    if not is_absolute(parts):
        return 0
    return 3 if parts[1:2] in (("home",), ("Users",)) else 2 if parts[1:2] == ("root",) else 0


def bare(parts: Parts) -> Parts:
    """Less what differs between spellings of one folder: a home folder, or steps upwards."""
    return parts[home_depth(parts) or parts.count("..") :]


def same_folder(one: Parts, other: Parts) -> bool:
    if is_absolute(one) and is_absolute(other):
        return one == other or ("~" in one + other and bare(one) == bare(other))
    one, other = bare(one), bare(other)
    shared = min(len(one), len(other))
    return shared > 0 and one[-shared:] == other[-shared:]
