"""Which of the sessions in the agents' folders were work on a repository."""

import os
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path

from codemem.checkout import Checkout
from codemem.errors import InvalidInput
from codemem.local.work_trees import removed_root
from codemem.model.episodes import Version
from codemem.model.events import Event, Patched, Replaced, Spliced, Viewed, Wrote
from codemem.model.records import Message, Prompt, Prose, ToolCall, ToolResult, WorkContext
from codemem.parsing.paths import role
from codemem.sources.agent_folders import transcripts_for
from codemem.sources.files import Evidence, read_file
from codemem.sources.reader import Reader

_OPENING_RECORDS = 200
_MAX_COMPARED_FILES = 8
_MAX_LINES = 200
_MAX_FILE_BYTES = 1_000_000
_TELLING_LINE_CHARS = 16
_SIGNS_NEEDED = 2
_COMMON_BRANCHES = frozenset({"main", "master", "trunk", "dev", "develop"})


def own_transcripts(checkout: Checkout) -> list[Path]:
    """Those of work in any clone or worktree of the repository, also one that is gone."""
    sorter = _Sorter(checkout, [Path(os.path.realpath(root)) for root in checkout.worktrees()])
    return list(transcripts_for(checkout.worktrees(), sorter.is_ours, sorter.worked_here))


@dataclass
class _Footprint:
    """The files that a session touched. `lines` has what it saw or wrote in those that were there before."""

    version: Version = field(default_factory=Version)
    edited: set[Path] = field(default_factory=set)
    lines: dict[Path, set[str]] = field(default_factory=dict)


@dataclass
class _Sorter:
    checkout: Checkout
    roots: list[Path]
    _around: dict[Path, Checkout | None] = field(default_factory=dict)

    def is_ours(self, folder: Path) -> bool:
        if other := self._checkout_at(folder):
            with suppress(InvalidInput):  # It has nothing to be named by.
                return other.root in self.roots or other.user_id == self.checkout.user_id
        return False

    def worked_here(self, transcript: Path, folder: Path) -> bool:
        """For a session that began outside: above the repository, or in a folder that is gone."""
        if any(root.is_relative_to(folder) for root in self.roots):
            return self._came_down(_footprint(transcript, folder, None), folder)
        if os.path.lexists(folder):
            return False
        return self._was_worktree(_footprint(transcript, folder, _OPENING_RECORDS), folder)

    def _came_down(self, footprint: _Footprint, folder: Path) -> bool:
        touched = footprint.edited | set(footprint.lines)
        homes = {path: home for path in touched if (home := self._home_of(path))}
        start = self._checkout_at(folder)
        if not all(home.is_enabled for home in (start, *homes.values()) if home):
            return False
        worked_on = [homes[path] for path in footprint.edited or touched if path in homes]
        return bool(worked_on) and 2 * sum(home.root in self.roots for home in worked_on) >= len(worked_on)

    def _was_worktree(self, footprint: _Footprint, folder: Path) -> bool:
        """Git keeps no trace of it. Any one sign, such as its name, may be another project's too."""
        if footprint.version.repo and self.checkout.version.repo:
            return footprint.version.repo.lower() == self.checkout.version.repo.lower()
        top = removed_root(folder, self.checkout)
        files = [path for path in footprint.lines if path.is_relative_to(top)][:_MAX_COMPARED_FILES]
        twins = {path: self.checkout.root / path.relative_to(top) for path in files}
        if 2 * sum(map(os.path.lexists, twins.values())) < len(twins):
            return False
        code = [path for path in files if role(path.relative_to(top).as_posix()) in ("source", "test")]
        alike = sum(_holds(twins[path], footprint.lines[path]) for path in code)
        branch = footprint.version.branch
        has_branch = branch not in _COMMON_BRANCHES and self.checkout.has_branch(branch)
        is_named = any(root.name in name for root in self.roots for name in top.parts[-2:])
        return alike + has_branch + is_named >= _SIGNS_NEEDED

    def _home_of(self, path: Path) -> Checkout | None:
        return self._checkout_at(next(filter(os.path.isdir, path.parents), path))

    def _checkout_at(self, folder: Path) -> Checkout | None:
        if folder not in self._around:
            self._around[folder] = Checkout.at(folder)
        return self._around[folder]


def _footprint(transcript: Path, folder: Path, records: int | None) -> _Footprint:
    footprint, created = _Footprint(), set()
    for event in _events(transcript, records):
        if isinstance(event, WorkContext):
            footprint.version = footprint.version.filled_from(event.version)
        for name, lines in _touches(event):
            path = Path(os.path.realpath(folder / name.replace("\0", "")))
            if not isinstance(event, Viewed):
                footprint.edited.add(path)
            if isinstance(event, Wrote):
                created.add(path)
            elif path not in created and len(known := footprint.lines.setdefault(path, set())) < _MAX_LINES:
                known.update(line.strip() for line in lines if len(line.strip()) >= _TELLING_LINE_CHARS)
    return footprint


def _events(transcript: Path, records: int | None) -> Iterator[Event]:
    with suppress(InvalidInput, OSError):
        histories = read_file(transcript)
        for history in () if isinstance(histories, Evidence) else histories:
            reader = Reader()
            for record in islice(history.records, records):
                if isinstance(record, Message | Prompt | Prose | ToolCall | ToolResult | WorkContext):
                    yield from reader.feed(record)


def _touches(event: Event) -> list[tuple[str, list[str]]]:
    match event:
        case Viewed():
            return [(event.path, list(event.lines))]
        case Replaced():
            return [(event.path, f"{event.old}\n{event.new}".split("\n"))]
        case Wrote() | Spliced():
            return [(event.path, [])]
        case Patched():
            return [
                (change.path, [line[1:] for hunk in change.hunks for line in hunk.lines])
                for change in event.changes
                if change.status != "added"
            ]
    return []


def _holds(path: Path, lines: set[str]) -> bool:
    """Whether the file has half of the lines. Of an edit, it has either the old or the new."""
    with suppress(OSError):
        if lines and path.is_file() and path.stat().st_size <= _MAX_FILE_BYTES:
            today = {line.strip() for line in path.read_text("utf-8", "replace").split("\n")}
            return 2 * len(lines & today) >= len(lines)
    return False
