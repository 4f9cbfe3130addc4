"""Bytes of unknown encoding, as text."""

import codecs
import re
from typing import NamedTuple, cast

SAMPLE_BYTES = 4096

_WIDE = ("utf_16", "utf_16_le", "utf_16_be", "utf_32", "utf_32_le", "utf_32_be")
_WIDE_BOMS = (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE, codecs.BOM_UTF32_BE)
_WIDE_ASCII = re.compile(rb"\0[^\0]\0")
_MOST_BYTES_PER_WIDE_ASCII = 64
_WHOLE_CHARACTERS = re.compile(rb"(?:..)*[^\xd8-\xdb]{2}", re.DOTALL)
"""The library rules out UTF-16 if the sample ends in half a unit, or in half a surrogate pair."""
_MOST_MESS = 2.0  # The default of 0.2 rules out a line with many accents or symbols.
_AS_CP1252 = "codemem.cp1252"


class Encoding(NamedTuple):
    """The arguments of `bytes.decode`."""

    name: str
    errors: str


def decode(data: bytes) -> str:
    """Without a BOM, and with line endings as they are."""
    return data.decode(*encoding_of(data))


def encoding_of(start: bytes) -> Encoding:
    """How to read the stream that starts with these bytes. Only the first `SAMPLE_BYTES` count."""
    sample = start[:SAMPLE_BYTES]
    if not (_may_be_wide(sample) and (whole := _WHOLE_CHARACTERS.match(sample))):
        return narrow_encoding()
    from charset_normalizer import from_bytes

    sample = whole[0].replace(b"\x1b", b" ")  # One colour code would count as pure mess.
    match = from_bytes(sample, cp_isolation=["utf_8", *_WIDE], threshold=_MOST_MESS).best()
    return Encoding(match.encoding, "replace") if match and match.encoding in _WIDE else narrow_encoding()


def narrow_encoding() -> Encoding:
    """UTF-8, in which each byte that is no UTF-8 stands for its character in Windows-1252.

    A choice between the two for a whole file would let one stray byte, or a later line, garble all the rest.
    """
    codecs.register_error(_AS_CP1252, _as_cp1252)
    return Encoding("utf_8_sig", _AS_CP1252)


def _may_be_wide(sample: bytes) -> bool:
    """Asked about other bytes, the library takes some short or damaged UTF-8 for Chinese in UTF-16."""
    signs = len(_WIDE_ASCII.findall(sample))
    return sample.startswith(_WIDE_BOMS) or signs * _MOST_BYTES_PER_WIDE_ASCII >= len(sample)


def _as_cp1252(error: UnicodeError) -> tuple[str, int]:
    stray = cast(UnicodeDecodeError, error)
    return stray.object[stray.start : stray.end].decode("cp1252", "replace"), stray.end
