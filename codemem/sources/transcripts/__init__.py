"""Agents' transcripts as histories. A format is one module, and one line in `FORMATS`.

A reader gives a `WorkContext` first, and is prefix-stable: a file that has grown gives the same records as
before, and then more.
"""

from collections.abc import Iterator
from typing import Protocol

from codemem.model.records import History
from codemem.sources.transcripts import (
    aider,
    atif,
    claude_code,
    codex,
    gemini_cli,
    message_lists,
    mini_swe_agent,
    openhands,
    swe_agent,
)
from codemem.sources.transcripts.document import Document


class Format(Protocol):
    def matches(self, document: Document) -> bool: ...

    def read(self, document: Document) -> Iterator[History]: ...


# The first match wins, so plain message lists, which other formats resemble, come last.
FORMATS: tuple[Format, ...] = (
    aider,
    atif,
    mini_swe_agent,
    openhands,
    swe_agent,
    claude_code,
    codex,
    gemini_cli,
    message_lists,
)


def format_of(document: Document) -> Format | None:
    return next((candidate for candidate in FORMATS if candidate.matches(document)), None)
