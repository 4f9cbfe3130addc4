"""What a user's log amounts to, up to some entry: their sources, records, episodes and tombstones.

A briefing reads neither records nor entries, so the methods that do import their classes.
"""

from __future__ import annotations

import json
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, TypeVar

from codemem.index.database import Database
from codemem.model.codec import unpack
from codemem.model.episodes import MAX_VOTES, Episode, StoredEpisode

if TYPE_CHECKING:
    from codemem.model.entries import EpisodeRow, HiddenEpisode, Request, Tombstone
    from codemem.model.records import KnownCommit, Record

# `owner` is the user's id. The others are the `seq` of the last entry that erased or renewed something, and
# of the last that this machine has taken into account in squashing the log and in the episodes table.
Fact = Literal["owner", "erased", "renewed", "squashed", "published"]
Answer = TypeVar("Answer")

_LISTED = "(select value from json_each(?))"
VOTES = f"""max(-{MAX_VOTES}, min({MAX_VOTES},
    coalesce((select balance from votes where episode = id), 0)
    + (select coalesce(sum(balance), 0) from aliases a cross join votes on episode = alias
       where a.number = +episodes.number)))"""
_STORED = f"""select body, number, id, source, session_id, received, {VOTES} from episodes
              join sources on key = source where id is not null"""


@dataclass(frozen=True, slots=True)
class Mark:
    """The last entry applied, and the table version (with its `Layout.stamp`) known to hold no later one."""

    seq: int
    received: int
    version: int
    stamp: int


@dataclass(frozen=True, slots=True)
class Source:
    """`revision` is the `seq` of the last entry that touched it; 0 for an unknown source."""

    key: str
    session_id: str = ""
    length: int = 0
    revision: int = 0
    derivation: int = 0


@dataclass(frozen=True, slots=True)
class Counts:
    sources: int = 0
    commits: int = 0
    with_vectors: int = 0
    passed: int = 0
    failed: int = 0
    unverified: int = 0


