"""What a newcomer to the repository, or to one path in it, should know first."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from codemem.checkout import Checkout
from codemem.index.catalog import Catalog
from codemem.index.lessons import Runs, advice_rows
from codemem.index.places import Place, Together
from codemem.knowledge.advice import advice_from
from codemem.knowledge.advice_lines import is_about, once_each, statement_of
from codemem.knowledge.commands import for_path, usual, working_commands
from codemem.knowledge.pitfalls import for_repo, known_pitfalls, lasting
from codemem.knowledge.relations import relations_of
from codemem.knowledge.statements import Statement
from codemem.knowledge.troubles import decisions_in, failures_in, keeps_breaking, latest_fixes, still_failing
from codemem.model.episodes import Anchor
from codemem.model.lessons import PURPOSES
from codemem.parsing.inert import inert_line
from codemem.search.card_text import clip
from codemem.sources.frame import KNOWLEDGE

MAX_CHARS = 1_500
_PLACE_CHARS, _MORE_CHARS = 200, 70
_MAX_RULES, _MAX_COMMANDS, _MAX_OF_A_KIND = 20, 4, 3
_RULE_LABELS = ("Rule", "Derived rule", "Note")
# When not all fits, a line's place among those with its label counts this much against it.
_COST = {
    "Rule": 0.25,
    "Derived rule": 0.5,
    "Note": 0.5,
    "Test": 0.7,
    "Did not work": 0.5,
    "Reverted": 0.5,
}


@dataclass(frozen=True, slots=True)
class Briefing:
    """All that the store has to say, in the order in which it is shown."""

    statements: tuple[Statement, ...] = ()
    general: tuple[Statement, ...] = ()
    """For a path, the notes that hold everywhere. They come last, if there is room."""
    together: Together = Together()  # noqa: RUF009
    rules: int = 0
    is_outdated: bool = False
    """An older codemem read some of the sessions, and drew no rules or commands from them."""


def briefing_of(catalog: Catalog, path: str, symbol: str, repo: str) -> Briefing:
    with catalog.transaction():
        known = {each.id: each for each in advice_from(advice_rows(catalog))}
        # What someone chose to write down comes before what was picked up.
        standing = sorted(
            once_each(list(known.values())), key=lambda each: (each.is_derived, bool(each.paths))
        )
        own = [each for each in standing if (is_about(each, path) if path else each.kind == "rule")]
        rules = [statement_of(each, known) for each in own[:_MAX_RULES]]
        runs = Runs(catalog)
        commands = list(_commands(runs, path, repo))
        if not path:
            pitfalls = lasting(for_repo(known_pitfalls(runs), repo))
            troubles = (
                *(each.statement for each in pitfalls[:_MAX_OF_A_KIND]),
                *keeps_breaking(catalog),
                *still_failing(catalog, runs),
            )
            return Briefing((*rules, *commands, *troubles), rules=len(own))
        place = Place(catalog, path, symbol)
        general = [
            each for each in standing if each.holds_everywhere and not (each.is_derived or each in own)
        ]
        past = (
            *decisions_in(catalog, place, known),
            *latest_fixes(catalog, place),
            *failures_in(catalog, place),
        )
        return Briefing(
            (*rules, *commands, *past),
            tuple(statement_of(each, known) for each in general[:_MAX_OF_A_KIND]),
            place.together(),
            len(own),
        )


def briefing_reply(briefing: Briefing, place: Anchor, checkout: Checkout | None) -> dict[str, Any]:
    """`content` is empty if nothing is known."""
    statements = _of_today(briefing.statements, checkout)
    if place.path:
        at = sum(each.label in _RULE_LABELS for each in statements)
        statements[at:at] = relations_of(place, briefing.together, checkout).statements()
    name = clip(":".join(filter(None, [place.path, place.symbol])), _PLACE_CHARS)
    headline = inert_line(" · ".join(filter(None, [KNOWLEDGE, name])))
    shown = _fitting(statements, room := MAX_CHARS - len(headline) - _MORE_CHARS)
    left_out = briefing.rules - sum(each.label in _RULE_LABELS for each in shown)
    shown += _fitting(briefing.general, room - sum(len(each.line) + 1 for each in shown))
    more = [f"More: {left_out:,} further in `codemem notes`"] if left_out else []
    return {
        "content": "\n".join([headline, *(each.line for each in shown), *more]) if shown or more else "",
        "data": [{"label": each.label, "text": each.text, "episodes": list(each.episodes)} for each in shown],
        "outdated": briefing.is_outdated,
    }


def _commands(runs: Runs, path: str, repo: str) -> Iterable[Statement]:
    for purpose in PURPOSES:
        found = working_commands(runs, purpose, repo)
        chosen = for_path(found, path)[:1] if path else list(usual(found))[:_MAX_COMMANDS]
        yield from (each.statement for each in chosen)


def _of_today(statements: Sequence[Statement], checkout: Checkout | None) -> list[Statement]:
    if not checkout:
        return list(statements)
    living = checkout.living([each.path for each in statements if each.path])
    return [each for each in statements if not each.path or each.path in living]


def _fitting(statements: Sequence[Statement], room: int) -> list[Statement]:
    """Whole lines, in their order. Each kind gets its first before any gets many."""
    seen = Counter[str]()
    costs = []
    for each in statements:
        costs.append(seen[each.label] * _COST.get(each.label, 1))
        seen[each.label] += 1
    chosen = set()
    for at in sorted(range(len(statements)), key=costs.__getitem__):
        if costs[at] < _MAX_OF_A_KIND and (size := len(statements[at].line) + 1) <= room:
            chosen.add(at)
            room -= size
    return [each for at, each in enumerate(statements) if at in chosen]
