"""bun test. Tests are named `suite > test`, and an error is printed above the name of its test."""

import re
from collections.abc import Iterator

from codemem.model.episodes import Failure
from codemem.parsing.testlogs.report import MAX_DETAILED, NUMBER_THEN_WORD, TestReport, report_of, totals
from codemem.parsing.traces import javascript
from codemem.parsing.traces.stacks import failure, lines_of

_SUMMARY = re.compile(
    r"\n {0,8}(\d{1,9} pass(?:\n {0,8}\d{1,9} (?:skip|todo|filtered out)){0,3}\n {0,8}\d{1,9} fail"
    r"(?:\n {0,8}\d{1,9} errors?)?)(?=\n)"
)
# What `tail -3` leaves of a summary.
_LAST_LINES = re.compile(
    r"\n {0,8}(\d{1,9}) fail\n {0,8}\d{1,9} expect\(\) calls\n {0,8}Ran (\d{1,9}) tests? across "
)
_BAILED = re.compile(r"\nBailed out after (\d{1,9}) failure")
_STARTED = "\nbun test v"
_RESULT = re.compile(r"\n(?:(\(pass\)|✓)|\(fail\)|✗) ([^\n]{1,400})")
_DURATION = re.compile(r" \[[\d.]{1,12}m?s\]$")
_UNHANDLED = re.compile(
    r"\n# Unhandled error between tests\n-{5,80}((?:\n[^\n]{1,400}+){1,80}?)\n-{5,80}(?=\n)"
)
_ERROR = re.compile(r"error: (.+)|((?:[A-Z]\w{0,60})?(?:Error|Exception)\b ?:.*)")
_TIMED_OUT = re.compile(r"\n {1,4}\^ (this test timed out[^\n]{0,80})")


def read(log: str) -> TestReport | None:
    summaries, bailed = _SUMMARY.findall(log), sum(map(int, _BAILED.findall(log)))
    summaries = summaries or [
        f"{max(0, int(ran) - int(failed))} pass {failed} fail" for failed, ran in _LAST_LINES.findall(log)
    ]
    if not (summaries or bailed or _STARTED in log or "\n(fail) " in log):
        return None
    total = totals(summaries, NUMBER_THEN_WORD)
    failed = total["fail"] or total["error"] + total["errors"] or bailed
    finished = bool(failed or (summaries and len(summaries) >= log.count(_STARTED)))
    results = list(_RESULT.finditer(log))
    passed = [_name(result) for result in results if result[1]]
    failures = _failures(log, results) if failed or not finished else ()
    return report_of("bun", failures, passed, (total["pass"], failed) if finished else None)


def _name(result: re.Match[str]) -> str:
    return _DURATION.sub("", result[2].rstrip())


def _failures(log: str, results: list[re.Match[str]]) -> Iterator[Failure]:
    start = shown = 0
    for result in results:
        # Other programs print a cross too, but without a duration.
        if not result[1] and (result[0].startswith("\n(") or _DURATION.search(result[2])):
            shown += 1
            late = _TIMED_OUT.match(log, result.end())
            above = log[start : result.start()] if shown <= MAX_DETAILED else ""
            yield (
                Failure(late[1], _name(result)) if late else _thrown(_UNHANDLED.sub("", above), _name(result))
            )
        start = result.end()
    yield from (_thrown(body, "") for body in _UNHANDLED.findall(log)[:MAX_DETAILED])


def _thrown(text: str, test: str) -> Failure:
    """The last error: earlier ones were logged by the code under test."""
    lines = lines_of(text)
    for at in reversed(range(len(lines))):
        if match := _ERROR.match(lines[at]):
            error = javascript.with_sides(match[1] or match[2], lines[at + 1 :])
            return failure(error, map(javascript.read_frame, lines[at + 1 :]), test)
    return failure("", map(javascript.read_frame, lines), test)
