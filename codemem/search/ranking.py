"""Candidates, their signals, and one absolute score that can also say "nothing fits"."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import numpy as np

from codemem.embedding import Encoder, Scale
from codemem.embedding.base import Vectors
from codemem.index.corpus import Corpus
from codemem.index.fields import VECTORS, opening_of
from codemem.index.postings import Floats, Ints
from codemem.model.episodes import StoredEpisode
from codemem.search.hits import Hit, Quote
from codemem.search.lexical import lexical_signals
from codemem.search.mentions import Mentions
from codemem.search.noise import is_beside_the_code
from codemem.search.query import Query
from codemem.search.signals import file_votes, part_signals
from codemem.search.silence import allowance
from codemem.search.weights import (
    ADVICE_MEANING,
    MIN_SCORE,
    VERSION_GAIN,
    WEIGHTS,
    WITHOUT_MEANING,
)

SHORTLIST = 30
_CANDIDATES = 200  # By words, and as many again by meaning.


@dataclass(frozen=True, slots=True)
class Meaning:
    vector: Vectors
    scale: Scale


def meaning_of(query: Query, encoder: Encoder) -> Meaning | None:
    """None when the model is down, or cannot read the query's script."""
    scale = encoder.scale(query.text)
    vectors = encoder.encode([opening_of(query.text)]) if scale else None
    return Meaning(vectors[0], scale) if scale and vectors is not None else None


def find(query: Query, meaning: Meaning | None, corpus: Corpus, count: int) -> list[Hit]:
    """The best matches, in no order, before noise is weighed and the threshold applied."""
    with corpus.reading():
        if not corpus.size:
            return []
        mentions = Mentions(query, corpus)
        lexical = lexical_signals(query, corpus) | {"mentions": mentions.share()}
        by_words = _weighted(lexical)
        quotes = mentions.quotes(by_words)
        if meaning and len(meaning.vector) != corpus.dimensions:
            meaning = None
        numbers = _candidates(by_words, meaning, corpus, max(count, _CANDIDATES), list(quotes))
        signals = {name: values[numbers] for name, values in lexical.items()}
        signals |= _meanings(numbers, meaning, corpus, by_words[numbers])
        scores = _weighted(signals)
        rows = np.union1d(_best(scores, count), np.flatnonzero(np.isin(numbers, list(quotes))))
        shortlist = corpus.episodes(numbers[rows].tolist())
    votes = file_votes([kept.episode for kept in shortlist], scores[rows].tolist())
    hits = []
    for kept, row, vote in zip(shortlist, rows, votes, strict=True):
        own = {name: float(values[row]) for name, values in signals.items()}
        own |= part_signals(query, kept.episode, mentions.rarity_of) | {"file_vote": vote}
        hits.append(_scored(query, kept, own, quotes.get(kept.number)))
    return hits


def _candidates(
    by_words: Floats, meaning: Meaning | None, corpus: Corpus, count: int, quoted: list[int]
) -> Ints:
    matching = np.flatnonzero(by_words > 0)
    numbers = [matching[_best(by_words[matching], count)], np.array(quoted, np.int64)]
    if meaning:
        numbers.append(corpus.nearest(meaning.vector, count))
    return np.unique(np.concatenate(numbers))


def _meanings(numbers: Ints, meaning: Meaning | None, corpus: Corpus, by_words: Floats) -> dict[str, Floats]:
    """Where there is no vector, the words stand in for it, so that the same threshold holds."""
    cosines, known = np.zeros((len(numbers), VECTORS)), np.zeros(len(numbers), np.bool_)
    if meaning:
        known = corpus.embedded[numbers]
        cosines[known] = np.maximum(0, meaning.scale.apply(corpus.cosines(numbers[known], meaning.vector)))
    guess = np.where(known, 0, by_words * (WITHOUT_MEANING - 1))
    return {"meaning": cosines[:, 0], "place_meaning": cosines[:, 1], "words_for_meaning": guess}


def _scored(query: Query, kept: StoredEpisode, signals: dict[str, float], quote: Quote | None) -> Hit:
    signals["verbatim"] = float(bool(quote and quote.is_whole_query))
    shares = {name: share for name, value in signals.items() if (share := WEIGHTS.get(name, 0) * value)}
    match = sum(shares.values())
    for reason, floor in _floors(kept, signals, quote, match):
        # Much advice is a little like a whole issue, and should not pass the fixes for that.
        if match < floor and (query.is_short or reason != "advice"):
            shares[reason] = floor - match
        match = max(match, floor)
    hit = Hit(kept, signals, shares, quote, match + allowance(query, kept.episode))
    if signals["version"]:
        hit = hit.adjusted("version", hit.score * VERSION_GAIN * signals["version"])
    # Weighed this early, or such commits would fill the few places that are checked against the code.
    return hit.scaled("no_source") if is_beside_the_code(hit) else hit


def _floors(
    kept: StoredEpisode, signals: Mapping[str, float], quote: Quote | None, match: float
) -> Iterator[tuple[str, float]]:
    """Evidence that is worth a place in the reply by itself, though not a high one."""
    meaning = max(signals["meaning"], signals["place_meaning"])
    is_advice = not (kept.episode.fix or signals["other_repository"])
    if is_advice and meaning >= ADVICE_MEANING:  # Advice has no code that could match.
        yield "advice", MIN_SCORE * (meaning / ADVICE_MEANING) ** 0.3
    if quote:
        yield "exact_string", MIN_SCORE + 0.1 * max(match, 0.01)


def _weighted(signals: Mapping[str, Floats]) -> Floats:
    return np.asarray(sum(WEIGHTS.get(name, 0) * values for name, values in signals.items()))


def _best(scores: Floats, count: int) -> Ints:
    """The positions of the highest scores; of equal ones, the last."""
    if len(scores) <= count:
        return np.arange(len(scores))
    close = np.flatnonzero(scores >= np.partition(scores, -count)[-count])
    return close[np.argsort(scores[close], kind="stable")[-count:]]
