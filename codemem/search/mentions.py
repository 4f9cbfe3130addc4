"""Words and exact strings that appear anywhere in an episode's source, such as in one command's output."""

import re
from collections.abc import Sequence
from functools import partial, reduce

import numpy as np

from codemem.index.corpus import Corpus
from codemem.index.postings import Floats, Ints, Mask, term_hash
from codemem.parsing.words import STOP_WORDS, folded, is_identifier, words
from codemem.search.hits import Quote
from codemem.search.lexical import rarity
from codemem.search.query import Query
from codemem.search.source_text import texts_of

_POSTINGS_BUDGET = 100_000
_MAX_NEEDLES = 6
_MAX_HOLDERS = 6  # Of a string's possible holders, the best-ranked are read to check.
_FEW_EPISODES = 10
_FEW = 3  # A name that more episodes mention singles none of them out.
_MIN_NAME_CHARS, _MIN_PHRASE_WORDS = 6, 3
_EXCERPT_CHARS = 150  # On each side of the match.
_QUOTED = re.compile(r"[\"`“]([^\"`”\n]{8,200})[\"`”]")


class Mentions:
    def __init__(self, query: Query, corpus: Corpus) -> None:
        self._query, self._corpus = query, corpus
        self._words = sorted(set(map(folded, query.words)) - STOP_WORDS)
        found = corpus.mentions.find(
            np.array([term_hash(word) for word in self._words], np.uint64), _POSTINGS_BUDGET
        )
        # A session that came in pieces lists a word once for each piece.
        pairs = np.sort(found.term << 32 | found.episode)
        pairs = pairs[np.diff(pairs, prepend=-1) != 0]
        self._word, self._episode = pairs >> 32, pairs & (2**32 - 1)
        self._counts = np.bincount(self._word, minlength=len(self._words))
        self._index = {word: index for index, word in enumerate(self._words) if not found.skipped[index]}
        self._rarity = np.where(found.skipped, 0, rarity(self._counts, corpus.size))

    def share(self) -> Floats:
        """For each episode, how much of the query it mentions, rare words counting most."""
        sums = np.bincount(self._episode, self._rarity[self._word], len(self._corpus.present))
        return np.asarray(sums / max(self._rarity.sum(), 1e-9), np.float64)

    def usual_share(self) -> float:
        """How much of the query's known words an episode mentions by chance. A few episodes cannot tell."""
        others = self._rarity @ np.maximum(self._counts - 1, 0)
        known = self._rarity[self._counts > 0].sum()
        return float(others / max(known, 1e-9) / (self._corpus.size + _FEW_EPISODES))

    def rarity_of(self, word: str) -> float:
        index = self._index.get(folded(word))
        return 0.0 if index is None else float(self._rarity[index])

    def quotes(self, scores: Floats, allowed: Mask) -> dict[int, Quote]:
        """By episode number, the first of the query's exact strings that its source holds."""
        quotes: dict[int, Quote] = {}
        texts: dict[int, list[str]] = {}
        for needle in self._needles():
            holders, whole = self._holders(needle), needle == self._query.text
            if len(holders) > _FEW and not whole:
                continue
            holders = self._corpus.oldest_first(holders[allowed[holders]])
            best = holders[np.argsort(-scores[holders], kind="stable")[:_MAX_HOLDERS]]
            for kept in self._corpus.episodes([int(number) for number in best if number not in quotes]):
                if kept.number not in texts:
                    texts[kept.number] = texts_of(kept, self._corpus.catalog)
                if excerpt := _excerpt(needle, texts[kept.number]):
                    quotes[kept.number] = Quote(needle, excerpt, whole)
        return quotes

    def _needles(self) -> list[str]:
        text = self._query.text
        phrases = list(self._query.errors)
        if not self._query.is_short:
            return [phrase for phrase in phrases if _is_specific(phrase)][-_MAX_NEEDLES:]
        kinds = {error.partition(":")[0] for error in phrases}  # Another KeyError is not the same failure.
        names = sorted(filter(_is_name, self._query.words - kinds), key=lambda word: (-len(word), word))
        specific = [phrase for phrase in [*phrases, *_QUOTED.findall(text)] if _is_specific(phrase)]
        return list(dict.fromkeys([text, *specific, *names]))[:_MAX_NEEDLES]

    def _holders(self, needle: str) -> Ints:
        """The episodes that mention every word of `needle`."""
        wanted = {self._index[word] for word in map(folded, words(needle)) if word in self._index}
        lists = [self._episode[slice(*self._word.searchsorted([index, index + 1]))] for index in wanted]
        common = partial(np.intersect1d, assume_unique=True)
        return reduce(common, sorted(lists, key=len)) if lists else np.empty(0, np.int64)


def _is_name(word: str) -> bool:
    coded = (
        is_identifier(word) or not (word.isalpha() or word.isdigit()) or (word.isupper() and word.isascii())
    )
    return len(word) >= _MIN_NAME_CHARS and coded


def _is_specific(phrase: str) -> bool:
    return sum(word.lower() not in STOP_WORDS for word in words(phrase)) >= _MIN_PHRASE_WORDS


def _excerpt(needle: str, texts: Sequence[str]) -> str:
    """The line that holds `needle`, whatever its case, spacing and outer quotes."""
    needle = " ".join(needle.lower().split()).strip("\"'`?.")
    longest = max(needle.split(), key=len, default="")
    for text in texts:
        if longest not in text.lower():
            continue
        flat = " ".join(text.replace("\n", " \0 ").split())
        flat = flat if needle in flat.lower() else " ".join(text.split())
        if (start := flat.lower().find(needle)) >= 0:
            end = start + len(needle)
            before = flat[max(0, start - _EXCERPT_CHARS) : start].rpartition("\0")[2]
            return (before + flat[start:end] + flat[end : end + _EXCERPT_CHARS].partition("\0")[0]).strip()
    return ""
