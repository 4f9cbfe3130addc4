"""What an agent should hear unasked as it opens a file, or is about to run a command."""

import os
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from codemem.distill.outcome.invocations import pipelines_of, shown_command
from codemem.index.catalog import Catalog
from codemem.index.lessons import Runs, advice_rows
from codemem.index.places import Place
from codemem.knowledge.advice import advice_from
from codemem.knowledge.advice_lines import is_about, once_each, statement_of
from codemem.knowledge.pitfalls import KnownPitfall, known_pitfalls
from codemem.knowledge.statements import Statement
from codemem.knowledge.troubles import decisions_in, failures_in, latest_fixes
from codemem.parsing.commands import is_setup, job_of

_MAX_RULES = 3
_MOVING = ("cd", "pushd")
_PREPARING = ("source", ".", "nvm", "conda", "pyenv", "eval")


@dataclass(frozen=True, slots=True)
class Caution:
    statement: Statement
    session_id: str = ""
    """That of the work which it tells of. A rule has none."""


def cautions_at(catalog: Catalog, path: str, fixed_since: int) -> list[Caution]:
    """The weightiest first: rules, the latest decision, what failed, and fixes since that time."""
    with catalog.transaction():
        known = {each.id: each for each in advice_from(advice_rows(catalog))}
        rules = [each for each in once_each(list(known.values())) if each.kind == "rule"]
        own = sorted((each for each in rules if is_about(each, path)), key=lambda each: each.is_derived)
        cautions = [Caution(statement_of(each, known)) for each in own[:_MAX_RULES]]
        if not (place := Place(catalog, path, is_file=True)).names:
            return cautions
        for each in (
            *decisions_in(catalog, place),
            *failures_in(catalog, place),
            *latest_fixes(catalog, place),
        ):
            [kept] = catalog.starting_with(each.episodes[0])
            if kept.votes >= 0 and (each.label != "Fixed" or kept.time >= fixed_since):
                cautions.append(Caution(each, kept.session_id))
    return cautions


def foreseeable(catalog: Catalog, repo: str) -> list[KnownPitfall]:
    """Those in which the command itself was wrong. What only lacked a package has probably got it."""
    with catalog.transaction():
        held = [each for each in known_pitfalls(Runs(catalog)) if each.holds_in(repo)]
    return [each for each in held if each.pitfall.instead and (each.sessions > 1 or not each.pitfall.setup)]


def pitfall_ahead(
    command: str, cwd: Path, from_root: Callable[[str], str], pitfalls: Sequence[KnownPitfall]
) -> KnownPitfall | None:
    """The first that a command line will run into. `from_root` leaves a folder outside as it is."""
    placed = ((form, from_root(str(folder))) for form, folder in _forms(command, cwd))
    inside = ((form, folder) for form, folder in placed if not Path(folder).is_absolute())
    return next((each for form, folder in inside for each in pitfalls if _is_met(each, form, folder)), None)


def program_of(known: KnownPitfall) -> str:
    """A word that every command which meets the pitfall has."""
    return known.pitfall.form.split()[0]


def _forms(command: str, folder: Path) -> Iterator[tuple[str, Path]]:
    """With their folders. After a step that changes the environment, nothing can be foreseen."""
    for pipeline in pipelines_of(command):
        first, text = pipeline.commands[0], shown_command(pipeline)
        target = "".join(first.arguments[-1:])
        if first.name in _MOVING and target[:1] not in "~-" and "$" not in pipeline.text:
            folder = Path(os.path.normpath(folder / target))
        elif (
            first.name in (*_MOVING, "popd", *_PREPARING)
            or is_setup(text)
            or pipeline.text.startswith("export ")
        ):
            return
        elif job := job_of(text):
            yield job.form, folder


def _is_met(known: KnownPitfall, form: str, folder: str) -> bool:
    pitfall = known.pitfall
    if pitfall.instead == pitfall.form:  # It was only run in the wrong place.
        return form == pitfall.form and bool(pitfall.folder) and folder in ("", ".")
    is_cure = f"{form} ".startswith(f"{pitfall.instead} ")
    return f"{form} ".startswith(f"{pitfall.form} ") and not is_cure
