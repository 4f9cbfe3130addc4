"""Test logs. A runner is one module with a `read` function, and one line in a table below.

A reader gets the log without colours, timestamps and blank lines, and with a line feed at both ends. Its
patterns can therefore begin with a literal line feed, which is searched many times faster than `^`.
"""

from collections.abc import Iterator, Mapping
from importlib import import_module

from codemem.parsing.testlogs.report import TestReport
from codemem.parsing.traces import plain

__all__ = ["TestReport", "read_test_log"]

# A reader is imported and tried only for a log that holds one of its signs.
_REPORT_FILES = {"junit": ("<testsuite",)}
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
}


def read_test_log(output: str) -> TestReport | None:
    """The report of the runner that wrote `output`. Of several languages' runners, one that failed."""
    log = "\n".join(["", *filter(str.strip, plain(output).split("\n")), ""])
    if report := next(_reports(log, _REPORT_FILES), None):
        return report
    reports = []
    for report in _reports(log, _PYTHON_RUNNERS):
        reports.append(report)
        if report.complete:
            break
    reports += _reports(log, _OTHER_RUNNERS)
    return min(
        reports, key=lambda report: (not report.complete, report.complete and not report.failed), default=None
    )


def _reports(log: str, readers: Mapping[str, tuple[str, ...]]) -> Iterator[TestReport]:
    for name, signs in readers.items():
        if any(sign in log for sign in signs) and (report := import_module(f"{__name__}.{name}").read(log)):
            yield report
