"""Playwright. Tests are named `suite > test`. One that passes on a retry has passed."""

import re
from dataclasses import replace

from codemem.model.episodes import Failure
from codemem.parsing.testlogs.report import NUMBER_THEN_WORD, TestReport, report_of, sections, totals
from codemem.parsing.traces import MAX_ERROR, javascript
from codemem.parsing.traces.stacks import anchor, lines_of

_THEN = " \u203a "
_PLACE = rf"(?:\[[^\]\n]{{1,80}}\]{_THEN})?(?P<path>[^\s:]{{1,300}}):\d{{1,9}}:\d{{1,9}}{_THEN}"
_TEST = rf"{_PLACE}(?P<title>[^\n]{{1,500}})"
_PASSED = re.compile(r"\n {0,2}(\d{1,9} passed) \([\d.]{1,9}(?:ms|s|m|h)\)(?=\n)")
_LISTING = re.compile(r"\n {0,2}(\d{1,9} (failed|flaky|interrupted))((?:\n {4}[^\n]{1,900}+)*+)")
_STRAY_ERRORS = re.compile(r"\n  (\d{1,9}) errors? (?:was|were) not a part of any test")
_LISTED = re.compile(rf"\n {{4}}{_TEST}")
_HEADING = re.compile(rf"\n  \d{{1,9}}\) {_TEST}")
_RESULT = re.compile(rf"\n  (?P<mark>✓|ok|✘|x) {{1,6}}\d{{1,9}} {_TEST}")
_TRIMMING = re.compile(r"(?: \(retry #\d{1,3}\))?(?: \([\d.]{1,9}(?:ms|s|m|h)\))?$")
_DETAILS_END = re.compile(r"\n {4}(?:Retry #\d|attachment #\d)|\n {0,2}\d{1,9} (?:failed|flaky|passed)\b")


def read(log: str) -> TestReport | None:
    # Only Playwright lists the tests under their number.
    listings = [listing for listing in _LISTING.findall(log) if _LISTED.match(listing[2])]
    summaries = [*_PASSED.findall(log), *(count for count, _, _ in listings)]
    results = {_name(result): result["mark"] in ("✓", "ok") for result in _RESULT.finditer(log)}
    passed = [test for test, good in results.items() if good]
    detailed = {
        _name(heading): _failure(heading, body) for heading, body in reversed(list(sections(log, _HEADING)))
    }
    if not summaries:
        crossed = [Failure(test=test) for test, good in results.items() if not good]
        explained = [found for found in reversed(detailed.values()) if found.test not in passed]
        return report_of("playwright", [*explained, *crossed], passed)
    listed = [test for _, label, tests in listings if label == "failed" for test in _LISTED.finditer(tests)]
    # The heading adds the step that failed to the test's name.
    by_test = {name.rpartition(" > ")[0]: found for name, found in detailed.items()} | detailed
    failures = [replace(by_test.get(_name(test)) or _failure(test, ""), test=_name(test)) for test in listed]
    if len(listed) == 1 and not detailed:  # `tail` cut off the heading.
        failures = [_headless(log, failures[0])]
    total = totals(summaries, NUMBER_THEN_WORD)
    failed = total["failed"] or sum(map(int, _STRAY_ERRORS.findall(log)))
    tally = (total["passed"] + total["flaky"], failed) if failed or not total["interrupted"] else None
    return report_of("playwright", failures, passed, tally)


def _name(test: re.Match[str]) -> str:
    return _TRIMMING.sub("", test["title"].rstrip(" ─="), count=1).replace(_THEN, " > ")


def _failure(test: re.Match[str], body: str) -> Failure:
    lines = lines_of(_DETAILS_END.split(body, maxsplit=1)[0])
    found = javascript.thrown(lines, _name(test))
    error = javascript.with_sides(found.error, lines[1:])[:MAX_ERROR]
    return replace(found, error=error, frames=found.frames or (anchor(test["path"]),))


def _headless(log: str, bare: Failure) -> Failure:
    lines = lines_of(log)
    last = list(javascript.traces(lines))[-1:]
    if not last:
        return bare
    error = javascript.with_sides(last[0].failure.error, lines[last[0].start + 1 :])[:MAX_ERROR]
    return replace(last[0].failure, error=error, test=bare.test)
