"""What is remembered of a file or a symbol, under any name that the file has had."""

import json
from dataclasses import dataclass

from codemem.index.catalog import Catalog
from codemem.index.joins import joined
from codemem.model.episodes import StoredEpisode

_MAX_COMPANIONS = 8
BULK_FILES = 20
_NAMED = "(select value from json_each(:paths))"
# A stored symbol may lack its class, and the one asked for may be a class or a bare name.
_HERE = f"""select number, time from places where path in {_NAMED} and (:symbol = ''
            or instr('.' || symbol || '.', '.' || :symbol || '.')
            or (symbol != '' and substr(:symbol, -length(symbol) - 1) = '.' || symbol))"""


@dataclass(frozen=True, slots=True)
class Past:
    """Episodes, newest first, and the other files that they changed, with how many of them did."""

    episodes: tuple[StoredEpisode, ...] = ()
    companions: tuple[tuple[str, int], ...] = ()


def past_of(catalog: Catalog, path: str, symbol: str, limit: int) -> Past:
    with catalog.transaction():
        values = {
            "paths": json.dumps(_names(catalog, path)),
            "symbol": symbol,
            "limit": max(0, min(limit, 2**62)),
        }
        newest = catalog.named_rows(
            f"{_HERE} group by number order by time desc, number desc limit :limit", values
        )
        companions = catalog.named_rows(
            f"""select path, count(distinct number) as times from places
                where not failed and path not in {_NAMED} and number in (
                    select number from places where number in (select number from ({_HERE}))
                    group by number having count(distinct path) <= {BULK_FILES})
                group by path order by times desc, path limit {_MAX_COMPANIONS}""",
            values,
        )
        episodes = [catalog.numbered([number])[0] for number, _ in newest]
    return Past(tuple(joined(catalog, episodes)), tuple(companions))


def _names(catalog: Catalog, path: str) -> list[str]:
    """The file, else those in such a folder or ending so; with what they were renamed from and to."""
    rows = catalog.rows(
        "select path from places where path = ?1 or (old_path = ?1 and old_path != '') limit 1", path
    )
    if not rows:
        rows = catalog.rows(
            """select distinct path from places where ?1 in ('', '.')
               or substr(path, 1, length(?1) + 1) = ?1 || '/' or substr(path, -length(?1) - 1) = '/' || ?1""",
            path.rstrip("/"),
        )
    names = {name for (name,) in rows}
    renames = catalog.rows("select distinct old_path, path from places where old_path != ''")
    while more := {name for pair in renames if not names.isdisjoint(pair) for name in pair} - names:
        names |= more
    return sorted(names)
