"""go test, also with `-v` or `-json`. Without them it names no passing test, and packages are counted."""

import json
import re
from collections.abc import Iterator
from dataclasses import replace

from codemem.model.episodes import Failure
from codemem.parsing.testlogs.report import TestReport, report_of
from codemem.parsing.traces import find_failures
from codemem.parsing.traces.stacks import anchor, failure, lines_of, message

_PACKAGE = re.compile(
    r"\n(ok|FAIL)[ \t]{1,8}\S{1,300}[ \t]{1,8}"
    r"(?:\d[\d.]{0,12}s|\(cached\)|\[(?:build|setup) failed\])([^\n]*)"
)
_RESULT = re.compile(r"\s*--- (PASS|FAIL|SKIP): (\S+) \([\d.]+s\)$")
_RUNNING = re.compile(r"=== (?:RUN|CONT|NAME) +(\S+)$")
_LOGGED = re.compile(r"\s+(\S+\.go):\d+:(?: (.*))?$")
_PANICS = ("panic: ", "fatal error: ")


def read(log: str) -> TestReport | None:
    if '"Action":' in log:
        log = "".join(map(_output, log.split("\n")))
    lines = lines_of(log)
    results = [(match[1], match[2]) for line in lines if "--- " in line and (match := _RESULT.match(line))]
    packages = _PACKAGE.findall(log)
    if not (results or packages):
        return None
    passed = _leaves([test for status, test in results if status == "PASS"])
    failed = _leaves([test for status, test in results if status == "FAIL"])
    good = sum(status == "ok" and "no tests to run" not in note for status, note in packages)
    bad = sum(status == "FAIL" for status, _ in packages)
    failures = list(_failures(lines, failed)) if failed or bad else []
    return report_of("go", failures, passed, (len(passed) or good, bad) if packages else None)


def _output(line: str) -> str:
    """What an event of `-json` would have printed."""
    if not line.startswith("{"):
        return f"{line}\n"
    try:
        return str(json.loads(line).get("Output", ""))
    except (ValueError, RecursionError):
        return ""


def _leaves(tests: list[str]) -> list[str]:
    """A test only repeats the result of its subtests."""
    parents = {test.rpartition("/")[0] for test in tests}
    return [test for test in tests if test not in parents]


def _failures(lines: list[str], failed: list[str]) -> Iterator[Failure]:
    outputs = _outputs(lines)
    for test in dict.fromkeys(failed):
        own = outputs.pop(test, [])
        panics = find_failures("\n".join(own)) if any(line.startswith(_PANICS) for line in own) else []
        yield replace(panics[-1], test=test) if panics else _logged(own, test)
    # Compile errors, and panics that ended a package before its test could be reported.
    for test, output in outputs.items():
        if not test or any(line.startswith(_PANICS) for line in output):
            found = find_failures("\n".join(output))
            yield from (replace(crash, test=test) for crash in found if crash.frames)


def _outputs(lines: list[str]) -> dict[str, list[str]]:
    """The lines that each test printed; those of no test come under the empty name."""
    outputs: dict[str, list[str]] = {}
    test = ""
    for line in lines:
        if match := _RESULT.match(line):
            test = match[2] if match[1] == "FAIL" else ""
        elif match := _RUNNING.match(line):
            test = match[1]
        elif line.startswith(("ok ", "FAIL", "PASS", "# ")):
            test = ""
        else:
            outputs.setdefault(test, []).append(line)
    return outputs


def _logged(lines: list[str], test: str) -> Failure:
    """`t.Log` and `t.Error` print alike, so the last message is the best guess. testify labels its own."""
    for at in reversed(range(len(lines))):
        if match := _LOGGED.match(lines[at]):
            below = [" ".join(line.split()) for line in lines[at + 1 :] if "Error Trace:" not in line]
            said = [match[2], *below] if match[2] else below
            return failure(message(said).removeprefix("Error: "), [anchor(match[1])], test)
    return failure(message(lines), test=test)
