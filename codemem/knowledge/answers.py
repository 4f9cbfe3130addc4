"""What knowledge adds to a search: cards that answer it, and lines for the cards that it found."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from codemem.index.catalog import Catalog
from codemem.index.filtering import passing
from codemem.index.lessons import advice_rows
from codemem.knowledge.advice import Advice, advice_from
from codemem.knowledge.advice_lines import ById, is_about, once_each, relations_of, statement_of
from codemem.knowledge.commands import PURPOSES, WorkingCommand, usual, working_commands
from codemem.knowledge.pitfalls import KnownPitfall, distinct, for_repo, known_pitfalls, lasting
from codemem.knowledge.questions import Asked, asked_in
from codemem.knowledge.stances import stance_of
from codemem.knowledge.statements import Statement
from codemem.model.episodes import Episode, StoredEpisode
from codemem.model.filters import Filters
from codemem.parsing.words import terms
from codemem.search.hits import Hit, in_order

_MAX_COMMANDS, _MAX_RULES, _MAX_ASKED, _MAX_UNASKED, _MAX_FILES = 4, 8, 3, 2, 6
_OF_THE_QUERY, _OF_THE_RULE, _TELLING_TERMS = 0.5, 0.75, 2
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


def lessons_for(
    catalog: Catalog, query: str, found: Sequence[str], repo: str, filters: Filters | None
) -> Lessons:
    """`found` are the ids of the search's results, the best first."""
    asked = asked_in(query)
    with catalog.transaction():
        known = {each.id: each for each in advice_from(advice_rows(catalog))}
        first = next((each.episode for name in found[:1] for each in catalog.starting_with(name)), None)
        pitfalls = (
            known_pitfalls(catalog) if asked.obstacle or asked.purposes or (first and first.fix) else []
        )
        how = _how_to(catalog, asked, for_repo(pitfalls, repo), repo)
        wanted = _advice_asked(asked, known)
        cards = [*([(how, "")] if how else []), *_advice_cards(wanted, found, known)]
        answers = _answers(catalog, cards, set(passing(catalog, filters)) if filters else None)
    named = {*found, *(each.kept.id for each in answers)}
    lines = {name: tuple(relations_of(known[name], known)) for name in named & known.keys()}
    if first and first.fix and not how:
        unasked = [*_pitfalls_for(first, pitfalls), *_rules_for(first, asked, known, wanted)]
        lines[found[0]] = _lines(unasked)
    return Lessons(tuple(answers), tuple(sorted(pair for pair in lines.items() if pair[1])))


def with_lessons(hits: Sequence[Hit], lessons: Lessons) -> list[Hit]:
    """`hits` come best first. An episode that both answers and matches stays one result."""
    result = {hit.kept.id: hit for hit in hits}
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


def _answers(
    catalog: Catalog, cards: Sequence[tuple[list[Statement], str]], allowed: set[int] | None
) -> list[Answer]:
    answers: dict[str, Answer] = {}
    for statements, ahead_of in cards:
        [kept] = catalog.starting_with(statements[0].episodes[0])
        if allowed is None or kept.number in allowed:
            is_note = len(statements) == 1 and kept.episode.note is not None
            before = answers.get(kept.id, Answer(kept, (), ahead_of))
            answers[kept.id] = replace(before, lines=() if is_note else (*before.lines, *_lines(statements)))
    return list(answers.values())


def _how_to(catalog: Catalog, asked: Asked, pitfalls: Sequence[KnownPitfall], repo: str) -> list[Statement]:
    if obstacle := asked.obstacle:
        met = [each for each in pitfalls if _is_met(each, asked)]
        worked = (
            each
            for purpose in PURPOSES
            for each in working_commands(catalog, purpose, repo)
            if asked.is_short and not met
        )
        launched = [each for each in worked if obstacle.name in each.command.form.split()[1:]]
        return [each.statement for each in distinct(met)[:_MAX_ASKED] or launched[:1]]
    commands = [
        each for purpose in asked.purposes for each in _meant(working_commands(catalog, purpose, repo), asked)
    ]
    forms = [each.command.form for each in commands]
    cured = lasting([each for each in pitfalls if _leads_to(each, forms)])
    return [
        *(each.statement for each in commands),
        *(each.statement for each in cured[:_MAX_UNASKED]),
    ]


