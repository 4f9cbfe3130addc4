"""Agents' transcripts as histories. A format is one module, and one line in `FORMATS`.

A reader gives a `WorkContext` first, and is prefix-stable: a file that has grown gives the same records as
before, and then more. It gives the agent's own tools the names and arguments that `sources.tools` knows.
"""

import os
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Protocol, runtime_checkable

from codemem.model.records import History
from codemem.sources.transcripts import (
    aider,
    atif,
    claude_code,
    cline,
    cline_sessions,
    codex,
    copilot_cli,
    cursor,
    gemini_cli,
    message_lists,
    mini_swe_agent,
    opencode,
    openhands,
    pi,
    qwen_code,
    swe_agent,
)
from codemem.sources.transcripts.document import Document
from codemem.sources.transcripts.homes import Session


class Format(Protocol):
    NAME: str

    def matches(self, document: Document) -> bool: ...

    def read(self, document: Document) -> Iterator[History]: ...


@runtime_checkable
class Findable(Protocol):
    """A format whose agent keeps its sessions in a known place."""

    def sessions(self, roots: Sequence[Path]) -> Iterator[Session]:
        """All of them. `roots` are the folders of interest, for an agent that keeps only a hash or a slug."""


@runtime_checkable
class InDatabase(Protocol):
    def exported(self, database: Path, name: str) -> bytes | None:
        """A session as the text that the format reads; None if the database is another agent's."""


# The first match wins, so plain message lists, which other formats resemble, come last.
FORMATS: tuple[Format, ...] = (
    aider,
    atif,
    mini_swe_agent,
    openhands,
    swe_agent,
    qwen_code,
    claude_code,
    codex,
    gemini_cli,
    opencode,
    copilot_cli,
    cline,
    cline_sessions,
    pi,
    cursor,
    message_lists,
)


def format_of(document: Document) -> Format | None:
    return next((candidate for candidate in FORMATS if candidate.matches(document)), None)


def document_at(path: Path) -> Document:
    """The file, or the session that `DATABASE/ID` names."""
    keepers = (each for each in FORMATS if isinstance(each, InDatabase)) if is_in_database(path) else ()
    return Document(
        path, next(filter(None, (each.exported(path.parent, path.name) for each in keepers)), None)
    )


def is_in_database(path: Path) -> bool:
    return os.path.isfile(path.parent)  # noqa: PTH113  Path's method raises where permission is missing.
