"""What a replay of tasks found."""

from collections.abc import Callable
from dataclasses import asdict, dataclass
from typing import Any, Literal

from codemem.replay.rates import Rate

Condition = Literal["none", "relevant", "noisy"]
CONDITIONS: tuple[Condition, ...] = ("none", "relevant", "noisy")


@dataclass(frozen=True, slots=True)
class Trial:
    """One task under one condition."""

    solved: bool
    sessions: int
    """How many past sessions the memory held."""
    cards: tuple[str, ...]
    missing_evidence: tuple[str, ...]
    patch: str
    agent_output: str
    test_output: str


@dataclass(frozen=True, slots=True)
class TaskResult:
    name: str
    kind: str
    issue: str
    carries_over: bool
    evidence: tuple[str, ...]
    trials: dict[Condition, Trial]
    """Empty if the task could not be run."""
    problem: str = ""
    """Why not: a missing toolchain, or tests that do not fail before and pass after."""


@dataclass(frozen=True, slots=True)
class TasksReport:
    agent: str
    memory: str
    tasks: tuple[TaskResult, ...]

    @property
    def kinds(self) -> list[str]:
        return sorted({task.kind for task in self.tasks if task.trials})

    @property
    def not_run(self) -> list[TaskResult]:
        return [task for task in self.tasks if task.problem]

    def solved(self, condition: Condition, kind: str = "") -> Rate:
        return Rate.of(
            trial.solved for trial in self._trials(condition, lambda task: kind in ("", task.kind))
        )

    def carried_over(self, condition: Condition) -> Rate:
        """Solved, of the tasks for which a past fix is enough."""
        return Rate.of(trial.solved for trial in self._trials(condition, lambda task: task.carries_over))

    def delivered(self, condition: Condition, kind: str = "") -> Rate:
        """Given all their evidence, of the tasks that need any."""
        trials = self._trials(condition, lambda task: bool(task.evidence) and kind in ("", task.kind))
        return Rate.of(not trial.missing_evidence for trial in trials)

    def as_json(self) -> dict[str, Any]:
        return {
            "agent": self.agent,
            "memory": self.memory,
            "conditions": {
                name: self._scores(name) | {"carries_over": _fields(self.carried_over(name), "solved")}
                for name in CONDITIONS
            },
            "kinds": {kind: {name: self._scores(name, kind) for name in CONDITIONS} for kind in self.kinds},
            "not_run": [{"name": task.name, "cause": task.problem} for task in self.not_run],
            "tasks": [_without_logs(task) for task in self.tasks if task.trials],
        }

    def _scores(self, condition: Condition, kind: str = "") -> dict[str, Any]:
        evidence = _fields(self.delivered(condition, kind), "delivered")
        return _fields(self.solved(condition, kind), "solved") | {"evidence": evidence}

    def _trials(self, condition: Condition, counts: Callable[[TaskResult], bool]) -> list[Trial]:
        return [task.trials[condition] for task in self.tasks if task.trials and counts(task)]


def _fields(rate: Rate, name: str) -> dict[str, Any]:
    return {name: rate.count, "total": rate.total, "interval": rate.interval}


def _without_logs(task: TaskResult) -> dict[str, Any]:
    """Logs hold timings, and the JSON is to be the same each time."""
    trials = {
        name: {field: value for field, value in asdict(trial).items() if not field.endswith("_output")}
        for name, trial in task.trials.items()
    }
    return {"name": task.name, "kind": task.kind, "carries_over": task.carries_over, "conditions": trials}
