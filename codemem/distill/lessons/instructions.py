"""What the person said of how to work here, in their own words.

Prose that was pasted with no sign of it cannot be told from the person's own.
"""

from collections.abc import Iterator

from codemem.distill.lessons.rule_wording import correction_features, is_for_now, rule_features, withdraws
from codemem.distill.linear_model import Features, model
from codemem.model.lessons import Instruction
from codemem.parsing.own_words import own_sentences
from codemem.parsing.prompts import command_arguments, plan_in, typed_in
from codemem.parsing.requests import task_of
from codemem.parsing.secrets import MARKER
from codemem.parsing.words import terms
from codemem.sources.exclusions import WITHHELD

STANDING, CORRECTS = 0.55, 0.6
_MAX_INSTRUCTIONS = 24
_WRAPPED = 0.8
_EMPTY_TERMS = frozenset(terms("always never ever remember way future time thing anymore dont stop stuff"))


def with_instructions(
    kept: tuple[Instruction, ...], message: str, at: int, time: int | None, is_reply: bool = True
) -> tuple[Instruction, ...]:
    """When there are too many, the oldest corrections go first."""
    sentences = list(sentences_in(message))
    for sentence, following in zip(sentences, [*sentences[1:], ""], strict=False):
        if is_for_now(sentence, following):
            continue
        is_standing = _is_judged("rule", rule_features(sentence), STANDING)
        if (
            is_standing
            or withdraws(sentence)
            or _is_judged("correction", correction_features(sentence), CORRECTS)
        ):
            kept = (*kept, Instruction(sentence, at, time, is_standing, is_reply))
        if len(kept) > _MAX_INSTRUCTIONS:
            gone = min(kept, key=lambda each: each.is_standing)
            kept = tuple(each for each in kept if each is not gone)
    return kept


def sentences_in(message: str) -> Iterator[str]:
    """Those that the person wrote, and that say what they are about. A harness or a plan has none."""
    text = typed_in(message)
    if plan_in(text) or len(task_of(text)) < _WRAPPED * len(text):
        return
    for sentence in own_sentences(text if (typed := command_arguments(text)) is None else typed):
        if set(terms(sentence)) - _EMPTY_TERMS and MARKER not in sentence and WITHHELD not in sentence:
            yield sentence


def _is_judged(name: str, features: Features, threshold: float) -> bool:
    return bool(features) and model(name).probability(features) >= threshold
