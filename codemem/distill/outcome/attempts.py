"""Judge an episode's runs: what failed at first, which edits did not work, and whether the last one did."""

import copy
from collections.abc import Callable
from dataclasses import dataclass, replace

from codemem.distill.outcome.blame import Task, same_error, same_failure, short_name
from codemem.distill.outcome.code_state import CodeState
from codemem.distill.outcome.dismissed_failures import disowns
from codemem.distill.outcome.runs import Run, read_run
from codemem.distill.outcome.runs_by_state import Judge, StateRuns
from codemem.distill.outcome.symptoms import choose_symptom
from codemem.model.episodes import Anchor, Attempt, Failure, FileChange, Verdict
from codemem.model.events import Ran
from codemem.parsing.traces import error_kind, find_failures

MAX_BEFORE = 12
MAX_STAGES = 10
MAX_ATTEMPTS = 3
MAX_TESTS = 8
MAX_DISOWNED = 32
_SLIPS = ("IndentationError", "TabError")
"""These fail an edit, but say nothing against its idea."""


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
        self._state = CodeState()
        self._untouched = StateRuns(CodeState())
        self._before: tuple[Run, ...] = ()
        self._stages: tuple[StateRuns, ...] = ()
        self._tests: tuple[Anchor, ...] = ()
        self._just_failed: Run | None = None
        self._disowned: tuple[Failure, ...] = ()

    def fork(self) -> "Attempts":
        return copy.copy(self)

    def observe(
        self, ran: Ran, at: int, changes: tuple[FileChange, ...], scratch: Callable[[str], bool]
    ) -> None:
        """Take in a run made while the work tree held `changes`."""
        run = read_run(ran, at, scratch)
        if run is None:
            return
        self._just_failed = run if run.status == "failed" and changes else None
        if changes is not self._changes:
            self._changes, self._state = changes, CodeState.of(changes)
        if run.is_suite and run.status != "unknown" and not run.unloaded:
            self._tests = tuple(dict.fromkeys((*self._tests, *_test_anchors(run))))[-MAX_TESTS:]
        if CodeState().may_be(self._state):
            self._observe_untouched(run)
        if self._state.lines:
            self._observe_changed(run)

    def hear(self, prose: str) -> None:
        """Take in what the agent says next after a run."""
        run, self._just_failed = self._just_failed, None
        if run and disowns(prose, run):
            doubtful = (failure for failure in run.failures if not self._is_regression(failure, run))
            self._disowned = (*self._disowned, *doubtful)[-MAX_DISOWNED:]

    def knows_error_in(self, log: str) -> bool:
        """Whether the log shows an error that the task quotes or that was seen before any edit."""
        known = [*self._task.failures, *(run.failures[0] for run in self._before)]
        return any(same_error(failure, old) for failure in find_failures(log) for old in known)

    def conclude(self, fix: tuple[FileChange, ...]) -> Findings:
        final = CodeState.of(fix)
        if not final.lines:
            return self._conclude_unchanged(final, bool(fix))
        before = self._reproductions()
        judge = Judge(self._task, before, self._disowned)
        stage = self._stage_of(final)
        verdict = judge.verdict(stage)
        symptom = choose_symptom(self._task, before, final, stage.runs)
        return Findings(symptom, self._attempts(judge, stage, verdict), verdict, self._tests)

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
        stage = next((stage for stage in self._stages if stage.state.lines == self._state.lines), None)
        others = [other for other in self._stages if other is not stage]
        if len(others) == MAX_STAGES:
            others.remove(min(others, key=lambda old: any(run.failures for run in old.runs)))
        self._stages = (*others, StateRuns(self._state, stage.runs if stage else ()).after(run))

    def _reproductions(self) -> tuple[Run, ...]:
        """The errors on the unchanged code, less those of a script that was repaired and run again."""
        standing = {run.at for run in self._untouched.runs}
        return tuple(
            run
            for run in self._before
            if run.status != "unknown"
            and (run.is_suite or run.at in standing or any(map(self._task.quotes, run.failures)))
        )

    def _stage_of(self, final: CodeState) -> StateRuns:
        """The runs that were made on the code as it was left."""
        same = [stage for stage in self._stages if stage.state.lines == final.lines]
        same = same or [stage for stage in self._stages[-1:] if stage.state.may_be(final)]
        return StateRuns(final, same[0].runs if same else ())

    def _conclude_unchanged(self, final: CodeState, edited: bool) -> Findings:
        """No source changed, so a command or an edit to tests was the cure, if anything was."""
        stage = StateRuns(final, self._untouched.runs)
        verdict = Judge(self._task, ()).verdict(stage)
        symptom = choose_symptom(
            self._task, self._before, final, stage.runs if verdict.failure is None else ()
        )
        if verdict.outcome == "passed":
            cured = (run for run in self._before if run.is_suite and run not in stage.runs)
            symptom = symptom or next((run.failures[0] for run in cured), None)
            if not (edited or (symptom and symptom.at is not None)):
                verdict = Verdict()
        elif final.added_to_tests != self._state.added_to_tests:
            verdict = Verdict()  # The tests were edited after they last ran.
        attempts = self._attempts(Judge(self._task, self._before), stage, verdict)
        return Findings(symptom, attempts, verdict, self._tests)

    def _attempts(self, judge: Judge, final: StateRuns, verdict: Verdict) -> tuple[Attempt, ...]:
        # What also fails under a fix that works was not the fault of an earlier edit.
        harmless = [f for run in final.runs for f in run.failures] if verdict.outcome == "passed" else []
        attempts: list[Attempt] = []
        for stage in self._stages:
            attempt = _attempt(stage, final.state, judge)
            known = harmless + [earlier.failure for earlier in attempts]
            if attempt and not any(same_failure(attempt.failure, failure) for failure in known):
                attempts.append(attempt)
        ideas = [attempt for attempt in attempts if error_kind(attempt.failure.error) != "SyntaxError"]
        return tuple(ideas[-MAX_ATTEMPTS:] or attempts[-1:])


def _attempt(stage: StateRuns, final: CodeState, judge: Judge) -> Attempt | None:
    state = stage.state
    # Files that were made and deleted again, with nothing else changed, were scaffolding.
    scaffolding = all(change.status == "added" for change in state.changes) and not state.shares_file(final)
    if scaffolding or not any(run.status == "failed" for run in stage.runs) or state.may_be(final):
        return None
    verdict = judge.verdict(stage)
    failure = verdict.failure if verdict.outcome == "failed" else None
    if failure is None or error_kind(failure.error) in _SLIPS:
        return None
    if state.has_debugging and not final.has_debugging and judge.saw_before(failure):
        return None
    dropped = state.dropped_from(final)
    return Attempt(dropped, failure, verdict.command) if dropped else None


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
