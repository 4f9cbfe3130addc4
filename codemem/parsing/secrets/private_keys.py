"""Find the lines of a private key, however they were quoted, numbered, prefixed or cut."""

import re
from collections.abc import Iterable, Iterator

from codemem.parsing.secrets.plain import Span

_MARKER = re.compile(r"(BEGIN|END) [A-Z0-9 ]{0,30}PRIVATE KEY(?: BLOCK)?")
# A diff's `+` and armour headers are matched only so that no word starts inside them.
_WORD = re.compile(
    r"(?:[\n\t\x22]|^) {0,80}\+?|\\."
    r"|(?:Proc-Type|DEK-Info|Version|Comment): [\w ,.-]{0,80}"
    r"|([A-Za-z0-9+/=]+)"
)
_LINE_END = re.compile(r"""[\s\\"']|-----""")
_MAX_KEY_CHARS = 20_000
_MIN_FIRST_LINE_CHARS = 16
_MIN_LINE_CHARS = 40
_MAX_STRAY_WORDS = 5
"""Enough for what `grep` puts before each line."""


def private_key_spans(text: str) -> Iterator[Span]:
    """Reading down from BEGIN and up from END finds a key that lost either, or its middle."""
    if "PRIVATE KEY" not in text:
        return
    markers = list(_MARKER.finditer(text))
    for at, marker in enumerate(markers):
        if marker[1] == "BEGIN":
            limit = markers[at + 1].start() if at + 1 < len(markers) else len(text)
            yield from _key_lines(_words(text, marker.end(), min(limit, marker.end() + _MAX_KEY_CHARS)))
        else:
            limit = markers[at - 1].end() if at else 0
            words = _words(text, max(limit, marker.start() - _MAX_KEY_CHARS), marker.start())
            if lines := list(_key_lines(reversed(words))):
                # The last line of a key may be of any length.
                rest = (word for word in words if word.start() >= lines[0][1])
                yield from lines + [word.span() for word in rest if _LINE_END.match(text, word.end())]


def _words(text: str, start: int, end: int) -> list[re.Match[str]]:
    """Without line numbers, and without the `+` that joins strings."""
    return [word for word in _WORD.finditer(text, start, end) if word[1] and word[1].strip("+=0123456789")]


def _key_lines(words: Iterable[re.Match[str]]) -> Iterator[Span]:
    strays = 0
    for word in words:
        is_code = word[0].islower() or word.string.startswith("(", word.end())
        if len(word[0]) >= (_MIN_LINE_CHARS if strays else _MIN_FIRST_LINE_CHARS) and not is_code:
            strays = 0
            yield word.span()
        elif word[0] == "REDACTED" or (strays := strays + 1) > _MAX_STRAY_WORDS:
            return
