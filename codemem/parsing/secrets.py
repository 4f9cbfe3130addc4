"""Replace secrets with a marker, and leave code, JSON and the number of lines as they were.

Every rule starts from a keyword that `str.find` locates, so that ordinary text meets no regex.
"""

import re
from collections.abc import Iterator
from functools import cache
from typing import Any

from codemem.parsing.private_keys import Span, private_key_spans
from codemem.parsing.secret_assignments import KEYWORDS, assigned_secret, is_secret_name

__all__ = ["MARKER", "is_secret_name", "redact"]

MARKER = "[REDACTED]"
# The `n` of an escaped line feed is no part of the word after it.
_WORD_START = r"(?:(?<![A-Za-z0-9\\])|(?<=\\[nrt]))"
_HAS_DIGIT_OR_CAPITAL = r"(?=[\w-]{0,60}[0-9A-Z])"
_CREDENTIAL = r"[\w.~+/-]"

# What a secret starts with, and its pattern from there. Group 1, if any, is the part to hide.
_SHAPES = {
    "sk-": _HAS_DIGIT_OR_CAPITAL + r"sk-(?=[\w-]{0,60}?[A-Za-z0-9]{16}|ant-|proj-)[\w-]{20,}",
    "sk_": r"sk_(?:live|test)_\w{16,}",
    "rk_": r"rk_(?:live|test)_\w{16,}",
    "whsec_": r"whsec_\w{24,}",
    **{f"gh{kind}_": r"gh._[A-Za-z0-9]{20,}" for kind in "pousr"},
    "github_pat_": r"github_pat_\w{22,}",
    "glpat-": r"glpat-[\w-]{20,}",
    "gsk_": r"gsk_[A-Za-z0-9]{40,}",
    "xox": r"xox[abeoprs]-[\w-]{10,}",
    "xapp-": r"xapp-\d-[\w-]{10,}",
    "hf_": r"hf_[A-Za-z0-9]{30,}",
    "npm_": r"npm_[A-Za-z0-9]{30,}",
    "pypi-": r"pypi-Ag[\w-]{30,}",
    "dop_v1_": r"dop_v1_[0-9a-f]{40,}",
    "ya29.": r"ya29\.[\w-]{20,}",
    "AKIA": r"AKIA[A-Z0-9]{16}\b",
    "ASIA": r"ASIA[A-Z0-9]{16}\b",
    "AIza": r"AIza[\w-]{30,}",
    "SG.": r"SG\.[\w-]{20,100}\.[\w-]{30,}",
    "eyJ": r"(?<![_-])eyJ[\w-]{8,}+\.[\w-]{8,}+\.[\w-]*",
    "hooks.slack.com": r"hooks\.slack\.com/services/([A-Za-z0-9/]{20,})",
    "Bearer ": rf"Bearer ((?={_CREDENTIAL}{{0,60}}\d){_CREDENTIAL}{{8,}}=*|{_CREDENTIAL}{{24,}}=*)",
}
_AUTHORIZATION = (
    r"""(?i:authorization)[\\"'\]]{0,9} ?[:=,] ?[\\"']{0,8}(?i:basic|bearer|token) """
    rf"(?![a-z_]{{1,15}}\b|[A-Z_]+\b)({_CREDENTIAL}{{6,}}=*)"
)
_URL_PASSWORD = (
    r"""://[^\s:/@"'\\]{0,200}:(?![$%{<*]|#\{|pass(?:word)?@)([^\s/"'\\\[\]]{1,300})@(?=[\w\[$%{/])"""
)
_CURL_PASSWORD = (
    r"""curl [^\n|;]{0,300}?(?<= )(?:-u|--user) [\\"']{0,2}[\w.@-]{1,80}:(?![$<{])([^\s"'\\\[]+)"""
)


def redact(text: str) -> str:
    """The text with each literal secret replaced by `MARKER`."""
    pieces = []
    done = 0
    for start, end in sorted(_secret_spans(text)):
        if start >= done:
            pieces += [text[done:start], MARKER]
        done = max(done, end)
    return "".join(pieces) + text[done:]


def _secret_spans(text: str) -> Iterator[Span]:
    # `İ` alone grows when lowered, which would shift every position after it.
    lowered = text.replace("İ", "I").lower()
    if _any_shape_start().search(text.encode(errors="replace")):
        for start, pattern in _SHAPES.items():
            if start in text:
                yield from _matches(text, text, start, _WORD_START + pattern)
    for start, pattern in (
        ("authorization", _AUTHORIZATION),
        ("://", _URL_PASSWORD),
        ("curl ", _CURL_PASSWORD),
    ):
        if start in lowered:
            yield from _matches(text, lowered, start, pattern)
    for keyword in KEYWORDS:
        at = lowered.find(keyword)
        while at >= 0:
            if span := assigned_secret(text, at):
                yield span
            at = lowered.find(keyword, span[1] if span else at + 1)
    yield from private_key_spans(text)


@cache
def _any_shape_start() -> Any:
    """RE2 looks for all of them in one pass, which costs less than a `find` for each."""
    import re2

    return re2.compile("|".join(map(re.escape, _SHAPES)).encode())


def _matches(text: str, haystack: str, start: str, pattern: str) -> Iterator[Span]:
    match_at = re.compile(pattern, re.ASCII).match
    at = haystack.find(start)
    while at >= 0:
        if found := match_at(text, at):
            yield found.span(found.lastindex or 0)
        at = haystack.find(start, found.end() if found else at + 1)
