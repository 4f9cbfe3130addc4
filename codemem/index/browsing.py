"""A user's memory laid open: lists of its episodes, and a map of its code."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import combinations

from codemem.index.catalog import Catalog
from codemem.index.filtering import passing
from codemem.index.joins import joined
from codemem.index.places import BULK_FILES
from codemem.model.episodes import StoredEpisode
from codemem.model.filters import Filters, MapPlace
from codemem.parsing.paths import role

MAX_SHOWN = 200
_MAX_RANKED = 10


@dataclass(frozen=True, slots=True)
class Listing:
    """One page of `count` episodes."""

    episodes: tuple[StoredEpisode, ...] = ()
    count: int = 0


@dataclass(frozen=True, slots=True)
class Tally:
    """A folder's path ends in a slash. `failures` counts the episodes with a failed edit there."""

    path: str
    symbol: str
    episodes: int
    failures: int


@dataclass(frozen=True, slots=True)
class CodeMap:
    """What lies in a folder or a file, most remembered first. `part_count` includes the parts left out."""

    parts: tuple[Tally, ...] = ()
    part_count: int = 0
    busiest: tuple[Tally, ...] = ()
    failing: tuple[Tally, ...] = ()
    together: tuple[tuple[str, str, int], ...] = ()


def latest(catalog: Catalog, skip: int, limit: int) -> list[StoredEpisode]:
    return joined(catalog, catalog.latest(max(0, min(skip, 2**62)), max(0, min(limit, MAX_SHOWN))))


def listing(catalog: Catalog, filters: Filters, place: MapPlace | None, skip: int, limit: int) -> Listing:
    """The newest first. At a `place`, they are those that the map counts there."""
    with catalog.transaction():
        numbers = passing(catalog, filters)
        if place:
            query = f"""select number from places where {_here(place.path)}
                        and coalesce(symbol = ?2, true) and (failed or not ?3)"""
            there = set(catalog.column(query, place.path, place.symbol, place.failed))
            numbers = [number for number in numbers if number in there]
        shown = numbers[max(0, skip) :][: max(0, min(limit, MAX_SHOWN))]
        return Listing(tuple(joined(catalog, (catalog.numbered([each])[0] for each in shown))), len(numbers))


def code_map_of(catalog: Catalog, path: str) -> CodeMap:
    """`path` is a file, or a folder that ends in a slash, or empty for all."""
    here = _here(path)
    rows = catalog.rows(
        f"""select number, path, symbol, failed, {here} from places
            where number in (select number from places where {here})""",
        path,
    )
    inside = [row[:4] for row in rows if row[4]]
    parts = sites = places = _tallies(inside)
    busiest: list[Tally] = []
    if _is_folder(path):
        parts = _tallies((number, _child(path, name), "", failed) for number, name, _, failed in inside)
        sites = _tallies((number, name, "", failed) for number, name, _, failed in inside)
        busiest = [tally for tally in places if tally.symbol and role(tally.path) == "source"]
    failing = sorted((tally for tally in sites if tally.failures), key=lambda tally: -tally.failures)
    return CodeMap(
        tuple(parts[:MAX_SHOWN]),
        len(parts),
        tuple(busiest[:_MAX_RANKED]),
        tuple(failing[:_MAX_RANKED]),
        _together((row[:2] for row in rows if not row[3]), {row[1] for row in inside}),
    )


def _is_folder(path: str) -> bool:
    return path == "" or path.endswith("/")


def _here(path: str) -> str:
    return "path >= ?1 and path < ?1 || char(1114111)" if _is_folder(path) else "path = ?1"


def _child(folder: str, path: str) -> str:
    name, slash, _ = path[len(folder) :].partition("/")
    return folder + name + slash


def _tallies(rows: Iterable[tuple[int, str, str, bool]]) -> list[Tally]:
    failed: dict[tuple[str, str], dict[int, bool]] = defaultdict(dict)
    for number, path, symbol, has_failed in rows:
        episodes = failed[path, symbol]
        episodes[number] = has_failed or episodes.get(number, False)
    tallies = (Tally(*place, len(episodes), sum(episodes.values())) for place, episodes in failed.items())
    return sorted(tallies, key=lambda tally: (-tally.episodes, tally.path, tally.symbol))


def _together(changes: Iterable[tuple[int, str]], inside: set[str]) -> tuple[tuple[str, str, int], ...]:
    """Changelogs and other docs change with everything, so they are left out."""
    files: dict[int, set[str]] = defaultdict(set)
    for number, path in changes:
        files[number].add(path)
    docs = {path for path in set().union(*files.values()) if role(path) == "doc"}
    pairs = Counter(
        pair
        for paths in files.values()
        if len(paths) <= BULK_FILES
        for pair in combinations(sorted(paths - docs), 2)
        if not inside.isdisjoint(pair)
    )
    return tuple((*pair, count) for pair, count in pairs.most_common(_MAX_RANKED))
