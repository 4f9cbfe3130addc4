"""Single commits, read in any order."""

from collections.abc import Callable, Mapping
from typing import TypeVar

from cachetools import LRUCache

from codemem.model.records import READING, Commit, KnownCommit, Skipped
from codemem.plumbing.git import Git, Stopped
from codemem.sources.git.changes import changes_of
from codemem.sources.git.graph import Graph
from codemem.sources.git.inverses import Inverses
from codemem.sources.git.noise import BOUNDARY, MERGE
from codemem.sources.git.objects import Header, Objects
from codemem.sources.git.patches import Patch, Patches

NOT_FETCHED = "contents not in this partial clone"

_PROMISORS = r"^(extensions\.partialclone|remote\..*\.promisor)$"
_KEPT_COMMITS, _KEPT_LINES = 100, 200_000

_Part = TypeVar("_Part")


class Reading:
    """`current` has the commits that are stored already and need no new reading."""

    def __init__(self, git: Git, graph: Graph, current: Mapping[str, KnownCommit]) -> None:
        self._graph, self._current = graph, current
        self._is_partial = bool(git.lines("config", "--get-regexp", _PROMISORS))
        self._objects, self._patches = Objects(git), Patches(git)
        self._inverses = Inverses(
            graph,
            lambda sha: self._if_fetched(self._patches.paths_of, sha),
            lambda sha: self._if_fetched(self._patches_of, sha),
        )
        self._headers: LRUCache[str, Header] = LRUCache(_KEPT_COMMITS)
        self._commits: LRUCache[str, Commit | Skipped] = LRUCache(_KEPT_COMMITS)
        # Going back in time, a diff is compared with later ones before its own turn comes.
        self._diffs: LRUCache[str, list[Patch]] = LRUCache(_KEPT_LINES, _lines_in)

    def commit(self, sha: str) -> Commit | Skipped:
        if sha not in self._commits:
            self._commits[sha] = self._read(sha)
        return self._commits[sha]

    def message(self, sha: str) -> str:
        return self._header(sha).message

    def is_worth_keeping(self, sha: str) -> bool:
        return sha in self._current or isinstance(self.commit(sha), Commit)

    def inverse_of(self, sha: str, is_revert: Callable[[str], bool]) -> tuple[str, ...]:
        if sha in self._current:
            return self._current[sha].undoes
        if not self.is_worth_keeping(sha):
            return ()
        return self._inverses.undone_by(sha, self.message(sha), is_revert)

    def close(self) -> None:
        self._objects.close()
        self._patches.close()

    def _read(self, sha: str) -> Commit | Skipped:
        if reason := self._why_no_diff(sha):
            return Skipped(sha, reason)
        header = self._header(sha)
        try:
            changes = changes_of(header.message, self._patches_of(sha), self._objects)
        except Stopped:
            if not self._is_partial:
                raise
            return Skipped(sha, NOT_FETCHED)
        if isinstance(changes, str):
            return Skipped(sha, changes)
        version = self._graph.version(sha, (change.path for change in changes if change.hunks))
        time = header.time and header.time + self._graph.turn(sha)
        return Commit(header.message, changes, version, time, reading=READING, author=header.author)

    def _why_no_diff(self, sha: str) -> str:
        if parents := self._graph.parents[sha]:
            return MERGE if len(parents) > 1 else ""
        return BOUNDARY if self._header(sha).has_parent else ""

    def _header(self, sha: str) -> Header:
        if sha not in self._headers:
            self._headers[sha] = self._objects.header(sha)
        return self._headers[sha]

    def _patches_of(self, sha: str) -> list[Patch]:
        if (patches := self._diffs.get(sha)) is None:
            patches = self._patches.of(sha)
            if _lines_in(patches) <= _KEPT_LINES:
                self._diffs[sha] = patches
        return patches

    def _if_fetched(self, read: Callable[[str], list[_Part]], sha: str) -> list[_Part]:
        try:
            return [] if self._why_no_diff(sha) else read(sha)
        except Stopped:
            if not self._is_partial:
                raise
            return []


def _lines_in(patches: list[Patch]) -> int:
    return 1 + len(patches) + sum(len(hunk.lines) for patch in patches for hunk in patch.change.hunks)
