"""Which of the files that an agent created belong to the fix, and which only served the work."""

import re
from collections.abc import Collection, Mapping
from enum import Enum, auto
from functools import lru_cache

from codemem.model.episodes import FileChange
from codemem.parsing.paths import role

CONVENTIONAL_TOPS = frozenset(
    {"src", "lib", "tests", "test", "testing", "spec", "docs", "doc", ".github", "changelog"}
)
_LITTER = re.compile(
    r"\.(bak\d*|backup|orig|original|old|new|rej|tmp|temp|swp|patch|diff|log|pyc|sqlite3?|db)$|~$"
    r"|(^|[/_.-])(repro|reproduce|reproduction|reproducer|scratch|preds)([/_.\d-]|$)"
    r"|_(backup|bak|orig|original|fixed|patched)\.\w+$|(^|/)(__pycache__|\.pytest_cache|\.?venv)/"
    r"|^(tmp|temp)[/_.]|(^|/)(test_(issue|bug|fix|the_fix|my_fix)|(debug|verify)_(issue|fix))\.\w+$",
    re.IGNORECASE,
)
_AID = re.compile(
    r"(^|[/_.-])(test\w*|debug|verify|verification|check|fix|fixes|patch|apply|issue|bug|demo|mre|summary"
    r"|solution|predictions?|output|notes|changes|explanation|analysis|analyze|inspect|trace)([/_.\d-]|$)",
    re.IGNORECASE,
)
_THROWAWAY = re.compile(r"(test|debug|demo|issue|bug)[_-]|test_?(app|project)")
_PROJECT_FILE = re.compile(
    r"(readme|changelog|license|contributing|makefile|dockerfile|pyproject|package|tsconfig|cargo|go"
    r"|requirements[\w-]*|\.[\w-]+)(\.(md|rst|txt|toml|json|ya?ml|mod|sum|lock|js))?",
    re.IGNORECASE,
)
_IMPORTING = re.compile(r"\b(import|require|include|use|mod|from|source)\b")


class _Kind(Enum):
    LITTER = auto()
    AID = auto()
    STRAY = auto()
    PART = auto()


def is_litter(path: str) -> bool:
    """Whether the name alone gives a new file away."""
    return _kind(path, False, True) is _Kind.LITTER


def scratch_among(changes: Mapping[str, FileChange], tops: Collection[str], worked: bool) -> set[str]:
    """`tops` are the folders in which old files were seen; `worked` is false for a bare patch."""
    kinds = {
        path: _kind(path, path.partition("/")[0] in tops, worked) if change.status == "added" else _Kind.PART
        for path, change in changes.items()
    }
    parts = [path for path, kind in kinds.items() if kind is _Kind.PART]
    strays = [path for path, kind in kinds.items() if kind is _Kind.STRAY]
    if any(changes[path].status != "added" and role(path) == "source" for path in parts):
        imports = _imported_words([changes[path] for path in parts]) if strays else set()
        strays = [path for path in strays if _module(path) in imports]
    built = {_module(path) for path in strays}
    tests = [
        path for path in kinds if kinds[path] is _Kind.AID and _module(path).removeprefix("test_") in built
    ]
    return set(kinds).difference(parts, strays, tests)


@lru_cache(maxsize=4096)
def _kind(path: str, in_known_folder: bool, worked: bool) -> _Kind:
    top, nested, _ = path.partition("/")
    if _LITTER.search(path):
        return _Kind.LITTER
    # Reading a throwaway project's output makes its folder look old.
    is_old = in_known_folder and not _THROWAWAY.match(top)
    if (nested and (is_old or top in CONVENTIONAL_TOPS)) or _PROJECT_FILE.fullmatch(path):
        return _Kind.PART
    if _AID.search(top):
        return _Kind.AID if worked or not nested else _Kind.PART
    return _Kind.STRAY if worked else _Kind.PART


def _module(path: str) -> str:
    return path.partition("/")[0].partition(".")[0]


def _imported_words(changes: list[FileChange]) -> set[str]:
    lines = (line[:200] for change in changes for hunk in change.hunks for line in hunk.added)
    return {word for line in lines if _IMPORTING.search(line) for word in re.findall(r"[\w-]+", line)}
