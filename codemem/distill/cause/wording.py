"""What the first model sees of a sentence: its words, and those around it."""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache

from codemem.distill.cause.passages import Sentence
from codemem.distill.cause.statements import Statement
from codemem.distill.linear_model import Bag, Features, bag, features_in, grams_of
from codemem.parsing.words import is_identifier

_SCANNED_CHARS = 700
_IDEOGRAPHS = "\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af"
_TOKEN = re.compile(
    rf"n't|[^\W{_IDEOGRAPHS}]{{1,80}}(?!(?<=n)'t)(?:[./][a-zA-Z_]\w{{0,80}}){{0,9}}+"
    rf"|`[^`]{{1,200}}`|[{_IDEOGRAPHS},:?!—→✅✓❌\uff0c\uff1a\uff1f]"
)


def tokens_of(text: str) -> list[str]:
    """All code looks alike, so that what is learned holds for any project."""
    return list(map(_token, _TOKEN.findall(text[:_SCANNED_CHARS].replace("\u2019", "'"))))


def code_share(text: str) -> float:
    tokens = tokens_of(text)
    return tokens.count("CODE") / max(1, len(tokens))


def sentence_features(statement: Statement, sentences: Sequence[Sentence]) -> Iterator[Features]:
    return map(features_in, sentence_bags(statement, sentences))


def sentence_bags(statement: Statement, sentences: Sequence[Sentence]) -> Iterator[list[Bag]]:
    tokens = [*(_encoded_tokens(each.text) for each in sentences), []]
    grams = list(map(grams_of, tokens))
    subject = _context(b"subject:", statement.subject, 2, 0.7)
    for index, sentence in enumerate(sentences):
        own, after = tokens[index : index + 2]
        goes_on = index and sentences[index - 1].section == sentence.section
        facts = (
            statement.origin,
            f"words {min(len(own), 48) // 4}",
            f"code {min(own.count(b'CODE'), 4)}",
            f"place {min(index, 4)} in {statement.origin}",
            f"of {len(sentences).bit_length()}",
            f"listed {sentence.marker[:1].isdigit()}" if sentence.marker else "unlisted",
            f"ends {sentence.text[-1] if sentence.text[-1] in '.:?!' else ''} {bool(sentence.code)}",
            f"past {b''.join(own[:1]).endswith(b'ed')}",
        )
        yield [
            (b"", list(map(str.encode, facts)), 0.4),
            bag(b"says:", grams[index], 1.7),
            bag(b"opens:", grams_of([b"^", *own[:3]]), 0.8),
            bag(b"after:", grams[index - 1] if goes_on else (), 1.0),
            bag(b"before:", grams_of([b"^", *after[:6]]), 0.5),
            _context(b"under:", sentence.heading, 8, 1.0),
            _context(b"led by:", sentence.lead, None, 0.7),
            subject,
        ]


@lru_cache(maxsize=16)
def _context(prefix: bytes, text: str, most: int | None, length: float) -> Bag:
    """Many sentences in a row have the same heading and the same lead."""
    return bag(prefix, grams_of(_encoded_tokens(text)[:most]), length)


def _encoded_tokens(text: str) -> list[bytes]:
    return list(map(str.encode, tokens_of(text)))


@lru_cache(maxsize=20_000)
def _token(text: str) -> str:
    if text[0] == "`" or "." in text or "/" in text or is_identifier(text):
        return "CODE"
    return "0" if text.isdigit() else "not" if text == "n't" else text.lower()
