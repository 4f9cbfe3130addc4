"""A reader's way through a file of rows, so that the next reading of the grown file can pass over most.

A reader tells the trail its state at each prompt. A stretch between two equal states changes nothing for
what follows, but for the ids that it has used. A route has numbers and hashes alone.
"""

import hashlib
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import chain, islice, repeat
from typing import NamedTuple

from codemem.errors import InvalidInput
from codemem.model.fingerprints import LOST, hash_of
from codemem.model.records import Record
from codemem.sources.transcripts.document import Document
from codemem.sources.transcripts.fields import Fields, parsed


class _Place(NamedTuple):
    """How many of each come before a row."""

    lines: int
    records: int
    ids: int


@dataclass(frozen=True, slots=True)
class Route:
    """It holds for a file whose first `lines` have the `digest`."""

    lines: int = 0
    digest: str = ""
    stretches: tuple[tuple[_Place, _Place], ...] = ()
    ids: tuple[int, ...] = ()


class Ids:
    """A set that keeps its order, and only hashes."""

    def __init__(self) -> None:
        self.hashes: dict[int, None] = {}

    def add(self, name: str) -> None:
        self.hashes[hash_of(name)] = None

    def __contains__(self, name: str) -> bool:
        return hash_of(name) in self.hashes


class Trail:
    def __init__(self, document: Document, reader: str) -> None:
        """A file may be taken for another format once it has grown, so a route holds for one `reader`."""
        self.ids = Ids()
        self._document, self._known = document, Route()
        self._lines: Iterator[tuple[int, str]] | None = None
        self._hash, self._hashed = hashlib.sha256(reader.encode()), 0
        self._records = 0
        self._row = _Place(0, 0, 0)
        self._rest: tuple[_Place, object] | None = None
        self._stretches: list[tuple[_Place, _Place]] = []

    def follow(self, route: Route) -> bool:
        """Call it before reading. If the route holds, `LOST` stands in for each record of its stretches."""
        lines, kept, hasher = enumerate(self._document.lines()), [], self._hash.copy()
        edges = {place.lines: is_end for stretch in route.stretches for is_end, place in enumerate(stretch)}
        is_kept = 1
        with suppress(InvalidInput):  # The reading that follows will report it.
            for number, line in islice(lines, route.lines):
                hasher.update(_as_bytes(line))
                if is_kept := edges.get(number, is_kept):
                    kept.append((number, line))
        if hasher.hexdigest() != route.digest:
            return False
        self._known, self._lines, self._hash, self._hashed = route, chain(kept, lines), hasher, route.lines
        return True

    def route(self) -> Route:
        """Of what has been read, up to its last whole row."""
        return Route(self._hashed, self._hash.hexdigest(), tuple(self._stretches), tuple(self.ids.hashes))

    def rows(self) -> Iterator[Fields]:
        if isinstance(self._document.value, list):
            yield from self._document.rows()
            return
        passed = {end.lines: (start, end) for start, end in self._known.stretches}
        unhashed: list[str] = []
        for number, line in self._lines or enumerate(self._document.lines()):
            if number in passed:
                self._pass_over(*passed[number])
            if number >= self._hashed:
                unhashed.append(line)
            if isinstance(row := parsed(line), dict):
                self._hash.update(b"".join(map(_as_bytes, unhashed)))
                self._hashed, unhashed = self._hashed + len(unhashed), []
                self._row = _Place(number, self._records, len(self.ids.hashes))
                yield row

    def records(self, read: Iterable[Record]) -> Iterator[Record]:
        """`read` are those that the reader makes of `rows`."""
        given = 0
        for record in read:
            yield from repeat(LOST, self._records - given)
            given = self._records = self._records + 1
            yield record

    def rest(self, state: object) -> None:
        """The current row gives a record. What it and later rows give depends only on `state` and `ids`."""
        if self._rest and self._rest[1] == state and self._rest[0].lines < self._row.lines:
            start = self._rest[0]
            if self._stretches and self._stretches[-1][1] == start:
                start = self._stretches.pop()[0]
            self._stretches.append((start, self._row))
        self._rest = self._row, state

    def _pass_over(self, start: _Place, end: _Place) -> None:
        self.ids.hashes.update(dict.fromkeys(self._known.ids[start.ids : end.ids]))
        self._records, self._rest = end.records, None
        self._stretches.append((start, end))


def _as_bytes(line: str) -> bytes:
    return line.encode(errors="surrogatepass") + b"\n"
