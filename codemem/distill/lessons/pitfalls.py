"""A command that could not start, and what got it going."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

from codemem.distill.lessons.steps import Step
from codemem.model.events import Ran
from codemem.model.lessons import PURPOSES, Pitfall
from codemem.parsing.commands import ecosystem_of, is_setup
from codemem.parsing.obstacles import Obstacle
from codemem.parsing.traces import final_failure

_PATIENCE_RUNS, _MAX_BLOCKED, _MAX_SETUP = 8, 3, 2
_TAIL_CHARS = 3_000
_VERSION = re.compile(r"[A-Za-z .]{0,20}\d{1,3}\.\d{1,3}[\w.]{0,12}")


@dataclass(frozen=True, slots=True)
class _Blocked:
    step: Step
    obstacle: Obstacle
    directory: str
    age: int = 0
    setup: tuple[str, ...] = ()
    version: str = ""


@dataclass(frozen=True, slots=True)
class Cures:
    """A fold over a task's runs. It holds those that are still waiting for a cure."""

    _blocked: tuple[_Blocked, ...] = ()

    def after_edit(self) -> "Cures":
        """An edit may be the cure, unless the program was not there to read it."""
        return Cures(tuple(each for each in self._blocked if each.obstacle.is_missing_program))

    def after(
        self, ran: Ran, steps: Sequence[Step], obstacle: Obstacle | None
    ) -> tuple["Cures", list[Pitfall]]:
        """A pitfall's `folder` is still as the shell had it."""
        waiting: list[_Blocked] = []
        cured: list[Pitfall] = []
        for blocked in self._blocked:
            blocked = _having_seen(blocked, ran, steps)
            again = next((step for step in steps if step.job.subject == blocked.step.job.subject), None)
            if again and not obstacle and _got_going(again, ran):
                cured += filter(None, [_pitfall(blocked, again, ran.directory)])
            elif blocked.age < _PATIENCE_RUNS:
                waiting.append(blocked)
        if obstacle and (step := _culprit(steps, obstacle)):
            known = next((each for each in waiting if each.step.job == step.job), None)
            waiting = [each for each in waiting if each is not known]
            waiting.append(_Blocked(step, obstacle, ran.directory, version=known.version if known else ""))
        return Cures(tuple(waiting[-_MAX_BLOCKED:])), cured


def _culprit(steps: Sequence[Step], obstacle: Obstacle) -> Step | None:
    """Of several programs in one line, it must be clear which one failed."""
    named = [step for step in steps if obstacle.name and obstacle.name in step.job.form.split()]
    if len(suspects := named or steps) != 1:
        return None
    # A missing `jq` behind a pipe says nothing of the program before it. A task may well call another.
    return suspects[0] if named or suspects[0].job.purpose or not obstacle.is_missing_program else None


def _having_seen(blocked: _Blocked, ran: Ran, steps: Sequence[Step]) -> _Blocked:
    prepared = [
        step.text
        for step in steps
        if step.worked
        and step.job.subject != blocked.step.job.subject
        and (is_setup(step.text) or step.job.purpose in ("build", "generate"))
    ]
    is_probe = ran.command.removesuffix(" 2>&1") == f"{blocked.step.job.program} --version"
    version = _VERSION.match(ran.output) if is_probe else None
    setup = tuple(dict.fromkeys([*blocked.setup, *prepared]))
    return replace(
        blocked, age=blocked.age + 1, setup=setup, version=version[0] if version else blocked.version
    )


def _got_going(step: Step, ran: Ran) -> bool:
    """A script may go on to fail for the very bug that it is to show."""
    if step.worked or step.runner or step.job.purpose:
        return (step.worked and not step.is_silent) or bool(step.runner)
    is_script = step.job.subject != step.job.program
    return is_script and bool(final_failure(ran.output[-_TAIL_CHARS:]).frames)


def _pitfall(blocked: _Blocked, cure: Step, directory: str) -> Pitfall | None:
    """None if it is not known what made the difference."""
    before = blocked.step
    is_same = cure.job.form == before.job.form
    has_moved = directory != blocked.directory
    if len(blocked.setup) > _MAX_SETUP or (
        is_same and not (blocked.setup or (has_moved and before.job.purpose))
    ):
        return None
    if not _does_the_same(blocked, cure):
        return None
    instead = "" if is_same and blocked.setup else cure.job.form
    folder = directory if has_moved else ""
    error = blocked.obstacle
    return Pitfall(before.job.form, error.line, instead, blocked.setup, folder, error.name, blocked.version)


def _does_the_same(blocked: _Blocked, cure: Step) -> bool:
    """Other tests, or another tool, may simply not need what was missing."""
    before, obstacle = blocked.step, blocked.obstacle
    if obstacle.is_missing_program:
        keeps_tool = before.job.tool == cure.job.tool
        keeps_ecosystem = ecosystem_of(before.job.program) == ecosystem_of(cure.job.program)
        is_akin = keeps_ecosystem or (keeps_tool and cure.job.tool not in ("", *PURPOSES))
        is_gone = obstacle.name in (before.job.tool, before.job.program) or keeps_tool
        return cure.runner == obstacle.name or (is_akin and is_gone)
    is_same_tool = (before.job.tool, before.job.package) == (cure.job.tool, cure.job.package)
    return is_same_tool and _arguments(cure) == _arguments(before)


def _arguments(step: Step) -> set[str]:
    words = set(step.text.split()) - set(step.job.form.split())
    return {word.rpartition("/")[2] for word in words if not word.startswith("-")}
