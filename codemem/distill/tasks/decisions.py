"""What the person decided, in their words, with the proposal that it rejected and the resulting rule."""

import re
from collections.abc import Iterator
from dataclasses import replace

from codemem.distill.cause.passages import sentences_of
from codemem.distill.linear_model import model
from codemem.distill.tasks.topic import Topic
from codemem.distill.tasks.turns import Turn
from codemem.distill.tasks.wording import subjects_of, wording_of
from codemem.model.episodes import FIRM_DECISION, Decision
from codemem.model.events import Interjected
from codemem.parsing.words import terms

WORTH_QUOTING, REJECTS, AMENDS = 0.2, 0.5, 0.4
_SURELY_REJECTS = 0.55
_MAX_DECISIONS, _RULE_SENTENCES = 12, 8
_WORDS_CHARS, _PASSAGE_CHARS = 1_000, 400
_SHARED_SUBJECTS, _TERSE_CHARS, _BRIEF_CHARS = 2, 24, 80
_RULE_WORDS = 5
_PROPOSES = re.compile(
    r"(?i)\b(?:i|we)(?:['\u2019](?:ll|d)| will| would| can| could| should| suggest| propose| recommend)\b"
    r"|\b(?:my plan|let's)\b|\bi(?:'ve| have)? (?:chang|switch|add|replac|mov)ed\b"
)
_OPTION = re.compile(r"(?i)\b(?:option|approach|number|#) ?(\d|[a-d])\b|^(\d|[a-d])\W{0,2}$")


def decision_in(turn: Turn, after: Topic, interjection: Interjected | None = None) -> Decision | None:
    """None for a message that only moves the work along. `after` is the topic as the turn left it."""
    message = turn.message
    words = message.text[:_WORDS_CHARS]
    if not message.topic.messages:  # A request is no decision, unless it changes an earlier one.
        is_amendment = model("amendment").probability(wording_of(message.text)) >= AMENDS
        return Decision(words, message.at, rule=_rule(after, words)) if is_amendment else None
    if interjection and interjection.question:
        answer = Decision(
            words,
            message.at,
            question=interjection.question,
            chance=WORTH_QUOTING if interjection.is_choice else 1.0,
        )
        return answer if subjects_of(words) else None
    chance = model("decision").probability(turn.features)
    refused = interjection.refused if interjection else ""
    option = _option(words, message.topic.last_words) or _option(words, message.topic.said)
    if not refused and (chance < WORTH_QUOTING or not (option or _says_something(turn))):
        return None
    if chance < FIRM_DECISION and not refused:
        return Decision(words, message.at, rule=option, chance=chance)
    rejection = model("rejection").probability(turn.features)
    return Decision(
        words,
        message.at,
        chance=max(chance, FIRM_DECISION),
        refused=refused,
        rejected=_proposal(turn, rejection) if rejection >= REJECTS and not refused else "",
        rule=option or _rule(after, words),
        is_unheeded=rejection >= _SURELY_REJECTS and message.topic.just_edited,
        objects=rejection >= REJECTS,
    )


def without_reinstated(decisions: tuple[Decision, ...]) -> tuple[Decision, ...]:
    """A proposal is not marked as rejected if the person went back to it later."""
    return tuple(
        replace(each, rejected="")
        if each.rejected and any(_returns_to(each, later) for later in decisions[number + 1 :])
        else each
        for number, each in enumerate(decisions)
    )


def _returns_to(rejection: Decision, later: Decision) -> bool:
    """In doubt it does: a second word on the same proposal leaves its standing unclear."""
    proposed = subjects_of(rejection.rejected)
    return later.is_firm and len(proposed & subjects_of(later.words)) >= max(
        _SHARED_SUBJECTS, len(proposed) / 2
    )


def with_decision(kept: tuple[Decision, ...], decision: Decision | None) -> tuple[Decision, ...]:
    """When there are too many, the least likely goes."""
    if decision is None or any(each.words == decision.words for each in kept):
        return kept
    if len(kept) == _MAX_DECISIONS:
        gone = min(kept, key=lambda each: each.chance)
        kept = tuple(each for each in kept if each is not gone)
    return (*kept, decision)


def _says_something(turn: Turn) -> bool:
    """A terse message counts only if it names a thing that the agent spoke of, before or after."""
    words = turn.message.text
    known = turn.message.topic.vocabularies["last"] | set(terms(f"{turn.said} {turn.code}"))
    return len(words) > _TERSE_CHARS or not subjects_of(words).isdisjoint(known)


def _proposal(turn: Turn, chance: float) -> str:
    """What the agent offered, or said that it had done, that the objection is about."""
    topic, subjects = turn.message.topic, subjects_of(turn.message.text[:_WORDS_CHARS])
    # An agent that edits often says what it will do first, and closes with a bare "Done."
    said = (
        topic.last_turn if topic.just_edited and len(topic.last_words) <= _BRIEF_CHARS else topic.last_words
    )
    sentences = [each.text for each in sentences_of(said) if len(each.text) <= _PASSAGE_CHARS]
    offers = [each for each in sentences if _PROPOSES.search(each) and not each.endswith("?")]
    best = max(reversed(offers), key=lambda offer: len(subjects & subjects_of(offer)), default="")
    # Where the agent made one offer in a few words, a bare "no" can mean nothing else.
    is_plain = chance >= _SURELY_REJECTS and len(offers) == 1 and len(said) <= _PASSAGE_CHARS
    return best if is_plain or len(subjects & subjects_of(best)) >= _SHARED_SUBJECTS else ""


def _rule(after: Topic, words: str) -> str:
    """From the words that closed the turn. An agent that only looked around has settled nothing."""
    if after.has_tools and not after.just_edited:
        return ""
    subjects = subjects_of(words)
    for sentence in list(_statements(after.last_words))[:_RULE_SENTENCES]:
        is_about_it = len(subjects & set(terms(sentence))) >= min(_SHARED_SUBJECTS, len(subjects) or 1)
        if is_about_it and (len(sentence.split()) >= _RULE_WORDS or not sentence.isascii()):
            return sentence
    return ""


def _option(words: str, said: str) -> str:
    """The item that "option 2" means, if the agent's last words have exactly one such."""
    picked = {(found[1] or found[2]) for found in _OPTION.finditer(words.strip())}
    if len(picked) != 1:
        return ""
    item = re.compile(
        rf"(?im)^[#*\- ]{{0,8}}(?:(?:option|approach) {min(picked)}\b|{min(picked)}[.)] ).{{3,300}}"
    )
    found = [line.replace("**", "").strip("#- ") for line in item.findall(said)]
    named = [line for line in found if line.lower().startswith(("option", "approach"))] or found
    return named[0] if len(named) == 1 else ""


def _statements(prose: str) -> Iterator[str]:
    texts = (sentence.text for sentence in sentences_of(prose))
    return (
        text for text in texts if len(text) <= _PASSAGE_CHARS and not text.endswith((":", "?", "\uff1f", "|"))
    )
