"""cargo nextest. Tests are named as cargo names them. One that passes on a retry has passed."""

import re

from codemem.model.episodes import Failure
from codemem.parsing.testlogs.report import MAX_DETAILED, NUMBER_THEN_WORD, TestReport, report_of, totals
from codemem.parsing.traces import final_failure

_CLOCK = r"\[ {0,9}[\d.]{1,12}s\]"
_SUMMARY = re.compile(rf"\n {{0,8}}Summary {_CLOCK} \d{{1,9}}(/\d{{1,9}})? tests? run: ([^\n]{{1,200}})")
_RESULT = re.compile(
    rf"\n {{0,12}}(?:TRY \d{{1,3}} )?(?P<status>[A-Z][A-Z+-]{{2,12}})(?: \d{{1,3}}/\d{{1,3}})? {_CLOCK}"
    r" {1,80}(?:\([^)\n]{1,24}\) {1,80})?\S{1,200} {1,80}(?P<test>[^\n]{1,400})"
)
_GOOD = ("PASS", "LEAK", "FLAKY", "TIMEOUT-PASS")
_NO_RESULT = ("SKIP", "SLOW", "START", "RETRY", "DELAY", "SETUP", "SIGINT", "SIGTERM")
_RETURNED = re.compile(r"\n {0,4}(Error: [^\n]{1,290})")


def read(log: str) -> TestReport | None:
    summaries = _SUMMARY.findall(log)
    results = [result for result in _RESULT.finditer(log) if result["status"] not in _NO_RESULT]
    statuses = {result["test"]: result["status"] for result in results}
    ends = [*(result.start() for result in results[1:]), len(log)]
    bad = [
        (result, end)
        for result, end in zip(results, ends, strict=False)
        if statuses[result["test"]] not in _GOOD
    ]
    failures = [
        _failure(result, log[result.end() : end] if index < MAX_DETAILED else "")
        for index, (result, end) in enumerate(bad)
    ]
    total = totals((counted for _, counted in summaries), NUMBER_THEN_WORD)
    failed = total["failed"] + total["timed"] + total["exec"]
    finished = summaries and (failed or not any(cancelled for cancelled, _ in summaries))
    passed = (test for test, status in statuses.items() if status in _GOOD)
    return report_of("nextest", failures, passed, (total["passed"], failed) if finished else None)


def _failure(result: re.Match[str], output: str) -> Failure:
    found = final_failure(output, result["test"])
    if found.error:
        return found
    if returned := _RETURNED.search(output):
        return Failure(returned[1], found.test)
    return found if result["status"] == "FAIL" else Failure(result["status"], found.test)
