"""Where the repository begins in a path, worked out from hints and without a checkout.

If a session shows only absolute paths, the root is a guess from the usual layouts.
"""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from enum import IntEnum, auto
from typing import TypeVar

from codemem.distill.edits import folder_layout
from codemem.distill.edits.folder_layout import LAYOUT, holds_projects, is_foreign
from codemem.distill.edits.spellings import Parts, bare, is_absolute, join, same_folder, split
from codemem.model.events import Ran
from codemem.model.records import WorkContext
from codemem.parsing.path_mentions import checkouts_made, paths_from_root, relative_paths
from codemem.parsing.paths import is_temporary

MAX_HINTS = 48
MAX_SCANNED_CHARS = 2000
MAX_NAMESAKES = 16
MAX_STRETCHES = 2000
_STRETCH_NAMES = 3
_WORD = r"""["']?([^\s"';&|<>$`]{1,300})"""
_GIT_DIR = re.compile(r"\bgit -C " + _WORD)
_CD = re.compile(r"\bcd " + _WORD)
_ROOTDIR = re.compile(r"^rootdir: ([^,\n]{1,300})", re.MULTILINE)

Value = TypeVar("Value")


class Trust(IntEnum):
    """Why a folder is taken for the root. Among equals the outermost wins, as work goes on in subfolders."""

    NONE = 0
    LAID_OUT = auto()
    VISITED = auto()
    NAMED = auto()
    RELATIVE = auto()
    """Relative paths were seen to start there."""
    CWD = auto()
    GIT = auto()
    CLONED = auto()
    DIFFED = auto()
    CHECKED = auto()
    """The machine that stored the session had the work tree there."""
    WORKTREE = auto()


