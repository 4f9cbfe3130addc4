"""Judge an episode's runs: what failed at first, which edits did not work, and whether the last one did."""

import copy
import re
from collections.abc import Callable
from dataclasses import dataclass, replace

from codemem.distill.outcome.blame import Task, is_slip, same_error, short_name
from codemem.distill.outcome.builds import Build, read_build
from codemem.distill.outcome.code_state import CodeState
from codemem.distill.outcome.edited_tests import EditedTests
from codemem.distill.outcome.failed_attempts import Stage, failed_attempts, is_progress
from codemem.distill.outcome.invocations import find_invocation
from codemem.distill.outcome.own_scripts import OwnScripts
from codemem.distill.outcome.remarks import as_read, disowns
from codemem.distill.outcome.runs import Run, read_run
from codemem.distill.outcome.runs_by_state import Judge, StateRuns
from codemem.distill.outcome.symptoms import choose_symptom
from codemem.distill.outcome.touch_ups import only_touched_up
from codemem.model.episodes import Anchor, Attempt, Failure, FileChange, Verdict
from codemem.model.events import Diffed, FileEvent, Ran, Removed, Viewed
from codemem.parsing.traces import find_failures

MAX_BEFORE = 12
MAX_STAGES = 10
MAX_TESTS = 8
MAX_DISOWNED = 32
_ANNOUNCES_LINTING = re.compile(r"(?i)\bfix\w{0,3} (?:\w{1,12} ){0,3}lint")


@dataclass(frozen=True, slots=True)
class Findings:
    symptom: Failure | None = None
    attempts: tuple[Attempt, ...] = ()
    verdict: Verdict = Verdict()
    tests: tuple[Anchor, ...] = ()


