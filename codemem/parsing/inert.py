"""Stored text in a form that can neither begin a line of its own nor open or close the cards' frame.

The SWE-agent bundle cannot import this module, and has a copy of `inert`.
"""

import re

# Besides the line feed: all that `str.splitlines` knows.
_OTHER_BREAKS = r"\r\v\f\x1c-\x1e\x85\u2028\u2029"
_UNSEEN = r"\s\x00-\x1f\x7f-\x9f\xad\u200b-\u200f\u202a-\u202e\u2060-\u2069\ufeff"
_GAP = f"[{_UNSEEN}]*"
_TAG_BRACKET = (
    rf"[<\uff1c](?=[{_UNSEEN}/\\]*{_GAP.join('codemem')}[{_UNSEEN}\u2010-\u2015-]+"
    rf"{_GAP.join('memory')}(?![\w-]))"
)
_TAG = re.compile(_TAG_BRACKET, re.IGNORECASE)
_BREAK = re.compile(rf"[\n{_OTHER_BREAKS}]")
_BREAK_IN_LINE = re.compile(rf"[{_OTHER_BREAKS}][^\S\n]*(\n|\Z)?")

ACTIVE = re.compile(f"{_BREAK.pattern}|{_TAG_BRACKET}", re.IGNORECASE)
"""Each character that `inert_line` rewrites, for a format that has escapes of its own."""


def inert(text: str) -> str:
    """Only line feeds begin lines. Other breaks stay at a line's end, so CRLF and page marks are kept."""
    return _BREAK_IN_LINE.sub(
        lambda found: _spelled(found[0]) if found[1] is None else found[0], _TAG.sub("&lt;", text)
    )


def inert_line(text: str) -> str:
    """One line, with its breaks spelled out, as `\\n`."""
    return _spelled(_TAG.sub("&lt;", text))


def _spelled(text: str) -> str:
    return _BREAK.sub(lambda found: found[0].encode("unicode_escape").decode(), text)
