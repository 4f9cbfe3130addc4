"""node's own runner, with the TAP or the spec reporter. Tests are named without their suites."""

import re
from collections.abc import Iterator
from itertools import takewhile

from codemem.model.episodes import Failure
from codemem.parsing.testlogs.report import WORD_THEN_NUMBER, TestReport, report_of, sections, totals
from codemem.parsing.traces import final_failure, javascript
from codemem.parsing.traces.stacks import failure, lines_of, message

_SUMMARY = re.compile(r"\n[#\u2139] pass \d{1,9}\n[#\u2139] fail \d{1,9}\n[#\u2139] cancelled \d{1,9}")
_TAP_FAILED = re.compile(r"\n {0,80}not ok \d{1,9} - ([^\n]{1,400})\n {2,82}---(?=\n)")
_TAP_END = re.compile(r"\n {2,82}\.\.\.\n")
_SPEC_FAILED = re.compile(r"\n {0,80}✖ ([^\n]{1,400}) \([\d.]{1,20}ms\)(?=\n)")
_SPEC_END = re.compile(r"\n {0,80}[✔▶﹣\u2139] ")
_RECAP = "\n✖ failing tests:"
_FILE = re.compile(r"\.[cm]?[jt]s$")


def read(log: str) -> TestReport | None:
    summaries = _SUMMARY.findall(log)
    total = totals(summaries, WORD_THEN_NUMBER)
    failed = total["fail"] + total["cancelled"]
    failures = [*_tap_failures(log), *_spec_failures(log)] if failed or not summaries else []
    tests = [found for found in failures if not _FILE.search(found.test)]
    if len(tests) < len(failures):  # A file failed as a whole, and what it printed says why.
        crash = final_failure(log.replace("\n# ", "\n"))
        tests.append(crash if crash.error else Failure("test failed"))
    return report_of("node", tests, tally=(total["pass"], failed) if summaries else None)


def _tap_failures(log: str) -> Iterator[Failure]:
    for heading, body in sections(log, _TAP_FAILED):
        block = _TAP_END.split(body, maxsplit=1)[0]
        if "subtestsFailed" not in block and " # TODO" not in heading[1]:
            lines = lines_of(block)
            error = ": ".join(filter(None, (message(_field(lines, key)) for key in ("name", "error"))))
            frames = (javascript.read_frame(f"at {line}") for line in _field(lines, "stack"))
            yield failure(error, frames, heading[1])


def _field(lines: list[str], key: str) -> list[str]:
    """The lines of a value in TAP's YAML."""
    for at, line in enumerate(lines):
        indent, found, value = line.partition(f"{key}: ")
        if found and indent.isspace():
            if value != "|-":
                return [value[1:-1]]
            deeper = [below.removeprefix(indent) for below in lines[at + 1 :]]
            return [below.strip() for below in takewhile(lambda below: below.startswith(" "), deeper)]
    return []


def _spec_failures(log: str) -> Iterator[Failure]:
    _, recap, listed = log.partition(_RECAP)
    for heading, body in sections(listed if recap else log, _SPEC_FAILED):
        lines = lines_of(_SPEC_END.split(body, maxsplit=1)[0])
        if lines or recap:  # A suite's line has nothing below it.
            yield javascript.thrown(lines, heading[1])
