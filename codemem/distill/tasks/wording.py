"""Features of a message's own words, whatever came before it."""

import re
from math import log1p

from codemem.distill.linear_model import bag_of, model
from codemem.parsing.prompts import command_arguments
from codemem.parsing.words import is_identifier, terms

OPENING_CHARS = 1_200
_TOKEN = re.compile(r"[\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af]|[\w'](?:[\w'./-]{0,80}\w)?|[?!:,.`\uff1f]")
_TOKENS, _FIRST_TOKENS = 70, 3
_FEW_CHARS = 20


def wording_of(message: str) -> dict[str, float]:
    tokens = tokens_of(message)
    shape = {
        "length": log1p(min(len(message), OPENING_CHARS) / _FEW_CHARS),
        "subjects": log1p(len(subjects_of(message))),
        "is terse": len(tokens) <= _FIRST_TOKENS,
        "has lines": "\n" in message,
        "asks": message.rstrip().endswith(("?", "\uff1f")),
        "is a command": command_arguments(message) is not None,
        "has a link": "://" in message,
    }
    return bag_of("word", tokens[:_TOKENS], 2.5) | bag_of("first", tokens[:_FIRST_TOKENS], 1.5) | shape


def tokens_of(text: str) -> list[str]:
    """Names of code and numbers stand for their kind, so that what is learned holds for other projects."""
    found = _TOKEN.findall(text[:OPENING_CHARS].replace("\u2019", "'"))
    return [_kind(token) or token.lower() for token in found]


def subjects_of(text: str) -> set[str]:
    """Its terms, less those that people use whatever they are working on."""
    common = model("common_terms")
    return {term for term in terms(text[:OPENING_CHARS]) if term not in common}


def _kind(token: str) -> str:
    if token.isdigit():
        return "NUMBER"
    if "/" in token or "." in token[1:]:
        return "PATH"
    return "NAME" if is_identifier(token) else ""
