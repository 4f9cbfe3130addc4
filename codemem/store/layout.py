"""Where things are under `CODEMEM_HOME`, and which format they are in."""

import json
import os
from contextlib import suppress
from itertools import chain
from pathlib import Path

from codemem.errors import FormatError, StoreError
from codemem.model.entries import digest
from codemem.store.locks import Lock

FORMAT = 1
_LAST_VERSION = 2**64 - 1  # Lance names each manifest by counting down from here.
# No lock reaches another machine, so an old version is kept until none can still be using it.
_SHARED_GRACE_SECONDS = 20.0


def check_format(found: int, where: object) -> None:
    if found > FORMAT:
        raise FormatError(
            f"{where} is in store format {found}, but this codemem reads up to {FORMAT}: upgrade codemem"
        )


def table_name(user_id: str) -> str:
    return f"u{digest(user_id)}"


class Layout:
    """With `bucket`, the tables are there, other machines may share them, and the home holds only caches."""

    def __init__(self, home: Path, bucket: str | None = None) -> None:
        self.home, self.bucket = home, bucket
        self.is_shared = bool(bucket)
        self.grace_seconds = _SHARED_GRACE_SECONDS if bucket else 0.0
        self.tables = home / "store"
        self.cache = home / "cache"
        self._marker = home / "format.json"

    def check(self) -> None:
        try:
            check_format(json.loads(self._marker.read_bytes())["format"], self.home)
        except FileNotFoundError:
            return
        except (OSError, ValueError, KeyError, TypeError) as error:
            raise StoreError(f"cannot read the store's format from {self._marker}: {error}") from error

    def create(self) -> None:
        """Make the home, readable by its owner alone, and mark it with the format."""
        if self._marker.exists():
            return
        self.home.mkdir(mode=0o700, parents=True, exist_ok=True)
        draft = self.home / f"format.{os.urandom(4).hex()}.tmp"
        with draft.open("w") as file:
            json.dump({"format": FORMAT}, file)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(self._marker)

    def lock(self, name: str) -> Lock:
        return Lock(self.home / "locks" / name)

    def has_table(self, table: str) -> bool:
        return (self.tables / f"{table}.lance").is_dir()

    def size_of(self, user_id: str) -> int:
        """The bytes of the user's table and index."""
        table, size = table_name(user_id), 0
        for path in chain(self.tables.glob(f"{table}.lance/**/*"), self.cache.glob(f"*/{table}.*")):
            with suppress(OSError):  # A compaction may remove it meanwhile.
                size += path.stat().st_size if path.is_file() else 0
        return size

    def stamp(self, table: str, version: int) -> int:
        """Identifies `version` while it is the table's latest, else 0; without importing LanceDB."""
        manifests = self.tables / f"{table}.lance" / "_versions"
        # In this order, since a clean-up removes the older manifest first.
        if (manifests / f"{_LAST_VERSION - version - 1:020}.manifest").exists():
            return 0
        try:
            return (manifests / f"{_LAST_VERSION - version:020}.manifest").stat().st_mtime_ns
        except OSError:
            return 0
