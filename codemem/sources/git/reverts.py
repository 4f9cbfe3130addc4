"""What each commit undoes. That rests on earlier commits alone, so they may be asked about in any order.

A revert in git's own form is not stored itself, so other work in it is lost. One on another branch leaves
its target in force.
"""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Protocol

from codemem.sources.git.graph import Graph

_SHORTEST_ID = 7
_MAX_MERGED = 30
"""A larger merge that is undone says little about each of its commits."""
_NAMED = re.compile(
    r"(?:\bthis\s{1,4}reverts\s{1,4}commit|\Arevert(?:s|ed)?(?: commit)?)\s{1,4}([0-9a-f]{7,64})\b", re.I
)
_QUOTED = re.compile(r"revert(?::? \"(.{1,300})\"\.?|: (.{1,300}?))", re.IGNORECASE)
_REQUEST_NUMBER = re.compile(r" \(#\d{1,9}\)$")


@dataclass(frozen=True, slots=True)
class Undoing:
    effects: Mapping[str, bool] = field(default_factory=dict)
    """The memories that the commit undoes (False) or brings back (True)."""
    message: str = ""
    """Its message, if that names them. Such a commit is no memory itself."""
    inverse_of: tuple[str, ...] = ()


class Evidence(Protocol):
    def message(self, sha: str) -> str: ...

    def is_worth_keeping(self, sha: str) -> bool: ...

    def inverse_of(self, sha: str, is_revert: Callable[[str], bool]) -> tuple[str, ...]: ...


_NOTHING = Undoing()


class _Unsettled(Exception):
    """An answer rests on that for an earlier commit. Recursion would not do: such chains have no limit."""


class Reverts:
    def __init__(self, graph: Graph, evidence: Evidence) -> None:
        self._graph, self._evidence = graph, evidence
        self._positions = {sha: position for position, sha in enumerate(graph.parents)}
        self._settled: dict[str, Undoing] = {}

    def of(self, sha: str) -> Undoing:
        waiting = [] if sha in self._settled else [sha]
        while waiting:
            try:
                self._settled[waiting[-1]] = self._undoing(waiting[-1])
                waiting.pop()
            except _Unsettled as earlier:
                waiting += earlier.args
        return self._settled[sha]

    def _undoing(self, sha: str) -> Undoing:
        if len(parents := self._graph.parents[sha]) > 1:
            return _NOTHING
        message = self._evidence.message(sha)
        if parents and (effects := self._effects(sha, self._named(sha, message))):
            return Undoing(effects, message)
        if targets := self._evidence.inverse_of(sha, self._is_revert):
            # Its message stays in its own memory alone, so that forgetting that leaves none of it.
            return Undoing(self._effects(sha, targets), inverse_of=targets)
        return _NOTHING

    def _earlier(self, sha: str) -> Undoing:
        if sha not in self._settled:
            raise _Unsettled(sha)
        return self._settled[sha]

    def _is_revert(self, sha: str) -> bool:
        """False for one that brings a change back."""
        effects = self._earlier(sha).effects
        return bool(effects) and not any(effects.values())

    def _effects(self, sha: str, targets: Iterable[str]) -> dict[str, bool]:
        # A revert on a branch that was never merged leaves the commit in force where it was made.
        branch = self._graph.branch(sha)
        own = (each for each in targets if self._is_before(each, sha) and self._graph.branch(each) == branch)
        effects: dict[str, bool] = {}
        for target, undoing in [(each, self._earlier(each)) for each in own]:
            if not undoing.message and self._evidence.is_worth_keeping(target):
                effects[target] = False
            effects |= {first: not again for first, again in undoing.effects.items()}
        return effects

    def _is_before(self, other: str, sha: str) -> bool:
        return other in self._positions and self._positions[other] < self._positions[sha]

    def _named(self, sha: str, message: str) -> list[str]:
        named = [target for name in _NAMED.findall(message) if (target := self._with_id(name.lower(), sha))]
        if not named and (quoted := _QUOTED.fullmatch(_subject(message))):  # A rebase leaves the id stale.
            named = [target] if (target := self._with_subject(_subject(quoted[1] or quoted[2]), sha)) else []
        groups = map(self._graph.brought_by, named)
        return [target for group in groups if len(group) <= _MAX_MERGED for target in group]

    def _with_id(self, name: str, before: str) -> str:
        alike = self._by_prefix.get(name[:_SHORTEST_ID], ())
        found = [sha for sha in alike if sha.startswith(name) and self._is_before(sha, before)]
        return found[0] if len(found) == 1 else ""

    def _with_subject(self, subject: str, before: str) -> str:
        """Empty where several commits have it. A request's title counts only if nothing had it before."""
        found = [each for each in self._by_subject.get(subject, ()) if self._is_before(each[0], before)]
        return found[0][0] if found and all(is_title for _, is_title in found[1:]) else ""

    @cached_property
    def _by_prefix(self) -> dict[str, list[str]]:
        found = defaultdict(list)
        for sha in self._graph.parents:
            found[sha[:_SHORTEST_ID]].append(sha)
        return found

    @cached_property
    def _by_subject(self) -> dict[str, list[tuple[str, bool]]]:
        """Oldest first, each with whether it is the title of the request that the commit merged."""
        found = defaultdict(list)
        for sha in self._graph.parents:
            message = self._evidence.message(sha)
            found[subject := _subject(message)].append((sha, False))
            if subject.startswith("Merge pull request"):  # Its revert quotes the title, from the body.
                found[_subject(message.partition("\n\n")[2])].append((sha, True))
        return found


def _subject(message: str) -> str:
    """Less the number that a squash merge appends, which a revert may or may not quote."""
    return _REQUEST_NUMBER.sub("", message.partition("\n")[0].strip())
