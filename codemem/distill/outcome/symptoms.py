"""The failure that the work set out to fix."""

import re
from dataclasses import replace

from codemem.distill.outcome.blame import MIN_QUOTED, Task, is_real, is_setup_error, is_slip, same_failure
from codemem.distill.outcome.code_state import CodeState
from codemem.distill.outcome.runs import Run
from codemem.model.episodes import Failure
from codemem.parsing.testlogs.report import MAX_DETAILED
from codemem.parsing.traces import error_kind

MIN_WORDS = 4
"""A shorter complaint, such as "Bug confirmed: True" or "exit code 1", says nothing."""
_MESSAGE_CHARS, _LEAD_IN_CHARS = 40, 200
_ASKS_FOR = re.compile(
    r"(?i)^\W{0,6}(?:raises|throws|expected(?: \w{1,12})?)\W{0,6}$"
    r"|\b(?:should|must|ought to|(?:would|'d) (?:expect|like|prefer)(?: \w{1,12}){0,2}|make it)"
    r" (?:instead |rather )?(?:raise|throw|fail|give|say|report)\b[^.]{0,60}$"
)
_BARE_ASSERTIONS = ("AssertionError", "AssertionError: assert 0", "AssertionError: assert False")


def choose_symptom(
    task: Task, before: tuple[Run, ...], fix: CodeState, after: tuple[Run, ...]
) -> Failure | None:
    """The most telling real failure on the unchanged code, else the one that the task quotes."""
    candidates = [
        (_rank(failure, run, fix, task), failure)
        for run in before
        for failure in run.failures[:MAX_DETAILED]
        if is_real(failure, run, fix, task)
        and not (is_slip(failure, run) and run.tests.files and not task.quotes(failure))
        and (task.is_about(failure) or _is_plausible(failure, run, fix, after))
    ]
    reported = [f for f in task.failures if not (_is_wanted(f, fix) or _is_asked_for(f, task))]
    quoted = max(reversed(reported), key=lambda failure: _rank_quoted(failure, fix), default=None)
    if not candidates:
        return quoted
    (about_task, in_fix, _, _), seen = max(reversed(candidates), key=lambda candidate: candidate[0])
    if quoted and not (about_task or in_fix or seen.test):
        return quoted
    return replace(seen, error=quoted.error) if quoted and not seen.error else seen


def _is_wanted(failure: Failure, fix: CodeState) -> bool:
    """Whether its message is new with the fix, so that the old code cannot have given it."""
    message = failure.error.partition(": ")[2].strip(" .'\"")[:_MESSAGE_CHARS]
    if len(message) < MIN_QUOTED or " " not in message:
        return False
    return fix.adds(message) and not any(count < 0 and message in line for _, line, count in fix.lines)


def _is_asked_for(failure: Failure, task: Task) -> bool:
    """Whether the task brings it in as what should happen, or as a line of documentation."""
    before, found, _ = task.text.partition(failure.error[:_MESSAGE_CHARS])
    lead_in = before[-_LEAD_IN_CHARS:].replace("```", "").rstrip().rpartition("\n")[2]
    return bool(found and _ASKS_FOR.search(lead_in))


def _is_plausible(failure: Failure, run: Run, fix: CodeState, after: tuple[Run, ...]) -> bool:
    """Whether a failure that the task does not mention may still be what it is about."""
    kind = error_kind(failure.error)
    if any(same_failure(failure, other) for later in after for other in later.failures):
        return False
    if is_setup_error(failure):  # A name that the project's tests miss may be the very thing to add.
        return run.is_suite and kind in ("ImportError", "NameError")
    if not run.is_suite and failure.error in _BARE_ASSERTIONS and not any(map(fix.holds, failure.frames)):
        return False
    if not (failure.test or failure.frames or kind.endswith(("Error", "Exception"))):
        return len(failure.error.split()) >= MIN_WORDS
    if not run.is_suite or kind in ("AssertionError", "") or any(map(fix.holds, failure.frames)):
        return True
    passes = (later for later in after if later.status == "passed")
    return not fix.lines or any(
        p.invocation.covers(run.invocation) and p.runner == run.runner for p in passes
    )


def _rank(failure: Failure, run: Run, fix: CodeState, task: Task) -> tuple[bool, bool, bool, bool]:
    return task.is_about(failure), any(map(fix.holds, failure.frames)), run.is_suite, bool(failure.frames)


def _rank_quoted(failure: Failure, fix: CodeState) -> tuple[bool, bool]:
    return any(map(fix.holds, failure.frames)), bool(failure.frames)
