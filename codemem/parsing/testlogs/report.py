"""What a test runner's log says, in no runner's dialect."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from codemem.model import Failure

MAX_DETAILED = 30
"""Failing tests beyond this many are named, but their tracebacks are not read."""


@dataclass(frozen=True, slots=True)
class TestReport:
    __test__ = False  # Or pytest would collect it.

    runner: str
    passed: int = 0
    failed: int = 0
    """Failures and errors alike. It may exceed `len(failures)` when the log was cut."""
    failures: tuple[Failure, ...] = ()
    passed_tests: tuple[str, ...] = ()
    broken: bool = False
    """The tests could not be loaded, or none ran; `failures` holds the reason, if one was shown."""
    complete: bool = True
    """False when the summary is missing, so that the counts are only those of the lines shown."""


def sections(log: str, heading: re.Pattern[str]) -> Iterator[tuple[re.Match[str], str]]:
    """Each heading with the text up to the next one; the text is empty after `MAX_DETAILED` of them."""
    matches = list(heading.finditer(log))
    for index, match in enumerate(matches):
        end = matches[index + 1].start() if index + 1 < len(matches) else len(log)
        yield match, log[match.end() : end] if index < MAX_DETAILED else ""


def counts(summary: str, pattern: re.Pattern[str]) -> dict[str, int]:
    """The numbers of a summary line, by a pattern with the groups `label` and `count`."""
    return {match["label"]: int(match["count"]) for match in pattern.finditer(summary)}
