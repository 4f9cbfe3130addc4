"""A short query's unknown words, as the store spells them: without a typo, or with another ending.

The index holds hashes and no words, so the likely spellings are made up and looked up.

A real word that the store lacks can be taken for a slip, such as `spans` for `spawns`.
"""

import re
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import product
from string import ascii_lowercase

import numpy as np
import Stemmer

from codemem.index.corpus import Corpus
from codemem.index.postings import Ints, Postings, term_hash
from codemem.parsing.words import STOP_WORDS, folded, is_identifier, stem, terms_of, words

# Not a part of a path or of code, which is pasted rather than typed.
_WORD = re.compile(r"(?<![^\s¿¡])[^\W\d_]{5,24}(?=[,.:;!?]?(?:\s|$))")
_MAX_WORDS = 3
_ANY_TYPO_CHARS = 8  # A shorter word is one letter away from too many real ones.
_STEM_CHARS, _ENDING_CHARS, _ENDING_LETTERS = 5, 3, "aeiodmnrstu"
_LANGUAGES = """german dutch french spanish portuguese italian catalan romanian swedish danish norwegian
finnish hungarian turkish polish czech lithuanian indonesian"""


def respelled(text: str, corpus: Corpus) -> str:
    unknown = [word for word in dict.fromkeys(_WORD.findall(text)) if _is_unknown(word, corpus)]
    if len(unknown) > _MAX_WORDS:  # It is about something else.
        return text
    is_english = any(len(word) > 2 and word in STOP_WORDS for word in words(text.lower()))
    spellings = {word: _spelling(folded(word), corpus.mentions, is_english) for word in unknown}
    return _WORD.sub(lambda found: spellings.get(found[0]) or found[0], text)


def _is_unknown(word: str, corpus: Corpus) -> bool:
    if is_identifier(word) or not (folded(word).isascii() and (own := terms_of(word))):
        return False
    return not (_counts([folded(word)], corpus.mentions).any() or _counts(own, corpus.fields).any())


def _spelling(word: str, mentions: Postings, is_english: bool) -> str:
    """English endings need no help, since the terms are English stems."""
    corrected = next(_known(_typos(word), mentions), "")
    if corrected or is_english:
        return corrected
    return next(
        (other for other in _known(_other_endings(word), mentions) if _have_one_stem(word, other)), ""
    )


def _known(spellings: Iterator[str], mentions: Postings) -> Iterator[str]:
    """The most used first."""
    listed = sorted(set(spellings) - STOP_WORDS)
    counts = _counts(listed, mentions)
    return (listed[at] for at in np.argsort(-counts, kind="stable") if counts[at])


def _typos(word: str) -> Iterator[str]:
    """What one slip may have made it of. The first letter is seldom wrong."""
    for start, rest in ((word[:at], word[at:]) for at in range(1, len(word))):
        yield start + rest[1:2] + rest[0] + rest[2:]
        yield from (start + letter + rest for letter in ascii_lowercase)
        if len(word) >= _ANY_TYPO_CHARS or rest[0] == start[-1]:
            yield start + rest[1:]
        if len(word) >= _ANY_TYPO_CHARS:
            yield from (start + letter + rest[1:] for letter in ascii_lowercase)


def _other_endings(word: str) -> Iterator[str]:
    for length in range(max(_STEM_CHARS, len(word) - _ENDING_CHARS), len(word) + 1):
        yield from (word[:length] + ending for ending in _endings())


@cache
def _endings() -> list[str]:
    sizes = range(_ENDING_CHARS + 1)
    short = ["".join(letters) for size in sizes for letters in product(_ENDING_LETTERS, repeat=size)]
    return [*short, *ascii_lowercase]


def _have_one_stem(word: str, other: str) -> bool:
    return any(stem(word, each) == stem(other, each) for each in _installed_languages())


@cache
def _installed_languages() -> list[str]:
    return [each for each in _LANGUAGES.split() if each in Stemmer.algorithms()]


def _counts(listed: Sequence[str], postings: Postings) -> Ints:
    return postings.count(np.fromiter(map(term_hash, listed), np.uint64, len(listed)))
