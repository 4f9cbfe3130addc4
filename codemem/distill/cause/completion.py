"""One quote from several passages. An agent explains half a bug as it finds it, and half as it sums up."""

from collections.abc import Sequence

from codemem.distill.cause.choice import Diagnosis, likeness
from codemem.distill.cause.passages import MAX_QUOTE_CHARS

_MAX_PASSAGES = 3
_WORTH_ADDING, _WORDED_AS_A_CAUSE = 0.2, 0.35
_SAME_BUG, _NEW_SHARE = 0.15, 0.3


def completed_quote(ranked: Sequence[tuple[float, Diagnosis]]) -> tuple[str, float]:
    """With the chance that it states the cause. `ranked` has the best passage first, each with its chance."""
    if not ranked:
        return "", 0.0
    best = ranked[0][1]
    quote, added = _extended(best.quote, ranked)
    if not added and best.core and (shorter := _extended(best.core, ranked))[1]:
        quote, added = shorter
    chance = max(chance for chance, _ in ranked)
    for each in added:
        chance += (1 - chance) * each
    return quote, chance


def _extended(quote: str, ranked: Sequence[tuple[float, Diagnosis]]) -> tuple[str, list[float]]:
    """With the chances of the added passages. Each is about the same bug and says something more."""
    (_, best), *others = ranked
    said, added = best.terms, list[float]()
    for chance, other in others:
        is_likely = chance >= _WORTH_ADDING and other.chance >= _WORDED_AS_A_CAUSE
        is_new = len(other.terms - said) >= _NEW_SHARE * len(other.terms)
        if is_likely and is_new and likeness(best, other) >= _SAME_BUG and len(added) + 1 < _MAX_PASSAGES:
            longer = (f"{quote} … {text}" for text in (other.quote, other.core) if text)
            if fitting := next((each for each in longer if len(each) <= MAX_QUOTE_CHARS), ""):
                quote, said, added = fitting, said | other.terms, [*added, chance]
    return quote, added
