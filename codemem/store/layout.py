"""Where things are under `CODEMEM_HOME`, and which format they are in."""

import json
import os
import stat
from contextlib import suppress
from itertools import chain
from pathlib import Path

from codemem.errors import FormatError, StoreError
from codemem.index.schema import LAYOUT
from codemem.model.digests import digest
from codemem.store.locks import Lock

FORMAT = 2
_LAST_VERSION = 2**64 - 1  # Lance names each manifest by counting down from here.
# No lock reaches another machine, so an old version is kept for as long as a request may be using it.
_SHARED_GRACE_SECONDS = 20.0


def check_format(found: int, where: object) -> None:
    if found > FORMAT:
        raise FormatError(
            f"{where} is in store format {found}, but this codemem reads up to {FORMAT}: upgrade codemem"
        )


def table_name(user_id: str) -> str:
    """Of the user's log."""
    return f"u{digest(user_id)}"


def episode_table_name(user_id: str) -> str:
    return f"episodes-{digest(user_id)}"


class Layout:
    """With `bucket`, the tables are there, other machines may share them, and the home holds only caches."""

    def __init__(self, home: Path, bucket: str | None = None) -> None:
        self.home, self.bucket = home, bucket
        self.is_shared = bool(bucket)
        self.grace_seconds = _SHARED_GRACE_SECONDS if bucket else 0.0
        self.tables = home / "store"
        self.cache = home / "cache"
        self.address = bucket or str(self.tables)
        self._locks, self._marker = home / "locks", home / "format.json"
        self._is_prepared = self._is_marked = False

    @property
    def is_read_only(self) -> bool:
        parts = (self.home, self.cache, self._locks)
        return any(part.exists() and not os.access(part, os.W_OK) for part in parts)

    def check(self) -> int:
        """The home's format; 0 if it has none yet."""
        try:
            found: int = json.loads(self._marker.read_bytes())["format"]
            check_format(found, self.home)
        except FileNotFoundError:
            return 0
        except (OSError, ValueError, KeyError, TypeError) as error:
            raise StoreError(f"cannot read the store's format from {self._marker}: {error}") from error
        return found

    def prepare(self) -> None:
        """Make the folders, for their owner alone. A home that was there may serve other ends too."""
        if self._is_prepared or self.is_read_only:
            return
        self.home.mkdir(mode=0o700, parents=True, exist_ok=True)
        for folder in (self.cache, self._locks, *([] if self.is_shared else [self.tables])):
            folder.mkdir(mode=0o700, exist_ok=True)
            with suppress(PermissionError):  # It is someone else's, who has chosen to share it.
                folder.chmod(stat.S_IMODE(folder.stat().st_mode) & 0o700)
        self._is_prepared = True

    def begin_writing(self) -> None:
        """From here on an older codemem refuses the home, instead of misreading it."""
        if self.is_read_only:
            raise StoreError(f"{self.home} is read-only: it can be searched and exported, but not changed")
        if not self._is_marked and self.check() < FORMAT:
            self.prepare()
            draft = self.home / f"format.{os.urandom(4).hex()}.tmp"
            draft.touch(0o600)
            with draft.open("w", encoding="utf-8") as file:
                json.dump({"format": FORMAT}, file)
                file.flush()
                os.fsync(file.fileno())
            draft.replace(self._marker)
        self._is_marked = True

    def lock(self, name: str) -> Lock:
        return Lock(None if self.is_read_only else self._locks / name)

    def has_table(self, table: str) -> bool:
        return (self.tables / f"{table}.lance").is_dir()

    def index_paths(self, table: str) -> list[Path]:
        """Where a log's index is in each layout, the latest last."""
        store = f"-{digest(self.bucket)[:12]}" if self.bucket else ""
        return [self.cache / f"index-{number}{store}" / f"{table}.sqlite" for number in range(1, LAYOUT + 1)]

    def size_of(self, user_id: str) -> int:
        """The bytes of the user's tables and index."""
        log, size = table_name(user_id), 0
        tables = (self.tables.glob(f"{name}.lance/**/*") for name in (log, episode_table_name(user_id)))
        for path in chain(*tables, self.cache.glob(f"*/{log}.*")):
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
