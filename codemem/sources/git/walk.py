"""The walk through a repository. In either direction, it ends with the same records for each commit."""

from collections.abc import Collection, Generator, Iterator, Mapping, Sequence
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from types import MappingProxyType

from codemem.model.filters import Filters
from codemem.model.records import READING, History, KnownCommit, Reverted, Skipped
from codemem.plumbing.git import Git
from codemem.sources.git.graph import Graph
from codemem.sources.git.reading import Reading
from codemem.sources.git.repository import open_repository
from codemem.sources.git.reverts import Reverts, Undoing

KNOWN = "already known"
REVERT = "revert, noted on the commit that it undoes"


class Commits:
    def __init__(self, git: Git, graph: Graph, known: Mapping[str, KnownCommit]) -> None:
        self._git, self._graph, self._known = git, graph, dict(known)
        self._current = {sha: known[sha] for sha in graph.parents if self._is_current(sha)}

    def __len__(self) -> int:
        return len(self._graph.parents)

    def __iter__(self) -> Iterator[History | Skipped]:
        """Oldest first, as it happened: before a revert's item, its targets come once more."""
        fates: dict[str, list[Reverted]] = {}
        with closing(Reading(self._git, self._graph, self._current)) as reading:
            reverts = Reverts(self._graph, reading)
            for sha in self._graph.parents:
                for target, revert in _reverts_by(sha, reverts.of(sha)):
                    fates.setdefault(target, []).append(revert)
                    if isinstance(item := self._item(target, fates[target], reading, reverts), History):
                        yield item
                yield self._item(sha, (), reading, reverts)

    def newest_first(self, chosen: Collection[str]) -> Generator[History | Skipped, None, None]:
        """Each comes once, with all its reverts. So does a stored one that has a new one, chosen or not."""
        left = set(chosen)
        fates: dict[str, list[Reverted]] = {}
        with closing(Reading(self._git, self._graph, self._current)) as reading:
            reverts = Reverts(self._graph, reading)
            for sha in reversed(self._graph.parents):
                if not (left or any(target in self._known for target in fates)):
                    return
                for target, revert in _reverts_by(sha, reverts.of(sha)):
                    fates.setdefault(target, []).insert(0, revert)
                fate = fates.pop(sha, [])
                if sha in left:
                    left.remove(sha)
                    yield self._item(sha, fate, reading, reverts)
                elif fate and sha in self._known:
                    item = self._item(sha, fate, reading, reverts)
                    if isinstance(item, History):
                        yield item

    def newest(self, limit: int | None = None, since: Filters | None = None) -> list[str]:
        """The ids of the commits from a time on or after a tag, newest first."""
        shas = list(reversed(self._graph.parents))
        if since and since.tags:
            shas = list(filter(set(since.tags.commits).__contains__, shas))
        elif since and since.since is not None:
            shas = [sha for sha in shas if self._graph.seconds[sha] * 1000 >= since.since]
        return shas[:limit]

    def takes_reading(self, sha: str) -> bool:
        """A merge or a stored commit is passed in no time."""
        return sha not in self._current and len(self._graph.parents[sha]) <= 1

    def _is_current(self, sha: str) -> bool:
        if (known := self._known.get(sha)) is None or known.reading < READING:
            return False
        return known.release is None or not self._graph.releases.is_outdated(sha, known.release)

    def _item(
        self, sha: str, fate: Sequence[Reverted], reading: Reading, reverts: Reverts
    ) -> History | Skipped:
        if (undoing := reverts.of(sha)).message:
            return Skipped(sha, REVERT)
        if sha in self._current and self._current[sha].records > len(fate):
            return Skipped(sha, KNOWN)
        if isinstance(commit := reading.commit(sha), Skipped):
            return commit
        # Older code gave no milliseconds. To give them to one commit now would put it after its successors.
        time = (sha in self._known and self._known[sha].time) or commit.time
        return History(sha, (replace(commit, undoes=undoing.inverse_of, time=time), *fate))


def _reverts_by(sha: str, undoing: Undoing) -> Iterator[tuple[str, Reverted]]:
    return ((target, Reverted(sha, undoing.message, again)) for target, again in undoing.effects.items())


def read_repository(
    path: Path, repo: str, known: Mapping[str, KnownCommit] = MappingProxyType({})
) -> Commits:
    """The commits of HEAD and all local branches, with `repo` as their name.

    `known` has what is stored already, by id. Raises InvalidInput, also while iterating.
    """
    git = open_repository(path)
    return Commits(git, Graph(git, repo), known)
