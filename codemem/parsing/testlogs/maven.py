"""Maven's Surefire and Failsafe. Tests are named `package.Class.test`."""

import re
from collections.abc import Iterator

from codemem.model.episodes import Failure
from codemem.parsing.testlogs.report import WORD_THEN_NUMBER, TestReport, report_of, sections, totals
from codemem.parsing.traces import final_failure, jvm
from codemem.parsing.traces.stacks import failure, lines_of, message

_LEVEL = r"\n(?:\[(?:INFO|WARNING|ERROR)\] )?"
# The line of a single class goes on to give its time.
_SUMMARY = re.compile(rf"{_LEVEL}Tests (run: \d{{1,9}}(?:, [A-Z][a-z]{{5,7}}: \d{{1,9}}){{3,4}})(?=\n)")
_HEADING = re.compile(
    rf"{_LEVEL}(?!Tests run)([\w.$]{{1,300}}+)([^\n]{{0,300}}?)"
    r" (?:--)? ?Time elapsed: [^\n<]{1,30}<<< [A-Z]{5,7}!"
)
_OWNER = re.compile(r"(.*)\(((?:\w+\.)*[A-Z][\w$]*)\)$")
_LISTED = re.compile(r"\n\[ERROR\]   ([A-Z][\w$]{0,200}\.\w{1,200})(?::\d{1,9}|>)\S{0,300} (?:» )?([^\n]*)")
_UNBUILT = re.compile(
    r"\n\[ERROR\] (?:COMPILATION ERROR|Failed to execute goal [^\n]{1,400}Compilation failure)"
)
_SECTION_END = re.compile(r"\n(?:\[(?:INFO|WARNING|ERROR)\]|Results ?:|Running )")


def read(log: str) -> TestReport | None:
    summaries = _SUMMARY.findall(log)
    total = totals(summaries, WORD_THEN_NUMBER)
    failed = total["Failures"] + total["Errors"]
    failures = list(_failures(log)) if failed or not summaries else []
    if failed and not failures:
        failures = [failure(error, test=test) for test, error in _LISTED.findall(log)]
    if unbuilt := _UNBUILT.search(log):
        errors = [trace.failure for trace in jvm.compile_errors(lines_of(log))]
        failures += errors or [Failure("Compilation failure")]
    passed = max(0, total["run"] - failed - total["Skipped"])
    return report_of("maven", failures, tally=(passed, failed) if summaries or unbuilt else None)


def _failures(log: str) -> Iterator[Failure]:
    for heading, section in sections(log, _HEADING):
        test = (heading[1] + heading[2]).strip()
        if "." not in heading[1] and (old := _OWNER.match(test)):  # Surefire 2 writes `test(Class)`.
            test = f"{old[2]}.{old[1]}"
        body = _SECTION_END.split(section, maxsplit=1)[0]
        found = final_failure(body, test)
        lines = lines_of(body)
        yield found if found.frames else failure(message(lines), map(jvm.read_frame, lines), test)
