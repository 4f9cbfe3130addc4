"""PHPUnit. Tests are named `Namespace.Class.test`, as in its JUnit reports."""

import re

from codemem.model.episodes import Failure
from codemem.parsing.testlogs.report import WORD_THEN_NUMBER, TestReport, report_of, sections, totals
from codemem.parsing.traces import php
from codemem.parsing.traces.stacks import failure, lines_of, message

_OK = re.compile(r"\nOK \((\d{1,9}) tests?, \d{1,9} assertions?\)")
_SUMMARY = re.compile(r"\n(Tests: \d{1,9}, Assertions: \d{1,9}(?:, [A-Za-z ]{1,30}: \d{1,9}){0,12})\.")
_LIST = re.compile(r"\nThere (?:was|were) \d{1,9} ([A-Za-z ]{1,40}):(?=\n)")
_BAD = ("error", "errors", "failure", "failures")
_HEADING = re.compile(
    r"\n\d{1,9}\) ([\w\\]{1,300}::\w{1,200})(?:( with data set (?:#\d{1,9}|\"[^\"\n]{0,200}\")))?[^\n]*"
)
_STARTED = re.compile(r"\n(?:PHPUnit \d[\w.-]{1,20} by |#\d{1,9} [^\n]{1,300}: PHPUnit\\)")


def read(log: str) -> TestReport | None:
    failures = [
        read_failure(body, heading[1].replace("\\", ".").replace("::", ".") + (heading[2] or ""))
        for title, listed in sections(log, _LIST)
        if title[1] in _BAD
        for heading, body in sections(listed, _HEADING)
    ]
    total = totals(
        [*_SUMMARY.findall(log), *(f"Tests: {count}" for count in _OK.findall(log))], WORD_THEN_NUMBER
    )
    if total:
        failed = total["Errors"] + total["Failures"]
        passed = max(0, total["Tests"] - failed - total["Skipped"] - total["Incomplete"])
        return report_of("phpunit", failures, tally=(passed, failed))
    if _STARTED.search(log) and (fatal := next(php.traces(lines_of(log)), None)):
        return report_of("phpunit", [fatal.failure], tally=(0, 0))
    return report_of("phpunit", failures)


def read_failure(body: str, test: str) -> Failure:
    lines = lines_of(body)
    return failure(php.dotted_class(message(lines)), map(php.read_place, lines), test)
