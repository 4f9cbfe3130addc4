"""Run the rules over a text, or over strings that belong together, and put in the markers.

One pass of RE2 tells which rules apply, so that ordinary text meets no other pattern.
"""

from bisect import bisect_right
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import accumulate
from typing import Any

from codemem.parsing.secrets.assignments import assigned_secrets, is_secret_value
from codemem.parsing.secrets.forms import FORMS, Form
from codemem.parsing.secrets.names import KEYWORD, MAX_NAME_CHARS, is_secret_name
from codemem.parsing.secrets.plain import Span, original_spans, plain
from codemem.parsing.secrets.private_keys import private_key_spans
from codemem.parsing.secrets.values import MARKER, look_of

# A marker is shorter than most secrets, and may bring another into the reach of a rule.
_MAX_PASSES = 5
# As in `user:password@host`, and in `find mysql -print`.
_STAND_INS = ("pass", "passwd", "password", "token", "x-oauth-basic", "rint", "rint0", "rune")


def redact(text: str) -> str:
    """The text with each literal secret replaced by `MARKER`."""
    return _redact_joined([text], "")[0] if _secret_spans(text) else text


def redact_lines(lines: Sequence[str]) -> list[str]:
    """The lines of a file or a hunk, where one may say that the next is a secret."""
    return _redact_joined(lines, "\n")


def redact_arguments(arguments: Sequence[str]) -> list[str]:
    """A list that may be the words of a command, or lines."""
    return _redact_joined(["", *redact_lines(arguments), ""], '", "')[1:-1]


def redact_named(name: str, value: str) -> str:
    """The value of a key in a mapping."""
    name = name[-MAX_NAME_CHARS:]
    if is_secret_value(name, value):
        return MARKER
    if is_secret_name(name) or name.lower().endswith("cookie"):
        return _redact_joined([name, value], ': "')[1]
    return redact(value)


def _redact_joined(texts: Sequence[str], separator: str) -> list[str]:
    texts = list(texts)
    for _ in range(_MAX_PASSES):
        if not (spans := _secret_spans(separator.join(texts))):
            break
        starts = [0, *accumulate(len(text) + len(separator) for text in texts)]
        spans_in: dict[int, list[Span]] = {}
        for start, end in spans:
            index = bisect_right(starts, start) - 1
            spans_in.setdefault(index, []).append((start - starts[index], end - starts[index]))
        for index, spans in spans_in.items():
            texts[index] = _marked(texts[index], spans)
    return texts


def _marked(text: str, spans: list[Span]) -> str:
    pieces = []
    done = 0
    for start, end in sorted(spans):
        if done <= start < len(text):
            pieces += [text[done:start], MARKER]
        done = max(done, end)
    return "".join(pieces) + text[done:]


def _secret_spans(text: str) -> list[Span]:
    seen = plain(text)
    data = seen.encode("ascii", "replace")  # One byte a character, so that positions agree.
    spans = list(private_key_spans(seen))
    for index in _all_rules().Match(data) or ():
        if index < len(FORMS):
            spans += _form_spans(FORMS[index], seen, data)
        else:
            spans += assigned_secrets(seen, (found.start() for found in _compiled(KEYWORD).finditer(data)))
    return list(original_spans(text, spans)) if spans else []


def _form_spans(form: Form, text: str, data: bytes) -> Iterator[Span]:
    for found in _compiled(form.pattern).finditer(data):
        start, end = found.span(found.lastindex)
        if not form.only:
            values = [(start, end)]
        else:
            values = [value.span(1) for value in form.only.finditer(text, start, end)]
        for span in values:
            value = text[slice(*span)]
            if look_of(value) >= form.look and value.lower() not in _STAND_INS:
                yield span


@cache
def _all_rules() -> Any:
    import re2

    rules = re2.Set.SearchSet(_options())
    for pattern in (*(form.pattern for form in FORMS), KEYWORD):
        rules.Add(pattern.encode())
    rules.Compile()
    return rules


@cache
def _compiled(pattern: str) -> Any:
    import re2

    return re2.compile(pattern.encode(), _options())


def _options() -> Any:
    import re2

    options = re2.Options()
    options.encoding = re2.Options.Encoding.LATIN1
    return options
