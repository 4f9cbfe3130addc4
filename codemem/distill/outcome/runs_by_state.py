"""The runs made on one state of the code, and the verdict that they add up to."""

from dataclasses import dataclass, replace

from codemem.distill.outcome.blame import (
    Task,
    is_intended,
    is_real,
    is_setup_error,
    same_error,
    same_failure,
    short_name,
)
from codemem.distill.outcome.code_state import CodeState, same_file
from codemem.distill.outcome.runs import Run
from codemem.model.episodes import Failure, Verdict
from codemem.parsing.testlogs.report import MAX_DETAILED
from codemem.parsing.traces import error_kind

_PYTHON_RUNNERS = ("unittest", "sympy", "tox")
MAX_RUNS = 16
MAX_ALREADY_FAILING = 10


@dataclass(frozen=True, slots=True)
class StateRuns:
    state: CodeState
    runs: tuple[Run, ...] = ()
    """In order, less what later runs have superseded."""

    def after(self, run: Run) -> "StateRuns":
        runs = self.runs
        if any(map(_is_cut, run.failures)):
            # A cut log may only name a test whose error an earlier run has shown.
            shown = {f.test: f for earlier in runs for f in earlier.failures if f.test and f.frames}
            failures = (shown.get(f.test, f) if _is_cut(f) else f for f in run.failures)
            run = replace(run, failures=tuple(failures))
        if run.status != "unknown" and not run.unloaded:
            runs = tuple(rest for earlier in runs if (rest := _left_of(earlier, run)))
        runs = (*runs, run)
        if len(runs) > MAX_RUNS:
            spare = min(runs[:-1], key=lambda run: (run.is_suite, run.is_suite and run.status == "failed"))
            runs = tuple(run for run in runs if run is not spare)
        return replace(self, runs=runs)


def _left_of(earlier: Run, later: Run) -> Run | None:
    """What still stands of a run once another has been made on the same code."""
    if _covers(later, earlier):
        return None
    if later.status == "passed" and _was_wrongly_run(earlier, later):
        return None
    if (
        later.status == "passed"
        and earlier.failures
        and all(_was_rewritten(f, earlier, later) for f in earlier.failures)
    ):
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


def cures(later: Run, failed: Run) -> bool:
    """Whether `later` ran what failed, and it no longer does."""
    if later.status == "unknown" or later.unloaded or _left_of(failed, later):
        return False
    return later.status != "failed" or (
        bool(failed.failures[0].test)
        and all(f.test and not same_failure(failed.failures[0], f) for f in later.failures)
    )


def _covers(later: Run, earlier: Run) -> bool:
    """In a project of several languages, one runner's whole suite is not another's."""
    runners = {"pytest" if run.runner in _PYTHON_RUNNERS else run.runner for run in (later, earlier)} - {""}
    ran_tests = earlier.passes > 0 or any(failure.test for failure in earlier.failures)
    is_other = len(runners) > 1 and ran_tests and later.invocation.command != earlier.invocation.command
    return later.invocation.covers(earlier.invocation) and not is_other


def _was_rewritten(failure: Failure, earlier: Run, passed: Run) -> bool:
    """Whether the test was edited, perhaps renamed, and is among those that have now passed."""
    if not (earlier.is_suite and passed.is_suite and passed.tests.outdate(failure, earlier.tests)):
        return False
    old, new = earlier.invocation, passed.invocation
    name = short_name(failure.test).rpartition(".")[2].partition("/")[0].partition("[")[0]
    if new.selection or any("::" in target for target in new.targets):
        is_named = bool(name) and any(name in word for word in (*new.selection, *new.targets))
        if not (is_named or passed.tests.dropped(name, earlier.tests)):
            return False
    edited = passed.tests.changed_since(earlier.tests)
    names_it = any(same_file(target.partition("::")[0], path) for target in new.targets for path in edited)
    return (
        not new.targets
        or names_it
        or new.overlaps(old)
        or any(map(replace(new, selection=()).includes, edited))
    )


def _was_wrongly_run(earlier: Run, passed: Run) -> bool:
    """Tests may fail for being given to the wrong runner, and code may not parse in an old interpreter."""
    if earlier.status != "failed":
        return False
    if all(error_kind(failure.error) == "SyntaxError" for failure in earlier.failures):
        return True
    other_runner = bool(earlier.runner and passed.runner) and earlier.runner != passed.runner
    return other_runner and earlier.invocation.overlaps(passed.invocation)


def _is_cut(failure: Failure) -> bool:
    return not failure.frames and (not failure.error or failure.error.endswith("..."))


def _in_full(failure: Failure, runs: list[Run]) -> Failure:
    """Complete a cut error from one that is whole elsewhere; a test that shows none takes another's."""
    if not _is_cut(failure):
        return failure
    start = failure.error.removesuffix("...")
    fuller = [
        f for run in runs for f in run.failures[:MAX_DETAILED] if f.frames and f.error.startswith(start)
    ]
    best = max(fuller, key=lambda other: same_failure(failure, other), default=None)
    return replace(failure, error=best.error, frames=best.frames) if best else failure


