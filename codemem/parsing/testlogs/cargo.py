"""cargo test. The summaries of its several binaries are added up."""

import re

from codemem.model.episodes import Failure
from codemem.parsing.testlogs.report import NUMBER_THEN_WORD, TestReport, report_of, sections, totals
from codemem.parsing.traces import final_failure, find_failures
from codemem.parsing.traces.stacks import failure, lines_of, message

_SUMMARY = re.compile(r"\ntest result: (?:ok|FAILED)\. (\d{1,9} passed; \d{1,9} failed);")
_STARTED = re.compile(r"\nrunning \d{1,9} tests?(?=\n)")
_RESULT = re.compile(
    r"\ntest ([^\n]{1,300}?)(?: - should panic| - compile(?: fail)?)? \.\.\. (ok|FAILED)(?=\n)"
)
_HEADING = re.compile(r"\n---- ([^\n]{1,300}) stdout ----(?=\n)")
_PANIC = re.compile(r"\nthread '([^'\n]{1,300})'(?: \(\d{1,12}\))?(?= panicked at )")
_UNBUILT = re.compile(r"\nerror: could not compile `")
_KILLED = re.compile(r"\n {1,4}process didn't exit successfully: [^\n]{1,1000}\((signal: [^\n]{1,80})\)")


def read(log: str) -> TestReport | None:
    summaries, started = _SUMMARY.findall(log), len(_STARTED.findall(log))
    if not (summaries or started):
        return _unbuilt(log) if _UNBUILT.search(log) else None
    results = _RESULT.findall(log)
    failures = [_failure(body, heading[1]) for heading, body in sections(log, _HEADING)]
    failed = dict.fromkeys(test for test, status in results if status == "FAILED")
    # With `--nocapture` there are no sections, but a test's thread bears its name.
    failures += [
        final_failure(panic[0] + body, panic[1])
        for panic, body in sections(log, _PANIC)
        if panic[1] in failed
    ]
    failures += [*(Failure(test=test) for test in failed), *map(Failure, _KILLED.findall(log))]
    total = totals(summaries, NUMBER_THEN_WORD)
    tally = (total["passed"], total["failed"]) if len(summaries) >= started or total["failed"] else None
    return report_of("cargo", failures, (test for test, status in results if status == "ok"), tally)


def _unbuilt(log: str) -> TestReport | None:
    errors = [found for found in find_failures(log) if found.frames]
    return report_of("cargo", errors or [Failure("error: could not compile")], tally=(0, 0))


def _failure(body: str, test: str) -> Failure:
    body = body.partition("\nfailures:\n")[0]
    found = final_failure(body, test)
    return found if found.error else failure(message(lines_of(body)[-1:]), test=test)
