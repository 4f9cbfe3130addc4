"""Where the repository begins in a path, worked out from hints and without a checkout."""

import posixpath
import re
from dataclasses import dataclass, field, replace
from enum import IntEnum

Parts = tuple[str, ...]
"""A path's names. The first is "/" if it is absolute."""

MAX_HINTS = 48
MAX_PATH_CHARS = 1000
MAX_SCANNED_CHARS = 2000
MAX_NAMESAKES = 16
MOUNTS = frozenset({"repo", "app", "code", "project", "workspace", "workspaces", "src"})
SHELVES = frozenset(
    {"src", "source", "code", "projects", "dev", "git", "github", "repos", "work", "documents", "desktop"}
) | {"workspace"}
LAYOUT = frozenset({"src", "lib", "tests", "test", "docs"})
INSTALLED = frozenset({"site-packages", "dist-packages", "node_modules"})
_SYSTEM = re.compile(r"/(usr/(?!src/)|etc/|dev/|proc/)|.*/lib/python\d|.*/Python\d+/Lib/|<")
_TEMPORARY = re.compile(r"/(private/)?(tmp|var/tmp|var/folders)/|.*/AppData/Local/Temp/")
_WORD = r"""["']?([^\s"';&|<>$`]{1,300})"""
_CLONE = re.compile(r"\bgit clone ([^;&|<>\n]{1,400})")
_GIT_DIR = re.compile(r"\bgit -C " + _WORD)
_CD = re.compile(r"\bcd " + _WORD)
_ROOTDIR = re.compile(r"^rootdir: ([^,\n]{1,300})", re.MULTILINE)
_CLONE_OPTIONS = frozenset({"--depth", "-b", "--branch", "-o", "--origin", "-c", "--filter", "--reference"})


class Trust(IntEnum):
    NONE = 0
    VISITED = 1
    NAMED = 2
    TESTED = 3
    SUFFIX = 4
    CWD = 5
    GIT = 6
    CONVENTION = 7
    CLONED = 8
    DIFFED = 9


def split(path: str) -> Parts:
    path = path[:MAX_PATH_CHARS].replace("\\", "/")
    if path[1:3] == ":/":
        path = path[2:]
    elif path.startswith("~"):
        path = "/home/" + path
    names = tuple(name for name in posixpath.normpath(path).split("/") if name not in ("", "."))
    return ("/", *names) if path.startswith("/") else names


def join(parts: Parts) -> str:
    return "/" + "/".join(parts[1:]) if _absolute(parts) else "/".join(parts)


def _absolute(parts: Parts) -> bool:
    return parts[:1] == ("/",)


def _bare(parts: Parts) -> Parts:
    """Less what differs between spellings of one folder: a home folder, or steps upwards."""
    if _absolute(parts) and parts[1:2] in (("home",), ("Users",)):
        return parts[3:]
    return parts[parts.count("..") :]


def _same_folder(one: Parts, other: Parts) -> bool:
    if _absolute(one) and _absolute(other):
        return one == other or ("~" in one + other and _bare(one) == _bare(other))
    one, other = _bare(one), _bare(other)
    shared = min(len(one), len(other))
    return shared > 0 and one[-shared:] == other[-shared:]