@dataclass(frozen=True, slots=True)
class Judge:
    task: Task
    before: tuple[Run, ...]
    """The runs that showed an error on the unchanged code."""
    disowned: tuple[Failure, ...] = ()
    """Failures that the agent put down to something other than its change."""
    excuses: bool = True
    """Whether a test that failed before the change may be left out of account."""

    def verdict(self, stage: StateRuns) -> Verdict:
        """The project's tests decide. Scripts do where none ran, or if the task's own error persists."""
        verdict = self._by_runs(stage)
        failing = [run for run in stage.runs if run.at == verdict.at] if verdict.failure else []
        if failing and all(self._is_in_doubt(run, stage.state) for run in failing):
            return replace(verdict, outcome="unverified")
        return verdict

    def _is_in_doubt(self, run: Run, state: CodeState) -> bool:
        """Whether its failures were disowned, and no task or traceback ties them to the change."""
        known = {short_name(f.test) for old in self.before for f in old.failures if f.test}
        new = [failure for failure in run.failures if short_name(failure.test) not in known]
        if run.is_suite and any(
            self.task.is_about(failure) or any(map(state.holds, failure.frames[-1:]))
            for failure in run.failures
        ):
            return False
        return any(same_failure(failure, other) for failure in new for other in self.disowned)

    def _by_runs(self, stage: StateRuns) -> Verdict:
        suites = self._of_suites([run for run in stage.runs if run.is_suite], stage.state)
        scripts = self._of_scripts([run for run in stage.runs if not run.is_suite], stage.state)
        if suites.outcome == "unverified":
            return replace(scripts, already_failing=suites.already_failing)
        if (
            suites.outcome == "passed"
            and scripts.failure
            and self._is_reproduction(scripts.failure, stage.state)
        ):
            return scripts
        return suites

    def _of_suites(self, runs: list[Run], state: CodeState) -> Verdict:
        known = {short_name(f.test) or f.error for run in self.before for f in run.failures if self.excuses}
        excused: dict[str, None] = {}
        good, bad = [], []
        for run in runs:
            failures = [_in_full(failure, runs) for failure in run.failures if run.status == "failed"]
            real = [failure for failure in failures if is_real(failure, run, state, self.task)]
            old = [f for f in real if (short_name(f.test) or f.error) in known and self._is_aside(f, state)]
            excused |= dict.fromkeys(failure.test for failure in old if failure.test)
            if new := {failure.test for failure in real} - {failure.test for failure in old}:
                shown = [failure for failure in run.failures if failure.test in new]
                bad.append((run, max(shown, key=lambda failure: _telling(failure, state))))
            elif run.status == "passed" or (failures and run.passes > len(failures)):
                good.append(run)
        already = tuple(excused)[:MAX_ALREADY_FAILING]
        if bad:
            run, failure = bad[-1]
            return Verdict("failed", run.invocation.command, False, failure, already, run.at)
        if good:
            run = max(
                reversed(good),
                key=lambda run: (bool(run.invocation.command), self._was_cured(run), run.status == "passed"),
            )
            return Verdict("passed", run.invocation.command, False, None, already, run.at)
        return Verdict(already_failing=already)

    def _of_scripts(self, runs: list[Run], state: CodeState) -> Verdict:
        """The last script with something to say decides, since agents rewrite a script that is wrong."""
        cured = [run for run in runs if run.status in ("passed", "clean") and self._was_cured(run)]
        for run in reversed(runs):
            if run.status == "passed" or run in cured:
                best = cured[-1] if cured else run
                return Verdict("passed", best.invocation.command, scratch_only=True, at=best.at)
            for failure in run.failures if run.status == "failed" else ():
                if is_real(failure, run, state, self.task) and not is_intended(failure, run, state):
                    return Verdict("failed", run.invocation.command, True, failure, at=run.at)
        return Verdict()

    def _was_cured(self, run: Run) -> bool:
        """Whether it failed in earnest before the change, and no longer fails in that way."""
        earlier = (old.failures[0] for old in self.before if run.invocation.covers(old.invocation))
        return any(
            (self.task.quotes(failure) or not is_setup_error(failure))
            and not any(same_failure(failure, other) for other in run.failures)
            for failure in earlier
        )

    def saw_before(self, failure: Failure) -> bool:
        return any(same_error(failure, old) for run in self.before for old in run.failures[:MAX_DETAILED])

    def _is_reproduction(self, failure: Failure, state: CodeState) -> bool:
        return (
            any(map(state.holds, failure.frames)) and self.task.quotes(failure) and self.saw_before(failure)
        )

    def _is_aside(self, failure: Failure, state: CodeState) -> bool:
        """Whether a test that failed before the change is not what the change set out to fix."""
        name = short_name(failure.test).rpartition(".")[2].partition("[")[0]
        if not name:
            return bool(failure.frames) and not any(map(state.holds, failure.frames))
        if _is_written_in(failure.test, state.added_to_tests) or self.task.is_about(failure):
            return False
        if any(
            name in word
            for run in self.before
            for word in (*run.invocation.targets, *run.invocation.selection)
            if "::" in word or word == name
        ):
            return False  # It was singled out before the edit.
        # A task that asks for passing tests and points at none in particular is about them all.
        earlier = (old for run in self.before for old in run.failures[:MAX_DETAILED])
        return not self.task.asks_for_passing_tests or any(map(self.task.is_about, earlier))


def _is_written_in(test: str, code: str) -> bool:
    """A test is a function, perhaps with cases under it, or a title in quotes."""
    function = short_name(test).rpartition(".")[2].partition("[")[0].partition("/")[0]
    title = test.rpartition(" > ")[2]
    return f"{function}(" in code or any(f"{quote}{title}{quote}" in code for quote in "'\"`")


def _telling(failure: Failure, state: CodeState) -> tuple[bool, bool, bool]:
    return any(map(state.holds, failure.frames)), bool(failure.frames), bool(failure.error)
