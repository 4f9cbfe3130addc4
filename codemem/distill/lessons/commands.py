"""The commands that worked in a piece of work, and the pitfalls on the way to them."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace

from codemem.distill.lessons.pitfalls import Cures
from codemem.distill.lessons.steps import steps_of
from codemem.distill.outcome.runs import Run
from codemem.model.events import Ran
from codemem.model.lessons import Command, Pitfall
from codemem.parsing.commands import is_routine
from codemem.parsing.obstacles import obstacle_in
from codemem.parsing.secrets import MARKER

_MAX_COMMANDS, _MAX_PITFALLS = 16, 6
_MAX_CHARS = 160
_OF_ONE_MACHINE = ("/tmp/", "/Users/", "/home/", "/var/folders/", "/private/", "~/", ":\\", "$(", "…", MARKER)


@dataclass(frozen=True, slots=True)
class Commands:
    """A fold over a task's runs. Folders stay as the shell had them, since the root may be learned later."""

    _worked: tuple[Command, ...] = ()
    _pitfalls: tuple[Pitfall, ...] = ()
    _cures: Cures = field(default_factory=Cures)

    def after_edit(self) -> "Commands":
        return replace(self, _cures=self._cures.after_edit())

    def after(self, ran: Ran, run: Run | None, time: int | None) -> "Commands":
        obstacle = None if run and run.runner and not run.unloaded else obstacle_in(ran.output)
        steps = steps_of(ran, run, obstacle)
        cures, cured = self._cures.after(ran, steps, obstacle)
        worked = self._worked
        for step in steps:
            job = step.job
            is_gone = bool(
                obstacle and obstacle.is_missing_program and obstacle.name in (job.tool, job.program)
            )
            if job.purpose and (is_gone or (step.worked and is_routine(step.text))):
                worked = _with(
                    worked, Command(job.purpose, step.text, job.form, ran.directory, time, is_gone)
                )
        pitfalls = (*self._pitfalls, *(replace(each, time=time) for each in cured))
        return Commands(worked, pitfalls[-_MAX_PITFALLS:], cures)

    def worked(
        self, folder_of: Callable[[str], str | None], is_scratch: Callable[[str], bool]
    ) -> tuple[Command, ...]:
        """`folder_of` gives None for a folder outside the repository."""
        return tuple(
            replace(each, folder=folder)
            for each in self._worked
            if _travels(each.text)
            and (folder := folder_of(each.folder)) is not None
            and not any("." in word.strip("./") and is_scratch(word) for word in each.form.split()[-1:])
        )

    def pitfalls(self, folder_of: Callable[[str], str | None]) -> tuple[Pitfall, ...]:
        return tuple(
            replace(each, folder=folder)
            for each in self._pitfalls
            if all(map(_travels, (each.form, each.instead, *each.setup)))
            and (folder := each.folder and folder_of(each.folder)) is not None
            and (folder or each.setup or each.form != each.instead)
        )


def _with(worked: tuple[Command, ...], new: Command) -> tuple[Command, ...]:
    """Of the runs of one form, the plainest stands for all."""
    alike = [each for each in worked if (each.form, each.folder) == (new.form, new.folder)]
    text = min(
        (each.text for each in (new, *alike) if each.is_gone == new.is_gone),
        key=lambda text: (not _travels(text), len(text)),
    )
    return (*(each for each in worked if each not in alike), replace(new, text=text))[-_MAX_COMMANDS:]


def _travels(command: str) -> bool:
    """Whether someone else could run it as it stands."""
    return len(command) <= _MAX_CHARS and not any(sign in command for sign in _OF_ONE_MACHINE)
