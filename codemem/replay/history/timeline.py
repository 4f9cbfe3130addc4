"""The order in which commits reach the store, and how much of it each commit may see."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import replace

from codemem.model.episodes import Version
from codemem.plumbing.git import Git
from codemem.sources.git.graph import Graph, Parents


class Timeline(Graph):
    """The history of one commit along its first parents, with each branch just before its merge."""

    def __init__(self, git: Git, repo: str, head: str) -> None:
        super().__init__(git, repo, [head])
        self.by_date = list(self.parents)
        self.parents = _as_merged(self.parents, head)
        self.horizons = _horizons(self.parents)
        """For each commit, how many from the start of `parents` are all its ancestors."""

    def version(self, sha: str, paths: Iterable[str] = ()) -> Version:
        """Without the branch, which only today's refs could tell."""
        return replace(super().version(sha, paths), branch="")


def _as_merged(graph: Parents, head: str) -> Parents:
    ordered: Parents = {}
    waiting = [head]
    while waiting:
        sha = waiting[-1]
        if parent := next((each for each in graph[sha] if each not in ordered), None):
            waiting.append(parent)
        else:
            ordered[waiting.pop()] = graph[sha]
    return ordered


def _horizons(graph: Parents) -> dict[str, int]:
    children = Counter(parent for parents in graph.values() for parent in parents)
    reach: dict[str, int] = {}  # A bit for each position; dropped after the last child, to bound memory.
    horizons = {}
    for position, (sha, parents) in enumerate(graph.items()):
        ancestors = 0
        for parent in parents:
            children[parent] -= 1
            ancestors |= reach[parent] if children[parent] else reach.pop(parent)
        horizons[sha] = (~ancestors & (ancestors + 1)).bit_length() - 1  # The lowest bit that is not set.
        reach[sha] = ancestors | 1 << position
    return horizons