@dataclass(slots=True)
class Roots:
    repo: str = ""
    hints: dict[Parts, Trust] = field(default_factory=dict)
    tops: dict[str, None] = field(default_factory=dict)
    """Names at the top of the repository, according to diffs."""
    found: dict[Parts, None] = field(default_factory=dict)
    """The spellings of the root that files were reached by."""
    namesakes: dict[str, tuple[Parts, ...]] = field(default_factory=dict)
    stretches: dict[Parts, Parts] = field(default_factory=dict)
    """A few names in a row from the absolute path of a file, and the folder in which they start."""
    openings: dict[Parts, Trust] = field(default_factory=dict)
    """The first few names of relative paths that were mentioned."""
    cwd: Parts = ()
    awaited: Parts = ()
    """The checkout, if the session began above it."""
    best: Trust = Trust.NONE
    revision: int = 0
    """Grows whenever a path may resolve differently."""

    def copy(self) -> "Roots":
        return replace(
            self,
            hints=dict(self.hints),
            tops=dict(self.tops),
            found=dict(self.found),
            namesakes=dict(self.namesakes),
            stretches=dict(self.stretches),
            openings=dict(self.openings),
        )

    def enter(self, context: WorkContext) -> None:
        name = context.version.repo.rstrip("/").rpartition("/")[2].removesuffix(".git").lower()
        if name and name != self.repo:
            self.repo = name
            self._revise()
        cwd, root = split(context.cwd), split(context.root)
        if len(root) > len(cwd):
            # Any session begun in `/` is above the checkout, so this holds only once a file is met there.
            self.awaited = root
            return
        self._hint(root, Trust.CHECKED)
        if not (root or holds_projects(cwd)):
            self._hint(folder_layout.above_package(cwd), Trust.CWD)
        self.cwd = cwd or self.cwd

    def start(self) -> Parts:
        """The subfolder in which the session began, from the root."""
        cut = self._cut((*self.cwd, "")) if self.cwd else 0
        return self.cwd[cut:] if cut else ()

    def hear(self, request: str) -> None:
        if self.best < Trust.CWD:
            self._mention(relative_paths(request), Trust.RELATIVE)

    def notice(self, ran: Ran) -> None:
        command = ran.command[:MAX_SCANNED_CHARS]
        for folder, is_worktree in checkouts_made(command):
            self._hint(split(folder), Trust.WORKTREE if is_worktree else Trust.CLONED)
        for folder in _GIT_DIR.findall(command):
            self._hint(split(folder), Trust.GIT)
        self._mention(paths_from_root(command, ran.output), Trust.DIFFED)
        if self.best >= Trust.CWD:
            return
        for folder in (ran.directory, *_CD.findall(command)):
            if is_absolute(split(folder)):
                self._suppose(split(folder), Trust.VISITED)
        for folder in _ROOTDIR.findall(ran.output[:MAX_SCANNED_CHARS]):
            self._suppose(split(folder.strip()), Trust.RELATIVE)
        if not is_absolute(split(ran.directory)):
            paths = [*relative_paths(command), *relative_paths(ran.output)]
            self._mention((f"{ran.directory or '.'}/{path}" for path in paths), Trust.RELATIVE)

    def meet(self, path: Parts) -> None:
        """Learn from the path of a file that was read or edited."""
        others = self.namesakes.get(path[-1], ()) if path else ()
        if not path or path in others or is_foreign(path):
            return
        self.namesakes[path[-1]] = (*others[-MAX_NAMESAKES:], path)
        if self.awaited and _is_below(path, self.awaited):
            self._hint(self.awaited, Trust.CHECKED)
        for other in others:
            short, long = sorted((path, other), key=len)
            short = short[self._cut(short) :] or short
            if is_absolute(long) and long[-len(short) :] == short:
                self._suppose(long[: -len(short)], Trust.RELATIVE if len(short) > 1 else Trust.VISITED)
        if not is_absolute(path):
            self._mention([join(path)], Trust.RELATIVE)
        elif not folder_layout.system_depth(path):
            self._note_stretches(path)
            self._suppose(path[: folder_layout.layout_depth(path)], Trust.LAID_OUT)
        if self._find(path):
            self.revision += 1

    def meet_in_diff(self, path: Parts, is_new: bool) -> None:
        """Learn from a path that is known to start at the root."""
        if not path or is_absolute(path):
            return
        longer = [other for other in self.namesakes.get(path[-1], ()) if other[-len(path) :] == path]
        if longer and not is_new and all(self.relative(other) != join(path) for other in longer):
            trust = Trust.DIFFED if len(path) > 1 else Trust.CWD
            self._hint(longer[-1][: -len(path)], trust)
        if len(path) > 1 and not is_new and path[0] not in self.tops and len(self.tops) < MAX_HINTS:
            self.tops[path[0]] = None
            self._revise()
        if not longer:
            self._mention([join(path)], Trust.RELATIVE)

    def relative(self, path: Parts) -> str | None:
        """None for a path outside the repository."""
        if is_foreign(path):
            return None
        if cut := self._cut(path):
            return join(path[cut:])
        if is_absolute(path):
            known = self.best >= Trust.CHECKED or any(is_absolute(r) or len(r) > 1 for r in self.found)
            if known or is_temporary(join(path)) or folder_layout.system_depth(path):
                return None
            return join(path[folder_layout.guessed_depth(path) :])
        if path[:1] == ("..",):
            return None
        beside = any(path[0] in root[:-1] for root in self.found if not is_absolute(root)) if path else False
        return None if beside and path[0] not in self.tops else join(path)

    def _hint(self, folder: Parts, trust: Trust) -> None:
        room = MAX_HINTS * (2 if trust >= Trust.CWD else 1) - len(self.hints)
        is_place = trust == Trust.CHECKED and len(folder) > 1
        is_place |= bare(folder) not in ((), ("/",), ("/", "tmp"))
        if is_place and trust > self.hints.get(folder, Trust.NONE) and (room > 0 or folder in self.hints):
            self.hints[folder] = trust
            self.best = self.best if trust == Trust.WORKTREE else max(self.best, trust)
            self._revise()

    def _is_subfolder(self, folder: Parts, trust: Trust) -> bool:
        return any(other >= trust and _is_below(folder, above) for above, other in self.hints.items())

    def _suppose(self, folder: Parts, trust: Trust) -> None:
        """A hint that holds only for a folder that may well be a repository."""
        if not (holds_projects(folder) or is_temporary(f"{join(folder)}/")):
            self._hint(folder if trust >= Trust.CWD else folder_layout.above_package(folder), trust)

    def _mention(self, paths: Iterable[str], trust: Trust) -> None:
        """Relative paths give the root away once an absolute one runs through the same folders."""
        for text in paths:
            path = split(text)
            folders = path if text.endswith("/") else path[:-1]
            opening = (folders if len(folders) > 1 else path)[:_STRETCH_NAMES]
            if len(opening) < 2 or trust <= self.openings.get(opening, Trust.NONE):
                continue
            _remember(self.openings, opening, trust)
            if folder := self.stretches.get(opening):
                self._suppose(folder, trust)

    def _note_stretches(self, path: Parts) -> None:
        for start in range(2, len(path) - 1):
            for stretch in (path[start : start + 2], path[start : start + _STRETCH_NAMES]):
                if stretch not in self.stretches:
                    _remember(self.stretches, stretch, path[:start])
                    if trust := self.openings.get(stretch):
                        self._suppose(path[:start], trust)

    def _revise(self) -> None:
        self.revision += 1
        self.found = {}
        for paths in self.namesakes.values():
            for path in paths:
                self._find(path)

    def _find(self, path: Parts) -> bool:
        trust, cut = self._weigh(path)
        if trust <= Trust.LAID_OUT or path[:cut] in self.found or len(self.found) >= MAX_HINTS:
            return False
        self.found[path[:cut]] = None
        return True

    def _cut(self, path: Parts) -> int:
        """How many of the path's names lead to the root, going by the best hint; 0 without one."""
        trust, cut = self._weigh(path)
        return 0 if trust == Trust.LAID_OUT and self.found else cut

    def _weigh(self, path: Parts) -> tuple[Trust, int]:
        if not path or (path[0] in self.tops and path[1:2] != path[:1]):
            return Trust.NONE, 0
        cut = folder_layout.worktree_depth(path)
        best = Trust.NAMED if cut else Trust.NONE
        first = cut or folder_layout.system_depth(path)
        least = Trust.CWD if first and not cut else Trust.LAID_OUT
        # A worktree that is named after a branch such as `ann/fix` is one folder deeper.
        last = cut + 1 if cut and self.best < Trust.CWD else len(path)
        if is_absolute(path) and self.best == Trust.CHECKED:
            least = Trust.CWD
        ends = {folder[-1] for folder in self.hints}
        for end in range(max(first, 1), min(last, len(path)) + 1):
            trust = self._by_convention(path, end)
            if path[end - 1] in ends:
                trust = max(trust, self._by_hints(path, end))
            if self.best == Trust.CHECKED and trust in (Trust.GIT, Trust.CLONED, Trust.DIFFED):
                continue  # That is another repository.
            if trust > best and trust >= least:
                best, cut = trust, end
        return best, cut

    def _by_hints(self, path: Parts, end: int) -> Trust:
        if end == 1 and path[0].lower() in (self.repo, *LAYOUT) and not _leads_on(path):
            return Trust.NONE
        hints = (
            trust
            for folder, trust in self.hints.items()
            # A relative path that merely starts with the root's name is likelier to start with the package.
            if same_folder(folder, path[:end])
            and (end > 1 or not is_absolute(folder) or _leads_on(path))
            and (is_absolute(path) or not self._is_subfolder(folder, trust))
        )
        return max(hints, default=Trust.NONE)

    def _by_convention(self, path: Parts, end: int) -> Trust:
        name = path[end - 1]
        if end in (2, 3) and folder_layout.is_mount(path) and end < len(path):
            if not folder_layout.may_hold_projects(path[1]):
                if end == 2 and self.best < Trust.CWD and (path[:2] in self.found or not self.found):
                    return Trust.RELATIVE
            elif end == 2:
                return Trust.NONE if name == "workspaces" else Trust.VISITED
            elif path[1] == "workspaces" or "__" in name.strip("_"):  # As in `owner__name`.
                return Trust.RELATIVE
        if name.lower() == self.repo and end < len(path):
            if is_absolute(path):
                return Trust.NAMED
            return Trust.NAMED if path[end : end + 1] == (name,) else Trust.NONE
        return Trust.NONE


def _is_below(path: Parts, folder: Parts) -> bool:
    return len(path) > len(folder) and path[: len(folder)] == folder


def _leads_on(path: Parts) -> bool:
    """Whether what follows the first name looks like the top of a repository."""
    return len(path) > 2 and (path[1] == path[0] or path[1] in ("src", "lib"))


def _remember(known: dict[Parts, Value], key: Parts, value: Value) -> None:
    known[key] = value
    if len(known) > MAX_STRETCHES:
        del known[next(iter(known))]
