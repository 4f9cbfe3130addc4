"""Which earlier commits a commit undoes, told by its diff."""

import re
from bisect import bisect_left, insort
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice

from cachetools import LRUCache

from codemem.model.episodes import Hunk
from codemem.parsing.paths import role
from codemem.sources.git.graph import Graph
from codemem.sources.git.patches import Patch

_WINDOW = 1_000
_LATEST_A_FILE = 20
_MAX_LINES = 4_000
_SMALL_LINES = 4
_DAY = 86_400
# How long a change may have stood for its removal to be a revert, when the message does not say that it is.
_SMALL_DAYS, _ONE_SIDED_DAYS, _REWRITE_DAYS = 14, 30, 180
# The share of the earlier change that must be undone, and the share of the later one that must do so.
_UNDONE, _UNDOING = 0.9, 0.8
_UNDONE_IF_SAID, _UNDOING_IF_SAID = 0.7, 0.3
_NEW_IF_SAID = 0.5  # New lines for each that is undone.
_IN_DELETED_FILES = 0.9
_SAYS_SO = re.compile(
    r"\b(?:revert\w{0,3}|undo|roll(?:s|ed|ing)? ?back|back(?:s|ed|ing)? ?out|re-?land|re-?apply)\b", re.I
)
_WORD = re.compile(r"\w")
_SETTING = re.compile(
    r"\b(?:true|false|on|off|yes|no|enabled?|disabled?|[01]|[0-9a-f]{7,64})\b(?!\.\d)"
    r"|\d{1,9}(?:\.\d{1,9}){1,3}(?:[-.]?[a-z]{1,10}\.?\d{0,9})?|(?<=@v)\d{1,4}",
    re.IGNORECASE,
)
_LAYOUT = str.maketrans("", "", " \t\r\n\f'\"`\\,;()")

_Lines = Counter[int]
"""By the hash of a path and a line: how often it was added, less how often it was removed."""


@dataclass(frozen=True, slots=True)
class _Change:
    lines: _Lines
    paths: frozenset[str]
    is_routine: bool
    """No source changed but for versions, switches and layout, which go back and forth with nothing wrong."""
    is_tidying: bool
    """It deletes whole files and little more, or moves code to other files."""
    second: int


class Inverses:
    """Commits may be asked about in any order. An earlier one's diff is read only if it shares a file."""

    def __init__(
        self,
        graph: Graph,
        paths_of: Callable[[str], Sequence[str]],
        patches_of: Callable[[str], Sequence[Patch]],
    ) -> None:
        self._graph, self._paths_of, self._patches_of = graph, paths_of, patches_of
        self._shas = [sha for sha, parents in graph.parents.items() if len(parents) <= 1]
        self._positions = {sha: position for position, sha in enumerate(self._shas)}
        self._is_listed = bytearray(len(self._shas))
        self._by_path: defaultdict[str, list[int]] = defaultdict(list)
        self._changes: LRUCache[str, _Change] = LRUCache(2 * _WINDOW)

    def undone_by(self, sha: str, message: str, is_revert: Callable[[str], bool]) -> tuple[str, ...]:
        """The commits that it undoes, newest first."""
        change = self._change_of(sha)
        is_said = bool(_SAYS_SO.search(message.partition("\n")[0]))
        may_be_revert = is_said or not (change.is_routine or change.is_tidying)
        return tuple(self._targets(sha, change, is_said, is_revert)) if may_be_revert else ()

    def _change_of(self, sha: str) -> _Change:
        if sha not in self._changes:
            self._changes[sha] = _change(self._patches_of(sha), self._graph.seconds[sha])
        return self._changes[sha]

    def _candidates(self, sha: str, change: _Change, is_said: bool) -> Iterator[tuple[str, _Change]]:
        end = self._positions[sha]
        start = max(0, end - _WINDOW)
        while (unlisted := self._is_listed.find(False, start, end)) >= 0:
            for path in self._paths_of(self._shas[unlisted]):
                insort(self._by_path[path], unlisted)
            self._is_listed[unlisted] = True
        earlier: set[int] = set()
        for positions in (self._by_path.get(path, []) for path in change.paths):
            earlier.update(
                positions[bisect_left(positions, start) : bisect_left(positions, end)][-_LATEST_A_FILE:]
            )
        for name in map(self._shas.__getitem__, sorted(earlier, reverse=True)):
            if is_said or change.second - self._graph.seconds[name] <= _REWRITE_DAYS * _DAY:
                yield name, self._change_of(name)

    def _targets(
        self, sha: str, change: _Change, is_said: bool, is_revert: Callable[[str], bool]
    ) -> list[str]:
        """Peel earlier commits off the change. One that rewrote another's lines comes off only with it."""
        enough = _UNDONE_IF_SAID if is_said else _UNDONE
        found: list[str] = []
        group: list[str] = []
        rest, together = change.lines, _Lines()
        for name, earlier in self._candidates(sha, change, is_said) if rest else ():
            if rest.keys().isdisjoint(earlier.lines) and together.keys().isdisjoint(earlier.lines):
                continue
            if not (is_said or _is_recent(earlier, change)):
                continue
            undone = _undone(earlier.lines, rest)
            # A change that comes back with a correction leaves its first version reverted.
            if undone == 1 or (undone >= enough and not is_revert(name)):
                if self._graph.is_ancestor(name, sha):
                    found, rest = [*found, name], _sum(rest, earlier.lines)
            elif _undone(+earlier.lines, _sum(rest, together)) >= _UNDONE and not is_revert(name):
                group, together = [*group, name], _sum(together, earlier.lines)
                if _undone(together, rest) >= enough and all(self._graph.is_ancestor(x, sha) for x in group):
                    found, rest, group, together = [*found, *group], _sum(rest, together), [], _Lines()
            if not rest:
                break
        if rest and (any(map(is_revert, found)) or not _is_little(rest, change.lines, is_said)):
            return []
        return found


