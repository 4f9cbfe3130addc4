"""The commands that work here, from the runs of all sessions."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from codemem.index.lessons import Runs, Sighting
from codemem.knowledge.statements import Statement, citing
from codemem.model.lessons import Command, Purpose
from codemem.parsing.commands import job_of
from codemem.search.card_text import bracketed, day_of

_HALF_LIFE_MILLISECONDS = 45 * 86_400_000  # Habits change, as when a project moves to another runner.
_OF_THE_USUAL, _OF_THE_ROOT = 0.12, 0.3
_PICKS_A_WORKSPACE = re.compile(r" (?:--filter|-F|--workspace|workspace) ")  # So any folder will do.
_EVERYTHING = (".", "./...", "--")


@dataclass(frozen=True, slots=True)
class WorkingCommand:
    command: Command
    """Its plainest run, with the time of the latest."""
    repo: str
    """Empty unless the commands are of several."""
    weight: float
    episodes: tuple[str, ...]

    @property
    def statement(self) -> Statement:
        command = self.command
        folder = command.folder and f"{command.folder}/"
        where = " of ".join(filter(None, [folder, self.repo]))
        when = f"last worked {day_of(command.time)}" if command.time else ""
        text = f"{'such as ' * is_narrow(command)}`{command.text}`{where and f' in {where}'}{bracketed(when)}"
        return Statement(command.purpose.capitalize(), text, self.episodes, folder)


def working_commands(seen_runs: Runs, purpose: Purpose, repo: str) -> list[WorkingCommand]:
    """The most used first, and narrow ones last. A stray folder does not repeat what is usual at the root."""
    runs: dict[tuple[str, str], list[tuple[Sighting, Command]]] = defaultdict(list)
    recent = seen_runs.commands(purpose)
    repos = {seen.repo for seen, _ in recent} - {""}
    if repo.lower() in repos:  # One user's memory may hold several repositories.
        recent, repos = [run for run in recent if run[0].repo in ("", repo.lower())], set()
    for seen, command in recent:
        if _PICKS_A_WORKSPACE.search(command.form):
            command = replace(command, folder="")
        runs[f"{seen.repo * (len(repos) > 1)} {command.form}", command.folder].append((seen, command))
    alive = {
        key: [run for run in each if not run[1].is_gone]
        for key, each in runs.items()
        if not each[0][1].is_gone
    }
    found = {key: _summed_up(each, recent[0][0].time, len(repos) > 1) for key, each in alive.items()}
    kept = (
        each
        for (form, folder), each in found.items()
        if not folder or (form, "") not in found or each.weight >= _OF_THE_ROOT * found[form, ""].weight
    )
    return sorted(kept, key=lambda each: (is_narrow(each.command), -each.weight))


def usual(commands: Sequence[WorkingCommand]) -> Iterator[WorkingCommand]:
    """Without those that are rare beside the most used of their folder. A narrow one must be that itself."""
    lightest_first = sorted(commands, key=lambda each: each.weight)
    in_folder = {(each.repo, each.command.folder): each.weight for each in lightest_first}
    in_repo = {each.repo: each.weight for each in lightest_first}
    for each in commands:
        most = in_folder[each.repo, each.command.folder]
        if each.weight >= (
            max(most, _OF_THE_USUAL * in_repo[each.repo]) if is_narrow(each.command) else _OF_THE_USUAL * most
        ):
            yield each


def is_narrow(command: Command) -> bool:
    """Whether it names particular tests or files."""
    words = set(command.text.split()) - {*command.form.split(), *_EVERYTHING}
    return any(not word.startswith("-") and not word.isdigit() for word in words)


def for_path(commands: Sequence[WorkingCommand], path: str) -> list[WorkingCommand]:
    """Those of the nearest folder around it, or else those that name one of its folders as a package."""
    inside = f"{path.rstrip('/')}/"
    around = [
        each for each in commands if each.command.folder and inside.startswith(f"{each.command.folder}/")
    ]
    if nearest := max((each.command.folder for each in around), key=len, default=""):
        return [each for each in around if each.command.folder == nearest]
    folders = set(inside.split("/")[:3])
    return [each for each in commands if package_of(each.command) in folders - {""}]


def package_of(command: Command) -> str:
    job = job_of(command.form)
    return job.package.rstrip("/").rpartition("/")[2] if job else ""


def _summed_up(runs: Sequence[tuple[Sighting, Command]], newest: int, with_repo: bool) -> WorkingCommand:
    """`runs` come newest first. A session counts once, however often it ran the command."""
    latest = {seen.source: seen.time for seen, _ in reversed(runs)}
    weight = sum(0.5 ** ((newest - time) / _HALF_LIFE_MILLISECONDS) for time in latest.values())
    text = min((command.text for _, command in runs), key=len)
    own = [(seen, command) for seen, command in runs if command.text == text]
    seen, command = own[0]
    return WorkingCommand(
        replace(command, time=seen.date), seen.repo * with_repo, weight, citing(seen.id for seen, _ in own)
    )
