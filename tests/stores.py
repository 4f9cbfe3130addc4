"""What is on disk, read with little of the product's help."""

import os
import subprocess
import sys
from contextlib import contextmanager, suppress
from pathlib import Path

import zstandard

from codemem.store.layout import episode_table_name

_ZSTD_MAGIC = b"\x28\xb5\x2f\xfd"


def home():
    return Path(os.environ["CODEMEM_HOME"])


def log_of(memory, user_id="ann"):
    return memory._backend._stores.use(user_id, lambda store: store.journal.log)


def episode_rows(user_id="ann", folder=None):
    """The typed table, as someone would read it with LanceDB alone."""
    import lancedb

    database = lancedb.connect((folder or home()) / "store")
    return database.open_table(episode_table_name(user_id)).to_arrow().to_pylist()


@contextmanager
def read_only(folder):
    """Yields a function that runs a command for `ann` in a process that cannot write there, even as root."""
    powerless = ["setpriv", "--bounding-set=-dac_override"] if os.geteuid() == 0 else []

    def run(*arguments):
        command = [*powerless, sys.executable, "-m", "codemem", *arguments, "--user", "ann"]
        return subprocess.run(command, capture_output=True, text=True)

    subprocess.run(["chmod", "-R", "a-w", folder], check=True)
    try:
        yield run
    finally:
        subprocess.run(["chmod", "-R", "u+w", folder], check=True)


def stored_text(folder=None):
    """The bytes of every file, and of every zstd frame in them, however nested."""
    folder = folder or home()
    files = (path for path in (folder, *folder.rglob("*")) if path.is_file())
    return "\n".join(part.decode("latin-1") for path in files for part in _unpacked(path.read_bytes()))


def _unpacked(data):
    yield data
    start = 0
    while (start := data.find(_ZSTD_MAGIC, start) + 1) > 0:
        with suppress(zstandard.ZstdError):
            yield from _unpacked(zstandard.ZstdDecompressor().decompressobj().decompress(data[start - 1 :]))