def _meant(commands: Sequence[WorkingCommand], asked: Asked) -> list[WorkingCommand]:
    """Other words of the query may name a folder, a repository or a kind of test."""
    fits = [
        len(asked.details & set(terms(f"{each.repo} {each.command.folder} {each.command.text}")))
        for each in commands
    ]
    best = max(fits, default=0)
    if best < len(asked.details) and not asked.allows_more:
        return []
    return list(usual([each for each, fit in zip(commands, fits, strict=True) if fit == best]))[
        :_MAX_COMMANDS
    ]


def _is_met(known: KnownPitfall, asked: Asked) -> bool:
    """An error that names nothing has many causes, so the query must name the program."""
    pitfall, obstacle = known.pitfall, asked.obstacle
    if obstacle is None or obstacle.name:
        return obstacle is not None and obstacle.name == pitfall.missing
    is_named = asked.subjects.issuperset(terms(pitfall.form)) or asked.subjects <= set(terms(obstacle.line))
    return obstacle.line == pitfall.error and is_named


def _leads_to(known: KnownPitfall, forms: Sequence[str]) -> bool:
    cure = known.pitfall.instead or known.pitfall.form
    return any(f"{form} ".startswith(f"{cure} ") for form in forms)


def _advice_asked(asked: Asked, known: ById) -> list[Advice]:
    """Plain notes are found by the ranking, like any episode."""
    rules = [each for each in known.values() if each.kind == "rule" or each.is_derived]
    if asked.wants_rules:
        return once_each([each for each in rules if each.kind == "rule"])[:_MAX_RULES]
    if not (asked.is_short and asked.subjects) or asked.obstacle:
        return []
    shares = {each.id: len(asked.subjects & _subjects(each)) / len(asked.subjects) for each in rules}
    fitting = (each for each in rules if shares[each.id] >= _OF_THE_QUERY)
    latest = {
        (current := _current(each, known)).id: current
        for each in sorted(fitting, key=lambda a: -shares[a.id])
    }
    return once_each(list(latest.values()))[:_MAX_ASKED]


def _advice_cards(
    wanted: Sequence[Advice], found: Sequence[str], known: ById
) -> Iterator[tuple[list[Statement], str]]:
    if len(wanted) > _MAX_ASKED:
        yield [statement_of(each, known) for each in wanted], ""
        return
    yield from (([statement_of(each, known)], "") for each in wanted)
    # Whoever finds a note must first see what replaced it, or what a teammate has said against it since.
    seen = {each.id for each in wanted}
    for note in (known[name] for name in found if name in known):
        rivals = [known[name] for name in note.disagrees_with if known[name].time >= note.time]
        for later in (_current(note, known), *rivals):
            if later.id not in seen and later is not note:
                seen.add(later.id)
                yield [statement_of(later, known)], note.id


def _pitfalls_for(first: Episode, pitfalls: Sequence[KnownPitfall]) -> list[Statement]:
    held = lasting([each for each in pitfalls if each.holds_in(first.version.repo)])
    return [each.statement for each in held[:_MAX_UNASKED]]


def _rules_for(first: Episode, asked: Asked, known: ById, shown: Sequence[Advice]) -> list[Statement]:
    """Those for the files that the first card changed, or on what the task is about."""
    paths = list(dict.fromkeys(anchor.path for anchor in first.locations))[:_MAX_FILES]

    def applies(rule: Advice) -> bool:
        shared = len(asked.subjects & (subjects := _subjects(rule)))
        return shared >= max(_TELLING_TERMS, _OF_THE_RULE * len(subjects)) or any(
            is_about(rule, path) for path in paths
        )

    rules = once_each(
        [each for each in known.values() if each.kind == "rule" and each not in shown and applies(each)]
    )
    return [statement_of(each, known) for each in rules[:_MAX_UNASKED]]


def _subjects(advice: Advice) -> frozenset[str]:
    return stance_of(advice.text).subjects


def _current(advice: Advice, known: ById) -> Advice:
    while advice.replaced_by:
        advice = known[advice.replaced_by]
    return advice


def _lines(statements: Sequence[Statement]) -> Lines:
    return tuple((each.label, each.cited) for each in statements)
