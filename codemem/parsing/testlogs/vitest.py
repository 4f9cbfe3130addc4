"""Vitest. Tests are named `suite > test`."""

import re
from collections.abc import Iterator

from codemem.model.episodes import Failure
from codemem.parsing.testlogs.report import NUMBER_THEN_WORD, TestReport, report_of, sections, totals
from codemem.parsing.traces import javascript
from codemem.parsing.traces.stacks import lines_of

_SUMMARY = re.compile(r"\n {0,4}Test Files  ([^\n]{1,200})\n {0,9}Tests  ([^\n]{1,200})")
_HEADING = re.compile(r"\n ?FAIL  [^\n]{1,300}?\.[cm]?[jt]sx?(?: > ([^\n]{1,400})| \[ [^\n]{1,300} \])(?=\n)")
_UNHANDLED = re.compile(r"\n⎯{1,80} (?:Unhandled Rejection|Uncaught Exception|Unhandled Error) ⎯{1,80}")
_RULE = "\n⎯"


def read(log: str) -> TestReport | None:
    summaries = _SUMMARY.findall(log)
    files, tests = (totals((summary[at] for summary in summaries), NUMBER_THEN_WORD) for at in (0, 1))
    tally = (tests["passed"], tests["failed"] or files["failed"]) if summaries else None
    return report_of("vitest", _failures(log), tally=tally)


def _failures(log: str) -> Iterator[Failure]:
    tests: list[str] = []
    for heading, body in sections(log, _HEADING):
        tests.append(heading[1] or "")
        if lines := lines_of(body.partition(_RULE)[0]):  # Tests that fail alike share one report.
            yield from (
                javascript.thrown(lines, test) if test else javascript.unloaded(lines) for test in tests
            )
            tests = []
    yield from (Failure(test=test) for test in tests if test)
    for _, body in sections(log, _UNHANDLED):
        yield javascript.thrown(lines_of(body.partition(_RULE)[0]), "")
