"""The parts of an episode, each about a paragraph or a hunk, and how much of the query one of them holds."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import accumulate, islice

from codemem.index.corpus import Corpus
from codemem.model.episodes import PROSE_CHARS, FileChange, Hunk, StoredEpisode
from codemem.parsing.paths import role
from codemem.parsing.words import folded, terms
from codemem.search.hits import Passage
from codemem.search.source_text import speech_of

KeyTerms = Mapping[str, float]
"""The starts of the query's words, each with its share of the query. Rare ones have more."""

_MAX_TERMS, _MIN_TERM_CHARS = 32, 3
_MAX_FILES, _MAX_HUNKS, _HUNK_CHARS, _MAX_CHARS = 10, 8, 2_100, 300_000
_QUOTED_PASSAGES = 4
# Whole lines or sentences where they fit.
_PASSAGE = re.compile(r".{1,700}(?:\n|[.!?。] |\Z)|.{1,700}", re.DOTALL)
_QUOTATION = re.compile(r".{1,400}(?:\n|[.!?。] |\Z)|.{1,400} |.{1,400}", re.DOTALL)


def key_terms(rarities: Mapping[str, float], known: Iterable[str]) -> KeyTerms:
    """Of the `known` terms, which come in the order of their importance, the first few."""
    total = sum(rarities.values()) or 1.0
    telling = [term for term in known if len(term) >= _MIN_TERM_CHARS or not term.isascii()]
    return {_start_of(term): rarities[term] / total for term in telling[:_MAX_TERMS]}


def starts_of(text: str) -> set[str]:
    return set(map(_start_of, terms(text)))


def held_by(text: str, wanted: KeyTerms) -> KeyTerms:
    plain = folded(text)
    return {term: share for term, share in wanted.items() if term in plain}


def share_in(text: str, wanted: KeyTerms) -> float:
    return sum(held_by(text, wanted).values())


def searched(kept: StoredEpisode, corpus: Corpus, wanted: KeyTerms) -> tuple[KeyTerms, float]:
    """The terms that the episode's words and diff hold, and the share of the best passage among them."""
    if (passages := corpus.passages.get(kept.number)) is None:
        texts = (folded(text[:_MAX_CHARS]) for text in _searched_texts(kept, corpus))
        passages = "\0".join(passage for text in texts for passage in _PASSAGE.findall(text))[:_MAX_CHARS]
        corpus.passages[kept.number] = passages
    held, shares = _shares_in(passages, wanted)
    return held, max(shares.values(), default=0.0)


def best_passages(kept: StoredEpisode, corpus: Corpus, wanted: KeyTerms) -> tuple[Passage, ...]:
    """What was said or run that holds most of the query; of equals, the latest."""
    quotations = [(whole.by, text) for whole in _speech(kept, corpus) for text in _quotations(whole.text)]
    plain = [folded(text).replace("\0", " ") for _, text in quotations]
    by_end = dict(zip(accumulate(len(text) + 1 for text in plain), quotations, strict=True))
    _, shares = _shares_in("\0".join(plain), wanted)
    best = dict.fromkeys(
        by_end[end + 1] for end in sorted(shares, key=lambda end: (-shares[end], -end)) if shares[end]
    )
    return tuple(Passage(*each) for each in islice(best, _QUOTED_PASSAGES))


def _shares_in(passages: str, wanted: KeyTerms) -> tuple[KeyTerms, dict[int, float]]:
    """The terms that passages parted by NULs hold, and each passage's share, by where it ends."""
    shares: dict[int, float] = defaultdict(float)
    held = {}
    for term, share in wanted.items():
        end = 0
        while (start := passages.find(term, end)) >= 0:
            end = passages.find("\0", start) % (len(passages) + 1)
            shares[end] += share
            held[term] = share
    return held, shares


def text_of_hunk(change: FileChange, hunk: Hunk) -> str:
    return "\n".join([change.path, *hunk.symbols, hunk.heading, *hunk.lines])


def _searched_texts(kept: StoredEpisode, corpus: Corpus) -> Iterator[str]:
    episode = kept.episode
    yield from (
        episode.task,
        f"{episode.cause}\n{episode.answer}",
        *(each.words for each in episode.decisions),
    )
    for change in (each for each in episode.fix[:_MAX_FILES] if role(each.path) != "generated"):
        yield from (text_of_hunk(change, hunk)[:_HUNK_CHARS] for hunk in change.hunks[:_MAX_HUNKS])
    if len(episode.prose) < 2 * PROSE_CHARS:
        yield episode.prose
    else:  # The episode has only the start and the end of what was said.
        yield "\n".join(each.text for each in _speech(kept, corpus) if each.by in ("person", "agent"))


def _speech(kept: StoredEpisode, corpus: Corpus) -> Sequence[Passage]:
    if (speech := corpus.speech.get(kept.number)) is None:
        speech = speech_of(kept, corpus.catalog)
        with suppress(ValueError):  # It is larger than the whole cache.
            corpus.speech[kept.number] = speech
    return speech


def _quotations(said: str) -> list[str]:
    paragraphs = said[:_MAX_CHARS].split("\n\n")
    return [text.strip() for paragraph in paragraphs for text in _QUOTATION.findall(paragraph)]


def _start_of(term: str) -> str:
    """The stem of `library` is `librari`."""
    return term.removesuffix("i") if len(term) > _MIN_TERM_CHARS + 1 else term
