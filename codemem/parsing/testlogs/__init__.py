"""Test logs. A runner is one module with a `read` function, and one line in a table below.

A reader gets the log without colours, timestamps and blank lines, and with a line feed at both ends. Its
patterns can therefore begin with a literal line feed, which is searched many times faster than `^`.
"""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from importlib import import_module
from textwrap import dedent

from codemem.model.episodes import Failure
from codemem.parsing.testlogs import task_runners
from codemem.parsing.testlogs.report import TestReport, added_up
from codemem.parsing.traces import plain

__all__ = ["TestReport", "read_test_log"]

# A reader is imported and tried only for a log that holds one of its signs.
_REPORT_FILES = {"junit": ("<testsuite",)}
# Each of these shows the log of the runner inside it, which must not be counted again.
_WRAPPERS = {
    "nextest": ("Summary [", "PASS [", "FAIL ["),
    "gotestsum": ("\nDONE ",),
    "ctest": (
        "% tests passed",
        "Test #",
        "Test  #",
        "\nThe following tests FAILED",
        "\nNo tests were found!",
    ),
}
_WRAPPED = {"nextest": "cargo", "go": "go"}
"""By the name in its report. CTest may wrap any runner."""
# These wrap each other, and the wrappers come last.
_PYTHON_RUNNERS = {
    "sympy": ("tests finished: ", "test process starts"),
    "pytest": (" passed", " failed", " error", "::", " ran in ", "selected", "skipped", "___", "%]"),
    "unittest": ("\nRan ", "\nOK", "\nFAIL", "\nERROR: ", " ... "),
    "tox": ("congratulations :)", "evaluation failed :(", "commands failed"),
}
_OTHER_RUNNERS = {
    "go": ("\nok ", "\nFAIL", "--- FAIL: ", "--- PASS: ", '"Action":'),
    "cargo": ("\ntest result: ", "\nrunning ", "\nerror: could not compile"),
    "jest": ("\nTests: ", "  ● "),
    "vitest": (" Test Files ", " FAIL "),
    "node": (" duration_ms", "✖ "),
    "mocha": (" passing (", "Exception during run: "),
    "maven": ("Tests run: ", "COMPILATION ERROR", "Compilation failure"),
    "gradle": ("\nBUILD ", " FAILED\n"),
    "rspec": (" example", "Failure/Error: "),
    "phpunit": ("PHPUnit", "\nOK (", ", Assertions: "),
    "bun": (" fail\n", "\n(fail) ", "\nbun test v", "\nBailed out after "),
    "playwright": (" passed (", " \u203a "),
    "minitest": (" assertions, ", "Failure:\n", "Error:\n"),
    "dotnet": ("- Failed: ", "\nTest summary: ", "\nTest run summary: ", "\nTest Run ", "Error Message:"),
}
_MAX_LABELS = 2
"""A task runner may run inside another."""


def read_test_log(output: str) -> TestReport | None:
    """The report of the runner that wrote `output`. Those of several runners or packages are added up."""
    log = _as_log(output)
    report = _read_tasks(log, _MAX_LABELS)
    if report and not report.failed and (tasks := task_runners.failed_test_tasks(log)):
        return replace(report, failed=len(tasks), failures=tuple(Failure(f"{task} failed") for task in tasks))
    return report


def _as_log(output: str) -> str:
    return "\n".join(["", *filter(str.strip, plain(output).split("\n")), ""])


def _read_tasks(log: str, labels: int) -> TestReport | None:
    """A label is a task's if the lines under it, taken by themselves, are a runner's log."""
    tasks = {}
    for label, lines in task_runners.streams(log).items() if labels and "<testsuite" not in log else ():
        # Indentation that all lines share is the runner's own, or pads the labels to one width.
        readings = (_read_tasks(_as_log(text), labels - 1) for text in dict.fromkeys([lines, dedent(lines)]))
        if report := max(filter(None, readings), key=_detail, default=None):
            tasks[label] = report
    rest = _read(task_runners.without(log, set(tasks)) if tasks else log)
    return added_up([*tasks.values(), *filter(None, [rest])])


def _detail(report: TestReport) -> tuple[bool, int]:
    return report.complete, sum(bool(failure.error) for failure in report.failures)


def _read(log: str) -> TestReport | None:
    if report := next(_reports(log, _REPORT_FILES), None):
        return report
    if report := next(_reports(log, _WRAPPERS), None):
        inner = _WRAPPED.get(report.runner)
        others = (other for other in _read_runners(log) if inner and other.runner != inner and other.complete)
        return added_up([report, *others])
    return added_up(_read_runners(log))


def _read_runners(log: str) -> list[TestReport]:
    reports = []
    for report in _reports(log, _PYTHON_RUNNERS):
        reports.append(report)
        if report.complete:
            break
    reports += _reports(log, _OTHER_RUNNERS)
    # Without its summary, a reader may have taken another runner's lines for its own.
    return [report for report in reports if report.complete] or reports[:1]


def _reports(log: str, readers: Mapping[str, tuple[str, ...]]) -> Iterator[TestReport]:
    for name, signs in readers.items():
        if any(sign in log for sign in signs) and (report := import_module(f"{__name__}.{name}").read(log)):
            yield report
