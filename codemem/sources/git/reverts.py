"""Each commit's reverts, and the commits that a message names, as far as the walk has come."""

import re
from collections import defaultdict
from collections.abc import Iterable

from codemem.model.records import Reverted
from codemem.sources.git.graph import Graph

_SHORTEST_ID = 7
_MAX_MERGED = 30
"""A larger merge that is undone says little about each of its commits."""
_NAMED = re.compile(
    r"(?:\bthis\s{1,4}reverts\s{1,4}commit|\Arevert(?:s|ed)?(?: commit)?)\s{1,4}([0-9a-f]{7,64})\b", re.I
)
_QUOTED = re.compile(r"revert(?::? \"(.{1,300})\"\.?|: (.{1,300}?))", re.IGNORECASE)
_REQUEST_NUMBER = re.compile(r" \(#\d{1,9}\)$")


class Reverts:
    def __init__(self, graph: Graph) -> None:
        self._graph = graph
        self._by_prefix: defaultdict[str, list[str]] = defaultdict(list)
        self._by_subject: dict[str, str] = {}
        """Empty where several commits have the subject."""
        self._kept: set[str] = set()
        self._undid: dict[str, dict[str, bool]] = {}
        self._fates: dict[str, tuple[Reverted, ...]] = {}

    def keep(self, sha: str) -> None:
        """Note that a commit is a memory, so that a revert can change its outcome."""
        self._kept.add(sha)

    def is_revert(self, sha: str) -> bool:
        """False for one that brings a change back."""
        return sha in self._undid and not any(self._undid[sha].values())

    def meet(self, sha: str, message: str) -> dict[str, tuple[Reverted, ...]]:
        """Pass a commit. Returns the memories that it says it undoes or restores, with all their reverts."""
        subject = _subject(message)
        targets = self._targets(message, subject) if len(self._graph.parents[sha]) == 1 else []
        self._by_prefix[sha[:_SHORTEST_ID]].append(sha)
        self._by_subject[subject] = "" if subject in self._by_subject else sha
        if subject.startswith("Merge pull request"):  # Its revert quotes the request's title, from the body.
            self._by_subject.setdefault(_subject(message.partition("\n\n")[2]), sha)
        return self.undo(sha, targets, message)

    def undo(self, sha: str, targets: Iterable[str], message: str = "") -> dict[str, tuple[Reverted, ...]]:
        """Returns the memories that are undone or restored with the targets, each with all its reverts."""
        effects: dict[str, bool] = {}
        for target in targets:
            # A revert on a branch that was never merged leaves the commit in force where it was made.
            if self._graph.branch(target) == self._graph.branch(sha):
                effects |= {target: False} if target in self._kept else {}
                effects |= {first: not again for first, again in self._undid.get(target, {}).items()}
        if effects:
            self._undid[sha] = effects
        for target, again in effects.items():
            self._fates[target] = (*self._fates.get(target, ()), Reverted(sha, message, again))
        return {target: self._fates[target] for target in effects}

    def _targets(self, message: str, subject: str) -> list[str]:
        named = [target for name in _NAMED.findall(message) if (target := self._by_id(name.lower()))]
        if not named and (quoted := _QUOTED.fullmatch(subject)):  # A rebase leaves the id stale.
            named = [target] if (target := self._by_subject.get(_subject(quoted[1] or quoted[2]), "")) else []
        groups = map(self._graph.brought_by, named)
        return [target for group in groups if len(group) <= _MAX_MERGED for target in group]

    def _by_id(self, name: str) -> str:
        found = [sha for sha in self._by_prefix.get(name[:_SHORTEST_ID], ()) if sha.startswith(name)]
        return found[0] if len(found) == 1 else ""


def _subject(message: str) -> str:
    """Less the number that a squash merge appends, which a revert may or may not quote."""
    return _REQUEST_NUMBER.sub("", message.partition("\n")[0].strip())
