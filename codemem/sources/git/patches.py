"""What each commit changed, from one `git diff-tree`. Being plumbing, it ignores most diff settings."""

import codecs
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import takewhile
from typing import Literal

from codemem.model.episodes import FileChange, Hunk
from codemem.parsing.paths import role
from codemem.plumbing.git import Dialogue, Git
from codemem.plumbing.text import decode

_OPTIONS = (
    "--stdin --no-commit-id --root -r --raw --no-abbrev --patch --unified=3 --find-renames -l1000"
    " --no-ext-diff --no-textconv --no-color --indent-heuristic --submodule=short --ignore-submodules=none"
)
_NAME_OPTIONS = "--stdin --no-commit-id --root -r --raw --no-renames"
_END = "end of commit"
"""Git echoes a line that names no commit, and no line of a diff starts like this one."""
_MAX_LINE_BYTES = 16_000
_MAX_FILE_BYTES = 400_000
_MAX_COMMIT_BYTES = 4_000_000
_SUBMODULE = b"160000"
_HUNK = re.compile(r"@@ -(\d+)(?:,\d+)? \+(\d+)(?:,\d+)? @@ ?(.*)")
_STATUSES: dict[bytes, Literal["modified", "added", "deleted", "renamed"]] = {
    b"A": "added",
    b"D": "deleted",
    b"R": "renamed",
}


@dataclass(frozen=True, slots=True)
class Patch:
    """One file's part of a commit, and the id of its contents afterwards."""

    change: FileChange
    blob: str
    is_generated: bool


@dataclass(slots=True)
class _Section:
    listing: bytes
    """The file's line in git's raw format: modes, ids, status, then its names after tabs."""
    lines: list[bytes] = field(default_factory=list)
    size: int = 0
    is_whole: bool = True

    def patch(self) -> Patch:
        facts, *names = self.listing[1:].rstrip(b"\n").split(b"\t")
        old_mode, mode, _, blob, letter = facts.split()
        *old, path = map(_unquoted, names)
        raw = b"".join(self.lines)
        text = decode(raw)
        exact = self.is_whole and text.encode() == raw
        status = _STATUSES.get(letter[:1], "modified")
        change = FileChange(path, tuple(_hunks(text)), status, "".join(old), exact)
        return Patch(change, blob.decode(), _SUBMODULE in (old_mode, mode) or role(path) == "generated")


class Patches:
    def __init__(self, git: Git) -> None:
        self._tree = Dialogue(git, "diff-tree", *_OPTIONS.split())
        self._names = Dialogue(git, "diff-tree", *_NAME_OPTIONS.split())

    def paths_of(self, sha: str) -> list[str]:
        """Much quicker than the diff, as no file is read."""
        self._names.ask(f"{sha}\n{_END}")
        lines = iter(self._names.line, f"{_END}\n".encode())
        return [_unquoted(line.rstrip(b"\n").partition(b"\t")[2]) for line in lines]

    def of(self, sha: str) -> list[Patch]:
        self._tree.ask(f"{sha}\n{_END}")
        end = f"{_END}\n".encode()
        lines = iter(lambda: self._tree.line(_MAX_LINE_BYTES), end)
        sections = [_Section(line) for line in takewhile(lambda line: line.startswith(b":"), lines)]
        _share_out(lines, iter(sections))
        return [section.patch() for section in sections]

    def close(self) -> None:
        self._tree.close()
        self._names.close()


def _share_out(lines: Iterator[bytes], sections: Iterator[_Section]) -> None:
    """Give each file its lines, as far as there is room. Diffs come in the order of the listing."""
    section, opening, room = _Section(b""), b"", _MAX_COMMIT_BYTES
    for line in lines:
        if line.startswith(b"diff --git "):
            if line == opening:  # A file that becomes a link is shown twice: removed, then added.
                section.lines, section.is_whole = [], False
            else:
                room -= section.size
                section, opening = next(sections), line
        elif not section.is_whole:
            continue
        elif section.lines or line.startswith(b"@@ "):
            section.size += len(line)
            section.is_whole = line.endswith(b"\n") and section.size <= min(_MAX_FILE_BYTES, room)
            section.lines += [line] * section.is_whole
        elif line.startswith(b"Binary files "):
            section.is_whole = False


def _hunks(text: str) -> Iterator[Hunk]:
    for block in f"\n{text}".removesuffix("\n").split("\n@@ ")[1:]:
        opening, *lines = block.split("\n")
        if lines and (found := _HUNK.match(f"@@ {opening}")):
            yield Hunk(int(found[1]), int(found[2]), tuple(lines), found[3].strip())


def _unquoted(name: bytes) -> str:
    if name.startswith(b'"'):
        name = codecs.decode(name[1:-1], "unicode_escape").encode("latin-1")
    return decode(name)
