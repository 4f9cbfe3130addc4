"""The rows from which `knowledge` is drawn. Each names its episode, and goes with it.

A `+` before an episode's number drops its type, without which SQLite passes over an untyped column's index.
"""

import json
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import msgspec

from codemem.index.catalog import VOTES, Answer, Catalog
from codemem.model.lessons import Command, Pitfall, Purpose

_RECENT_RUNS, _RECENT_FIXES = 200, 300
_MAX_FIXED_FILES = 6
# An undated episode is ordered by when it came, but that is not when it happened, so no line may say so.
_IS_DATED = "(select is_dated from facets where facets.number = episodes.number)"


class AdviceRow(NamedTuple):
    """A note, with its `NoteTerms` as JSON; or else a sentence of the person's."""

    id: str
    source: str
    at: int
    text: str
    time: int
    is_dated: bool
    author: str
    agent: str
    is_standing: bool
    is_whole: bool
    """It is all that its episode says, so it was given for its own sake."""
    task: str
    """A digest of its episode's."""
    note: bytes | None
    votes: int
    former_ids: str


class Sighting(NamedTuple):
    id: str
    source: str
    repo: str
    time: int
    is_dated: bool

    @property
    def date(self) -> int | None:
        return self.time if self.is_dated else None


class FixRow(NamedTuple):
    id: str
    source: str
    time: int
    is_dated: bool
    is_commit: bool
    failing_test: str
    paths: list[str]


def advice_rows(catalog: Catalog) -> tuple[AdviceRow, ...]:
    """Oldest first."""
    rows = catalog.rows(
        f"""select id, source, at, text, time, {_IS_DATED}, author, agent, is_standing, is_whole, task, note,
            {VOTES},
            (select coalesce(group_concat(alias, ' '), '') from aliases a where a.number = +episodes.number)
            from advice cross join episodes using (number) order by time, number, advice.rowid"""
    )
    return tuple(map(AdviceRow._make, rows))


class Runs:
    """The latest commands and pitfalls, newest first: of all episodes, or `only` of some.

    Use it inside one transaction: it reads a purpose's commands once.
    """

    def __init__(self, catalog: Catalog, only: Sequence[int] | None = None) -> None:
        self._catalog, self._only = catalog, None if only is None else json.dumps(list(only))
        self._commands: dict[Purpose, Sequence[tuple[Sighting, Command]]] = {}

    def summed_up(self, summary: "Callable[[Runs], Answer]") -> Answer:
        """That of all episodes is kept until the index changes, so it must not be altered."""
        return summary(self) if self._only else self._catalog.remembered(_summary_of_all, summary)

    def commands(self, purpose: Purpose) -> Sequence[tuple[Sighting, Command]]:
        if purpose not in self._commands:
            rows = self._rows("commands", "text, form, folder, is_gone", "purpose = ?3", purpose)
            self._commands[purpose] = [
                (Sighting(*row[:5]), Command(purpose, row[5], row[6], row[7], is_gone=bool(row[8])))
                for row in rows
            ]
        return self._commands[purpose]

    def pitfalls(self) -> list[tuple[Sighting, Pitfall]]:
        rows = self._rows("pitfalls", "t.body", "true")
        return [(Sighting(*row[:5]), msgspec.json.decode(row[5], type=Pitfall)) for row in rows]

    def _rows(self, table: str, columns: str, condition: str, *values: object) -> list[Any]:
        return self._catalog.rows(
            f"""select id, source, repo, time, {_IS_DATED}, {columns}
                from {table} t cross join episodes using (number)
                where {condition} and (?1 is null or t.number in (select value from json_each(?1)))
                order by time desc, t.rowid desc limit ?2""",
            *(self._only, _RECENT_RUNS, *values),
        )


def _summary_of_all(catalog: Catalog, summary: Callable[[Runs], Answer]) -> Answer:
    return summary(Runs(catalog))


def recent_fixes(catalog: Catalog, since: int) -> list[FixRow]:
    """Newest first, without those that changed too much to say where the fault was."""
    rows = catalog.rows(
        """select id, source, f.time, is_dated, is_commit, failing_test,
           (select json_group_array(path) from places p where p.number = +f.number and not failed)
           from facets f cross join episodes using (number)
           where work = 'fix' and f.time >= ? order by f.time desc limit ?""",
        *(since, _RECENT_FIXES),
    )
    fixes = (FixRow._make((*row[:-1], sorted(set(json.loads(row[-1]))))) for row in rows)
    return [each for each in fixes if len(each.paths) <= _MAX_FIXED_FILES]


def left_failing(catalog: Catalog, since: int, limit: int) -> list[int]:
    """The sessions that ended in a failure, in whose files nothing was done since. Newest first."""
    return catalog.column(
        """select number from facets f where outcome = 'failed' and kind = 'session' and time >= ?
           and not exists (select 1 from places own cross join places later on later.path = own.path
                           where own.number = +f.number and later.number != f.number
                           and (later.time, later.number) > (f.time, f.number))
           order by time desc limit ?""",
        *(since, limit),
    )


def newest_time(catalog: Catalog) -> int:
    return int(catalog.column("select coalesce(max(time), 0) from facets")[0])