class Attempts:
    """A fold over runs. Every field is immutable and bounded, so a fork is a shallow copy.

    Judging waits for `conclude`, because a run on stashed code can excuse a failure seen earlier.
    """

    def __init__(self, task: str) -> None:
        self._task = Task.of(task)
        self._changes: tuple[FileChange, ...] = ()
        self._state, self._edited_tests = CodeState(), EditedTests()
        self._untouched = StateRuns(CodeState())
        self._before: tuple[Run, ...] = ()
        self._stages: tuple[Stage, ...] = ()
        self._tests: tuple[Anchor, ...] = ()
        self._disowned: tuple[Failure, ...] = ()
        self._unremarked: Run | None = None
        """The last run on changed code, until the agent speaks."""
        self._explaining = False
        """It failed, and nothing was edited since."""
        self._last_red: Run | None = None
        self._last_green: tuple[CodeState, EditedTests] = (CodeState(), EditedTests())
        self._proven = CodeState()
        self._broken: tuple[Build, CodeState, EditedTests] | None = None
        self._linted: frozenset[str] = frozenset()
        self._scripts = OwnScripts()
        self._script_at: int | None = None
        """Where a script last ran, if no edit was seen since. It may have made one."""

    def fork(self) -> "Attempts":
        return copy.copy(self)

    def observe(
        self, ran: Ran, at: int, changes: tuple[FileChange, ...], scratch: Callable[[str], bool]
    ) -> Run | None:
        """Take in a command that ran while the work tree held `changes`, and return what it showed."""
        if changes is not self._changes:
            self._changes, self._state = changes, CodeState.of(changes)
            self._edited_tests = EditedTests.of(changes)
        run = read_run(ran, at, scratch)
        if (
            run
            and not self._scripts.stand_apart(run, self._state)
            and not (run.is_remote and (changes or run.status != "failed"))
        ):
            self._observe_run(replace(run, tests=self._edited_tests), bool(ran.output.strip()))
        if changes:
            self._observe_build(ran, at, run)
        return run

    def notice(self, event: FileEvent) -> None:
        self._scripts = self._scripts.after(event)
        if not isinstance(event, Viewed | Diffed | Removed):
            self._explaining, self._script_at = False, None

    def hear(self, prose: str) -> None:
        """Take in what the agent says."""
        run, self._unremarked = self._unremarked, None
        if run and run.status == "failed" and disowns(prose, run):
            doubtful = (failure for failure in run.failures if not self._is_regression(failure, run))
            self._disowned = (*self._disowned, *doubtful)[-MAX_DISOWNED:]
        if run and run.ended_well and self._state.lines and (read := as_read(run, prose)) is not run:
            self._observe_changed(read)
        if self._explaining:
            self._stages = (*self._stages[:-1], self._stages[-1].explained(prose))
        # An editor shows findings without a command. The word is looked for first, as the pattern is slow.
        if self._stages and "lint" in prose.lower() and _ANNOUNCES_LINTING.search(prose):
            self._linted = frozenset(change.path for change in self._changes)

    def knows_error_in(self, log: str) -> bool:
        """Whether the log shows an error that the task quotes or that was seen before any edit."""
        known = [*self._task.failures, *(run.failures[0] for run in self._before)]
        return any(same_error(failure, old) for failure in find_failures(log) for old in known)

    def conclude(self, fix: tuple[FileChange, ...]) -> Findings:
        final, tests = CodeState.of(fix), EditedTests.of(fix)
        if not final.lines:
            return self._conclude_unchanged(final, tests, bool(fix))
        before = self._reproductions()
        # Where the fix was taken out to see what fails anyway, only the agent's own files were left.
        beside = (
            run for s in self._stages if s.tested.state.is_scaffolding_for(final) for run in s.failed_runs
        )
        judge = Judge(self._task, (*before, *(run for run in beside if run.is_suite)), self._disowned)
        stage = self._stage_of(final)
        verdict = self._unless_broken(_unless_outdated(judge.verdict(stage), stage, tests), final, tests)
        symptom = choose_symptom(self._task, before, final, stage.runs)
        return Findings(symptom, self._attempts(judge, stage, tests, verdict), verdict, self._tests)

    def _observe_run(self, run: Run, printed: bool) -> None:
        self._unremarked = run if self._changes and (printed or run.status == "failed") else None
        self._script_at = self._script_at if run.is_suite else run.at
        if run.is_suite and run.status != "unknown" and not run.unloaded:
            self._tests = tuple(dict.fromkeys((*self._tests, *_test_anchors(run))))[-MAX_TESTS:]
        self._stages = tuple(
            stage if stage.tested.state.lines == self._state.lines else stage.followed_by(run, self._state)
            for stage in self._stages
        )
        if CodeState().may_be(self._state):
            self._observe_untouched(run)
        if self._state.lines:
            self._observe_changed(run)
        if run.is_suite and run.status == "passed":
            self._last_green, self._last_red = (self._state, run.tests), None
        elif run.is_suite and run.status == "failed" and not run.unloaded:
            self._last_red = run

    def _observe_build(self, ran: Ran, at: int, run: Run | None) -> None:
        if (invocation := find_invocation(ran.command)) is None or invocation.kind == "remote":
            return
        if run and (run.scratch or run.status == "failed"):
            return
        build = read_build(invocation, ran.output, at, self._changes)
        self._linted |= build.faulted
        if build.error:
            self._broken = (build, self._state, self._edited_tests)
        elif self._broken and not ran.exit_code and invocation.repeats(self._broken[0].invocation):
            self._broken = None

    def _is_regression(self, failure: Failure, run: Run) -> bool:
        """Whether the same test passed on the unchanged code, which no excuse outweighs."""
        return run.is_suite and any(
            (
                old.status == "passed"
                and (old.invocation.covers(run.invocation) or old.invocation.includes(failure.test))
            )
            or short_name(failure.test) in map(short_name, old.passed_tests)
            for old in self._untouched.runs
        )

    def _observe_untouched(self, run: Run) -> None:
        self._untouched = self._untouched.after(run)
        if run.failures:
            others = [
                old
                for old in self._before
                if not (old.invocation.repeats(run.invocation) and _alike(old, run))
            ]
            if len(others) == MAX_BEFORE:
                others.remove(min(others, key=lambda old: old.is_suite))
            self._before = (*others, run)

    def _observe_changed(self, run: Run) -> None:
        old = next((stage for stage in self._stages if stage.tested.state.lines == self._state.lines), None)
        others = [other for other in self._stages if other is not old]
        if len(others) == MAX_STAGES:
            others.remove(min(others, key=_worth_keeping))
        tested = StateRuns(self._state, old.tested.runs if old else ()).after(run)
        stage = replace(old, tested=tested) if old else Stage(tested)
        if run.status == "failed":
            green, green_tests = self._last_green
            # Code that passed a few tests and then fails the same suite at large was never proven.
            if green.lines != self._state.lines or green_tests != run.tests:
                self._proven = green
            progress = stage.is_progress or (not old and is_progress(self._last_red, run))
            stage = Stage(tested, self._proven, progress, stage.explanations)
        self._stages = (*others, stage)
        self._explaining = run.status == "failed" or (self._explaining and run.status != "passed")
        if run.status == "passed":
            self._linted = frozenset()

    def _reproductions(self) -> tuple[Run, ...]:
        """The errors on the unchanged code, less those of scripts and tests that the agent then mended."""
        standing = {run.at for run in self._untouched.runs}
        return tuple(
            run
            for run in self._before
            if run.status != "unknown"
            and (
                run.at in standing
                or (run.is_suite and not run.tests.hold(run.failures[0]))
                or any(map(self._task.quotes, run.failures))
            )
        )

    def _stage_of(self, final: CodeState) -> StateRuns:
        """The runs that were made on the code as it was left."""
        tested = [stage.tested for stage in self._stages if stage.tested.state.lines == final.lines]
        if tested and any(run.status != "unknown" for run in tested[0].runs):
            return StateRuns(final, tested[0].runs)
        telling = (
            s.tested for s in reversed(self._stages) if any(r.status != "unknown" for r in s.tested.runs)
        )
        last = next(telling, None)
        if last and last.state.may_be(final):
            return StateRuns(final, last.runs)
        # A touch-up may well have mended a failure, such as a missing import.
        if (
            last
            and all(r.status != "failed" for r in last.runs)
            and only_touched_up(last.state, final, self._linted)
        ):
            return StateRuns(final, last.runs)
        if not self._stages and self._script_at is not None:
            # Only a diff showed the edit, so a script made it, before the tests that followed the last one.
            return StateRuns(final, tuple(r for r in self._untouched.runs if r.at > self._script_at))
        return StateRuns(final)

    def _unless_broken(self, verdict: Verdict, final: CodeState, tests: EditedTests) -> Verdict:
        """Tests may pass on code that does not build: they need not import it, nor check its types."""
        if self._broken is None or verdict.outcome == "failed":
            return verdict
        build, state, built_tests = self._broken
        if state.lines != final.lines or tests.changed_since(built_tests):
            return verdict
        return Verdict(
            "unverified", build.invocation.command, False, build.error, verdict.already_failing, build.at
        )

    def _conclude_unchanged(self, final: CodeState, tests: EditedTests, edited: bool) -> Findings:
        """No source changed, so a command or an edit to tests was the cure, if anything was."""
        stage = StateRuns(final, self._untouched.runs)
        verdict = Judge(self._task, ()).verdict(stage)
        standing = {run.at for run in stage.runs}
        # A command that could not start was mistyped, unless the very same one worked later.
        worked = {run.invocation.command for run in stage.runs if run.status == "passed"}
        before = tuple(
            run
            for run in self._before
            if (run.status != "unknown" or run.invocation.command in worked)
            and (run.at in standing or not run.tests.hold(run.failures[0]))
        )
        symptom = choose_symptom(self._task, before, final, stage.runs if verdict.failure is None else ())
        if verdict.outcome == "passed":
            cured = (run for run in before if run.is_suite and run.at not in standing)
            symptom = symptom or next((run.failures[0] for run in cured), None)
            if not (edited or (symptom and symptom.at is not None)):
                verdict = Verdict()
            elif not any(run.tests.files for run in stage.runs) and tests.files:
                verdict = Verdict()  # The only edits came after the last run.
        elif any(tests.changed_since(run.tests) for run in stage.runs[-1:]):
            verdict = Verdict()
        attempts = self._attempts(Judge(self._task, self._before), stage, tests, verdict)
        return Findings(symptom, attempts, self._unless_broken(verdict, final, tests), self._tests)

    def _attempts(
        self, judge: Judge, final: StateRuns, tests: EditedTests, verdict: Verdict
    ) -> tuple[Attempt, ...]:
        harmless = [f for run in final.runs for f in run.failures] if verdict.outcome == "passed" else []
        return failed_attempts(self._stages, final.state, tests, judge, harmless)


def _unless_outdated(verdict: Verdict, stage: StateRuns, tests: EditedTests) -> Verdict:
    """A test that failed, was then edited and never ran again says nothing against the fix."""
    failure = verdict.failure
    runs = (run for run in stage.runs if run.at == verdict.at and run.is_suite)
    if failure and any(tests.outdate(failure, run.tests) for run in runs):
        return Verdict(already_failing=verdict.already_failing)
    return verdict


def _worth_keeping(stage: Stage) -> bool:
    failures = (failure for run in stage.failed_runs for failure in run.failures if not is_slip(failure, run))
    return any(failures) and not (stage.cured_by_tests or stage.is_progress)


def _alike(one: Run, other: Run) -> bool:
    return [replace(f, at=None) for f in one.failures] == [replace(f, at=None) for f in other.failures]


def _test_anchors(run: Run) -> list[Anchor]:
    """The test files that a command names; module labels and folders are no paths of files."""
    targets = (target.partition("[")[0].partition("::") for target in run.invocation.targets)
    return [
        Anchor(path, test.replace("::", "."))
        for path, _, test in targets
        if path.endswith(".py") or ("/" in path and "." in path.rpartition("/")[2].strip("."))
    ]