class Catalog(Database):
    """The rest of codemem calls the methods below. SQL is for this package alone."""

    def __init__(self, paths: Sequence[Path], in_memory: bool = False) -> None:
        super().__init__(paths, in_memory)
        self._answers: dict[object, tuple[object, Any]] = {}

    def remembered(self, question: Callable[..., Answer], *arguments: object) -> Answer:
        """`question(self, *arguments)`, which is not asked twice in a row unless an entry came between."""
        with self.transaction():
            asked = self.mark(), arguments
            if question not in self._answers or self._answers[question][0] != asked:
                self._answers[question] = asked, question(self, *arguments)
            answer: Answer = self._answers[question][1]
        return answer

    # The log

    def mark(self) -> Mark:
        return Mark(*self.rows("select * from mark")[0])

    def reflect(self, seq: int, version: int, stamp: int) -> None:
        self.rows("update mark set version = ?, stamp = ? where seq = ?", version, stamp, seq)

    def fact(self, name: Fact) -> int:
        return int(next(iter(self.column("select value from facts where name = ?", name)), 0))

    def note(self, name: Fact, value: int | str) -> None:
        self.rows("insert or replace into facts values (?, ?)", name, value)

    def owner(self) -> str | None:
        """Kept as JSON, since an id may hold lone surrogates."""
        return next(map(json.loads, self.column("select value from facts where name = 'owner'")), None)

    def request_body(self, key: str) -> str | None:
        return next(iter(self.column("select body from requests where key = ?", key)), None)

    def requests(self) -> list[Request]:
        from codemem.model.entries import Request

        return [Request(*row) for row in self.rows("select key, body from requests")]

    # Sources and records

    def source(self, key: str) -> Source:
        return next(iter(self._sources("key = ?", key)), Source(key))

    def sources(self) -> list[Source]:
        """In the order in which their episodes came."""
        return self._sources("true order by (select min(number) from episodes where source = key), revision")

    def sources_named(self, session_id: str) -> list[Source]:
        return self._sources("session_id = ?", session_id)

    def known_commits(self) -> dict[str, KnownCommit]:
        from codemem.model.record_codec import unpack_records
        from codemem.model.records import Commit, KnownCommit

        rows = self.rows(
            """select session_id, length, packed from episodes e cross join sources on key = e.source
               cross join records r on r.source = key and offset = 0 where is_commit"""
        )
        firsts = ((name, length, unpack_records(packed)[0]) for name, length, packed in rows)
        return {
            name: KnownCommit(length, commit.version.release, commit.undoes, commit.reading, commit.time)
            for name, length, commit in firsts
            if isinstance(commit, Commit)
        }

    def outdated(self, derivation: int, limit: int) -> list[str]:
        return self.column("select key from sources where derivation < ? limit ?", derivation, limit)

    def batches(self, source: str) -> list[tuple[int, list[Record]]]:
        """The records as they are stored, placeholders and all, by the time at which they were received."""
        from codemem.model.record_codec import unpack_records

        rows = self.rows("select received, packed from records where source = ? order by offset", source)
        return [(received, unpack_records(packed)) for received, packed in rows]

    def records(self, source: str, start: int = 0, end: int = 2**62) -> list[Record]:
        """With what was copied from other sources in its place."""
        return self.resolved(self._stored_records(source, start, end))

    def resolved(self, records: list[Record]) -> list[Record]:
        from codemem.model.fingerprints import original_of
        from codemem.model.records import Copied

        copies = [record for record in records if isinstance(record, Copied)]
        originals = {}
        for origin in {copy.source for copy in copies}:
            places = [copy.at for copy in copies if copy.source == origin]
            found = self._stored_records(origin, min(places), max(places) + 1)
            originals[origin] = dict(enumerate(found, min(places)))
        return [
            original_of(each, originals[each.source].get(each.at)) if isinstance(each, Copied) else each
            for each in records
        ]

    def origins(self, source: str) -> list[str]:
        return self.column("select origin from copies where source = ?", source)

    def copiers(self, source: str) -> list[str]:
        return self.column("select source from copies where origin = ?", source)

    def sources_with(self, clues: Collection[int], limit: int = -1) -> list[str]:
        query = f"select distinct source from source_clues where clue in {_LISTED} limit ?"
        return self.column(query, _json(clues), limit)

    # Episodes

    def numbered(self, numbers: Iterable[int]) -> list[StoredEpisode]:
        return self._episodes(f"number in {_LISTED}", _json(map(int, numbers)))

    def starting_with(self, prefix: str) -> list[StoredEpisode]:
        """At most two episodes that have or had such an id."""
        return self._episodes(
            """number in (select number from episodes where id >= ?1 and id < ?1 || 'g' union
               select number from aliases where alias >= ?1 and alias < ?1 || 'g' limit 2)""",
            prefix,
        )

    def of_session(self, session_id: str) -> list[StoredEpisode]:
        return self._episodes("session_id = ? order by number", session_id)

    def received_before(self, time: float, limit: int) -> list[StoredEpisode]:
        return self._episodes("received < ? limit ?", time, limit)

    def without_vectors(self, limit: int) -> list[StoredEpisode]:
        return self._episodes("model = '' limit ?", limit)

    def latest(self, skip: int, limit: int) -> list[StoredEpisode]:
        query = "select number from facets order by time desc, number desc limit ? offset ?"
        with self.transaction():
            return [self.numbered([number])[0] for number in self.column(query, limit, skip)]

    def changing(self, paths: Collection[str], is_commit: bool) -> list[StoredEpisode]:
        places = f"select number from places where path in {_LISTED}"
        return self._episodes(f"number in ({places}) and is_commit = ?", _json(paths), is_commit)

    def changing_near(
        self, paths: Collection[str], is_commit: bool, time: int, within: int, limit: int
    ) -> list[int]:
        """The numbers of the commits, or of the other episodes, that changed one of the paths near a time."""
        return self.column(
            """select number from (select distinct number, time, abs(time - ?3) as gap from places
               where path in (select value from json_each(?1)) and gap <= ?4)
               cross join episodes using (number) where is_commit = ?2
               order by gap, time, number limit ?5""",
            *(_json(paths), is_commit, time, within, limit),
        )

    def commits_named(self, prefix: str) -> list[int]:
        """The numbers of at most two commits whose hash starts so."""
        return self.column(
            """select number from sources cross join episodes on source = key
               where session_id >= ?1 and session_id < ?1 || 'g' and is_commit limit 2""",
            prefix,
        )

    def of_commit(self, prefix: str) -> list[StoredEpisode]:
        """The commits whose hash starts so; failing that, the work that such a commit holds or reverted."""
        numbers = self.commits_named(prefix) or self.column(
            """select number from hashes cross join facets using (number)
               where hash >= substr(?1, 1, 7) and hash < substr(?1, 1, 7) || 'g'
               and substr(hash, 1, length(?1)) = substr(?1, 1, length(hash))
               order by time desc, number desc limit 1""",
            prefix,
        )
        return self.numbered(numbers)

    def rows_of(self, source: str) -> list[EpisodeRow]:
        return sorted(self._rows("source = ?", source), key=lambda row: row.episode.start)

    def row(self, episode_id: str) -> EpisodeRow:
        return self._rows("id = ?", episode_id)[0]

    def revisions(self) -> dict[str, tuple[int, int]]:
        """Each episode's number, and the last entry that changed it."""
        rows = self.rows("select id, number, revision from episodes where id is not null")
        return {name: (number, revision) for name, number, revision in rows}

    def is_taken(self, episode_id: str) -> bool:
        return bool(
            self.rows(
                """select 1 from episodes where id = ?1 union all select 1 from aliases where alias = ?1
                   union all select 1 from retired where id = ?1""",
                episode_id,
            )
        )

    def retired(self) -> list[str]:
        return self.column("select id from retired")

    def balances(self, ids: Collection[str]) -> dict[str, int]:
        return dict(self.rows(f"select episode, balance from votes where episode in {_LISTED}", _json(ids)))

    def counts(self, model: str) -> Counts:
        [row] = self.rows(
            """select count(distinct source), total(is_commit),
               total(model = ? and vectors != zeroblob(length(vectors))), total(outcome = 'passed'),
               total(outcome = 'failed'), total(outcome = 'unverified') from episodes where id is not null""",
            model,
        )
        return Counts(*map(int, row))

    def models(self) -> set[str]:
        """The models that made the vectors, with "" if some episode has none. One index look-up each."""
        found = set(self.column("select model from episodes where model = '' limit 1"))
        following = "select min(model) from episodes where model > ?"
        while name := self.column(following, max(found, default=""))[0]:
            found.add(name)
        return found

    def newest_vectors(self) -> tuple[str, int]:
        """The model that made the vectors which changed last, and how many bytes it gives an episode."""
        query = "select model, length(vectors) from episodes where model != '' order by revision desc limit 1"
        return next(iter(self.rows(query)), ("", 0))

    # What was forgotten

    def has_tombstones(self) -> bool:
        return bool(self.rows("select 1 from tombstones limit 1"))

    def tombstones(self, source: str, clues: Collection[int] = ()) -> list[Tombstone]:
        """The source's own, and all others that have one of the clues."""
        from codemem.model.entries import Tombstone

        bodies = self.column(
            f"""select body from tombstones where source = ?
                or number in (select number from tombstone_clues where clue in {_LISTED}) order by number""",
            *(source, _json(clues)),
        )
        return [unpack(body, Tombstone) for body in bodies]

    def hidden(self, source: str) -> list[HiddenEpisode]:
        from codemem.model.entries import HiddenEpisode

        return [HiddenEpisode(*row) for row in self.rows("select * from forgotten where source = ?", source)]

    def sources_with_hidden(self) -> list[str]:
        return self.column("select distinct source from forgotten where source in (select key from sources)")

    def unpurged(self) -> list[str]:
        """The sources of which older entries may still hold something erased."""
        return self.column("select source from unpurged")

    def _fill_new_tables(self) -> None:
        from codemem.index.facets import put_facets

        for number in self.column("select number from episodes where id is not null"):
            [kept] = self.numbered([number])
            put_facets(self, number, kept.episode, kept.time, kept.session_id)

    def _sources(self, condition: str, *values: object) -> list[Source]:
        return [Source(*row) for row in self.rows(f"select * from sources where {condition}", *values)]

    def _stored_records(self, source: str, start: int, end: int) -> list[Record]:
        from codemem.model.record_codec import unpack_records

        batches = self.rows(
            """select offset, packed from records
               where source = ? and offset < ? and offset + count > ? order by offset""",
            *(source, end, start),
        )
        return [
            record
            for offset, packed in batches
            for record in unpack_records(packed)[max(0, start - offset) : end - offset]
        ]

    def _episodes(self, condition: str, *values: object) -> list[StoredEpisode]:
        rows = self.rows(f"{_STORED} and {condition}", *values)
        return [StoredEpisode(unpack(row[0], Episode), *row[1:]) for row in rows]

    def _rows(self, condition: str, *values: object) -> list[EpisodeRow]:
        from codemem.model.entries import Alias, EpisodeRow

        rows = []
        query = f"select number, id, body, vectors, model, received from episodes where {condition}"
        for number, name, body, *rest in self.rows(query, *values):
            aliases = self.rows("select alias, at from aliases where number = ? order by alias", number)
            row = EpisodeRow(name, unpack(body, Episode), *rest)
            rows.append(replace(row, aliases=tuple(Alias(*each) for each in aliases)))
        return rows


def _json(values: Iterable[int | str]) -> str:
    return json.dumps(list(values))
