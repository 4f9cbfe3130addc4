"""CTest. A test's error is read from its output, as GoogleTest, Catch2, doctest or `assert` print it."""

import re
from itertools import takewhile

from codemem.model.episodes import Failure
from codemem.parsing.testlogs.report import MAX_DETAILED, TestReport, report_of
from codemem.parsing.traces import final_failure
from codemem.parsing.traces.stacks import anchor, failure, lines_of

_SUMMARY = re.compile(r"\n\d{1,3}% tests passed(?:, (\d{1,9}) tests? failed)? out of (\d{1,9})")
_RESULT = re.compile(
    r"\n {0,6}(?:\d{1,9}/\d{1,9} )?Test {1,6}#\d{1,9}: (?P<test>[^\n]{1,300}?) \.{1,300}+ {0,3}"
    r"(?P<status>Passed|[^\n*]{0,40}\*\*\*[^\n]{1,200})"
)
_FAILED_LIST = "\nThe following tests FAILED:"
_LISTED = re.compile(r"\n[ \t]{1,12}\d{1,9} - ([^\n]{1,300}) \(([^()\n]{1,60})\)")
_NOT_FAILED = ("Skipped", "Disabled")
_SOURCE = r"(?P<path>(?:[A-Za-z]:)?[^\s:()]{1,300}\.(?:c|cc|cpp|cxx|cu|h|hpp|mm?))"
_ASSERTION = re.compile(
    rf"(?:\S{{1,200}}: )?{_SOURCE}(?::\d{{1,9}}|\(\d{{1,9}}\)): "
    r"(?:Failure$|FAILED:$|(?:FATAL )?(?:ERROR|error): (?P<said>.*)|.*?(?P<asserted>Assertion .*))"
)
_MESSAGE_LINES = 5
_MESSAGE_END = ("[ ", "===", "---", "Start ")


def read(log: str) -> TestReport | None:
    summaries = _SUMMARY.findall(log)
    results = list(_RESULT.finditer(log))
    statuses = {result["test"]: result["status"] for result in results}  # A repeated test's last.
    ends = [*(result.start() for result in results[1:]), len(log)]
    bad = [
        (result, end) for result, end in zip(results, ends, strict=False) if _failed(statuses[result["test"]])
    ]
    failures = [
        _failure(log[result.end() : end] if index < MAX_DETAILED else "", result["test"])
        for index, (result, end) in enumerate(bad)
    ]
    failures += [
        Failure("" if reason == "Failed" else reason, test)
        for test, reason in _LISTED.findall(log.partition(_FAILED_LIST)[2])
        if _failed(reason)
    ]
    failed = sum(int(count or 0) for count, _ in summaries)
    ran = sum(int(count) for _, count in summaries)
    finished = summaries or _FAILED_LIST in log or "\nNo tests were found!!!" in log
    passed = (test for test, status in statuses.items() if status == "Passed")
    return report_of("ctest", failures, passed, (max(0, ran - failed), failed) if finished else None)


def _failed(status: str) -> bool:
    return status != "Passed" and not any(word in status for word in _NOT_FAILED)


def _failure(output: str, test: str) -> Failure:
    lines = [line.strip() for line in lines_of(_SUMMARY.split(output, maxsplit=1)[0])]
    for at, line in enumerate(lines):
        if match := _ASSERTION.match(line):
            following = lines[at + 1 : at + 1 + _MESSAGE_LINES]
            below = takewhile(lambda line: not line.startswith(_MESSAGE_END), following)
            error = match["asserted"] or " ".join([match["said"] or "", *below])
            return failure(error, [anchor(match["path"])], test)
    return final_failure("\n".join(lines), test)
