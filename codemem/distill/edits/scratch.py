"""Which of the files that an agent created belong to the fix, and which only served the work.

What became of a file decides: whether it was committed, is used by the changed code, or was run by hand.
Its name and place speak only where the history says nothing more.
"""

import re
from collections.abc import Collection, Iterable, Mapping
from enum import Enum, auto
from functools import lru_cache

from codemem.distill.edits.tracked import Tracked
from codemem.model.episodes import FileChange
from codemem.parsing.languages import language_of
from codemem.parsing.paths import role

_CONVENTIONAL_TOPS = frozenset(
    {"src", "lib", "tests", "test", "testing", "spec", "docs", "doc", "changelog", ".github"}
)
_RUN_BY_HAND = frozenset({"scripts", "migrations", "db"})
_BY_PRODUCT = re.compile(
    r"\.(bak\d*|backup|orig|original|old|new|rej|tmp|temp|swp|pyc)$|~$"
    r"|(^|/)(__pycache__|\.pytest_cache|\.?venv)/|^(tmp|temp)[/_.]"
)
_OUTPUT = re.compile(r"\.(patch|diff|log|sqlite3?|db)$|_(backup|bak|orig|original|fixed|patched)\.\w+$")
_PROBE = re.compile(
    r"(^|[_.-])(repro|reproduce|reproduction|reproducer|scratch)([_.\d-]|$)"
    r"|^(test_(issue|bug|fix|the_fix|my_fix)|(debug|verify)_(issue|fix))\.\w+$"
)
_AID = re.compile(
    r"(^|[_.-])(test\w*|debug|verify|verification|check|fix|fixes|patch|apply|issue|bug|demo|mre|summary"
    r"|output|notes|changes|explanation|analysis|analyze|inspect|trace)([_.\d-]|$)"
)
_THROWAWAY = re.compile(r"(test|debug|demo|issue|bug)[_-]|test_?(app|project)")
_PROJECT_FILE = re.compile(
    r"(readme|changelog|license|contributing|makefile|pyproject|package|tsconfig|cargo|go|claude|agents"
    r"|(docker-)?compose|requirements[\w-]*)(\.(md|rst|txt|toml|json|ya?ml|mod|sum|lock|js))?"
    r"|(\.|dockerfile)[^/]*|[^/]+\.(example|sample|config\.[cm]?[jt]s)"
)
_IMPORTING = re.compile(r"\b(import|require|include|use|mod|from|source)\b")
_COMMON_NAMES = frozenset({"__init__.py", "index.js", "index.ts", "mod.rs"})
_WORD = re.compile(r"[\w-]+")
_FILE_NAME = re.compile(r"(?<![\w.-])[\w.-]++")
_HUMP = re.compile(r"(?<=[a-z])(?=[A-Z])")
_DIFF = re.compile(r"diff --git |--- a/|@@ -\d")
_MAX_LINE_CHARS = 200
_OPENING_LINES = 12
_OPENING_CHARS = 500


class _Kind(Enum):
    LITTER = auto()
    AID = auto()
    """Scratch, unless the fix uses it or it tests what was built."""
    STRAY = auto()
    """Scratch, unless the fix uses it or it is all that was built."""
    APART = auto()
    """Written into a folder of which nothing else is known. It counts unless it was a place for trials."""
    PART = auto()


@lru_cache(maxsize=4096)
def is_litter(path: str) -> bool:
    """Whether the name alone gives a new file away."""
    top, nested, _ = _spelled_out(path).partition("/")
    return bool(
        _BY_PRODUCT.search(path.lower()) or _PROBE.search(top) or (not nested and _OUTPUT.search(top))
    )


def is_probe(path: str) -> bool:
    """Whether it is named like a reproduction. That counts only for a file of which no more is known."""
    return bool(_PROBE.search(_spelled_out(path).rpartition("/")[2]))


