"""What one run showed, taken by itself."""

import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Literal

from codemem.distill.outcome.edited_tests import EditedTests
from codemem.distill.outcome.invocations import Invocation, find_invocation
from codemem.model.episodes import Failure
from codemem.model.events import Ran
from codemem.parsing.testlogs import TestReport, read_test_log
from codemem.parsing.testlogs.plain_summary import read_plain_summary
from codemem.parsing.traces import MAX_ERROR, final_failure, find_failures, plain

Status = Literal["passed", "failed", "clean", "unknown"]
"""`clean` is a script that ended without an error, but without a sign of success either."""

EXIT_CODE = "exit code "
MAX_FAILURES = 200
SCRIPT_TAIL = 4000
"""How much of the end of a script's output is read for its own verdict."""

_NOT_RUN_CODES = {124, 126, 127, 130, 137, 143}
_NEVER_STARTED = (": can't open file", ": command not found", "python: No module", "python3: No module")
_NOT_RUN = re.compile(
    r"command not found|: not found|can't open file|No such file or directory|No module named|timed out"
    r"|[Mm]issing script|No rule to make target|Cannot find module|could not find `Cargo.toml`"
    r"|go.mod file not found|no Go files|unrecognized arguments|Permission denied|no tests? (?:to run|found)"
    r"|unrecognized subcommand|[Uu]nknown (?:command|flag|option)|no tasks? \w|(?m:^[Uu]sage:)"
)
_NO_TESTS = re.compile(r"(?i)no tests? (?:to run|found|specified)")
_SAYS_FAILED = re.compile(
    r"[✗❌✘]|\bFAIL(?:ED|URE)?\b|^\W*(?:ERROR|BUG)\b|^\W*(?:Test \w* ?)?[Ff]ail(?:ed|ure)\b"
    r"|^\W*Error(?::| occurred| during)|(?i:^\W*reproduced\b|tests? failed"
    r"|\b(?:issue|bug) (?:is )?(?:reproduced|confirmed|still|present|exists))"
)
_SAYS_PASSED = re.compile(
    r"[✓✅✔]|\b(?:PASS(?:ED)?|OK)\b"
    r"|(?i:\b(?:success|passed\b|fixed\b|verified\b|works\b|correctly\b|as expected|not reproduce))"
)
_EXCUSED = re.compile(
    r"(?i)\b0 (?:tests )?failed|failed: 0|as expected|\(expected\)|expected (?:error|fail)|\bold\b"
    r"|^\W*(?:checking|testing) .*[:.?]$|(?:not|n't|failed to) reproduce|: False$|^(?!.*\bnot\b).*\bcorrectly"
)
# Scripts that edit files or set things up report success too.
_CHORE = re.compile(
    r"(?i)\b(?:patch(?:ed)?|applied|replaced|updated|modified|written|wrote|saved|created|syntax"
    r"|imported)\b|\bimports? (?:success|ok|work)"
)
_DENIED = re.compile(
    r"(?i)(?:\bnot|n't|\bnever) (?:(?:yet|been|be|fully|quite) ){0,2}"
    r"(?:fixed|ok|pass(?:ed)?|verified|success\w{0,5}|as expected)\b|still (?:not |\w{2,4}n't )work"
)
# For speed: in lower case, all that `_SAYS_FAILED` or `_DENIED` matches holds one of these. A test checks it.
_MAY_COMPLAIN = re.compile(r"✗|❌|✘|fail|error|bug|issue |reproduced|not |n't |never ")
# An answer of no, after a word of success.
_ANSWERED_NO = re.compile(r"(?i)[:?=] {0,3}(?:false|no|0)$")
_HELP = re.compile(r"(?mi)^usage:(?s:.{0,2000}?)^ {1,8}(?:-\w, )?--\w|^Help on \w")
_EXAMPLE_COMMAND = re.compile(r"^\W{0,9}[a-z][\w-]{0,30}(?: [a-z][\w-]{0,30}){0,3} --[a-z][\w-]{1,30}=")
_ECHO = re.compile(r"(?m)^(?:\[[\w:-]{1,40}\] )?[$>] (?!\S{1,100}@)(.{1,200})$")
_COUNT = re.compile(r"\d{1,9}")
_FAILURE_PATTERN = re.compile(r"(?i)fail|test result")
_COMPLAINT = re.compile(r"(?i)\berror\b|\bpanic|\bfail|assert|expected")


