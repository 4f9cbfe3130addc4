"""What is on disk, read without the product's help."""

import os
from contextlib import suppress
from pathlib import Path

import zstandard

_ZSTD_MAGIC = b"\x28\xb5\x2f\xfd"


def home():
    return Path(os.environ["CODEMEM_HOME"])


def stored_text(folder=None):
    """The bytes of every file, and of every zstd frame in them, however nested."""
    files = (path for path in (folder or home()).rglob("*") if path.is_file())
    return "\n".join(part.decode("latin-1") for path in files for part in _unpacked(path.read_bytes()))


def _unpacked(data):
    yield data
    start = 0
    while (start := data.find(_ZSTD_MAGIC, start) + 1) > 0:
        with suppress(zstandard.ZstdError):
            yield from _unpacked(zstandard.ZstdDecompressor().decompressobj().decompress(data[start - 1 :]))
