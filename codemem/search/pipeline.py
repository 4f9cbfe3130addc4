"""From a query to ordered hits: candidates, their signals, the threshold, today's code, and noise.

`ordered_hits` is the one way. Its first steps need the index, so with a server they run there.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace

from codemem.checkout import Checkout
from codemem.embedding import Encoder
from codemem.index.corpus import Corpus
from codemem.index.joins import joined
from codemem.model.episodes import Version
from codemem.search.hits import Hit, in_order
from codemem.search.noise import final_order
from codemem.search.query import read_query
from codemem.search.ranking import SHORTLIST, find, meaning_of
from codemem.search.silence import default_threshold, fitting

_CHECKED_RESULTS = 15


def ordered_hits(matches: Callable[[int], list[Hit]], wanted: int, checkout: Checkout | None) -> list[Hit]:
    """Best first. `matches` is `matches_in` for the query, wherever the index is, given how many to find."""
    hits = matches(max(SHORTLIST, wanted))
    if checkout:
        hits = checked(in_order(hits)[: max(_CHECKED_RESULTS, wanted)], checkout)
    return final_order([hit for hit in hits if hit.standing.is_missing or not hit.only_if_missing])


def matches_in(
    corpus: Corpus, encoder: Encoder, text: str, version: Version, count: int, min_score: float | None
) -> list[Hit]:
    """Those of the best `count` that pass the threshold, in no order."""
    query = read_query(text, version)
    hits = find(query, meaning_of(query, encoder), corpus, count)
    hits = fitting(hits, default_threshold(corpus.size) if min_score is None else min_score)
    episodes = joined(corpus.catalog, (hit.kept for hit in hits))
    return [replace(hit, kept=kept) for hit, kept in zip(hits, episodes, strict=True)]


def checked(hits: Sequence[Hit], checkout: Checkout | None) -> list[Hit]:
    """With how each stands to the checkout's code."""
    if not (checkout and hits):
        return list(hits)
    standings = checkout.freshness([hit.kept.episode for hit in hits])
    return [hit.with_standing(standing) for hit, standing in zip(hits, standings, strict=True)]
