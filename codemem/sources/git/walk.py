"""The walk through a repository, oldest commit first."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from types import MappingProxyType
from typing import TypeVar

from codemem.model.records import READING, Commit, History, KnownCommit, Reverted, Skipped
from codemem.plumbing.git import Git, Stopped
from codemem.sources.git.changes import changes_of
from codemem.sources.git.graph import Graph
from codemem.sources.git.inverses import Inverses
from codemem.sources.git.noise import BOUNDARY, MERGE
from codemem.sources.git.objects import Header, Objects
from codemem.sources.git.patches import Patch, Patches
from codemem.sources.git.repository import open_repository
from codemem.sources.git.reverts import Reverts

KNOWN = "already known"
REVERT = "revert, noted on the commit that it undoes"
NOT_FETCHED = "contents not in this partial clone"

_PROMISORS = r"^(extensions\.partialclone|remote\..*\.promisor)$"

_Part = TypeVar("_Part")


class Commits:
    """One item for each commit, which `len` counts; before a revert's, its targets come once more."""

    def __init__(self, git: Git, graph: Graph, known: Mapping[str, KnownCommit]) -> None:
        self._git, self._graph, self._known = git, graph, known
        self._is_partial = bool(git.lines("config", "--get-regexp", _PROMISORS))

    def __len__(self) -> int:
        return len(self._graph.parents)

    def __iter__(self) -> Iterator[History | Skipped]:
        with closing(Objects(self._git)) as objects, closing(Patches(self._git)) as patches:
            walk = _Walk(self._graph, dict(self._known), objects, patches, self._is_partial)
            for sha in self._graph.parents:
                yield from walk.step(sha)


class _Walk:
    def __init__(
        self,
        graph: Graph,
        known: dict[str, KnownCommit],
        objects: Objects,
        patches: Patches,
        is_partial: bool,
    ) -> None:
        self._graph, self._known, self._is_partial = graph, known, is_partial
        self._objects, self._patches = objects, patches
        self._reverts = Reverts(graph)
        self._inverses = Inverses(graph, self._paths_of, self._diff_of)

    def step(self, sha: str) -> Iterator[History | Skipped]:
        header = self._objects.header(sha)
        if undone := self._reverts.meet(sha, header.message):
            self._inverses.pass_unread(sha)
            yield from self._once_more(undone)
            yield Skipped(sha, REVERT)
            return
        item: History | Skipped
        if self._is_known(sha):
            self._inverses.pass_unread(sha)
            item = Skipped(sha, KNOWN)
        else:
            commit, patches = self._read(sha, header)
            if isinstance(commit, Skipped):
                if commit.reason not in (MERGE, BOUNDARY, NOT_FETCHED):
                    self._inverses.pass_unread(sha)
                yield commit
                return
            undoes = self._inverses.undone_by(sha, header, patches, self._reverts.is_revert)
            self._known[sha] = KnownCommit(1, commit.version.release, undoes, READING)
            item = History(sha, (replace(commit, undoes=undoes),))
        self._reverts.keep(sha)
        # Its message stays in its own memory alone, so that forgetting that leaves none of it.
        yield from self._once_more(self._reverts.undo(sha, self._known[sha].undoes))
        yield item

    def _is_known(self, sha: str) -> bool:
        if (known := self._known.get(sha)) is None or known.reading < READING:
            return False
        return known.release is None or not self._graph.releases.is_outdated(sha, known.release)

    def _once_more(self, undone: Mapping[str, tuple[Reverted, ...]]) -> Iterator[History]:
        for target, fate in undone.items():
            if (known := self._known[target]).records <= len(fate):
                commit, _ = self._read(target, self._objects.header(target))
                if isinstance(commit, Commit):
                    yield History(target, (replace(commit, undoes=known.undoes), *fate))

    def _read(self, sha: str, header: Header) -> tuple[Commit | Skipped, list[Patch]]:
        parents = self._graph.parents[sha]
        if len(parents) > 1:
            return Skipped(sha, MERGE), []
        if header.has_parent and not parents:
            return Skipped(sha, BOUNDARY), []
        try:
            changes = changes_of(header.message, patches := self._patches.of(sha), self._objects)
        except Stopped:
            if not self._is_partial:
                raise
            return Skipped(sha, NOT_FETCHED), []
        if isinstance(changes, str):
            return Skipped(sha, changes), []
        version = self._graph.version(sha, (change.path for change in changes if change.hunks))
        return Commit(
            header.message, changes, version, header.time, reading=READING, author=header.author
        ), patches

    def _paths_of(self, sha: str) -> list[str]:
        return self._if_fetched(self._patches.paths_of, sha)

    def _diff_of(self, sha: str) -> tuple[Header, list[Patch]]:
        return self._objects.header(sha), self._if_fetched(self._patches.of, sha)

    def _if_fetched(self, read: Callable[[str], list[_Part]], sha: str) -> list[_Part]:
        try:
            return read(sha)
        except Stopped:
            if not self._is_partial:
                raise
            return []


def read_repository(
    path: Path, repo: str, known: Mapping[str, KnownCommit] = MappingProxyType({})
) -> Commits:
    """The commits of HEAD and all local branches, with `repo` as their name.

    `known` has what is stored already, by id. Raises InvalidInput, also while iterating.
    """
    git = open_repository(path)
    return Commits(git, Graph(git, repo), known)
