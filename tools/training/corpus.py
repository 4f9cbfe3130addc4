"""The labelled sessions. A label names a source, a commit and a position; the text stays where it is."""

import json
import lzma
import zlib
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from codemem.model.records import History, Record
from codemem.plumbing.git import Git
from codemem.sources.cleaning import storable
from codemem.sources.contract import read_messages
from codemem.sources.files import Evidence, read_file
from codemem.sources.git import read_repository

LABELS = Path(__file__).parents[1] / "labels"

Row = dict[str, Any]


@dataclass(frozen=True)
class Corpus:
    bench: Path
    """The folder with the suites, such as everyday.jsonl.xz."""
    clones: Path
    """Holds a clone of each repository, under its name without the owner."""

    def sessions(self, suite: str) -> dict[str, Any]:
        return _suite(self.bench / f"{suite}.jsonl.xz")

    def records(self, row: Row) -> list[Record]:
        """`source` is `bench/SUITE` with a `session`, or `OWNER/NAME` with a `commit` and maybe a `path`."""
        if row["source"].startswith("bench/"):
            suite = self.sessions(row["source"].removeprefix("bench/"))
            return list(storable(read_messages(suite[row["session"]])))
        clone = self.clones / row["source"].partition("/")[2]
        if "path" not in row:
            return storable(filter(None, [_commits(clone).get(row["commit"])]))
        with TemporaryDirectory() as folder:
            path = Path(folder) / "session.jsonl"
            path.write_bytes(Git(clone).run("show", f"{row['commit']}:{row['path']}", timeout=60))
            histories = read_file(path)
            assert not isinstance(histories, Evidence)
            return storable(next(histories).records)


def labelled(name: str) -> Iterator[Row]:
    return map(json.loads, (LABELS / f"{name}.jsonl").read_text(encoding="utf-8").splitlines())


def check_of(text: str) -> int:
    """Stands beside a position, so that a label still finds its message when a reader yields more records."""
    return zlib.crc32(text.encode()) & 0xFFFFF


@cache
def _suite(path: Path) -> dict[str, Any]:
    with lzma.open(path, "rt", encoding="utf-8") as file:
        return {op["session_id"]: op["messages"] for op in map(json.loads, file) if op["op"] == "add"}


@cache
def _commits(clone: Path) -> dict[str, Record]:
    histories = (each for each in read_repository(clone, clone.name) if isinstance(each, History))
    return {history.id: next(iter(history.records)) for history in histories}
