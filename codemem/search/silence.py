"""Which matches are worth a reply. None may be."""

from collections.abc import Sequence
from dataclasses import replace
from statistics import fmean

from codemem.search.confidence import if_missing
from codemem.search.hits import Hit
from codemem.search.weights import WORTH_A_LINE, WORTH_A_REPLY

_READ_FIRST = 3


def worth_showing(hits: Sequence[Hit], min_score: float | None, has_checkout: bool = False) -> list[Hit]:
    """`hits` are the whole shortlist. If the asker gives `min_score`, that alone decides.

    With a checkout, those come too, marked, that would be worth it if the asker's code lacked their fix.
    """
    if min_score is not None:
        return [hit for hit in hits if hit.match >= min_score]
    judged = [replace(hit, reaches_min_score=False) for hit in hits]
    shown = {hit.kept.id for hit in _plausible(judged)}
    hoped = _plausible([if_missing(hit) for hit in judged]) if has_checkout else []
    wanted = shown | {hit.kept.id for hit in hoped}
    return [replace(hit, only_if_missing=hit.kept.id not in shown) for hit in judged if hit.kept.id in wanted]


def once_checked(hits: Sequence[Hit]) -> list[Hit]:
    """Now that it is known which fixes the asker's code lacks."""
    judged = [if_missing(hit) if hit.standing.is_missing else hit for hit in hits]
    if all(hit.only_if_missing for hit in hits):
        return _plausible(judged)
    return [hit for hit in judged if hit.worth >= WORTH_A_LINE or not hit.only_if_missing]


def _plausible(hits: Sequence[Hit]) -> list[Hit]:
    """Nothing, unless the first few cards that an agent reads are likely enough on average."""
    if not (plausible := [hit for hit in hits if "chore" not in hit.shares]):
        return []
    read = int(min(_READ_FIRST, plausible[0].signals.get("episodes", _READ_FIRST)))
    likeliest = sorted([0.0] * read + [hit.worth for hit in plausible])[-read:]
    if fmean(likeliest) < WORTH_A_REPLY:
        return []
    return [hit for hit in plausible if hit.worth >= WORTH_A_LINE]
