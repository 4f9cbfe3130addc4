"""Which commits there are, in which order, and the branch and release that each belongs to."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence

from codemem.model.episodes import Version
from codemem.plumbing.git import Git
from codemem.sources.git.releases import Releases

_MAIN_BRANCHES = ("main", "master", "trunk", "develop")

Parents = dict[str, tuple[str, ...]]
"""Oldest first, and no commit before its parents."""


class Graph:
    def __init__(self, git: Git, repo: str, revisions: Sequence[str] = ()) -> None:
        """The commits of `revisions`, by default of HEAD and all local branches."""
        self._git, self._repo = git, repo
        head = git.lines("rev-parse", "--quiet", "--verify", "HEAD")
        chosen = ("--end-of-options", *revisions) if revisions else ("--branches", *head)
        self.parents, self.seconds = _listed(git, *chosen)
        self._turns = _turns(self.seconds)
        whole = self.parents
        if revisions:
            inner = {parent for parents in self.parents.values() for parent in parents}
            tips = (sha for sha in self.parents if sha not in inner)
            whole, _ = _listed(git, "--branches", *head, *tips)
        self._branches = _branches(git, whole)
        self.releases = Releases(whole, _refs(git, "refs/tags"), (repo.rpartition("/")[2], git.folder.name))

    def branch(self, sha: str) -> str:
        return self._branches.get(sha, "")

    def turn(self, sha: str) -> int:
        """How many earlier commits were made in the same second, as a rebase makes them."""
        return self._turns[sha]

    def version(self, sha: str, paths: Iterable[str] = ()) -> Version:
        """`paths` are the files that the commit changed."""
        return Version(self._repo, sha, self.branch(sha), self.releases.of(sha, paths))

    def is_ancestor(self, earlier: str, later: str) -> bool:
        return (
            earlier in self.parents[later]
            or not self._git.call("merge-base", "--is-ancestor", earlier, later).status
        )

    def brought_by(self, sha: str) -> list[str]:
        """The commits that a merge brought in, oldest first; of any other commit, itself."""
        first, *merged = self.parents[sha] or ("",)
        return list(_listed(self._git, *merged, f"^{first}")[0]) if merged else [sha]


def _listed(git: Git, *revisions: str) -> tuple[Parents, dict[str, int]]:
    """Each commit's parents, and the Unix second in which it was committed."""
    lines = git.lines("rev-list", "--date-order", "--reverse", "--parents", "--timestamp", *revisions, "--")
    graph, seconds = {}, {}
    for second, sha, *parents in map(str.split, lines):
        graph[sha], seconds[sha] = tuple(parents), int(second)
    return graph, seconds


def _turns(seconds: dict[str, int]) -> dict[str, int]:
    seen: Counter[int] = Counter()
    turns = {}
    for sha, second in seconds.items():
        turns[sha] = seen[second]
        seen[second] += 1
    return turns


def _refs(git: Git, folder: str) -> Iterator[tuple[str, str]]:
    """Each name, with the commit that it leads to."""
    for line in git.lines("for-each-ref", "--format=%(refname:strip=2) %(objectname) %(*objectname)", folder):
        name, *objects = line.rstrip(" ").split(" ")
        yield name, objects[-1]


def _branches(git: Git, graph: Parents) -> dict[str, str]:
    current = [ref.removeprefix("refs/heads/") for ref in git.lines("symbolic-ref", "--quiet", "HEAD")]
    tips = dict(_refs(git, "refs/heads"))
    branches: dict[str, str] = {}
    for name in [*current, *_MAIN_BRANCHES, *tips]:
        waiting = [tips[name]] if name in tips else []
        while waiting:
            if (sha := waiting.pop()) not in branches:
                branches[sha] = name
                waiting += graph.get(sha, ())
    return branches
