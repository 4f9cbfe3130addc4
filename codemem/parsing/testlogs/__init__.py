"""Test logs. A runner is one module with a `read` function, and one line in `_READERS`.

A reader gets the log without colours and with a line feed at both ends. Its patterns can therefore begin
with a literal line feed, which is searched many times faster than `^`.
"""

from collections.abc import Callable

from codemem.parsing.testlogs import pytest, sympy, tox, unittest
from codemem.parsing.testlogs.report import TestReport
from codemem.parsing.traces import plain

__all__ = ["TestReport", "read_test_log"]

# Each reader is tried only on logs that hold one of its signs. Wrappers come after the runners they wrap.
_READERS: tuple[tuple[Callable[[str], TestReport | None], tuple[str, ...]], ...] = (
    (sympy.read, ("tests finished: ", "test process starts")),
    (pytest.read, (" passed", " failed", " error", "::", " ran in ", "selected", "skipped", "___", "%]")),
    (unittest.read, ("\nRan ", "\nOK", "\nFAIL", "\nERROR: ", " ... ")),
    (tox.read, ("congratulations :)", "evaluation failed :(", "commands failed")),
)


def read_test_log(output: str) -> TestReport | None:
    """The report of the first runner whose summary is in `output`, else of the first that left any trace."""
    log = f"\n{plain(output)}\n"
    partial = None
    for read, signs in _READERS:
        if any(sign in log for sign in signs) and (report := read(log)):
            if report.complete:
                return report
            partial = partial or report
    return partial
