"""How much of each transcript is stored, so that only the rest is read, redacted and sent.

A bookmark holds while the records' hashes, as read and as stored, and the exclusions are the same. Only the
readers of Claude Code and Codex also skip parsing. A lost or damaged bookmark costs one whole reading.
"""

import hashlib
import time
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import chain, islice
from pathlib import Path

import msgspec

from codemem.local.project import Project
from codemem.model.codec import DAMAGE, pack, unpack
from codemem.model.digests import digest
from codemem.model.records import History, Record
from codemem.plumbing.installation import code_stamp
from codemem.sources.cleaning import cleaned
from codemem.sources.transcripts.trail import Route, Trail

_KEPT_SECONDS = 30 * 24 * 3600


@dataclass(frozen=True, slots=True)
class _Bookmark:
    """It holds while the first `count` records are the same, both as they are read and as they are stored."""

    count: int = 0
    read: str = ""
    seal: str = ""
    route: Route | None = None
    """With one, the file's lines tell whether the records are the same, and `read` is of the terms alone."""


class _Reading:
    """The number and the digest of the records that have gone by."""

    def __init__(self, terms: str, trail: Trail | None) -> None:
        self.count, self.hash, self.trail = 0, hashlib.sha256(terms.encode()), trail
        self.resumed: _Bookmark | None = None

    def counted(self, records: Iterable[Record]) -> Iterator[Record]:
        for record in records:
            self.count += 1
            if not self.trail:
                self.hash.update(_as_bytes(record))
            yield record


class Bookmarks:
    """For one ingest. The files hold numbers and hashes alone, and a damaged one counts as absent."""

    def __init__(self, home: Path, project: Project) -> None:
        self._folder, self._project = _folder_in(home), project
        self._exclusions = project.checkout.config("exclude") if project.checkout else []
        self._terms = digest(code_stamp(), *self._exclusions)
        self._readings: dict[str, _Reading] = {}

    def resumed(self, history: History) -> History:
        """The same, with `stored` set if its bookmark holds."""
        if not history.unique:
            return history
        # An earlier file of the same id is on its way to the store, and may yet rewrite what is there.
        mark = _Bookmark() if history.id in self._readings else self._read(history.id)
        # Whether a result is excluded depends on its call, so no row may be passed over.
        trail = history.trail if isinstance(history.trail, Trail) and not self._exclusions else None
        reading = self._readings[history.id] = _Reading(self._terms, trail)
        records = reading.counted(history.records)
        opening = [] if trail else list(islice(records, mark.count))
        holds = reading.hash.hexdigest() == mark.read and self._seal(history.id, mark.count) == mark.seal
        if holds and (not trail or (mark.route and mark.route.lines and trail.follow(mark.route))):
            reading.resumed = mark
        # The last one is sent again, so that a history with nothing new is still reported as known.
        stored = mark.count - 1 if reading.resumed else 0
        return replace(history, records=chain(opening, records), stored=stored)

    def save(self) -> None:
        """Call it once all that was read is stored."""
        for name, reading in self._readings.items():
            seal, old = self._seal(name, reading.count), reading.resumed
            is_overtaken = old and self._seal(name, old.count) != old.seal
            with suppress(OSError):
                if seal and not is_overtaken:
                    self._folder.mkdir(mode=0o700, parents=True, exist_ok=True)
                    route = reading.trail.route() if reading.trail else None
                    mark = _Bookmark(reading.count, reading.hash.hexdigest(), seal, route)
                    self._path(name).write_bytes(pack(mark))
                else:
                    self._path(name).unlink(missing_ok=True)

    def _read(self, name: str) -> _Bookmark:
        with suppress(OSError, MemoryError, *DAMAGE):
            return unpack(self._path(name).read_bytes(), _Bookmark)
        return _Bookmark()

    def _seal(self, name: str, count: int) -> str:
        return self._project.memory.seal(user_id=self._project.user_id, session_id=name, count=count)

    def _path(self, name: str) -> Path:
        return self._folder / digest(self._project.user_id, name)


def prune_bookmarks(home: Path) -> None:
    for path in _folder_in(home).glob("*"):
        with suppress(OSError):
            if time.time() - path.stat().st_mtime > _KEPT_SECONDS:
                path.unlink()


def _folder_in(home: Path) -> Path:
    return home / "cache" / "bookmarks"


def _as_bytes(record: Record) -> bytes:
    try:
        return msgspec.msgpack.encode((type(record).__name__, record))
    except (UnicodeError, OverflowError, RecursionError):
        return _as_bytes(cleaned(record))
