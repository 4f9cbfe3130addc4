"""gotestsum, which repeats go test's failures under headings of its own and counts the tests."""

import re

from codemem.parsing.testlogs import go
from codemem.parsing.testlogs.report import NUMBER_THEN_WORD, TestReport, report_of, totals
from codemem.parsing.traces import find_failures

_SUMMARY = re.compile(r"\nDONE (\d{1,9} tests?(?:, \d{1,9} [a-z]{5,8}){0,3}) in \d")
_HEADING = re.compile(r"\n=== (FAIL|SKIP): \S{1,300} (\S{1,400}) (\([\d.]{1,12}s\))")


def read(log: str) -> TestReport | None:
    if not (summaries := _SUMMARY.findall(log)):
        return None
    total = totals(summaries, NUMBER_THEN_WORD)
    failed, errors = total["failure"] + total["failures"], total["error"] + total["errors"]
    passed = max(0, total["test"] + total["tests"] - failed - total["skipped"])
    inner = go.read(_HEADING.sub(r"\n--- \1: \2 \3", _SUMMARY.sub("\nPASS ", log))) or TestReport("go")
    unbuilt = [found for found in find_failures(log.partition("\n=== Errors")[2]) if found.frames]
    failures = [*inner.failures, *unbuilt] if failed or errors else []
    return report_of("go", failures, inner.passed_tests, (passed, failed + errors))
