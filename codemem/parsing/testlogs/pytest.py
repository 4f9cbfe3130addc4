"""pytest. Tests are named `path::Class::test`, or `Class::test` where the log shows no path."""

import re
from collections.abc import Iterator
from dataclasses import replace

from codemem.model.episodes import Failure
from codemem.parsing.testlogs.report import NUMBER_THEN_WORD, TestReport, added_up, counts, sections
from codemem.parsing.traces import MAX_ERROR, final_failure

_SUMMARY = re.compile(
    r"\n(?:={1,200} )?((?:\d{1,9} (?:subtests )?[a-z]{4,12}(?:, )?){1,10}|no tests ran) in [\d.]{1,12} ?s"
)
_LABELS = {"passed", "failed", "error", "errors", "skipped", "deselected", "xfailed", "warning", "warnings"}
_NODE = r"[^\s:]{1,300}\.\w{1,4}(?:::[^\s\[]{1,300}(?:\[[^\n]{0,300}?\](?=\s))?)?"
_LISTED = re.compile(rf"\n(?:\[gw\d+\] \[ *\d+%\] )?(PASSED|FAILED|ERROR) ({_NODE})(?: - ([^\n]*)| ?(?=\n))")
_VERBOSE = re.compile(rf"\n({_NODE}) (PASSED|FAILED|ERROR)\b")
_HEADING = re.compile(r"\n_{1,200} (?!_ )([^\n]{1,400}?) _{1,200}(?=\n)")
_HEADING_PREFIX = re.compile(r"ERROR (?:collecting|at \w+ of) ")
_SECTION_END = re.compile(r"\n(?:-{3,200} Captured |={3,200} )")
_STARTS = "= test session starts ="
_CRASHED = "\nINTERNALERROR>"
_UNLOADED = ("during collection", "ImportError while loading conftest", _CRASHED)


def read(log: str) -> TestReport | None:
    return added_up([report for run in _runs(log) if (report := _read_run(run))])


def _runs(log: str) -> Iterator[str]:
    """The log of each run. Tests that run pytest print summaries too, inside the run that they belong to."""
    start = at = depth = 0
    for summary in list(_SUMMARY.finditer(log))[:-1]:
        text, at = log[at : summary.start()], summary.end()
        captured = _STARTS in text.partition("- Captured ")[2] or "= PASSES =" in text
        depth = max(0, depth + text.count(_STARTS) - 1)
        if not (depth or captured):
            yield log[start:at] + "\n"
            start = at
    yield log[start:]


def _read_run(log: str) -> TestReport | None:
    results = _results(log)
    passed = tuple(test for test, (status, _) in results.items() if status == "PASSED")
    summary = _summary(log)
    if summary is not None and _CRASHED in log and (crash := _crash_before_summary(log)):
        return TestReport("pytest", failures=(final_failure(crash),), broken=True, complete=False)
    if summary is not None:
        failed = summary.get("failed", 0) + summary.get("error", 0) + summary.get("errors", 0)
        ran = summary.get("passed", 0) + summary.get("failed", 0) + summary.get("xfailed", 0)
        unloaded = not ran and (not failed or "ERROR collecting" in log or _UNLOADED[0] in log)
        failures = _failures(log, results) if failed else ()
        return TestReport("pytest", summary.get("passed", 0), failed, failures, passed, unloaded)
    if any(sign in log for sign in _UNLOADED):
        return TestReport("pytest", failures=(final_failure(log),), broken=True, complete=False)
    if not results and "= FAILURES =" not in log:
        return None
    failures = _failures(log, results)
    return TestReport("pytest", len(passed), len(failures), failures, passed, complete=False)


def _crash_before_summary(log: str) -> str:
    """When pytest itself crashes, it still counts the tests that ran until then."""
    before = log[: list(_SUMMARY.finditer(log))[-1].start()].rstrip()
    return before if before.startswith(_CRASHED, max(0, before.rfind("\n"))) else ""


def _summary(log: str) -> dict[str, int] | None:
    """The last summary counts: earlier ones may be the captured output of tests that run pytest."""
    for line in reversed(_SUMMARY.findall(log)):
        numbers = counts(line, NUMBER_THEN_WORD)
        if not numbers or _LABELS & numbers.keys():
            return numbers
    return None


def _results(log: str) -> dict[str, tuple[str, str]]:
    """Each test's status and short message."""
    results = {}
    if " PASSED" in log or " FAILED" in log or " ERROR" in log:
        results = {test: (status, "") for test, status in _VERBOSE.findall(log)}
    results |= {test: (status, message) for status, test, message in _LISTED.findall(log)}
    return {_with_slashes(test): result for test, result in results.items()}


def _with_slashes(test: str) -> str:
    path, mark, name = test.partition("::")
    return path.replace("\\", "/") + mark + name


def _failures(log: str, results: dict[str, tuple[str, str]]) -> tuple[Failure, ...]:
    detailed = _detailed(log)
    failures = []
    for test, (status, message) in results.items():
        if status != "PASSED":
            failure = detailed.get(test.partition("::")[2] or test, Failure())
            error = f"AssertionError: {message}" if message.startswith("assert ") else message
            failures.append(replace(failure, test=test, error=failure.error or error[:MAX_ERROR]))
    if len(failures) == 1 and not detailed and "\nE  " in log:  # `tail` cut off the section's heading.
        return (final_failure(log.partition("short test summary")[0], failures[0].test),)
    return tuple(failures or detailed.values()) or _unnamed(log)


def _detailed(log: str) -> dict[str, Failure]:
    """The failures that have a section of their own, by the name in its heading."""
    detailed = {}
    for heading, body in sections(log.partition("= PASSES =")[0], _HEADING):
        name, bracket, parameters = _HEADING_PREFIX.sub("", heading[1]).partition("[")
        test = (name if name.endswith(".py") else name.replace(".", "::")) + bracket + parameters
        if name != "summary":  # tox's heading.
            detailed[test] = final_failure(_SECTION_END.split(body, maxsplit=1)[0], test)
    return detailed


def _unnamed(log: str) -> tuple[Failure, ...]:
    failure = final_failure(log)
    return (failure,) if failure.error else ()
