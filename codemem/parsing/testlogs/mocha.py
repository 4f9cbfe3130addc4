"""Mocha. Tests are named `suite > test`."""

import re

from codemem.model.episodes import Failure
from codemem.parsing.testlogs.report import TestReport, report_of, sections
from codemem.parsing.traces import javascript
from codemem.parsing.traces.stacks import lines_of

_SUMMARY = re.compile(
    r"\n {0,2}(\d{1,9}) passing \(\d{1,9}(?:ms|s|m|h)\)"
    r"(?:\n  \d{1,9} pending)?(?:\n  (\d{1,9}) failing)?(?=\n)"
)
# The title takes one line for each suite, and ends in a colon.
_HEADING = re.compile(r"\n  \d{1,9}\) ((?:[^\n]{1,300}\n {5}){0,10}?[^\n]{1,300}):(?=\n)")
_UNLOADED = re.compile(r"\n ?Exception during run: ")


def read(log: str) -> TestReport | None:
    summaries = list(_SUMMARY.finditer(log))
    if not summaries:
        start = _UNLOADED.search(log)
        return start and report_of(
            "mocha", [javascript.unloaded(lines_of(log[start.start() :]))], tally=(0, 0)
        )
    passed, failed = (sum(int(summary[group] or 0) for summary in summaries) for group in (1, 2))
    details = log[summaries[0].end() :] if failed else ""
    failures = [_failure(heading[1], body) for heading, body in sections(details, _HEADING)]
    return report_of("mocha", failures, tally=(passed, failed))


def _failure(title: str, body: str) -> Failure:
    return javascript.thrown(lines_of(body), " > ".join(map(str.strip, title.split("\n"))))