@dataclass(frozen=True, slots=True)
class Run:
    invocation: Invocation
    at: int
    status: Status
    scratch: bool
    """It ran the agent's own throwaway code, not the project's."""
    failures: tuple[Failure, ...] = ()
    runner: str = ""
    passes: int = 0
    passed_tests: tuple[str, ...] = ()
    unloaded: bool = False
    """A test runner stopped before it ran any test."""
    is_remote: bool = False
    """CI ran it, on the code that was last pushed."""
    ended_well: bool = False
    """A script that ran to its end, so that only its output tells how it went."""
    tests: EditedTests = EditedTests()  # noqa: RUF009

    @property
    def is_suite(self) -> bool:
        return self.invocation.kind == "suite" and not self.scratch


def read_run(ran: Ran, at: int, scratch: Callable[[str], bool]) -> Run | None:
    """None for a command that runs neither tests nor a script."""
    if (invocation := find_invocation(ran.command) if ran.command else _pasted(ran.output)) is None:
        return None
    output = plain(ran.output)
    report = read_test_log(output)
    own = invocation.kind == "inline" or any(scratch(name.partition("::")[0]) for name in invocation.targets)
    is_remote = invocation.kind == "remote"
    if not (own or (report and (report.complete or report.failures))):
        report = _summed_up(invocation, output, ran.exit_code) or report
    if report and not own:
        invocation = replace(invocation, kind="suite", command=invocation.command or _echoed(output))
    elif invocation.kind not in ("suite", "script", "inline"):
        return None
    run = Run(invocation, at, "unknown", own or invocation.kind == "script", is_remote=is_remote)
    run = _read(run, output, report, ran.exit_code if invocation.owns_exit_code else None)
    if run.status in ("passed", "clean") and (ran.cut_off or _may_hide_a_failure(run, output)):
        run = replace(run, status="unknown")
    if run.scratch and not report and not ran.exit_code and run.status != "unknown":
        run = replace(run, ended_well=not any(failure.frames for failure in run.failures))
    return replace(run, failures=tuple(replace(failure, at=at) for failure in run.failures[:MAX_FAILURES]))


def _summed_up(invocation: Invocation, output: str, exit_code: int | None) -> TestReport | None:
    """A bare line of counts is weak evidence: a program must have printed it, and not failed after a pass."""
    if invocation.kind in ("hook", "remote") or invocation.prints_files:
        return None
    if (report := read_plain_summary(output)) is None:
        return None
    if not report.failed:
        return None if exit_code else report
    if (failure := final_failure(output)).error:
        return replace(report, failures=(failure,))
    # Another program's output may hold more than the tests', so its first complaint may be beside the point.
    return replace(report, failures=_line_with(_COMPLAINT, output)) if invocation.kind == "suite" else report


def _echoed(output: str) -> str:
    """The test command that a hook or a task runner printed before it ran it."""
    echoed = map(find_invocation, _ECHO.findall(output[:SCRIPT_TAIL]))
    return next((run.command for run in echoed if run and run.kind == "suite"), "")


def _may_hide_a_failure(run: Run, output: str) -> bool:
    """Where each package has a summary of its own, a filter can leave only those that passed."""
    if run.runner not in ("go", "cargo"):
        return False
    for name, _, arguments in (command.partition(" ") for command in run.invocation.filters):
        if name == "head" and output.strip().count("\n") + 1 >= int((_COUNT.findall(arguments) or [10])[0]):
            return True
        shows_failures = bool(_FAILURE_PATTERN.search(arguments)) != arguments.startswith("-v")
        if name in ("grep", "egrep", "rg") and not shows_failures:
            return True
    return "\nFAIL\n" in f"{output}\n"


def _pasted(output: str) -> Invocation:
    """Output that came without its command counts only if it is a runner's log or a traceback."""
    is_traceback = final_failure(output[-SCRIPT_TAIL:]).frames
    return Invocation("script" if is_traceback else "other", "")


