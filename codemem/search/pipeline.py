"""From a query to ordered hits: candidates, their signals, their confidence, today's code, and noise.

`ordered_hits` is the one way. Its first steps need the index, so with a server they run there.
"""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, replace
from statistics import fmean

from codemem.checkout import Checkout
from codemem.embedding import Encoder
from codemem.embedding.reranker import Reranker
from codemem.index.corpus import Corpus
from codemem.index.joins import joined
from codemem.model.episodes import Lead, Version
from codemem.model.filters import Filters
from codemem.search.confidence import with_confidence
from codemem.search.hits import Hit, in_order
from codemem.search.noise import final_order
from codemem.search.passages import best_passages
from codemem.search.query import Query, read_query
from codemem.search.ranking import SHORTLIST, find, meaning_of
from codemem.search.silence import once_checked, worth_showing
from codemem.search.spelling import respelled
from codemem.search.weights import RERANKER_GAIN, WORTH_A_CARD

_CHECKED_RESULTS = 15
_QUOTED_RESULTS, _RERANKED_RESULTS = 3, 6


@dataclass(frozen=True, slots=True)
class Question:
    text: str
    version: Version = Version()
    count: int = SHORTLIST
    min_score: float | None = None
    leads: Sequence[Lead] | None = None
    """None if the asker has no checkout."""
    without: Collection[str] = ()
    filters: Filters | None = None


def ordered_hits(
    matches: Callable[[int, list[Lead] | None], list[Hit]], text: str, wanted: int, checkout: Checkout | None
) -> list[Hit]:
    """Best first. `matches` is `matches_in`, wherever the index is, given a count and the leads."""
    hits = matches(max(SHORTLIST, wanted), checkout.leads(read_query(text).code_names) if checkout else None)
    if checkout and hits:
        hits = once_checked(checked(in_order(hits)[: max(_CHECKED_RESULTS, wanted)], checkout))
    return final_order(hits)


def matches_in(corpus: Corpus, encoder: Encoder, reranker: Reranker | None, question: Question) -> list[Hit]:
    """Those of the best matches that are worth showing, in no order."""
    query = understood(question, corpus)
    meaning, leads = meaning_of(query, encoder), question.leads
    read = _RERANKED_RESULTS if reranker else _QUOTED_RESULTS
    with corpus.catalog.transaction():  # So that no episode changes between being found and being quoted.
        found = with_confidence(
            find(query, meaning, corpus, question.count, leads or (), question.without, question.filters)
        )
        hits = in_order(worth_showing(found, question.min_score, has_checkout=leads is not None))
        hits[:read] = (
            replace(hit, passages=best_passages(hit.kept, corpus, hit.terms))
            if reranker or hit.worth >= WORTH_A_CARD or hit.reaches_min_score
            else hit
            for hit in hits[:read]
        )
    if reranker:
        hits[:read] = _reranked(hits[:read], query, reranker)
    episodes = joined(corpus.catalog, (hit.kept for hit in hits))
    return [replace(hit, kept=kept) for hit, kept in zip(hits, episodes, strict=True)]


def understood(question: Question, corpus: Corpus) -> Query:
    """A long query has enough words that are spelled as the store spells them."""
    query = read_query(question.text, question.version)
    if not query.is_short:
        return query
    with corpus.reading():
        text = respelled(query.text, corpus)
    return query if text == query.text else read_query(text, query.version)


def checked(hits: Sequence[Hit], checkout: Checkout | None) -> list[Hit]:
    """With how each stands to the checkout's code."""
    if not (checkout and hits):
        return list(hits)
    standings = checkout.freshness([hit.kept.episode for hit in hits])
    return [hit.with_standing(standing) for hit, standing in zip(hits, standings, strict=True)]


def _reranked(hits: list[Hit], query: Query, reranker: Reranker) -> list[Hit]:
    """It moves them among themselves. Their confidence stays, since that was fitted without it."""
    texts = ["\n".join([hit.kept.episode.title, *(each.text for each in hit.passages[:2])]) for hit in hits]
    if len(hits) < 2 or not (logits := reranker.logits(query.text, texts)):
        return hits
    changes = (RERANKER_GAIN * (logit - fmean(logits)) for logit in logits)
    return [hit.adjusted("reranker", change) for hit, change in zip(hits, changes, strict=True)]
