"""Text to search terms: identifiers whole and in parts, stemmed, and Chinese by character pairs."""

import re
import threading
from functools import lru_cache

import Stemmer

_IDEOGRAPHS = "\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af"
_IDEOGRAPH_RUN = re.compile(f"[{_IDEOGRAPHS}]+")
_WORD = re.compile(f"[^\\W{_IDEOGRAPHS}]+")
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
_stemmer = Stemmer.Stemmer("english", 0)
_stemming = threading.Lock()


def words(text: str) -> list[str]:
    """The words and identifiers of a text, as written."""
    # Splitting bytes is many times faster than a regular expression, which only the rest then needs.
    found = text.encode("utf-8", "replace").translate(_ASCII_BREAKS).decode().split()
    if not text.isascii():
        found = [word for run in found for word in ((run,) if run.isascii() else _unicode_words(run))]
    return found if max(map(len, found), default=0) <= _LONGEST_WORD else [w[:_LONGEST_WORD] for w in found]


def _unicode_words(text: str) -> list[str]:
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
    whole = word.lower()
    if whole in STOP_WORDS or (word.isascii() and len(word) < (3 if word.isdigit() else 2)):
        return ()
    parts = [part.lower() for part in _PART.findall(word)]
    with _stemming:
        stems = _stemmer.stemWords([part for part in parts if len(part) > 1 and part not in STOP_WORDS])
    if parts == [whole] and stems:
        return tuple(stems)
    return tuple(dict.fromkeys([whole, *stems]))


def squeezed(line: str) -> str:
    """A line of code without its white space, and without the sign of a diff or a quote."""
    return "".join(line.split()).lstrip(">+-")
