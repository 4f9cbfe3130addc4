"""Gradle. Tests are named `Class.test`. A build that passes gives no counts, so test tasks are counted."""

import re
from itertools import takewhile

from codemem.model.episodes import Failure
from codemem.parsing.testlogs.report import NUMBER_THEN_WORD, TestReport, report_of, sections, totals
from codemem.parsing.traces import final_failure, jvm
from codemem.parsing.traces.stacks import anchor, failure, lines_of, message

_VERDICT = re.compile(r"\nBUILD (SUCCESSFUL|FAILED) in \d")
_SUMMARY = re.compile(r"\n(\d{1,9} tests?) completed((?:, \d{1,9} [a-z]{6,7}){1,2})(?=\n)")
_HEADING = re.compile(r"\n([\w.$]{1,300}+) > ([^\n]{1,400}) FAILED(?=\n)")
_PASSED = re.compile(r"\n([\w.$]{1,300}+) > ([^\n]{1,400}) PASSED(?=\n)")
_TEST_TASK = re.compile(
    r"\n(?:> Task )?(?::[\w.-]{1,80}+){0,8}:(?:test|(?!compile)[a-z]\w{0,60}Test)([^\n]{0,80})"
)
_NOT_RUN = re.compile(r"Classes|Fixtures|Jar|Resources|NO-SOURCE|SKIPPED")
_SHORT = re.compile(r"\s+(?:Caused by: )?([\w.$]+) at (\w+\.\w+):\d+$")


def read(log: str) -> TestReport | None:
    verdicts = _VERDICT.findall(log)
    passed = [_name(owner, test) for owner, test in _PASSED.findall(log)]
    if verdicts and verdicts[-1] == "SUCCESSFUL":
        tasks = sum(not _NOT_RUN.search(rest) for rest in _TEST_TASK.findall(log))
        return report_of("gradle", (), passed, (len(passed) or tasks, 0)) if passed or tasks else None
    failures = [_failure(body, heading[1], heading[2]) for heading, body in sections(log, _HEADING)]
    if verdicts:
        failures += [trace.failure for trace in jvm.compile_errors(lines_of(log))]
    total = totals(map("".join, _SUMMARY.findall(log)), NUMBER_THEN_WORD)
    good = max(len(passed), total["tests"] + total["test"] - total["failed"] - total["skipped"])
    complete = total or (verdicts and failures)
    return report_of("gradle", failures, passed, (good, total["failed"]) if complete else None)


def _name(owner: str, test: str) -> str:
    return f"{owner}.{test.removesuffix('()').replace(' > ', '.')}"


def _failure(body: str, owner: str, title: str) -> Failure:
    """By default Gradle shows only the exception's class and the test's file."""
    test = _name(owner, title)
    lines = list(takewhile(lambda line: line[0].isspace(), lines_of(body)))
    if short := [match for line in lines if (match := _SHORT.match(line))]:
        path = "/".join([*owner.split(".")[:-1], short[-1][2]])
        return failure(short[-1][1], [anchor(path)], test)
    found = final_failure("\n".join(lines), test)
    return found if found.frames else failure(message(lines), map(jvm.read_frame, lines), test)