def _read(run: Run, output: str, report: TestReport | None, exit_code: int | None) -> Run:
    if report and (report.complete or report.failures):
        return _from_report(run, report)
    if exit_code in _NOT_RUN_CODES:
        return run
    if run.invocation.kind == "suite":
        return _from_exit_code(
            replace(run, passed_tests=report.passed_tests if report else ()), output, exit_code
        )
    return _from_script(run, output, exit_code)


def _from_report(run: Run, report: TestReport) -> Run:
    run = replace(
        run,
        runner=report.runner,
        passes=report.passed,
        passed_tests=report.passed_tests,
        unloaded=report.broken,
    )
    if report.failed or report.failures:
        return replace(
            run, status="failed", failures=report.failures or (Failure(f"{report.failed} failed"),)
        )
    return run if report.broken else replace(run, status="passed")


def _from_exit_code(run: Run, output: str, exit_code: int | None) -> Run:
    if exit_code == 0 and _ends_in_traceback(output):
        exit_code = None  # Wrappers swallow exit codes, and some formats only imply them.
    if exit_code == 0:
        return run if _never_started(output) or _NO_TESTS.search(output) else replace(run, status="passed")
    failure = final_failure(output)
    if failure.frames and run.invocation.is_alone:
        return replace(run, status="failed", failures=(failure,), unloaded=True)
    if exit_code is None or not run.invocation.is_alone or _NOT_RUN.search(output[-SCRIPT_TAIL:]):
        return replace(run, failures=(failure,) if failure.error else _line_with(_NOT_RUN, output))
    failures = (failure,) if failure.error else _line_with(_COMPLAINT, output)
    return replace(run, status="failed", failures=failures or (Failure(f"{EXIT_CODE}{exit_code}"),))


def _from_script(run: Run, output: str, exit_code: int | None) -> Run:
    failure = final_failure(output)
    lines = [text[:MAX_ERROR] for line in output[-SCRIPT_TAIL:].split("\n") if (text := line.strip())]
    if not failure.frames and _HELP.search(output[:SCRIPT_TAIL]):
        return run
    complaints = list(filter(_complains, lines))
    says_passed = not (complaints or exit_code) and any(map(_reports_success, lines))
    if failure.frames and (exit_code or complaints or not says_passed or _ends_with(output, failure)):
        return replace(run, status="failed", failures=(failure,))
    if _never_started(output) or (exit_code and _NOT_RUN.search(output[-SCRIPT_TAIL:])):
        return run
    if complaints or exit_code:
        named = failure.error if not failure.frames else ""
        error = named or next(iter(complaints), f"{EXIT_CODE}{exit_code}")
        return replace(run, status="failed", failures=(Failure(error),))
    asserts = run.invocation.kind == "inline" and "assert" in run.invocation.selection[0]
    if says_passed or (asserts and exit_code == 0):
        return replace(run, status="passed")
    caught = (failure,) if failure.error and not failure.frames else ()
    return replace(run, status="clean", failures=caught) if exit_code == 0 or output.strip() else run


def _complains(line: str) -> bool:
    if not _MAY_COMPLAIN.search(line.lower()) or _EXAMPLE_COMMAND.search(line):
        return False
    if _SAYS_FAILED.search(line):
        return not _EXCUSED.search(_DENIED.sub("", line))
    return bool(_DENIED.search(line)) and not (
        _reports_success(rest := _DENIED.sub("", line)) or _EXCUSED.search(rest)
    )


def _reports_success(line: str) -> bool:
    return bool(_SAYS_PASSED.search(_DENIED.sub("", line))) and not (
        _CHORE.search(line) or _ANSWERED_NO.search(line)
    )


def _ends_with(output: str, failure: Failure) -> bool:
    return output.rstrip().rpartition("\n")[2].startswith(failure.error)


def _ends_in_traceback(output: str) -> bool:
    return any(last.frames and _ends_with(output, last) for last in find_failures(output[-SCRIPT_TAIL:])[-1:])


def _never_started(output: str) -> bool:
    return any(sign in output[:SCRIPT_TAIL] for sign in _NEVER_STARTED)


def _line_with(pattern: re.Pattern[str], output: str) -> tuple[Failure, ...]:
    lines = (line.strip()[:MAX_ERROR] for line in output[-SCRIPT_TAIL:].split("\n"))
    return next(((Failure(line),) for line in lines if pattern.search(line)), ())
