"""Who speaks in each line of Aider's chat history."""

from collections.abc import Iterable, Iterator
from itertools import groupby
from typing import Literal

Speaker = Literal["user", "aider", "model"]
SESSION_START = "# aider chat started at "
_BREAK = "  "
"""Ends each line of the user and each message of Aider. A model's headings and quotations lack it."""


def sessions(lines: Iterable[str]) -> Iterator[tuple[str, list[str]]]:
    """Each session's starting time and lines."""
    started, session = "", list[str]()
    for line in lines:
        if line.startswith(SESSION_START):
            yield from [(started, session)] if started else []
            started, session = line.removeprefix(SESSION_START).strip(), []
        else:
            session.append(line)
    yield from [(started, session)] if started else []


def turns(lines: list[str]) -> Iterator[tuple[Speaker, list[str]]]:
    for speaker, group in groupby(_attributed(lines), key=lambda pair: pair[0]):
        said = [line for _, line in group]
        if any(line.strip() for line in said):
            yield speaker, said


def _attributed(lines: list[str]) -> Iterator[tuple[Speaker, str]]:
    # An editor may have trimmed the file, and then only the prefixes are left to go by.
    has_breaks = next((line for line in lines if line.strip()), "").endswith(_BREAK)
    speaker: Speaker = "model"
    previous, in_message = "", False
    for line in lines:
        is_marked = line.endswith(_BREAK) or not has_breaks
        if in_message and previous.endswith(_BREAK):
            in_message = bool(line) and not line.startswith((">", "#### "))
        previous, text = line, line.removesuffix(_BREAK)
        if in_message:
            speaker = "aider"
        elif line[:5] in ("#### ", "####") and is_marked:
            speaker, text = "user", text[5:]
        elif line[:2] in ("> ", ">") and (is_marked or speaker != "model" or line.startswith("> Tokens: ")):
            speaker, text, in_message = "aider", text[2:], not is_marked
        else:
            speaker, text = "model", line
        yield speaker, text
