"""Today's files, in a work tree or a commit, and the files of earlier commits."""

import os
import re
import stat
from collections import defaultdict
from collections.abc import Collection, Iterable
from pathlib import Path

from codemem.checkout.existing import is_safe
from codemem.checkout.source import Source, source_of
from codemem.plumbing.git import Git, GitError

_MAX_FILE_BYTES = 1_000_000
_GREP = (
    "grep",
    "-zowI",
    "-f",
    "-",
    "--no-color",
    "--no-line-number",
    "--no-column",
    "--no-recurse-submodules",
)
TODAY = ""


class Tree:
    """Files by (commit, path), each read once. `pinned` is the commit that stands in for a work tree."""

    def __init__(self, git: Git, pinned: str) -> None:
        self.git = git
        self.pinned = pinned
        self.head = pinned or "HEAD"
        self._files: dict[tuple[str, str], Source | None] = {}
        self._missing: set[tuple[str, str]] = set()

    def load(self, wanted: Iterable[tuple[str, str]]) -> None:
        """Read ahead, with two git calls for any number of files."""
        names = {}
        for key in wanted:
            commit, path = key
            if key in self._files:
                continue
            self._files[key] = None
            if is_safe(path) and (commit or self.pinned):
                names[key] = f"{commit or self.pinned}:{path}"
            elif is_safe(path):
                self._files[key] = self._read(path)
        objects = self.git.objects(names.values())
        fit = (each.id for each in objects.values() if each.kind == "blob" and each.size <= _MAX_FILE_BYTES)
        contents = self.git.contents(fit)
        for key, name in names.items():
            if name not in objects:
                self._missing.add(key)
            elif objects[name].id in contents:
                self._files[key] = source_of(key[1], contents[objects[name].id])

    def file(self, path: str, commit: str = TODAY) -> Source | None:
        """None if it is missing or unreadable."""
        self.load([(commit, path)])
        return self._files[commit, path]

    def lacks(self, path: str) -> bool:
        return not self.file(path) and (TODAY, path) in self._missing

    def grep(self, words: Collection[str], suffixes: Collection[str]) -> dict[str, list[str]]:
        """For each word, today's files that have it. The suffixes must be plain letters."""
        scope = (self.pinned or "--untracked", "--", *(f"*.{suffix}" for suffix in suffixes))
        either = "|".join(map(re.escape, sorted(set(words), key=lambda word: (-len(word), word))))
        try:
            output = self.git.text(*_GREP, "-P", *scope, lines=[either])
        except GitError:
            # Fixed strings are many times slower, but git may be built without Perl's expressions.
            output = self.git.text(*_GREP, "-F", *scope, lines=words)
        found = defaultdict(list)
        for row in dict.fromkeys(output.split("\n")):
            path, _, word = row.partition("\0")
            found[word].append(path.removeprefix(f"{self.pinned}:") if self.pinned else path)
        return found

    def _read(self, path: str) -> Source | None:
        place = self.git.folder / path
        try:
            if not Path(os.path.realpath(place)).is_relative_to(self.git.folder):
                return None
            status = place.lstat()
            if not stat.S_ISREG(status.st_mode) or status.st_size > _MAX_FILE_BYTES:
                return None
            return source_of(path, place.read_bytes())
        except (FileNotFoundError, NotADirectoryError):
            self._missing.add((TODAY, path))
        except OSError:
            pass
        return None
