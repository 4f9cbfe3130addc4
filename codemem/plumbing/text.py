"""Bytes of unknown encoding, as text."""

import math
import re

SAMPLE_BYTES = 65_536
"""How much of a stream to give to `encoding_of`."""

CODE_PAGES = ["cp1252", "latin_1"]  # Any bytes are valid Latin-1, so there is always a candidate.
_ENCODINGS = ["utf_8", *CODE_PAGES, "utf_16", "utf_16_le", "utf_16_be", "utf_32", "utf_32_le", "utf_32_be"]
_PASSAGE = re.compile(rb"[\x80-\xff]{2}.*?[\0-\x7f]{3}", re.DOTALL)
_LEAD_BYTES = 32


def decode(data: bytes) -> str:
    """Without a BOM, and with line endings as they are."""
    return data.decode(encoding_of(data), "replace")


def encoding_of(data: bytes) -> str:
    """Of the library's candidates, the one that reads most as printable ASCII; in a tie, the first listed.

    The library's own threshold and ranking take some short or coloured UTF-8 for Chinese in UTF-16.
    """
    from charset_normalizer import from_bytes

    found = from_bytes(_sample(data), cp_isolation=_ENCODINGS, threshold=math.inf, preemptive_behaviour=False)
    name = min(found, key=lambda match: (_odd_share(str(match)), _ENCODINGS.index(match.encoding))).encoding
    return "utf_8_sig" if name == "utf_8" else name


def _sample(data: bytes) -> bytes:
    """The first passage with two bytes in a row outside ASCII, or else everything, in whole characters.

    The library rules an encoding out for one bad byte, so it must not see a cut end or a later stray byte.
    """
    if len(data) >= SAMPLE_BYTES:  # The start of a stream may end inside its last character.
        data = data.rstrip(bytes(range(0x80, 0xC0))).rstrip(bytes(range(0xC0, 0x100)))
    data += b"\n\n\n"  # Rounding to units of UTF-32 then drops only ASCII.
    start, end = passage.span() if (passage := _PASSAGE.search(data)) else (0, len(data))
    return data[max(start - _LEAD_BYTES, 0) // 4 * 4 : end // 4 * 4]


def _odd_share(text: str) -> float:
    return len(re.sub("[ -~]+", "", text)) / (len(text) or 1)
