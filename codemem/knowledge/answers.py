"""What knowledge adds to a search: cards that answer it, and lines for the cards that it found."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from codemem.index.catalog import Catalog
from codemem.index.filtering import passing
from codemem.index.lessons import Runs, advice_rows
from codemem.knowledge.advice import Advice, advice_from
from codemem.knowledge.advice_lines import ById, relations_of, statement_of
from codemem.knowledge.applicable import (
    MAX_ASKED,
    is_retired,
    rules_asked,
    rules_for_task,
    said_since,
    says_how,
)
from codemem.knowledge.how_to import how_to, warnings_for
from codemem.knowledge.questions import asked_in
from codemem.knowledge.statements import Statement
from codemem.model.episodes import StoredEpisode
from codemem.model.filters import Filters
from codemem.search.hits import Hit, in_order

_MAX_FILES = 6
_STEP = 0.01

Lines = tuple[tuple[str, str], ...]


@dataclass(frozen=True, slots=True)
class Answer:
    """It goes before the episode `ahead_of`, or before all. Without `lines`, it is a note's own card."""

    kept: StoredEpisode
    lines: Lines = ()
    ahead_of: str = ""


@dataclass(frozen=True, slots=True)
class Lessons:
    answers: tuple[Answer, ...] = ()
    """The best first."""
    lines: tuple[tuple[str, Lines], ...] = ()
    """For the cards with these ids."""
    retired: tuple[str, ...] = ()
    """The results that say nothing but what has been withdrawn."""


def lessons_for(
    catalog: Catalog, query: str, found: Sequence[str], repo: str, filters: Filters | None
) -> Lessons:
    """`found` are the ids of the search's results, the best first."""
    asked = asked_in(query)
    with catalog.transaction():
        known = {each.id: each for each in advice_from(advice_rows(catalog))}
        episodes = {
            name: each.episode
            for name in found
            if name in known or name == found[0]
            for each in catalog.starting_with(name)
        }
        notes = [known[name] for name, episode in episodes.items() if name in known and not episode.fix]
        only = passing(catalog, filters) if filters else None
        runs = Runs(catalog, only)
        how, wanted = how_to(runs, asked, repo), rules_asked(asked, known)
        cards = list(_advice_cards(wanted, notes, known))
        if how:  # What a person said of how to run something outranks what was seen to work.
            cards.insert(len(cards) if any(map(says_how, wanted)) else 0, (how, ""))
        answers = _answers(catalog, cards, None if only is None else set(only))
        notes += (known[each.kept.id] for each in answers if not each.lines)
        lines = {each.id: tuple(relations_of(each, known)) for each in notes}
        if found and (first := episodes.get(found[0])) and first.fix and not how:
            paths = first.paths[:_MAX_FILES]
            rules = (
                statement_of(each, known)
                for each in rules_for_task(asked, paths, known)
                if each not in wanted
            )
            lines[found[0]] = _lines([*warnings_for(runs, first.version.repo), *rules])
        retired = []
        for name, withdrawn in _retired_in(found, known).items():
            statements = (statement_of(each, known) for each in withdrawn)
            lines[name] = (*lines.get(name, ()), *((each.label, each.text) for each in statements))
            if _says_only(catalog, name, withdrawn, known):
                retired.append(name)
    return Lessons(tuple(answers), tuple(pair for pair in lines.items() if pair[1]), tuple(retired))


def with_lessons(hits: Sequence[Hit], lessons: Lessons) -> list[Hit]:
    """`hits` come best first. An episode that both answers and matches stays one result."""
    result = {hit.kept.id: hit for hit in hits if hit.kept.id not in lessons.retired}
    for answer in reversed(lessons.answers):
        own, rival = result.get(answer.kept.id), result.get(answer.ahead_of)
        is_own_card = not answer.lines or bool(own and not own.is_doubtful)
        hit = (
            own
            if own and is_own_card
            else Hit(answer.kept, is_answer=not is_own_card, reaches_min_score=False)
        )
        others = [rival] if rival else [each for each in result.values() if each is not own]
        lead = max((each.score + _STEP for each in others), default=1.0) - hit.score
        hit = hit.adjusted("knowledge", lead) if lead > 0 else hit
        confidence = max(hit.confidence, rival.confidence if rival else 1.0)
        result[answer.kept.id] = replace(hit, confidence=confidence, lessons=answer.lines)
    lines = dict(lessons.lines)
    return in_order(
        hit if hit.is_answer else replace(hit, lessons=(*hit.lessons, *lines.get(name, ())))
        for name, hit in result.items()
    )


def _retired_in(found: Sequence[str], known: ById) -> dict[str, list[Advice]]:
    """By result, for those in which such advice was given."""
    retired = [each for each in known.values() if is_retired(each, known)]
    return {name: said for name in found if (said := [each for each in retired if name in each.episodes])}


def _says_only(catalog: Catalog, name: str, advice: Sequence[Advice], known: ById) -> bool:
    [kept] = catalog.starting_with(name)
    has_other = any(name in each.episodes and each not in advice for each in known.values())
    return bool(kept.episode.note or kept.episode.is_advice) and not has_other


def _answers(
    catalog: Catalog, cards: Sequence[tuple[list[Statement], str]], allowed: set[int] | None
) -> list[Answer]:
    answers: dict[str, Answer] = {}
    for all_statements, ahead_of in cards:
        if (
            statements := all_statements
            if allowed is None
            else list(_among(catalog, all_statements, allowed))
        ):
            [kept] = catalog.starting_with(statements[0].episodes[0])
            is_note = len(statements) == 1 and kept.episode.note is not None
            before = answers.get(kept.id, Answer(kept, (), ahead_of))
            answers[kept.id] = replace(before, lines=() if is_note else (*before.lines, *_lines(statements)))
    return list(answers.values())


def _among(catalog: Catalog, statements: Sequence[Statement], allowed: set[int]) -> Iterator[Statement]:
    for statement in statements:
        cited = (each for name in statement.episodes for each in catalog.starting_with(name))
        if episodes := tuple(each.id for each in cited if each.number in allowed):
            yield replace(statement, episodes=episodes)


def _advice_cards(
    wanted: Sequence[Advice], notes: Sequence[Advice], known: ById
) -> Iterator[tuple[list[Statement], str]]:
    """A card for each, or for many one list; and the id of the result that it must precede."""
    if len(wanted) > MAX_ASKED:
        yield [statement_of(each, known) for each in wanted], ""
        return
    ahead_of = dict.fromkeys(wanted, "")
    for note in notes:
        for later in said_since(note, known):
            ahead_of.setdefault(later, note.id)
    yield from (([statement_of(each, known)], rival) for each, rival in ahead_of.items())


def _lines(statements: Sequence[Statement]) -> Lines:
    return tuple((each.label, each.cited) for each in statements)
