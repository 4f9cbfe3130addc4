"""A repository's transcripts, found in the folders where agents keep them."""

import os
import re
from collections.abc import Callable, Iterator, Sequence
from functools import cache
from itertools import islice
from pathlib import Path

from codemem.errors import InvalidInput
from codemem.sources.transcripts.document import Document
from codemem.sources.transcripts.fields import text_at
from codemem.sources.transcripts.gemini_cli import project_hash

_AIDER_HISTORY = ".aider.chat.history.md"
_HEAD_ROWS = 200
_HEAD_BYTES = 2000
_PROJECT_HASH = re.compile(rb'"projectHash": ?"([0-9a-f]{64})"')


def transcripts_for(
    roots: Sequence[Path],
    is_ours: Callable[[Path], bool] = lambda _: False,
    worked_here: Callable[[Path, Path], bool] = lambda *_: False,
) -> Iterator[Path]:
    """Those of sessions that began inside one of `roots`, or in a folder for which `is_ours` holds.

    Of any other, `worked_here` is given the transcript and the folder in which it began.
    """
    resolved = list(dict.fromkeys(root.resolve() for root in roots))

    @cache
    def belongs(cwd: str) -> bool:
        folder = _folder(cwd)
        return folder is not None and (any(_is_part(folder, root) for root in resolved) or is_ours(folder))

    claude, codex = _home("CLAUDE_CONFIG_DIR", ".claude"), _home("CODEX_HOME", ".codex")
    sessions = [
        *_files(claude, "projects/*/*.jsonl", "projects/*/*/subagents/**/agent-*.jsonl"),
        *_files(codex, "sessions/**/*.jsonl*", "archived_sessions/**/*.jsonl*"),
    ]
    for path in sessions:
        cwd = _recorded_cwd(path)
        if belongs(cwd) or ((folder := _folder(cwd)) and worked_here(path, folder)):
            yield path
    yield from _gemini_chats({project_hash(str(root)) for root in (*roots, *resolved)}, belongs)
    yield from (root / _AIDER_HISTORY for root in resolved if (root / _AIDER_HISTORY).is_file())


def _folder(cwd: str) -> Path | None:
    return None if "\0" in cwd or not Path(cwd).is_absolute() else Path(os.path.realpath(cwd))


def _is_part(folder: Path, root: Path) -> bool:
    """A nested repository or a submodule is no part of the one around it."""
    between = [folder, *folder.parents][: len(folder.parts) - len(root.parts)]
    return folder.is_relative_to(root) and not any(os.path.lexists(each / ".git") for each in between)


def _gemini_chats(hashes: set[str], belongs: Callable[[str], bool]) -> Iterator[Path]:
    """A project's folder is named by a hash of its root, or by a short name with the root in a marker."""
    for project in sorted((Path.home() / ".gemini" / "tmp").glob("*")):
        marked = os.fsdecode(_head(project / ".project_root")).strip()
        is_ours = project.name in hashes or belongs(marked)
        for path in _files(project, "chats/**/*.json", "chats/**/*.jsonl"):
            if is_ours or ((found := _PROJECT_HASH.search(_head(path))) and found[1].decode() in hashes):
                yield path


def _home(variable: str, default: str) -> Path:
    return Path(os.environ.get(variable) or Path.home() / default).expanduser()


def _files(folder: Path, *patterns: str) -> list[Path]:
    return [path for pattern in patterns for path in sorted(folder.glob(pattern)) if path.is_file()]


def _recorded_cwd(path: Path) -> str:
    rows = islice(Document(path).rows(), _HEAD_ROWS)
    try:
        return next(filter(None, (text_at(row, "cwd") or text_at(row, "payload", "cwd") for row in rows)), "")
    except InvalidInput:
        return ""


def _head(path: Path) -> bytes:
    try:
        with path.open("rb") as file:
            return file.read(_HEAD_BYTES)
    except OSError:
        return b""
