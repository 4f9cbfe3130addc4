"""Jest. Tests are named `suite > test`."""

import re
from dataclasses import replace

from codemem.model.episodes import Failure
from codemem.parsing.testlogs.report import NUMBER_THEN_WORD, TestReport, report_of, sections, totals
from codemem.parsing.traces import MAX_ERROR, javascript
from codemem.parsing.traces.stacks import lines_of

_SUMMARY = re.compile(r"\nTests: {1,12}((?:\d{1,9} [a-z]{4,8}, ){0,5}\d{1,9} total)")
_SUITES_FAILED = re.compile(r"\nTest Suites: \d{1,9} failed")
_FILE = re.compile(r"\n ?(?:FAIL|PASS) {1,2}[^\n]{1,300}\.[cm]?[jt]sx?\b")
_HEADING = re.compile(r"\n  ● ([^\n]{1,400})")
_NO_TESTS = ("Console", "Cannot log after tests are done")
_UNLOADED = "Test suite failed to run"


def read(log: str) -> TestReport | None:
    summaries = _SUMMARY.findall(log)
    if not (summaries or _FILE.search(log)):
        return None
    total = totals(summaries, NUMBER_THEN_WORD)
    failed = total["failed"] or len(_SUITES_FAILED.findall(log))
    failures = [
        _failure(heading[1], lines_of(_FILE.split(body, maxsplit=1)[0]))
        for heading, body in sections(log, _HEADING)
        if (failed or not summaries) and not heading[1].startswith(_NO_TESTS)
    ]
    return report_of("jest", failures, tally=(total["passed"], failed) if summaries else None)


def _failure(title: str, lines: list[str]) -> Failure:
    if title == _UNLOADED:
        return javascript.unloaded(lines)
    found = javascript.thrown(lines, title.replace(" \u203a ", " > "))
    return replace(found, error=javascript.with_sides(found.error, lines[1:3])[:MAX_ERROR])
