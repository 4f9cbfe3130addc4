"""What is remembered of a file or a symbol, under any name that the file has had."""

import json
from collections import Counter, defaultdict
from collections.abc import Collection
from dataclasses import dataclass

from codemem.index.catalog import Catalog
from codemem.index.joins import joined
from codemem.model.episodes import StoredEpisode
from codemem.parsing.globs import is_pattern, matcher
from codemem.parsing.paths import role

BULK_FILES, _MANY_FILES = 20, 50
_MAX_COMPANIONS, _MAX_CHANGES, _FOCUSED_FILES = 16, 200, 5
_SAME_WORK_MILLISECONDS = 3 * 86_400_000
_NAMED = "(select value from json_each(:paths))"
# A stored symbol may lack its class, and the one asked for may be a class or a bare name.
_HERE = f"""path in {_NAMED} and (:symbol = ''
            or instr('.' || symbol || '.', '.' || :symbol || '.')
            or (symbol != '' and substr(:symbol, -length(symbol) - 1) = '.' || symbol))"""


@dataclass(frozen=True, slots=True)
class Companion:
    """Another file, and the ids of the episodes that changed it too, the newest first."""

    path: str
    episodes: tuple[str, ...]
    focused: int = 0
    """How many of them changed so few files that these two must have had to do with each other."""


@dataclass(frozen=True, slots=True)
class Together:
    """What the latest `changes` of a place changed besides, by today's names. Deleted files are left out."""

    changes: int = 0
    companions: tuple[Companion, ...] = ()


@dataclass(frozen=True, slots=True)
class Past:
    """Episodes, newest first. `companions` has the counts of `together`, for older clients."""

    episodes: tuple[StoredEpisode, ...] = ()
    companions: tuple[tuple[str, int], ...] = ()
    together: Together | None = None


class Place:
    """A file, a folder or a pattern, perhaps with a symbol. Use it inside one transaction."""

    def __init__(self, catalog: Catalog, path: str, symbol: str = "", is_file: bool = False) -> None:
        self._catalog, self.names = catalog, names_of(catalog, path, is_file)
        self._symbol = symbol

    def latest(self, limit: int) -> list[StoredEpisode]:
        return self._episodes("true", limit)

    def fixes(self, limit: int) -> list[StoredEpisode]:
        is_fix = "(select work = 'fix' and outcome != 'failed' from facets f where f.number = places.number)"
        return self._episodes(is_fix, limit)

    def failures(self, limit: int) -> list[StoredEpisode]:
        return self._episodes("failed", limit)

    def together(self) -> Together:
        # Every release touches a package's manifest, which says nothing of its code.
        sources = [name for name in self.names if role(name) == "source"]
        rows = self._catalog.rows(
            """select distinct number, id, time, is_commit, path from places
               cross join episodes using (number)
               where not failed and number in (select value from json_each(?))
               order by time desc, number desc""",
            json.dumps(self._numbers("not failed", _MAX_CHANGES, sources or self.names)),
        )
        renames = _Renames(self._catalog)
        files: dict[tuple[str, int, bool], set[str]] = defaultdict(set)
        for _, name, time, is_commit, path in rows:
            files[name, time, is_commit].add(renames.today(path, time))
        changes = _once_each({change: paths for change, paths in files.items() if len(paths) <= BULK_FILES})
        own = set(self.names)
        counts = Counter(path for paths in changes.values() for path in paths - own)
        likeliest = sorted(counts, key=lambda path: (-counts[path], path))[: 2 * _MAX_COMPANIONS]
        companions = (
            Companion(
                path,
                tuple(name for name, paths in changes.items() if path in paths),
                sum(path in paths and len(paths) <= _FOCUSED_FILES for paths in changes.values()),
            )
            for path in living(self._catalog, likeliest)[:_MAX_COMPANIONS]
        )
        return Together(len(changes), tuple(companions))

    def _numbers(self, condition: str, limit: int, names: list[str]) -> list[int]:
        # A large folder has recent episodes, which are found sooner by going back in time than file by file.
        by_time = "failed_places" if condition == "failed" else "places_by_time"
        index = by_time if len(names) > _MANY_FILES else "places_by_path"
        query = f"""select distinct number, time from places indexed by {index} where {_HERE} and {condition}
                    order by time desc, number desc limit :limit"""
        values = {"paths": json.dumps(names), "symbol": self._symbol, "limit": max(0, min(limit, 2**62))}
        rows = self._catalog.named_rows(query, values)
        return [number for number, _ in rows]

    def _episodes(self, condition: str, limit: int) -> list[StoredEpisode]:
        return [self._catalog.numbered([number])[0] for number in self._numbers(condition, limit, self.names)]


def past_of(catalog: Catalog, path: str, symbol: str, limit: int) -> Past:
    with catalog.transaction():
        place = Place(catalog, path, symbol)
        episodes, together = joined(catalog, place.latest(limit)), place.together()
    return Past(
        tuple(episodes), tuple((each.path, len(each.episodes)) for each in together.companions), together
    )


def names_of(catalog: Catalog, path: str, is_file: bool = False) -> list[str]:
    """The file, else those that match, are in such a folder or end so; with their other names over time."""
    bare = path.rstrip("/")
    itself = "select path from places where path = ?1 or (old_path = ?1 and old_path != '') limit 1"
    inside = "select distinct path from places where path > ?1 || '/' and path < ?1 || '0'"
    names = set(catalog.column(itself, path) or ([] if is_file else catalog.column(inside, bare)))
    if not (names or is_file):
        every = catalog.column("select distinct path from places")
        is_meant = matcher((path,)) if is_pattern(path) else lambda name: name.endswith(f"/{bare}")
        names = set(every if bare in ("", ".") else filter(is_meant, every))
    renames = catalog.rows("select distinct old_path, path from places where old_path != ''")
    while more := {name for pair in renames if not names.isdisjoint(pair) for name in pair} - names:
        names |= more
    return sorted(names)


def living(catalog: Catalog, paths: Collection[str]) -> list[str]:
    """Those whose last change neither deleted nor renamed them."""
    last = """select is_gone from (select time, number, is_deleted as is_gone from places where path = ?1
              and not failed
              union all select time, number, 1 from places where old_path = ?1 and old_path != '')
              order by time desc, number desc, is_gone limit 1"""
    return [path for path in paths if catalog.column(last, path) != [1]]


class _Renames:
    def __init__(self, catalog: Catalog) -> None:
        self._moves: dict[str, list[tuple[int, str]]] = defaultdict(list)
        query = "select distinct old_path, time, path from places where old_path != '' order by time"
        for old, time, new in catalog.rows(query):
            self._moves[old].append((time, new))

    def today(self, path: str, time: int) -> str:
        """The latest name of the file that had this one then. Another may have it since."""
        while move := next((each for each in self._moves.get(path, ()) if each[0] > time), None):
            time, path = move
        return path


def _once_each(changes: dict[tuple[str, int, bool], set[str]]) -> dict[str, set[str]]:
    """By id. A session and the commit that soon held the same files are one change."""
    commits = {name: (time, paths) for (name, time, is_commit), paths in changes.items() if is_commit}
    kept = {}
    for (name, time, is_commit), paths in changes.items():
        twins = (
            other
            for other, (made, held) in commits.items()
            if 0 <= made - time <= _SAME_WORK_MILLISECONDS and 2 * len(paths & held) > len(paths | held)
        )
        if is_commit or not commits.pop(next(twins, ""), None):
            kept[name] = paths
    return kept
