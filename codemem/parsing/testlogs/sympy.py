"""sympy's `bin/test` and `bin/doctest`. Tests are named `path::test`, or `test` where no path is shown."""

import re

from codemem.model.episodes import Failure
from codemem.parsing.testlogs.report import TestReport, counts, sections
from codemem.parsing.traces import final_failure

# The summary wraps, so it is read up to its last word.
_SUMMARY = re.compile(r"tests finished: ([\w\s,.=]{1,300}?)seconds")
_COUNT = re.compile(r"(?P<count>\d{1,9})\s+(?P<label>[a-z]+)")
_HEADING = re.compile(r"\n_{0,200} ([\w/.-]{1,300}\.py)(?::(\w{1,200}))? _{0,200}(?=\n)")
_RESULT = re.compile(r"\n(test_\w{1,200}) (ok|F|E)(?=\s)")


def read(log: str) -> TestReport | None:
    results = _RESULT.findall(log)
    passed = tuple(test for test, status in results if status == "ok")
    failures = tuple(
        final_failure(body, "::".join(filter(None, heading.groups())))
        for heading, body in sections(log, _HEADING)
    ) or tuple(Failure(test=test) for test, status in results if status != "ok")
    tallies = [counts(summary, _COUNT) for summary in _SUMMARY.findall(log)]
    if not tallies:
        return TestReport("sympy", len(passed), len(failures), failures, passed, complete=False)
    good = sum(tally.get("passed", 0) for tally in tallies)
    failed = sum(tally.get("failed", 0) + tally.get("exceptions", 0) for tally in tallies)
    broken = (
        not good and all(failure.test.endswith(".py") for failure in failures) and failed <= len(failures)
    )
    return TestReport("sympy", good, failed, failures, passed, broken)