def scratch_among(
    changes: Mapping[str, FileChange], files: Mapping[str, Tracked], tops: Collection[str], worked: bool
) -> set[str]:
    """`tops` are the folders in which old files were seen; `worked` is false for a bare patch."""
    kinds: dict[_Kind, list[str]] = {kind: [] for kind in _Kind}
    for path, change in changes.items():
        file = files[path]
        is_sure = change.status != "added" or file.kept
        in_old_folder = path.partition("/")[0] in tops
        if not is_sure and _holds_diff(change) and role(path) != "test":
            kinds[_Kind.AID].append(path)
            continue
        kinds[_Kind.PART if is_sure else _kind(path, in_old_folder, worked, file.written, file.run)].append(
            path
        )
    parts, strays, aids = kinds[_Kind.PART], kinds[_Kind.STRAY], kinds[_Kind.AID]
    if apart := kinds[_Kind.APART]:
        probes = (changes[path] for path in (*strays, *aids))
        tried = {_module(path) for path in apart if files[path].run} | _used_by(probes)
        parts += (path for path in apart if _module(path) not in tried)
        strays += (path for path in apart if _module(path) in tried)
    mended = any(changes[path].status != "added" and role(path) == "source" for path in parts)
    users = (changes[path] for path in parts if role(path) != "test")
    used = _used_by(users) if aids or (strays and mended) else set()
    strays = [path for path in strays if not mended or _is_used(path, used)]
    built = {_module(path) for path in strays}
    aids = [
        path
        for path in aids
        if _module(path).removeprefix("test_") in built or (not files[path].run and _is_used(path, used))
    ]
    return set(changes).difference(parts, strays, aids)


@lru_cache(maxsize=4096)
def _kind(path: str, in_old_folder: bool, worked: bool, written: bool, run: bool) -> _Kind:
    if is_litter(path):
        return _Kind.LITTER
    words = _spelled_out(path)
    (top, nested, _), name = words.partition("/"), words.rpartition("/")[2]
    if (_PROBE.search(name) and (run or not written)) or (_OUTPUT.search(name) and role(path) != "test"):
        return _Kind.AID
    # Reading a throwaway project's output makes its folder look old.
    is_old = (in_old_folder and not _THROWAWAY.match(top)) or top in _CONVENTIONAL_TOPS
    is_old |= written and top in _RUN_BY_HAND
    if (nested and is_old) or _PROJECT_FILE.fullmatch(path.lower()):
        return _Kind.PART
    if _AID.search(top):
        return _Kind.AID if worked or not nested else _Kind.PART
    if not worked:
        return _Kind.PART
    is_aid = any(map(_AID.search, words.split("/")))
    return _Kind.APART if nested and not is_aid and (written or "/migrations/" in path) else _Kind.STRAY


def _holds_diff(change: FileChange) -> bool:
    """A patch that was saved or handed in is a copy of the work, and no part of it."""
    opening = "\n".join(
        line[:_OPENING_CHARS] for hunk in change.hunks[:1] for line in hunk.lines[:_OPENING_LINES]
    )
    return language_of(change.path) is None and bool(_DIFF.search(opening))


def _spelled_out(path: str) -> str:
    return _HUMP.sub("_", path).lower()


def _module(path: str) -> str:
    return path.partition("/")[0].partition(".")[0]


def _is_used(path: str, used: Collection[str]) -> bool:
    name = path.rpartition("/")[2]
    if name in _COMMON_NAMES:
        return _module(path) in used
    is_nested_aid = "/" in path and any(rule.search(_spelled_out(name)) for rule in (_PROBE, _OUTPUT))
    return (name.partition(".")[0] if is_nested_aid else _module(path)) in used or (
        "." in name and name in used
    )


def _used_by(changes: Iterable[FileChange]) -> set[str]:
    """The modules that the added lines import, and the files that they name."""
    used: set[str] = set()
    for change in changes:
        for line in (line[:_MAX_LINE_CHARS] for hunk in change.hunks for line in hunk.added):
            if _IMPORTING.search(line):
                used.update(_WORD.findall(line))
            if role(change.path) in ("source", "config") and not change.path.endswith("ignore"):
                used.update(name for name in _FILE_NAME.findall(line) if "." in name)
    return used
