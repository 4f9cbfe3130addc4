"""What a test runner's log says, in no runner's dialect."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from codemem.model.episodes import Failure

NUMBER_THEN_WORD = re.compile(r"(?P<count>\d{1,9}) (?P<label>[a-z]+)")
WORD_THEN_NUMBER = re.compile(r"(?<![A-Za-z])(?P<label>[A-Za-z]+):? (?P<count>\d{1,9})")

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


def totals(summaries: Iterable[str], pattern: re.Pattern[str]) -> Counter[str]:
    """The sum of the `counts` of several summaries, as from the packages of one workspace."""
    total: Counter[str] = Counter()
    for summary in summaries:
        total.update(counts(summary, pattern))
    return total


def report_of(
    runner: str,
    failures: Iterable[Failure],
    passed_tests: Iterable[str] = (),
    tally: tuple[int, int] | None = None,
) -> TestReport | None:
    """`tally` is how many passed and failed, by the summary. A failure without a test is one to load."""
    distinct: dict[str | Failure, Failure] = {}
    for failure in failures:  # Runners repeat failures at the end, and those past `MAX_DETAILED` are bare.
        known = distinct.setdefault(failure.test or failure, failure)
        if not known.error:
            distinct[failure.test or failure] = failure
    found, names = tuple(distinct.values()), tuple(passed_tests)
    if tally is None and not found:
        return TestReport(runner, len(names), passed_tests=names, complete=False) if names else None
    passed, failed = tally or (len(names), 0)
    ran = passed or any(failure.test for failure in found) or (failed and not found)
    return TestReport(runner, passed, max(failed, len(found)), found, names, not ran, tally is not None)


def added_up(reports: Sequence[TestReport]) -> TestReport | None:
    """Several packages' reports as one, in the name of a runner that failed."""
    if len(reports) <= 1:
        return next(iter(reports), None)
    return TestReport(
        max(reports, key=lambda report: bool(report.failed or report.failures)).runner,
        sum(report.passed for report in reports),
        sum(max(report.failed, len(report.failures)) for report in reports),
        tuple(failure for report in reports for failure in report.failures),
        tuple(test for report in reports for test in report.passed_tests),
        all(report.broken for report in reports),
        all(report.complete for report in reports),
    )
