"""Minitest, also as Rails and minitest-reporters print it. Tests are named `Class#test`."""

import re
from itertools import takewhile

from codemem.model.episodes import Failure
from codemem.parsing.testlogs.report import NUMBER_THEN_WORD, TestReport, report_of, sections, totals
from codemem.parsing.traces import ruby
from codemem.parsing.traces.stacks import anchor, failure, lines_of

_SUMMARY = re.compile(
    r"\n(\d{1,9} (?:runs|tests), \d{1,9} assertions, \d{1,9} failures, \d{1,9} errors, \d{1,9} skips)"
)
_HEADING = re.compile(
    r"\n(?: {0,3}\d{1,9}\) )?(?P<kind>Failure|Error|Skipped):\n"
    r"(?P<test>[^\n#]{1,200}#[^\n]{1,400}?)(?: \[(?P<path>[^\n\[]{1,300}):\d{1,9}\])?:(?=\n)"
    r"|\n ?(?:FAIL|ERROR) (?P<reported>[^\n#]{1,200}#[^\n]{1,400}) \([\d.]{1,12}s\)(?=\n)"
)
_PASSED = re.compile(r"\n([^\n#]{1,200}#[^\n]{1,400}) = [\d.]{1,12} s = \.(?=\n)")
_DETAILS_END = re.compile(r"\n(?:(?:bin/)?rails test |Finished in |\d{1,9} (?:runs|tests), |[.EFS]{1,999}\n)")
_CLASS = re.compile(r"^[A-Z][\w:]{0,200}(?=: )")
_SIDES = ("Expected: ", "--- expected")
_DIFF_HEADERS = ("--- ", "+++ ", "@@ ")


def read(log: str) -> TestReport | None:
    summaries = _SUMMARY.findall(log)
    total = totals(summaries, NUMBER_THEN_WORD)
    failed = total["failures"] + total["errors"]
    passed = max(0, total["runs"] + total["tests"] - failed - total["skips"])
    failures = [
        _failure(heading, body) for heading, body in sections(log, _HEADING) if heading["kind"] != "Skipped"
    ]
    return report_of("minitest", failures, _PASSED.findall(log), (passed, failed) if summaries else None)


def _failure(heading: re.Match[str], body: str) -> Failure:
    lines = lines_of(_DETAILS_END.split(body + "\n", maxsplit=1)[0])
    said = [line.strip() for line in takewhile(lambda line: not ruby.read_frame(line), lines)]
    compares = said and said[0].startswith(_SIDES)
    words = [line for line in said if not line.startswith(_DIFF_HEADERS)][: 2 if compares else 1]
    error = _CLASS.sub(lambda name: name[0].replace("::", "."), ", ".join(words))
    frames = [*map(ruby.read_frame, lines), anchor(heading["path"] or "")]
    return failure(error, frames, heading["test"] or heading["reported"])
