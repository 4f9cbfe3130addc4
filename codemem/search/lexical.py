"""Signals from shared words, for every episode at once. Each is a cosine or a share, so it is absolute."""

from collections import Counter

import numpy as np

from codemem.index.corpus import Corpus
from codemem.index.fields import Field
from codemem.index.postings import FIELDS, Floats, Ints, Matches
from codemem.search.query import Query

_POSTINGS_BUDGET = 200_000
# Rarity is judged as if this many unrelated episodes were stored too; it says little among three.
_IMAGINED_EPISODES = 30
_RARITY_POWER = 0.6  # Related bugs share a topic more than a rare word, so plain IDF is too sharp.


def rarity(counts: Ints | int, size: int) -> Floats:
    """Inverse document frequency, from near 0 for a word in every episode to 1 for a word in one."""
    episodes = size + _IMAGINED_EPISODES
    return np.asarray(np.log((episodes + 1) / np.maximum(counts, 1)) / np.log(episodes + 1))


def lexical_signals(query: Query, corpus: Corpus) -> dict[str, Floats]:
    hashes = sorted(query.terms.keys() | query.title_terms.keys())
    found = corpus.fields.find(np.array(hashes, np.uint64), _POSTINGS_BUDGET)
    counts = np.bincount(found.term * FIELDS + found.field, minlength=len(hashes) * FIELDS).reshape(
        -1, FIELDS
    )
    rare = rarity(counts, corpus.size) ** _RARITY_POWER
    rare[found.skipped] = 0
    signals: dict[str, Floats] = {}
    for terms, prefix in ((query.terms, ""), (query.title_terms, "title_in_")):
        cosines = _cosines(_frequencies(terms, hashes)[:, None] * rare, found, len(corpus.present))
        signals |= {prefix + field.name.lower(): cosines[field] for field in Field}
    return signals


def _frequencies(terms: Counter[int], hashes: list[int]) -> Floats:
    counts = np.array([terms[term] for term in hashes], np.float64)
    return np.where(counts > 0, 1 + np.log(np.maximum(counts, 1)), 0)


def _cosines(weights: Floats, found: Matches, episodes: int) -> Floats:
    """By field and episode, from the query's weights by term and field."""
    unit = weights / np.maximum(np.linalg.norm(weights, axis=0), 1e-9)
    products = unit[found.term, found.field] * found.weight
    sums = np.bincount(found.field * episodes + found.episode, products, FIELDS * episodes)
    return np.asarray(sums, np.float64).reshape(FIELDS, episodes)
