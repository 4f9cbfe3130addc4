"""What the first model sees of a sentence: its words, and those around it."""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache

from codemem.distill.cause.passages import Sentence
from codemem.distill.cause.statements import Statement
from codemem.distill.linear_model import Bag, Features, features_in
from codemem.parsing.words import is_identifier

_SCANNED_CHARS = 700
_IDEOGRAPHS = "\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af"
# A word stops short of its `n't`. That is checked once at its end, as a check at each letter is slow.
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
    tokens = [[], *(tokens_of(each.text) for each in sentences), []]
    around = {text for each in sentences for text in (each.heading, each.lead)}
    contexts, subject = {text: tokens_of(text) for text in around}, tokens_of(statement.subject)[:2]
    for index, sentence in enumerate(sentences):
        before, own, after = tokens[index : index + 3]
        if index and sentences[index - 1].section != sentence.section:
            before = []
        facts = (
            statement.origin,
            f"words {min(len(own), 48) // 4}",
            f"code {min(own.count('CODE'), 4)}",
            f"place {min(index, 4)} in {statement.origin}",
            f"of {len(sentences).bit_length()}",
            f"listed {sentence.marker[:1].isdigit()}" if sentence.marker else "unlisted",
            f"ends {sentence.text[-1] if sentence.text[-1] in '.:?!' else ''} {bool(sentence.code)}",
            f"past {''.join(own[:1]).endswith('ed')}",
        )
        yield [
            *[("", (fact,), 0.4) for fact in facts],
            ("says", own, 1.7),
            ("opens", ["^", *own[:3]], 0.8),
            ("after", before, 1.0),
            ("before", ["^", *after[:6]], 0.5),
            ("under", contexts[sentence.heading][:8], 1.0),
            ("led by", contexts[sentence.lead], 0.7),
            ("subject", subject, 0.7),
        ]


@lru_cache(maxsize=20_000)
def _token(text: str) -> str:
    if text[0] == "`" or "." in text or "/" in text or is_identifier(text):
        return "CODE"
    return "0" if text.isdigit() else "not" if text == "n't" else text.lower()
