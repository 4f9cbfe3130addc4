"""Which edits were an approach that failed, as against a slip, a step on the way or an outdated test."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

from codemem.distill.outcome.blame import is_slip, ran_another_copy, same_failure, short_name
from codemem.distill.outcome.code_state import CodeState
from codemem.distill.outcome.edited_tests import EditedTests
from codemem.distill.outcome.remarks import best_explanation, explanations_in
from codemem.distill.outcome.runs import Run
from codemem.distill.outcome.runs_by_state import Judge, StateRuns, cures
from codemem.model.episodes import Attempt, Failure

MAX_ATTEMPTS = 3
MAX_TRIED_LINES = 12
_MAX_EXPLANATIONS = 6
_UNFINISHED = re.compile(r"(?i)\bnot ?(?:yet )?implemented")


@dataclass(frozen=True, slots=True)
class Stage:
    """One state of the code, its runs, and what became of their failures."""

    tested: StateRuns
    proven: CodeState = CodeState()  # noqa: RUF009
    """The last code to pass its tests before these failed. Its lines were no mistake."""
    is_progress: bool = False
    """It made some of the failing tests pass, and broke none."""
    explanations: tuple[str, ...] = ()
    cured_on: CodeState | None = None
    """The first later code on which the failing tests passed."""
    cured_by_tests: bool = False

    @property
    def failed_runs(self) -> list[Run]:
        return [run for run in self.tested.runs if run.status == "failed"]

    def explained(self, prose: str) -> "Stage":
        return replace(self, explanations=(*self.explanations, *explanations_in(prose))[-_MAX_EXPLANATIONS:])

    def followed_by(self, run: Run, state: CodeState) -> "Stage":
        """Take in a run on other code."""
        failed = self.failed_runs
        if self.cured_on or not failed or not cures(run, failed[-1]):
            return self
        return replace(self, cured_on=state, cured_by_tests=self._is_outdated(run.tests))

    def _is_outdated(self, tests: EditedTests) -> bool:
        runs = (run for run in self.failed_runs[-1:] if not tests.only_grew_since(run.tests))
        return any(tests.outdate(failure, run.tests) for run in runs for failure in run.failures[:1])

    def attempt(self, final: CodeState, tests: EditedTests, judge: Judge) -> Attempt | None:
        state = self.tested.state
        if state.is_scaffolding_for(final) or self.is_progress or not self.failed_runs or state.may_be(final):
            return None
        if self.cured_by_tests if self.cured_on else self._is_outdated(tests):
            return None
        # A test that failed before any edit is no excuse once it is known that an edit could cure it.
        verdict = (replace(judge, excuses=False) if self.cured_on else judge).verdict(self.tested)
        failure = verdict.failure if verdict.outcome == "failed" else None
        run = next((run for run in self.failed_runs if run.at == verdict.at), None)
        if not (failure and run) or is_slip(failure, run) or _UNFINISHED.search(failure.error):
            return None
        later = self.cured_on or final
        if ran_another_copy(failure, state, later):
            return None
        if state.has_debugging and not final.has_debugging and judge.saw_before(failure):
            return None
        dropped, lines = state.dropped_from(later, final, self.proven)
        if not dropped:
            return None
        reason = best_explanation(self.explanations, lines, failure)
        return Attempt(dropped, failure, verdict.command, lines[:MAX_TRIED_LINES], reason)


def is_progress(earlier: Run | None, run: Run) -> bool:
    if not (earlier and run.invocation.covers(earlier.invocation)):
        return False
    before, now = ({short_name(failure.test) for failure in each.failures} for each in (earlier, run))
    return "" not in before and now < before


def failed_attempts(
    stages: Sequence[Stage], final: CodeState, tests: EditedTests, judge: Judge, harmless: Sequence[Failure]
) -> tuple[Attempt, ...]:
    """`harmless` failures remain under a fix that works, so they were not the fault of an earlier edit."""
    attempts: list[Attempt] = []
    for stage in stages:
        attempt = stage.attempt(final, tests, judge)
        if not attempt or any(same_failure(attempt.failure, failure) for failure in harmless):
            continue
        if not any(_repeats(attempt, earlier) for earlier in attempts):
            attempts.append(attempt)
    return tuple(attempts[-MAX_ATTEMPTS:])


def _repeats(attempt: Attempt, earlier: Attempt) -> bool:
    """The next state may still hold an earlier attempt, or a part of it."""
    one, other = set(attempt.tried), set(earlier.tried)
    return (one <= other or other <= one) and same_failure(earlier.failure, attempt.failure)
