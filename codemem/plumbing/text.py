"""Bytes of unknown encoding as text, and text that any encoding of Unicode can hold.

One encoding is chosen from a sample, for the whole input. These are misread:

- UTF-8 with a stray byte inside the sample is read as Windows-1252, and so are other code pages, such as
  GBK.
- Windows-1252 whose sample is valid UTF-8, or whose first 64 KiB are ASCII, is read as UTF-8.
- UTF-16 or UTF-32 without a BOM may be missed, if half of the sample is outside ASCII.
- UTF-8 in which every other byte is NUL is read as UTF-16.
"""

import math
import re
from functools import lru_cache

SAMPLE_BYTES = 65_536
"""How much of a stream to give to `encoding_of`."""

CODE_PAGES = ["cp1252", "latin_1"]  # Any bytes are valid Latin-1, so there is always a candidate.
_ENCODINGS = ["utf_8", *CODE_PAGES, "utf_16", "utf_16_le", "utf_16_be", "utf_32", "utf_32_le", "utf_32_be"]
_PASSAGES = [re.compile(rb"[\x80-\xff]{%d}.*?[\0-\x7f]{3}" % count, re.DOTALL) for count in (2, 1)]
_LEAD_BYTES, _ASCII_BYTES = 32, 512


def encodable(text: str) -> str:
    """Lone surrogates, which UTF-8 cannot hold, and NULs, which many readers cannot, become U+FFFD."""
    if not text.isascii():
        text = text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
    return text.replace("\0", "\ufffd")


def decode(data: bytes) -> str:
    """Without a BOM, and with line endings as they are."""
    if data.isascii() and b"\0" not in data:  # Most are, and detection costs more than parsing them.
        return data.decode()
    return data.decode(encoding_of(data), "replace")


def encoding_of(data: bytes) -> str:
    return _encoding_of_sample(_sample(data))


@lru_cache(maxsize=1024)  # A repository's history has many versions of each file.
def _encoding_of_sample(sample: bytes) -> str:
    """Of the library's candidates, the one that reads most as printable ASCII; in a tie, the first listed.

    The library's own threshold and ranking take some short or coloured UTF-8 for Chinese in UTF-16.
    """
    from charset_normalizer import from_bytes

    found = from_bytes(sample, cp_isolation=_ENCODINGS, threshold=math.inf, preemptive_behaviour=False)
    name = min(found, key=lambda match: (_odd_share(str(match)), _ENCODINGS.index(match.encoding))).encoding
    return "utf_8_sig" if name == "utf_8" else name


def _sample(data: bytes) -> bytes:
    """The first passage outside ASCII, best one with two such bytes in a row, in whole characters.

    The library rules an encoding out for one bad byte, so it must not see a cut end or a later stray byte.
    """
    if len(data) >= SAMPLE_BYTES:  # The start of a stream may end inside its last character.
        data = data.rstrip(bytes(range(0x80, 0xC0))).rstrip(bytes(range(0xC0, 0x100)))
    data += b"\n\n\n"  # Rounding to units of UTF-32 then drops only ASCII.
    passages = () if data.isascii() else filter(None, (pattern.search(data) for pattern in _PASSAGES))
    start, end = next((passage.span() for passage in passages), (0, min(len(data), _ASCII_BYTES)))
    return data[max(start - _LEAD_BYTES, 0) // 4 * 4 : end // 4 * 4]


def _odd_share(text: str) -> float:
    return len(re.sub("[ -~]+", "", text)) / (len(text) or 1)
