"""The rules that a query asks for, and those that bear on a task."""

from collections.abc import Iterator, Sequence

from codemem.knowledge.advice import Advice
from codemem.knowledge.advice_lines import ById, is_about, once_each
from codemem.knowledge.questions import Asked
from codemem.knowledge.stances import stance_of

MAX_ASKED = 3
_MAX_LISTED, _MAX_UNASKED = 8, 2
_OF_A_QUESTION, _OF_A_QUERY, _OF_THE_RULE, _TELLING_TERMS = 0.5, 0.6, 0.75, 2


def rules_asked(asked: Asked, known: ById) -> list[Advice]:
    """Plain notes are left to the ranking, like any episode."""
    rules = [each for each in known.values() if each.kind == "rule" or each.is_derived]
    if asked.wants_rules:
        return once_each([each for each in rules if each.kind == "rule"])[:_MAX_LISTED]
    if not (asked.is_short and asked.subjects) or asked.obstacle:
        return []
    needed = (_OF_A_QUESTION if asked.is_question else _OF_A_QUERY) * len(asked.subjects)
    fitting = [each for each in rules if _shared(each, asked) >= needed]
    standing = (_current(each, known) for each in sorted(fitting, key=lambda each: -_shared(each, asked)))
    return once_each(list(dict.fromkeys(standing)))[:MAX_ASKED]


def rules_for_task(asked: Asked, paths: Sequence[str], known: ById) -> list[Advice]:
    """Those for the files that it is likely to change, or on what it is about."""

    def applies(rule: Advice) -> bool:
        needed = max(_TELLING_TERMS, _OF_THE_RULE * len(stance_of(rule.text).subjects))
        return _shared(rule, asked) >= needed or any(is_about(rule, path) for path in paths)

    return once_each([each for each in known.values() if each.kind == "rule" and applies(each)])[
        :_MAX_UNASKED
    ]


def said_since(note: Advice, known: ById) -> Iterator[Advice]:
    """What whoever finds a note must see first: what replaced it, or what was said against it later."""
    if note.replaced_by and not is_retired(note, known):
        yield _current(note, known)
    yield from (known[name] for name in note.disagrees_with if known[name].time >= note.time)


def is_retired(advice: Advice, known: ById) -> bool:
    return _current(advice, known).retires


def says_how(advice: Advice) -> bool:
    return "`" in advice.text or bool(stance_of(advice.text).choice) or advice.text.lower().startswith("run ")


def _shared(advice: Advice, asked: Asked) -> int:
    return len(asked.subjects & stance_of(advice.text).subjects)


def _current(advice: Advice, known: ById) -> Advice:
    while advice.replaced_by:
        advice = known[advice.replaced_by]
    return advice
