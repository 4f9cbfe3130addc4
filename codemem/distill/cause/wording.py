"""What the first model sees of a sentence: its words, and those around it."""

import re
from collections.abc import Iterator, Sequence

from codemem.distill.cause.passages import Sentence
from codemem.distill.cause.statements import Statement
from codemem.distill.linear_model import Features, bag_of
from codemem.parsing.words import is_identifier

_SCANNED_CHARS = 700
_IDEOGRAPHS = "\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af"
_TOKEN = re.compile(
    rf"`[^`]{{1,200}}`|[{_IDEOGRAPHS}]|n't|(?:(?!n't)[^\W{_IDEOGRAPHS}]){{1,80}}(?:[./][a-zA-Z_]\w{{0,80}}){{0,9}}"
    r"|[,:?!—→✅✓❌\uff0c\uff1a\uff1f]"
)


def tokens_of(text: str) -> list[str]:
    """All code looks alike, so that what is learned holds for any project."""
    return list(map(_token, _TOKEN.findall(text[:_SCANNED_CHARS].replace("\u2019", "'"))))


def code_share(text: str) -> float:
    tokens = tokens_of(text)
    return tokens.count("CODE") / max(1, len(tokens))


def sentence_features(statement: Statement, sentences: Sequence[Sentence]) -> Iterator[Features]:
    tokens = [[], *(tokens_of(each.text) for each in sentences), []]
    contexts = {text: tokens_of(text) for each in sentences for text in (each.heading, each.lead)}
    subject = bag_of("subject", tokens_of(statement.subject)[:2], 0.7)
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
        yield {
            **dict.fromkeys(facts, 0.4),
            **bag_of("says", own, 1.7),
            **bag_of("opens", ["^", *own[:3]], 0.8),
            **bag_of("after", before, 1.0),
            **bag_of("before", ["^", *after[:6]], 0.5),
            **bag_of("under", contexts[sentence.heading][:8], 1.0),
            **bag_of("led by", contexts[sentence.lead], 0.7),
            **subject,
        }


def _token(text: str) -> str:
    if text[0] == "`" or "." in text or "/" in text or is_identifier(text):
        return "CODE"
    return "0" if text.isdigit() else "not" if text == "n't" else text.lower()
