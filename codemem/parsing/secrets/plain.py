"""A text without its colour codes and JSON escapes, so that no rule has to know about either."""

import re
from bisect import bisect_right
from collections.abc import Iterable, Iterator

Span = tuple[int, int]

_COLOUR = r"(?:\[[\d;:]{0,40}[mK]|\(B)"
# A run of backslashes is taken whole, however many times the text was escaped.
_ESCAPE = re.compile(rf"""\\\\*+(?:(?:u001[bB]|x1[bB]|033|e){_COLOUR}|([nrtbf"'/]|u[0-9a-fA-F]{{4}})|())""")
_ESCAPE_OR_COLOUR = re.compile(rf"{_ESCAPE.pattern}|(?:\x1b|\^\[){_COLOUR}")
_CHARACTERS = {None: "", "": "\\", "n": "\n", "r": "\r", "t": "\t", "b": "\b", "f": "\f"}


def plain(text: str) -> str:
    if "\\" in text and "\\\\" not in text:  # The same result as below, without a call for each line.
        text = text.replace("\\n", "\n").replace('\\"', '"').replace("\\t", "\t")
    # A pattern with one first character is searched for several times faster.
    has_colour = "\x1b" in text or ("^" in text and "^[[" in text)
    return (_ESCAPE_OR_COLOUR if has_colour else _ESCAPE).sub(_character, text)


def original_spans(text: str, spans: Iterable[Span]) -> Iterator[Span]:
    """Where spans of `plain(text)` are in `text`. No span ends inside an escape."""
    # From `places[n]` on, the plain text is `shifts[n]` characters behind.
    places, shifts, ends = [0], [0], {}
    for escape in _ESCAPE_OR_COLOUR.finditer(text):
        character = _character(escape)
        shifts.append(shifts[-1] + len(escape[0]) - len(character))
        places.append(escape.end() - shifts[-1])
        if character:
            ends[escape.start()] = escape.end()
    for start, end in spans:
        first, last = (at + shifts[bisect_right(places, at) - 1] for at in (start, end - 1))
        yield first, ends.get(last, last + 1)


def _character(escape: re.Match[str]) -> str:
    code = escape[1] or escape[2]  # None for a colour, and empty for a backslash that escapes nothing.
    return chr(int(code[1:], 16)) if code and code[0] == "u" else _CHARACTERS.get(code, code)
