"""Signals from shared words, for every episode at once. Each is a cosine or a share, so it is absolute."""

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

import numpy as np

from codemem.index.corpus import Corpus
from codemem.index.fields import Field
from codemem.index.postings import FIELDS, Floats, Ints, Matches, term_hash
from codemem.parsing.words import terms, terms_of
from codemem.search.passages import KeyTerms, key_terms
from codemem.search.query import Query

_POSTINGS_BUDGET = 200_000
# Rarity is judged as if this many unrelated episodes were stored too; it says little among three.
_IMAGINED_EPISODES = 30
_RARITY_POWER = 0.6  # Related bugs share a topic more than a rare word, so plain IDF is too sharp.


def rarity(counts: Ints | int, size: int) -> Floats:
    """Inverse document frequency, from near 0 for a word in every episode to 1 for a word in one."""
    episodes = size + _IMAGINED_EPISODES
    return np.asarray(np.log((episodes + 1) / np.maximum(counts, 1)) / np.log(episodes + 1))


@dataclass(frozen=True, slots=True)
class Lexical:
    signals: dict[str, Floats]
    key_terms: KeyTerms
    unknown: float
    """The share of the query that is in no episode's fields."""


def lexical_signals(query: Query, corpus: Corpus) -> Lexical:
    hashes = sorted(query.terms.keys() | query.title_terms.keys())
    found = corpus.fields.find(np.array(hashes, np.uint64), _POSTINGS_BUDGET)
    counts = np.bincount(found.term * FIELDS + found.field, minlength=len(hashes) * FIELDS).reshape(
        -1, FIELDS
    )
    rare = rarity(counts, corpus.size) ** _RARITY_POWER
    rare[found.skipped] = 0
    signals: dict[str, Floats] = {}
    for asked, prefix in ((query.terms, ""), (query.title_terms, "title_in_")):
        cosines = _cosines(_frequencies(asked, hashes)[:, None] * rare, found, len(corpus.present))
        signals |= {prefix + field.name.lower(): cosines[field] for field in Field}
    holders = np.where(found.skipped, corpus.size, counts[:, Field.TEXT])
    rarities = rarity(holders, corpus.size)
    unknown = float(rarities[holders == 0].sum() / max(rarities.sum(), 1e-9))
    return Lexical(signals, _key_terms(query, dict(zip(hashes, holders, strict=True)), corpus.size), unknown)


def changing(names: Iterable[str], corpus: Corpus) -> Floats:
    """For each episode, the rarity of the rarest of these names among its changed paths and symbols."""
    hashes = sorted({term_hash(term) for name in names for term in terms_of(name)[:1]})
    found = corpus.fields.find(np.array(hashes, np.uint64), _POSTINGS_BUDGET)
    term, episode = (each[found.field == Field.ANCHORS] for each in (found.term, found.episode))
    best = np.zeros(len(corpus.present))
    np.maximum.at(best, episode, rarity(np.bincount(term), corpus.size)[term])
    return best


def _key_terms(query: Query, holders: Mapping[int, int], size: int) -> KeyTerms:
    """The title's come first, then the rarest. One that no field has may still be in a command."""
    counts = {term: holders[term_hash(term)] for term in terms(query.text)}
    rarities = dict(zip(counts, rarity(np.array(list(counts.values())), size).tolist(), strict=True))
    order = sorted(counts, key=lambda t: (term_hash(t) not in query.title_terms, not counts[t], counts[t]))
    return key_terms(rarities, order)


def _frequencies(asked: Counter[int], hashes: list[int]) -> Floats:
    counts = np.array([asked[term] for term in hashes], np.float64)
    return np.where(counts > 0, 1 + np.log(np.maximum(counts, 1)), 0)


def _cosines(weights: Floats, found: Matches, episodes: int) -> Floats:
    """By field and episode, from the query's weights by term and field."""
    unit = weights / np.maximum(np.linalg.norm(weights, axis=0), 1e-9)
    products = unit[found.term, found.field] * found.weight
    sums = np.bincount(found.field * episodes + found.episode, products, FIELDS * episodes)
    return np.asarray(sums, np.float64).reshape(FIELDS, episodes)