@dataclass(slots=True)
class Roots:
    repo: str = ""
    hints: dict[Parts, Trust] = field(default_factory=dict)
    tops: dict[str, None] = field(default_factory=dict)
    """Names at the top of the repository, according to diffs."""
    found: dict[Parts, None] = field(default_factory=dict)
    """The spellings of the root that files were reached by."""
    namesakes: dict[str, tuple[Parts, ...]] = field(default_factory=dict)
    revision: int = 0
    """Grows whenever a path may resolve differently."""

    def copy(self) -> "Roots":
        hints, tops, found = dict(self.hints), dict(self.tops), dict(self.found)
        return replace(self, hints=hints, tops=tops, found=found, namesakes=dict(self.namesakes))

    def name(self, repo: str) -> None:
        name = repo.rstrip("/").rpartition("/")[2].removesuffix(".git").lower()
        if name and name != self.repo:
            self.repo = name
            self._revise()

    def hint(self, folder: Parts, trust: Trust) -> None:
        room = MAX_HINTS * (2 if trust >= Trust.CWD else 1) - len(self.hints)
        is_place = _bare(folder) not in ((), ("/",), ("/", "tmp"), ("/", "root"))
        if is_place and trust > self.hints.get(folder, Trust.NONE) and (room > 0 or folder in self.hints):
            self.hints[folder] = trust
            self._revise()

    def notice(self, command: str, output: str) -> None:
        command = command[:MAX_SCANNED_CHARS]
        for arguments in _CLONE.findall(command):
            self.hint(split(_clone_folder(arguments)), Trust.CLONED)
        for folder in _GIT_DIR.findall(command):
            self.hint(split(folder), Trust.GIT)
        for folder in _CD.findall(command):
            if folder.startswith(("/", "~")) and not _TEMPORARY.match(folder):
                self.hint(split(folder), Trust.VISITED)
        for folder in _ROOTDIR.findall(output[:MAX_SCANNED_CHARS]):
            if not _TEMPORARY.match(folder):
                self.hint(split(folder.strip()), Trust.TESTED)

    def meet(self, path: Parts) -> None:
        """Learn from the path of a file that was read or edited."""
        others = self.namesakes.get(path[-1], ()) if path else ()
        if not path or path in others or _foreign(path):
            return
        self.namesakes[path[-1]] = (*others[-MAX_NAMESAKES:], path)
        for other in others:
            short, long = sorted((path, other), key=len)
            short = short[self._cut(short) :] or short
            if _absolute(long) and long[-len(short) :] == short and not _TEMPORARY.match(join(long)):
                self.hint(long[: -len(short)], Trust.SUFFIX if len(short) > 1 else Trust.VISITED)
        if self._find(path):
            self.revision += 1

    def meet_in_diff(self, path: Parts, is_new: bool) -> None:
        """Learn from a path that is known to start at the root."""
        if not path or _absolute(path):
            return
        longer = [other for other in self.namesakes.get(path[-1], ()) if other[-len(path) :] == path]
        if longer and not is_new and all(self.relative(other) != join(path) for other in longer):
            trust = Trust.DIFFED if len(path) > 1 else Trust.CWD
            self.hint(longer[-1][: -len(path)], trust)
        if len(path) > 1 and not is_new and path[0] not in self.tops and len(self.tops) < MAX_HINTS:
            self.tops[path[0]] = None
            self._revise()

    def relative(self, path: Parts) -> str | None:
        """None for a path outside the repository."""
        if _foreign(path):
            return None
        if cut := self._cut(path):
            return join(path[cut:])
        if _absolute(path):
            known = any(_absolute(root) or len(root) > 1 for root in self.found)
            return None if known or _TEMPORARY.match(join(path)) else join(path[_guessed_cut(path) :])
        if path[:1] == ("..",):
            return None
        beside = any(path[0] in root[:-1] for root in self.found if not _absolute(root)) if path else False
        return None if beside and path[0] not in self.tops else join(path)

    def _revise(self) -> None:
        self.revision += 1
        self.found = {}
        for paths in self.namesakes.values():
            for path in paths:
                self._find(path)

    def _find(self, path: Parts) -> bool:
        root = path[: self._cut(path)]
        if not root or root in self.found or len(self.found) >= MAX_HINTS:
            return False
        self.found[root] = None
        return True

    def _cut(self, path: Parts) -> int:
        """How many of the path's names lead to the root, going by the best hint; 0 without one."""
        if not path or (path[0] in self.tops and path[1:2] != path[:1]):
            return 0
        best, cut = Trust.NONE, 0
        ends = {folder[-1] for folder in self.hints}
        for end, name in enumerate(path, 1):
            trust = self._by_convention(path, end)
            if name in ends:
                trust = max(trust, self._by_hints(path, end))
            if trust > best:
                best, cut = trust, end
        return cut

    def _by_hints(self, path: Parts, end: int) -> Trust:
        if end == 1 and path[0].lower() in (self.repo, *LAYOUT) and not _leads_on(path):
            return Trust.NONE
        hints = (
            trust
            for folder, trust in self.hints.items()
            # A relative path that merely starts with the root's name is likelier to start with the package.
            if _same_folder(folder, path[:end]) and (end > 1 or not _absolute(folder) or _leads_on(path))
        )
        return max(hints, default=Trust.NONE)

    def _by_convention(self, path: Parts, end: int) -> Trust:
        name, mounted = path[end - 1], _absolute(path) and end > 1 and path[1] in MOUNTS
        if name == "testbed":
            return Trust.CONVENTION if end == 1 + _absolute(path) else Trust.SUFFIX
        if mounted and end == 3 and (path[1] == "workspaces" or "__" in name.strip("_")) and len(path) > 3:
            return Trust.TESTED
        if mounted and end == 2 and name != "workspaces":
            return Trust.VISITED if name in ("workspace", "src", "code") else Trust.TESTED
        if name.lower() == self.repo and end < len(path):
            if _absolute(path):
                return Trust.NAMED
            return Trust.NAMED if path[end : end + 1] == (name,) else Trust.NONE
        return Trust.NONE


def _leads_on(path: Parts) -> bool:
    """Whether what follows the first name looks like the top of a repository."""
    return len(path) > 2 and (path[1] == path[0] or path[1] in ("src", "lib"))


def _foreign(path: Parts) -> bool:
    return not INSTALLED.isdisjoint(path) or ".git" in path or bool(_SYSTEM.match(join(path)))


def _guessed_cut(path: Parts) -> int:
    start = 2 if path[1:2] == ("root",) else max(1, len(path) - len(_bare(path)))
    last = len(path) - 1
    while start < last - 1 and path[start].lower() in SHELVES:
        start += 1
    layout = (at for at in range(start + 1, min(last, start + 4)) if path[at] in LAYOUT)
    return next(layout, min(start + 1 + (path[1:2] in (("opt",), ("srv",))), max(last, 1)))


def _clone_folder(arguments: str) -> str:
    words = [word.strip("\"'") for word in arguments.split()]
    plain = [
        word
        for before, word in zip(["", *words], words, strict=False)
        if not word.startswith("-") and before not in _CLONE_OPTIONS and not word.isdigit()
    ]
    if len(plain) > 1:
        return plain[1]
    return plain[0].rstrip("/").rpartition("/")[2].removesuffix(".git") if plain else ""
