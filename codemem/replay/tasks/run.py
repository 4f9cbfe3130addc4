"""Every task under every condition."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime, time
from pathlib import Path

from codemem.local.ingest import Progress
from codemem.model.episodes import Version
from codemem.plumbing.git import GitRefused
from codemem.replay.tasks.fixtures import Fixture, SessionFile, Task
from codemem.replay.tasks.judge import Judge
from codemem.replay.tasks.memories import Tested, within_budget
from codemem.replay.tasks.repository import Repository, changes_in
from codemem.replay.tasks.results import CONDITIONS, Condition, TaskResult, TasksReport, Trial
from codemem.replay.tasks.sandbox import Sandbox
from codemem.replay.tasks.solvers import Solver

_MILLISECONDS_A_MESSAGE = 10_000


@dataclass(frozen=True, slots=True)
class _Session:
    fixture: Path
    name: str
    file: SessionFile
    version: Version


def replay_tasks(
    fixtures: Sequence[Fixture],
    memory: Tested,
    solver: Solver,
    sandbox: Sandbox,
    seconds: float,
    folder: Path,
    on_step: Callable[[Progress], None],
) -> TasksReport:
    """Conditions go from no history to most, which is kindest to a service that does not keep users apart."""
    judges: list[Judge] = []
    sessions: list[_Session] = []
    for number, fixture in enumerate(fixtures):
        built = Repository.build(fixture.folder, fixture.spec.name, folder / str(number))
        judges += (Judge(task, fixture.spec, built, sandbox, seconds) for task in fixture.tasks)
        sessions += (
            _Session(fixture.folder, name, file, built.versions[file.base])
            for name, file in fixture.sessions.items()
        )
    past = _Past(memory, sessions)
    problems: dict[str, str] = {}
    trials: dict[str, dict[Condition, Trial]] = {judge.task.name: {} for judge in judges}
    steps = [(condition, judge) for condition in (None, *CONDITIONS) for judge in judges]
    for number, (condition, judge) in enumerate(steps, 1):
        name = judge.task.name
        on_step(Progress(f"{name}, {condition or 'check'}", number, len(steps), "steps"))
        if condition is None:
            problems[name] = judge.problem()
        elif not problems[name]:
            trials[name][condition] = _trial(judge, condition, past, solver)
    results = (
        TaskResult(
            t.name,
            t.spec.kind,
            t.issue,
            t.spec.carries_over,
            t.spec.evidence,
            trials[t.name],
            problems[t.name],
        )
        for t in (judge.task for judge in judges)
    )
    return TasksReport(solver.name, memory.name, tuple(results))


class _Past:
    """Gives each distinct history a user of its own in the memory."""

    def __init__(self, memory: Tested, sessions: Sequence[_Session]) -> None:
        self._memory = memory
        self._sessions = sorted(sessions, key=lambda session: (session.file.date, session.name))
        self._users: dict[tuple[int, ...], str] = {}

    def known_to(self, task: Task, condition: Condition) -> tuple[int, ...]:
        def counts(session: _Session) -> bool:
            is_relevant = session.name in task.spec.relevant and task.folder.is_relative_to(session.fixture)
            return {"none": False, "relevant": is_relevant, "noisy": session.file.date < task.spec.date}[
                condition
            ]

        return tuple(number for number, session in enumerate(self._sessions) if counts(session))

    def cards(self, known: tuple[int, ...], judge: Judge, checkout: Path) -> tuple[str, ...]:
        if known not in self._users:
            self._users[known] = user = f"history-{len(self._users)}"
            for number in known:
                self._add(user, number)
        return within_budget(
            self._memory.search(self._users[known], judge.task.issue, judge.version, checkout)
        )

    def _add(self, user: str, number: int) -> None:
        session = self._sessions[number]
        start = int(datetime.combine(session.file.date, time(12), UTC).timestamp() * 1000)
        messages = [
            {**message, "timestamp": start + at * _MILLISECONDS_A_MESSAGE}
            for at, message in enumerate(session.file.messages)
        ]
        # A session's name could give away what it is for.
        self._memory.add(user, f"session-{number}", messages, session.version)


def _trial(judge: Judge, condition: Condition, past: _Past, solver: Solver) -> Trial:
    task, known = judge.task, past.known_to(judge.task, condition)
    with judge.checkout() as checkout:
        cards = past.cards(known, judge, checkout)
        said = solver.solve(checkout, task.issue, cards)
        try:
            patch = changes_in(checkout, judge.version.commit)
            run = judge.test(patch)
        except GitRefused as error:
            patch, run, said = "", judge.test(""), f"{said}\n(The changes could not be read: {error})"
    missing = tuple(text for text in task.spec.evidence if not any(text in card for card in cards))
    return Trial(run.exit_code == 0, len(known), cards, missing, patch, said, run.output)
