"""Which matches are worth a reply. None may be."""

from collections.abc import Sequence
from dataclasses import replace
from math import prod

from codemem.search.hits import Hit
from codemem.search.weights import WORTH_A_LINE, WORTH_A_REPLY

_READ_FIRST = 3


def worth_showing(hits: Sequence[Hit], min_score: float | None) -> list[Hit]:
    """By their confidence; or, if the asker gives `min_score`, by that alone."""
    if min_score is not None:
        return [hit for hit in hits if hit.match >= min_score]
    plausible = [hit for hit in hits if hit.confidence >= WORTH_A_LINE and "chore" not in hit.shares]
    if chance_of_one([hit.confidence for hit in plausible]) < WORTH_A_REPLY:
        return []
    return [replace(hit, reaches_min_score=False) for hit in plausible]


def chance_of_one(confidences: Sequence[float]) -> float:
    """That at least one of the likeliest few is right."""
    return 1 - prod(1 - each for each in sorted(confidences)[-_READ_FIRST:])
