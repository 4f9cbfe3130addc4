"""unittest, and Django's runner on top of it. Tests are named `module.Class.test`."""

import re

from codemem.model.episodes import Failure
from codemem.parsing.testlogs.report import TestReport, counts, sections
from codemem.parsing.traces import final_failure

_RAN = re.compile(r"\nRan (\d{1,9}) tests? in [\d.]+s")
_VERDICT = re.compile(r"\n(OK|FAILED)(?: \(((?:[a-z ]{1,24}=\d{1,9},?){1,6})\))?(?=\n)")
_COUNT = re.compile(r"(?P<label>[a-z][a-z ]{0,23})=(?P<count>\d+)")
_TEST = r"([\w.]{1,200}) \(([\w.]{1,300})\)"
_HEADING = re.compile(rf"\n(?:FAIL|ERROR): {_TEST}")
# A test with a docstring has the docstring's first line, and then its result, on the next line.
_RESULT = re.compile(rf"\n{_TEST}(?:\n[^\n]{{0,200}}?)?? \.\.\. (ok|FAIL|ERROR)(?=\n)")
_LOADER = "unittest.loader."
_BAD = ("failures", "errors", "unexpected successes")


def read(log: str) -> TestReport | None:
    results = {_name(test, owner): status for test, owner, status in _RESULT.findall(log)}
    passed = tuple(test for test, status in results.items() if status == "ok")
    failures = _failures(log, results)
    totals = [int(total) for total in _RAN.findall(log)]
    # Scripts print a bare OK too, so it counts only after a total.
    verdicts = [
        (word, tally) for word, tally in _VERDICT.findall(log[log.find("\nRan ") :] if totals else log)
    ]
    verdicts = [(word, tally) for word, tally in verdicts if totals or tally]
    if not verdicts and totals != [0]:
        if not (passed or failures):
            return None
        return TestReport("unittest", len(passed), len(failures), failures, passed, complete=False)
    tallies = [counts(tally, _COUNT) for _, tally in verdicts]
    failed = sum(tally.get(label, 0) for tally in tallies for label in _BAD)
    skipped = sum(tally.get("skipped", 0) for tally in tallies)
    good = max(sum(totals) - failed - skipped, len(passed), int(not totals and not failed))
    broken = not good and (not failed or log.count(f"({_LOADER}") >= failed)
    return TestReport("unittest", good, failed, failures if failed else (), passed, broken)


def _name(test: str, owner: str) -> str:
    if owner.startswith(_LOADER):
        return test
    return owner if owner.endswith(f".{test}") else f"{owner}.{test}"


def _failures(log: str, results: dict[str, str]) -> tuple[Failure, ...]:
    failures = {test: Failure(test=test) for test, status in results.items() if status != "ok"}
    for heading, body in sections(log, _HEADING):
        test = _name(heading[1], heading[2])
        if test not in failures or not failures[test].error:  # Subtests repeat the heading.
            failures[test] = final_failure(body.partition("\nRan ")[0], test)
    return tuple(failures.values())
