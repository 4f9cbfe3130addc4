"""Text to search terms: identifiers whole and in parts, stemmed, without accents; Chinese by pairs."""

import re
import threading
import unicodedata
from collections.abc import Iterable
from functools import cache, lru_cache

import Stemmer

_IDEOGRAPHS = "\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af"
_IDEOGRAPH_RUN = re.compile(f"[{_IDEOGRAPHS}]+")
_VOWEL_SIGNS = "\u064b-\u0652\u0900-\u0963\u0980-\u0dff"  # Arabic's and India's, which \w leaves out.
_WORD = re.compile(f"(?:[^\\W{_IDEOGRAPHS}]|[{_VOWEL_SIGNS}])+")
_ACCENTS = re.compile("[\u0300-\u036f]")
_ACCENTED = re.compile("[\u00df-\u045f\u1e00-\u1fff]+")
_PLAIN_LETTERS = str.maketrans({"ß": "ss", "æ": "ae", "œ": "oe", "ø": "o", "ł": "l", "đ": "d", "ı": "i"})
_ASCII_BREAKS = bytes(
    code if code > 127 or chr(code).isalnum() or chr(code) == "_" else 32 for code in range(256)
)
_PART = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[^\W_A-Z0-9]+")
_LONGEST_WORD = 80
STOP_WORDS = frozenset(
    """a about after again all also am an and any are as at be because been before being but by can could did
    do does doesn doing don each for from had has have having he her here him his how i if in into is isn it
    its just let like ll me might more most much my no nor not now of on once one only or other our out over
    please re s same see seems self she should so some such t than thanks that the their them then there these
    they think this those through to too until up us ve very want was we were what when where which while who
    why will with would you your""".split()  # noqa: SIM905
)
# Latin letters do not tell the language. `search.spelling` sees to the endings of those other than English.
_LANGUAGE_OF_SCRIPT = {
    "CYRILLIC": "russian",
    "GREEK": "greek",
    "ARABIC": "arabic",
    "ARMENIAN": "armenian",
    "DEVANAGARI": "hindi",
    "TAMIL": "tamil",
}
_stemming = threading.Lock()


def words(text: str) -> list[str]:
    """The words and identifiers of a text, as written."""
    # Splitting bytes is many times faster than a regular expression, which only the rest then needs.
    found = text.encode("utf-8", "replace").translate(_ASCII_BREAKS).decode().split()
    if not text.isascii():
        found = [word for run in found for word in ((run,) if run.isascii() else _unicode_words(run))]
    return found if max(map(len, found), default=0) <= _LONGEST_WORD else [w[:_LONGEST_WORD] for w in found]


def distinct_words(texts: Iterable[str]) -> set[str]:
    """Their `words`, `folded`. What a long text repeats is read once."""
    runs: set[bytes] = set()
    for text in texts:
        runs.update(text.lower().encode("utf-8", "replace").translate(_ASCII_BREAKS).split())
    plain = (run.decode() for run in runs if run.isascii())
    others = _unicode_words(b" ".join(run for run in runs if not run.isascii()).decode())
    return {word[:_LONGEST_WORD] for word in plain} | {folded(word[:_LONGEST_WORD]) for word in set(others)}


def _unicode_words(text: str) -> list[str]:
    text = unicodedata.normalize("NFC", text)
    pairs = [run[i : i + 2] for run in _IDEOGRAPH_RUN.findall(text) for i in range(max(1, len(run) - 1))]
    return _WORD.findall(text) + pairs


def terms(text: str) -> list[str]:
    return [term for word in words(text) for term in terms_of(word)]


def is_identifier(word: str) -> bool:
    """Whether a word is spelled as only code is: with an underscore, or a capital inside."""
    return "_" in word or (word[1:] != word[1:].lower() and not word.isupper())


@lru_cache(maxsize=20_000)
def terms_of(word: str) -> tuple[str, ...]:
    """`parseHeaders` gives `parseheaders`, `pars` and `header`; a stop word gives nothing."""
    if not word.isascii():
        if language := _LANGUAGE_OF_SCRIPT.get(unicodedata.name(word[0], "").partition(" ")[0]):
            return tuple(
                dict.fromkeys(folded(stem(part, language)) for part in word.lower().split("_") if part)
            )
        word = _without_accents(word)
    whole = folded(word)
    if whole in STOP_WORDS or (word.isascii() and len(word) < (3 if word.isdigit() else 2)):
        return ()
    parts = [folded(part) for part in _PART.findall(word)]
    stems = [stem(part) for part in parts if len(part) > 1 and part not in STOP_WORDS]
    if parts == [whole] and stems:
        return tuple(stems)
    return tuple(dict.fromkeys([whole, *stems]))


def folded(text: str) -> str:
    """In lower case, and without accents."""
    return text.lower() if text.isascii() else _ACCENTED.sub(_plain_letters, text.lower())


def _plain_letters(found: re.Match[str]) -> str:
    return _without_accents(found[0]).translate(_PLAIN_LETTERS)


def stem(word: str, language: str = "english") -> str:
    with _stemming:
        return str(_stemmer(language).stemWord(word))


def _without_accents(word: str) -> str:
    return unicodedata.normalize("NFC", _ACCENTS.sub("", unicodedata.normalize("NFD", word)))


@cache
def _stemmer(language: str) -> Stemmer.Stemmer:
    return Stemmer.Stemmer(language, 0)


def squeezed(line: str) -> str:
    """A line of code without its white space, and without the sign of a diff or a quote."""
    return "".join(line.split()).lstrip(">+-")
