"""The runs made on one state of the code, and the verdict that they add up to."""

from dataclasses import dataclass, replace

from codemem.distill.blame import Task, is_intended, is_real, same_error, same_failure, short_name
from codemem.distill.runs import Run
from codemem.distill.states import State
from codemem.model import Failure, Verdict

MAX_RUNS = 16
MAX_ALREADY_FAILING = 10


@dataclass(frozen=True, slots=True)
class Stage:
    state: State
    runs: tuple[Run, ...] = ()
    """In order, less what later runs have superseded."""

    def after(self, run: Run) -> "Stage":
        runs = self.runs
        if run.status != "unknown" and not run.unloaded:
            runs = tuple(rest for earlier in runs if (rest := _left_of(earlier, run)))
        runs = (*runs, run)
        if len(runs) > MAX_RUNS:
            spare = min(runs[:-1], key=lambda run: (run.is_suite, run.is_suite and run.status == "failed"))
            runs = tuple(run for run in runs if run is not spare)
        return replace(self, runs=runs)


def _left_of(earlier: Run, later: Run) -> Run | None:
    """What still stands of a run once another has been made on the same code."""
    if later.invocation.covers(earlier.invocation):
        return None
    if not any(failure.test for failure in earlier.failures):
        return earlier
    passed = {short_name(test) for test in later.passed_tests}
    failures = tuple(
        failure
        for failure in earlier.failures
        if short_name(failure.test) not in passed
        and not (later.status == "passed" and later.invocation.includes(failure.test))
    )
    return replace(earlier, failures=failures) if failures else None


@dataclass(frozen=True, slots=True)
class Judge:
    task: Task
    before: tuple[Run, ...]
    """The runs that showed an error on the unchanged code."""

    def verdict(self, stage: Stage) -> Verdict:
        """The project's tests decide. Scripts do where none ran, or if the task's own error persists."""
        suites = self._of_suites([run for run in stage.runs if run.is_suite], stage.state)
        scripts = self._of_scripts([run for run in stage.runs if not run.is_suite], stage.state)
        if suites.outcome == "unverified":
            return replace(scripts, already_failing=suites.already_failing)
        if suites.outcome == "passed" and scripts.failure and self._is_reproduction(scripts.failure):
            return scripts
        return suites

    def _of_suites(self, runs: list[Run], state: State) -> Verdict:
        known = {short_name(f.test) or f.error for run in self.before for f in run.failures}
        excused: dict[str, None] = {}
        good, bad = [], []
        for run in runs:
            real = [f for f in run.failures if run.status == "failed" and is_real(f, run, state, self.task)]
            old = [f for f in real if (short_name(f.test) or f.error) in known and self._is_aside(f, state)]
            excused |= dict.fromkeys(failure.test for failure in old if failure.test)
            if new := [failure for failure in real if failure not in old]:
                bad.append((run, max(new, key=lambda failure: self._telling(failure, state))))
            elif run.status == "passed" or (run.status == "failed" and run.passes):
                good.append(run)
        already = tuple(excused)[:MAX_ALREADY_FAILING]
        if bad:
            run, failure = bad[-1]
            return Verdict("failed", run.invocation.command, False, failure, already, run.at)
        if good:
            run = max(reversed(good), key=lambda run: (self._was_cured(run), run.status == "passed"))
            return Verdict("passed", run.invocation.command, False, None, already, run.at)
        return Verdict(already_failing=already)

    def _of_scripts(self, runs: list[Run], state: State) -> Verdict:
        """The last script with something to say decides, since agents rewrite a script that is wrong."""
        cured = [run for run in runs if run.status in ("passed", "clean") and self._was_cured(run)]
        for run in reversed(runs):
            if run.status == "passed" or run in cured:
                best = cured[-1] if cured else run
                return Verdict("passed", best.invocation.command, scratch_only=True, at=best.at)
            for failure in run.failures if run.status == "failed" else ():
                if is_real(failure, run, state, self.task) and not is_intended(failure, run, state):
                    return Verdict("failed", run.invocation.command, failure=failure, at=run.at)
        return Verdict()

    def _was_cured(self, run: Run) -> bool:
        return any(
            run.invocation.covers(old.invocation)
            and not any(same_failure(one, other) for one in old.failures[:1] for other in run.failures)
            for old in self.before
        )

    def _is_reproduction(self, failure: Failure) -> bool:
        seen = (old for run in self.before for old in run.failures)
        return (
            bool(failure.frames) and self.task.quotes(failure) and any(same_error(failure, f) for f in seen)
        )

    def _is_aside(self, failure: Failure, state: State) -> bool:
        """Whether a test that failed before the change is not what the change set out to fix."""
        name = short_name(failure.test).rpartition(".")[2].partition("[")[0]
        if not name:
            return bool(failure.frames) and not any(map(state.holds, failure.frames))
        if f"{name}(" in state.added_to_tests or self.task.is_about(failure):
            return False
        return not self.task.asks_for_passing_tests or any(self._others_named(failure))

    def _others_named(self, failure: Failure) -> list[bool]:
        return [self.task.is_about(f) for run in self.before for f in run.failures if f.test != failure.test]

    def _telling(self, failure: Failure, state: State) -> tuple[bool, bool]:
        return any(map(state.holds, failure.frames)), bool(failure.error)
