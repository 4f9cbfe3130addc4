"""Candidates, their signals, and the score that orders them."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from codemem.embedding import Encoder, Scale
from codemem.embedding.base import Vectors
from codemem.index.corpus import Corpus
from codemem.index.fields import VECTORS, opening_of
from codemem.index.filtering import passing
from codemem.index.postings import Floats, Ints, Mask, distinct
from codemem.model.episodes import Lead, StoredEpisode
from codemem.model.filters import Filters
from codemem.parsing.symbols import last_name
from codemem.search.chores import is_unasked_chore
from codemem.search.hits import Hit, Quote
from codemem.search.lexical import changing, lexical_signals
from codemem.search.mentions import Mentions
from codemem.search.noise import is_beside_the_code
from codemem.search.passages import KeyTerms, searched
from codemem.search.query import Query
from codemem.search.signals import distinctions, part_signals
from codemem.search.weights import VERSION_GAIN, WEIGHTS, WITHOUT_MEANING

SHORTLIST = 30
_CANDIDATES = 200  # By words, and as many again by meaning.
_CHANCE_MEANING = 0.3
_BY_LEADS, _READ = 8, 12

_Match = tuple[StoredEpisode, dict[str, float]]


@dataclass(frozen=True, slots=True)
class Meaning:
    vector: Vectors
    scale: Scale


def meaning_of(query: Query, encoder: Encoder) -> Meaning | None:
    """None when the model is down, refuses the query, or cannot read its script."""
    vectors = encoder.encode([opening_of(query.text)]) if encoder.scale(query.text) else None
    if vectors is None or not vectors.any():
        return None
    scale = encoder.scale(query.text)  # Again, as the vector may have shown that the model has changed.
    return Meaning(vectors[0], scale) if scale else None


def find(
    query: Query,
    meaning: Meaning | None,
    corpus: Corpus,
    count: int,
    leads: Sequence[Lead] = (),
    without: Collection[str] = (),
    filters: Filters | None = None,
) -> list[Hit]:
    """The best matches, in no order, before their confidence is known and noise is weighed."""
    with corpus.reading(len(meaning.vector) if meaning else 0):
        allowed = _allowed(filters, corpus)
        if not allowed.any():
            return []
        mentions, lexical = Mentions(query, corpus), lexical_signals(query, corpus)
        of_words = lexical.signals | {"mentions": mentions.share()}
        by_words = _weighted(of_words) * allowed
        quotes = mentions.quotes(by_words, allowed)
        certain = [*quotes, *_led_to(leads, by_words, corpus, allowed)]
        shortlist = _shortlist(of_words, by_words, meaning, corpus, count, certain, allowed)
        found = [(kept, signals) for kept, signals in shortlist if kept.id not in without]
        circumstances = {
            "episodes": float(allowed.sum()),
            "terms": float(len(query.terms)),
            "unknown": lexical.unknown,
            "usual_mentions": mentions.usual_share(),
            "failure": float(query.is_failure),
        }
        for kept, signals in found:
            signals |= circumstances | part_signals(query, kept.episode, leads, mentions.rarity_of)
        _add_closer_look(query, found, lexical.key_terms, corpus)
    return [_scored(query, kept, own, quotes.get(kept.number), lexical.key_terms) for kept, own in found]


def _allowed(filters: Filters | None, corpus: Corpus) -> Mask:
    if filters is None:
        return corpus.present
    allowed = np.zeros_like(corpus.present)
    allowed[passing(corpus.catalog, filters)] = True
    return allowed


def _shortlist(
    of_words: Mapping[str, Floats],
    by_words: Floats,
    meaning: Meaning | None,
    corpus: Corpus,
    count: int,
    certain: list[int],
    allowed: Mask,
) -> list[_Match]:
    """The best by the signals that are known for every episode, and those that are `certain` of a place."""
    numbers = _candidates(by_words, meaning, corpus, max(count, _CANDIDATES), certain, allowed)
    signals = {name: values[numbers] for name, values in of_words.items()}
    signals |= _meanings(numbers, meaning, corpus, by_words[numbers])
    rows = distinct(np.append(_best(_weighted(signals), count), np.flatnonzero(np.isin(numbers, certain))))
    return [
        (kept, {name: float(values[row]) for name, values in signals.items()})
        for kept, row in zip(corpus.episodes(numbers[rows].tolist()), rows, strict=True)
    ]


def _led_to(leads: Sequence[Lead], by_words: Floats, corpus: Corpus, allowed: Mask) -> list[int]:
    """Work on code that the query does not name may share no word with it."""
    if not leads:
        return []
    rarities = changing((last_name(lead.anchor.symbol) for lead in leads), corpus)
    numbers = corpus.oldest_first(np.flatnonzero(rarities * allowed))
    return list(numbers[_best(rarities[numbers] * (0.1 + by_words[numbers]), _BY_LEADS)])


def _candidates(
    by_words: Floats, meaning: Meaning | None, corpus: Corpus, count: int, certain: list[int], allowed: Mask
) -> Ints:
    matching = corpus.oldest_first(np.flatnonzero(by_words > 0))
    numbers = [matching[_best(by_words[matching], count)], np.array(certain, np.int64)]
    if meaning:
        numbers.append(corpus.nearest(meaning.vector, count, allowed))
    return corpus.oldest_first(distinct(np.concatenate(numbers)))


def _meanings(numbers: Ints, meaning: Meaning | None, corpus: Corpus, by_words: Floats) -> dict[str, Floats]:
    """Where there is no vector, the words stand in for it, so that a score means the same."""
    cosines, known = np.zeros((len(numbers), VECTORS)), np.zeros(len(numbers), np.bool_)
    if meaning:
        known = corpus.embedded[numbers]
        cosines[known] = np.maximum(0, meaning.scale.apply(corpus.cosines(numbers[known], meaning.vector)))
    guess = np.where(known, 0, by_words * (WITHOUT_MEANING - 1))
    return {"meaning": cosines[:, 0], "place_meaning": cosines[:, 1], "words_for_meaning": guess}


def _add_closer_look(query: Query, found: Sequence[_Match], wanted: KeyTerms, corpus: Corpus) -> None:
    """The passages of the best few, and then what sets each apart from the others."""
    scores = [sum(_shares(signals).values()) for _, signals in found]
    read = set(_best(np.array(scores), _READ).tolist())
    held: list[KeyTerms] = []
    for at, (kept, signals) in enumerate(found):
        own, signals["passage"] = searched(kept, corpus, wanted) if at in read else ({}, 0.0)
        held.append(own)
        scores[at] += WEIGHTS["passage"] * signals["passage"]
    for (_, signals), distinction in zip(found, distinctions(query, held, scores), strict=True):
        signals["distinction"] = distinction


def _scored(
    query: Query, kept: StoredEpisode, signals: dict[str, float], quote: Quote | None, wanted: KeyTerms
) -> Hit:
    signals["exact_string"] = float(bool(quote))
    signals["verbatim"] = float(bool(quote and quote.is_whole_query))
    # Much advice is a little like a whole issue, and should not pass the fixes for that.
    nearness = max(0.0, signals["meaning"] - _CHANCE_MEANING, signals["place_meaning"] - _CHANCE_MEANING)
    signals["advice"] = nearness if query.is_short and kept.episode.is_advice else 0.0
    shares = _shares(signals)
    hit = Hit(kept, signals, shares, quote, sum(shares.values()), terms=wanted)
    if signals["version"]:
        hit = hit.adjusted("version", hit.score * VERSION_GAIN * signals["version"])
    # Weighed this early, or such commits would fill the few places that are checked against the code.
    if not signals["path"] and is_unasked_chore(kept.episode, query):
        hit = hit.scaled("chore")
    return hit.scaled("no_source") if kept.episode.is_commit and is_beside_the_code(hit) else hit


def _shares(signals: Mapping[str, float]) -> dict[str, float]:
    return {name: share for name, value in signals.items() if (share := WEIGHTS.get(name, 0) * value)}


def _weighted(signals: Mapping[str, Floats]) -> Floats:
    return np.asarray(sum(WEIGHTS.get(name, 0) * values for name, values in signals.items()))


def _best(scores: Floats, count: int) -> Ints:
    """The positions of the highest scores; of equal ones, the last."""
    if len(scores) <= count:
        return np.arange(len(scores))
    close = np.flatnonzero(scores >= np.partition(scores, -count)[-count])
    return close[np.argsort(scores[close], kind="stable")[-count:]]
