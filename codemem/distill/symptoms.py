"""The failure that the work set out to fix."""

from dataclasses import replace

from codemem.distill.blame import Task, is_real, same_failure
from codemem.distill.runs import Run
from codemem.distill.states import State
from codemem.model import Failure
from codemem.parsing.traces import error_kind

MAX_CANDIDATES_A_RUN = 30


def choose_symptom(task: Task, before: tuple[Run, ...], fix: State, after: tuple[Run, ...]) -> Failure | None:
    """The most telling real failure on the unchanged code, else the one that the task quotes."""
    remaining = [failure for run in after for failure in run.failures]
    candidates = [
        (_rank(failure, run, fix, task), failure)
        for run in before
        for failure in run.failures[:MAX_CANDIDATES_A_RUN]
        if is_real(failure, run, fix, task)
        and (failure.test or error_kind(failure.error) or not run.scratch)
        and (task.is_about(failure) or not any(same_failure(failure, other) for other in remaining))
    ]
    quoted = max(reversed(task.failures), key=lambda failure: _rank_quoted(failure, fix), default=None)
    if not candidates:
        return quoted
    (about_task, in_fix, _, _), seen = max(reversed(candidates), key=lambda candidate: candidate[0])
    if quoted and not (about_task or in_fix or seen.test):
        return quoted
    return replace(seen, error=quoted.error) if quoted and not seen.error else seen


def _rank(failure: Failure, run: Run, fix: State, task: Task) -> tuple[bool, bool, bool, bool]:
    return task.is_about(failure), any(map(fix.holds, failure.frames)), run.is_suite, bool(failure.frames)


def _rank_quoted(failure: Failure, fix: State) -> tuple[bool, bool]:
    return any(map(fix.holds, failure.frames)), bool(failure.frames)
