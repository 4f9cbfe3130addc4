"""A line of counts from a runner that has no reader, such as `12 tests, 1 failure`.

Any text may hold such a line, so `read_test_log` does not try this. It is for what a program printed.
"""

import re
from collections import Counter

from codemem.parsing.testlogs.report import TestReport

_MAX_LINES_AFTER = 12
"""A seed, a timing, and the last words of the task runners around it."""
_TESTS = r"(?:(?:doc)?tests?|specs?|test cases?|propert(?:y|ies))"
_KINDS = {
    "passed": rf"(?:{_TESTS} )?(?:passed|succeeded|successful)",
    "failed": rf"(?:{_TESTS} )?(?:failed|failures?|errors?|errored|invalid)",
    "skipped": rf"(?:{_TESTS} )?(?:skipped|ignored|excluded|pending|canceled)(?: {_TESTS})?",
    "total": rf"{_TESTS}(?: run)?|total",
    "other": r"assertions?|warnings?",
}
_LABEL = "|".join(f"(?:{labels})" for labels in _KINDS.values())
_COUNT = re.compile(
    rf"(?:(?P<count>\d{{1,9}}) (?P<label>{_LABEL})|(?P<name>{_LABEL}):? (?P<value>\d{{1,9}}))"
    r"(?:[,;] (?:with |and )?| \| | {1,4}(?:and )?|$)"
)
# Git indents a commit's message by four, as does most source code.
_LINE = re.compile(
    r"[ \t]{0,2}(?:\[[\w:.-]{1,40}\] )?(?P<heading>tests: (?=\d{1,9} [a-z]|[a-z])|executed )?"
    r"(?P<counts>[\w ,;:|]{8,160}?)(?: \(\d{1,9} (?:unexpected|excluded)\))?"
    r"(?: in [\d.]{1,12}(?: \([\d.]{1,12}\))? ?(?:m?s|seconds?)| \([\d.]{1,12} ?m?s\))?\.?"
)
_NAMES_TESTS = re.compile(_TESTS)
_ENDS_A_QUOTE = ("```", "~~~", '"""', "'''", "`", "*/", "EOF")


def read_plain_summary(output: str) -> TestReport | None:
    """Of several summaries the worst counts, since runners repeat a suite's counts in their total."""
    lines = [line.rstrip() for line in output.split("\n") if line.strip()]
    found = {at: report for at, line in enumerate(lines) if (report := _summary(line))}
    if not found:
        return None
    after = lines[max(found) + 1 :]
    if len(after) > _MAX_LINES_AFTER or any(line.lstrip().startswith(_ENDS_A_QUOTE) for line in after):
        return None
    return max(found.values(), key=lambda report: (report.failed, report.passed))


def _summary(line: str) -> TestReport | None:
    """The line holds nothing but counts, speaks of tests, and says how many failed."""
    line = line.lower()
    if "fail" not in line or not (match := _LINE.fullmatch(line)):
        return None
    tally = _tally(match["counts"])
    if "failed" not in tally or not tally.keys() & {"passed", "total"}:
        return None
    if not (_NAMES_TESTS.search(match["counts"]) or match["heading"] == "tests: "):
        return None
    passed = tally.get("passed", max(0, tally["total"] - tally["failed"] - tally["skipped"]))
    return TestReport("", passed, tally["failed"], broken=not (passed or tally["failed"]))


def _tally(counts: str) -> Counter[str]:
    """Empty if anything else stands among the counts."""
    tally: Counter[str] = Counter()
    at = 0
    while at < len(counts):
        if not (match := _COUNT.match(counts, at)):
            return Counter()
        label = match["label"] or match["name"]
        kind = next(kind for kind, labels in _KINDS.items() if re.fullmatch(labels, label))
        tally[kind] += int(match["count"] or match["value"])
        at = match.end()
    return tally
