"""The walk through a repository, oldest commit first."""

from collections.abc import Iterator, Mapping
from contextlib import closing
from pathlib import Path
from types import MappingProxyType

from codemem.model.records import Commit, History, Skipped
from codemem.plumbing.git import Git, Stopped
from codemem.sources.git.changes import changes_of
from codemem.sources.git.graph import Graph
from codemem.sources.git.noise import BOUNDARY, MERGE
from codemem.sources.git.objects import Header, Objects
from codemem.sources.git.patches import Patches
from codemem.sources.git.repository import open_repository
from codemem.sources.git.reverts import Reverts

KNOWN = "already known"
REVERT = "revert, noted on the commit that it undoes"
NOT_FETCHED = "contents not in this partial clone"

_PROMISORS = r"^(extensions\.partialclone|remote\..*\.promisor)$"


class Commits:
    """One item for each commit, which `len` counts; before a revert's, its targets come once more."""

    def __init__(self, git: Git, graph: Graph, known: Mapping[str, int]) -> None:
        self._git, self._graph, self._known = git, graph, known
        self._is_partial = bool(git.lines("config", "--get-regexp", _PROMISORS))

    def __len__(self) -> int:
        return len(self._graph.parents)

    def __iter__(self) -> Iterator[History | Skipped]:
        reverts = Reverts(self._graph)
        with closing(Objects(self._git)) as objects, closing(Patches(self._git)) as patches:
            for sha in self._graph.parents:
                header = objects.header(sha)
                if undone := reverts.meet(sha, header.message):
                    for target, fate in undone.items():
                        if self._known.get(target, 0) <= len(fate):
                            read = self._read(target, objects.header(target), objects, patches)
                            yield from [History(target, (read, *fate))] if isinstance(read, Commit) else []
                    yield Skipped(sha, REVERT)
                elif self._known.get(sha):
                    reverts.keep(sha)
                    yield Skipped(sha, KNOWN)
                elif isinstance(read := self._read(sha, header, objects, patches), Commit):
                    reverts.keep(sha)
                    yield History(sha, (read,))
                else:
                    yield read

    def _read(self, sha: str, header: Header, objects: Objects, patches: Patches) -> Commit | Skipped:
        parents = self._graph.parents[sha]
        if len(parents) > 1:
            return Skipped(sha, MERGE)
        if header.has_parent and not parents:
            return Skipped(sha, BOUNDARY)
        try:
            changes = changes_of(header.message, patches.of(sha), objects)
        except Stopped:
            if not self._is_partial:
                raise
            return Skipped(sha, NOT_FETCHED)
        if isinstance(changes, str):
            return Skipped(sha, changes)
        return Commit(header.message, changes, self._graph.version(sha), header.time)


def read_repository(path: Path, repo: str, known: Mapping[str, int] = MappingProxyType({})) -> Commits:
    """The commits of HEAD and all local branches, with `repo` as their name.

    `known` has the number of records already stored for each id. Raises InvalidInput, also while iterating.
    """
    git = open_repository(path)
    return Commits(git, Graph(git, repo), known)
