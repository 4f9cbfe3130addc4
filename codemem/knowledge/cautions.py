"""What an agent should hear unasked as it opens a file, or is about to run a command."""

from dataclasses import dataclass

from codemem.index.catalog import Catalog
from codemem.index.lessons import Runs, advice_rows
from codemem.index.places import Place
from codemem.knowledge.advice import advice_from
from codemem.knowledge.advice_lines import is_about, once_each, statement_of
from codemem.knowledge.pitfalls import KnownPitfall, known_pitfalls
from codemem.knowledge.statements import Statement
from codemem.knowledge.troubles import decisions_in, failures_in, latest_fixes

_MAX_RULES = 3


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
            *decisions_in(catalog, place, known),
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


def program_of(known: KnownPitfall) -> str:
    """A word that every command which meets the pitfall has."""
    return known.pitfall.form.split()[0]