def _is_little(rest: _Lines, whole: _Lines, is_said: bool) -> bool:
    """Whether what a commit does beside undoing leaves it a revert. New lines may do the same another way."""
    undoing = _size(whole) - _size(rest)
    if is_said:
        return undoing >= _UNDOING_IF_SAID * _size(whole) and _size(+rest) <= _NEW_IF_SAID * undoing
    return undoing >= _UNDOING * _size(whole) and not +rest


def _change(patches: Sequence[Patch], second: int) -> _Change:
    """A revert may keep the tests and add to the changelog, so those count only where there is no more."""
    changes = [patch.change for patch in patches if not patch.is_generated]
    changes = [each for each in changes if role(each.path) in ("source", "config")] or changes
    changed = (
        (change.path, text, 1 if line[0] == "+" else -1)
        for change in changes
        for hunk in change.hunks
        for line in hunk.lines
        if line[:1] in "+-" and _WORD.search(text := "".join(line[1:].split()))
    )
    rows = list(islice(changed, _MAX_LINES + 1))
    if len(rows) > _MAX_LINES:
        return _Change(_Lines(), frozenset(), False, False, 0)
    lines = _Lines()
    for path, text, sign in rows:
        lines[hash((path, text))] += sign
    return _Change(
        _sum(lines, _Lines()),
        frozenset(path for path, _, _ in rows),
        all(_is_routine(hunk) for each in changes if role(each.path) == "source" for hunk in each.hunks),
        _is_tidying(rows, patches),
        second,
    )


def _is_tidying(rows: Sequence[tuple[str, str, int]], patches: Sequence[Patch]) -> bool:
    deleted = {patch.change.path for patch in patches if patch.change.status == "deleted"}
    if sum(path in deleted for path, _, _ in rows) >= _IN_DELETED_FILES * len(rows):
        return True
    added_to = {
        "".join(line.split()): patch.change.path
        for patch in patches
        for hunk in patch.change.hunks
        for line in hunk.added
    }
    moved = [added_to.get(text, path) != path for path, text, sign in rows if sign < 0]
    return 2 * sum(moved) > len(moved)


def _is_routine(hunk: Hunk) -> bool:
    if not (hunk.added and hunk.removed):
        return not "".join(hunk.added + hunk.removed).translate(_LAYOUT)
    new, old = (_SETTING.sub("", "\n".join(lines)).translate(_LAYOUT) for lines in (hunk.added, hunk.removed))
    return new == old


def _is_recent(earlier: _Change, later: _Change) -> bool:
    """Code that is taken out after it has served was no failed attempt."""
    if _size(earlier.lines) <= _SMALL_LINES:
        days = _SMALL_DAYS
    else:
        days = _REWRITE_DAYS if +earlier.lines and -earlier.lines else _ONE_SIDED_DAYS
    return not earlier.is_routine and later.second - earlier.second <= days * _DAY


def _undone(earlier: _Lines, later: _Lines) -> float:
    """The share of the earlier lines that the later ones take back."""
    back = sum(
        min(abs(count), abs(later[line])) for line, count in earlier.items() if count * later[line] < 0
    )
    return back / max(_size(earlier), 1)


def _sum(one: _Lines, other: _Lines) -> _Lines:
    return _Lines({line: count for line in (*one, *other) if (count := one[line] + other[line])})


def _size(lines: _Lines) -> int:
    return sum(map(abs, lines.values()))
