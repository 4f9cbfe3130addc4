"""Plans for `Spliced` that need no language of their own."""

from collections.abc import Sequence
from dataclasses import dataclass

from codemem.model.events import Splice
from codemem.parsing.regexes import Substitution


def unknown_plan(lines: Sequence[str | None]) -> None:
    """The plan of an edit that is known only to have happened."""


@dataclass(frozen=True, slots=True)
class FixedPlan:
    """An edit by line number, whatever the lines hold."""

    splice: Splice

    def __call__(self, lines: Sequence[str | None]) -> list[Splice]:
        return [self.splice]


@dataclass(frozen=True, slots=True)
class RegexPlan:
    """A substitution that may span lines, made in each stretch of known ones."""

    substitution: Substitution

    def __call__(self, lines: Sequence[str | None]) -> list[Splice] | None:
        splices, start = [], 0
        for end, line in enumerate([*lines, None]):
            if line is None:
                old = [known or "" for known in lines[start:end]]
                new = (
                    self.substitution.apply("\n".join(old) + "\n").removesuffix("\n").split("\n")
                    if old
                    else []
                )
                if new != old:
                    splices.append(_trimmed(start, old, new))
                start = end + 1
        return (splices if self.substitution.everywhere else splices[:1]) or None


def _trimmed(start: int, old: list[str], new: list[str]) -> Splice:
    shortest = min(len(old), len(new))
    head = next((i for i in range(shortest) if old[i] != new[i]), shortest)
    tail = next((i for i in range(shortest - head) if old[-1 - i] != new[-1 - i]), shortest - head)
    return Splice(start + head, start + len(old) - tail, tuple(new[head : len(new) - tail]))
