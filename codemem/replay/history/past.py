"""The commits stored so far, with their files followed through renames, and the two baselines on them."""

import re
import sqlite3
from collections import Counter
from collections.abc import Container, Iterable
from dataclasses import dataclass, field

from codemem.distill.tasks.related import locations_of
from codemem.model.episodes import Anchor, FileChange
from codemem.model.records import Commit
from codemem.parsing.paths import role
from codemem.replay.history.results import Result
from codemem.sources.cleaning import cleaned

_WORD = re.compile(r"[^\W_]+")
_MAX_WORDS = 500


@dataclass(eq=False, slots=True)
class _File:
    path: str
    """Its latest name."""
    changes: int = 0
    symbols: Counter[str] = field(default_factory=Counter)


@dataclass(frozen=True, slots=True)
class _Stored:
    title: str
    places: tuple[Anchor, ...]
    files: dict[str, _File]


class Past:
    def __init__(self) -> None:
        self._files: dict[str, _File] = {}  # Also by former names, which a branch may still use.
        self._commits: dict[str, _Stored] = {}
        self._index = sqlite3.connect(":memory:")
        self._index.execute("create virtual table log using fts5(sha unindexed, message, tokenize=porter)")

    def add(self, commit: Commit) -> None:
        if (sha := commit.version.commit) in self._commits:  # It comes again when it is reverted.
            return
        files = {change.path: self._changed(change) for change in commit.changes}
        # The rule by which codemem's results name their places.
        places = locations_of([change for change in commit.changes if change.hunks] or commit.changes)
        message = cleaned(commit.message)
        self._commits[sha] = _Stored(message.partition("\n")[0], places, files)
        self._index.execute("insert into log values (?, ?)", (sha, message))

    def result(self, sha: str, places: Iterable[Anchor]) -> Result:
        """A commit's places under their latest names."""
        stored = self._commits[sha]
        names = {path: file.path for path, file in stored.files.items()}
        return Result(sha, stored.title, tuple(Anchor(names.get(a.path, a.path), a.symbol) for a in places))

    def bm25(self, message: str, count: int) -> tuple[Result, ...]:
        """The commits with the most similar messages; of equals, the latest."""
        words = list(dict.fromkeys(_WORD.findall(message.lower())))[:_MAX_WORDS]
        rows = self._index.execute(
            "select sha from log where log match ? order by bm25(log), rowid desc limit ?",
            (" OR ".join(f'"{word}"' for word in words) or '""', count),
        )
        return tuple(self.result(sha, self._commits[sha].places) for (sha,) in rows)

    def frequent(self, existing: Container[str], count: int) -> tuple[Result, ...]:
        """The most often changed source files that still exist, each with its most often changed symbol."""
        files = [
            file
            for path, file in self._files.items()
            if path == file.path and path in existing and role(path) == "source"
        ]
        files.sort(key=lambda file: (-file.changes, file.path))
        return tuple(
            Result("", file.path, (Anchor(file.path, "".join(s for s, _ in file.symbols.most_common(1))),))
            for file in files[:count]
        )

    def close(self) -> None:
        self._index.close()

    def _changed(self, change: FileChange) -> _File:
        known = self._files.get(change.old_path or change.path)
        is_new = known is None or (change.status == "added" and known.path != change.path)
        file = self._files[change.path] = _File(change.path) if is_new or known is None else known
        if change.old_path:
            file.path = change.path
        file.changes += 1
        file.symbols.update(anchor.symbol for anchor in change.anchors if anchor.symbol)
        return file
