"""The commands and pitfalls that a query asks for."""

from collections.abc import Sequence

from codemem.index.lessons import Runs
from codemem.knowledge.commands import WorkingCommand, usual, working_commands
from codemem.knowledge.pitfalls import KnownPitfall, distinct, for_repo, known_pitfalls, lasting
from codemem.knowledge.questions import Asked
from codemem.knowledge.statements import Statement
from codemem.model.lessons import PURPOSES
from codemem.parsing.obstacles import Obstacle
from codemem.parsing.words import terms

_MAX_COMMANDS, _MAX_CURES, _MAX_WARNINGS = 4, 3, 2


def how_to(runs: Runs, asked: Asked, repo: str) -> list[Statement]:
    if asked.obstacle:
        return _cures(runs, asked, asked.obstacle, repo)
    found = (_meant(working_commands(runs, purpose, repo), asked) for purpose in asked.purposes)
    if not (commands := [command for each in found for command in each[:_MAX_COMMANDS]]):
        return []
    on_the_way = [each for each in for_repo(known_pitfalls(runs), repo) if _leads_to(each, commands)]
    warnings = [each.statement for each in lasting(on_the_way)[:_MAX_WARNINGS]]
    return [*(each.statement for each in commands), *warnings]


def warnings_for(runs: Runs, repo: str) -> list[Statement]:
    """What anyone who starts a task there is likely to run into."""
    held = lasting([each for each in runs.summed_up(known_pitfalls) if each.holds_in(repo)])
    return [each.statement for each in held[:_MAX_WARNINGS]]


def _cures(runs: Runs, asked: Asked, obstacle: Obstacle, repo: str) -> list[Statement]:
    """Failing a known cure, a command that runs the missing program through a launcher."""
    pitfalls = for_repo(known_pitfalls(runs), repo)
    met = distinct([each for each in pitfalls if _is_met(each, asked, obstacle)])
    if met or not asked.is_short:
        return [each.statement for each in met[:_MAX_CURES]]
    worked = (each for purpose in PURPOSES for each in working_commands(runs, purpose, repo))
    return [each.statement for each in worked if obstacle.name in each.command.form.split()[1:]][:1]


def _is_met(known: KnownPitfall, asked: Asked, obstacle: Obstacle) -> bool:
    """An error that names nothing has many causes, so the query must name the program, or say no more."""
    if obstacle.name:
        return obstacle.name == known.pitfall.missing
    names_it = asked.subjects.issuperset(terms(known.pitfall.form))
    return obstacle.line == known.pitfall.error and (names_it or asked.subjects <= set(terms(obstacle.line)))


def _meant(commands: Sequence[WorkingCommand], asked: Asked) -> list[WorkingCommand]:
    """Other words of the query may name a folder, a repository or a kind of test."""
    texts = [set(terms(f"{each.repo} {each.command.folder} {each.command.text}")) for each in commands]
    fits = [(len(asked.details & text), not asked.preferred.isdisjoint(text)) for text in texts]
    best = max(fits, default=(0, False))
    if best[0] < len(asked.details) / (1 + asked.is_question) and not asked.allows_more:
        return []
    return list(usual([each for each, fit in zip(commands, fits, strict=True) if fit == best]))


def _leads_to(known: KnownPitfall, commands: Sequence[WorkingCommand]) -> bool:
    cure = known.pitfall.instead or known.pitfall.form
    return any(f"{each.command.form} ".startswith(f"{cure} ") for each in commands)
