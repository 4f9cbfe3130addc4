"""What a file holds, told from its content alone: a transcript, a diff or a test log."""

import re
from collections import deque
from collections.abc import Iterable, Iterator
from pathlib import Path

from codemem.errors import InvalidInput
from codemem.model.records import History
from codemem.parsing.diffs import parse_diffs, strip_diffs
from codemem.parsing.testlogs import read_test_log
from codemem.parsing.traces import find_failures, plain
from codemem.sources.evidence import Evidence, history_of
from codemem.sources.transcripts import FORMATS, document_at, format_of
from codemem.sources.transcripts.document import Document
from codemem.sources.transcripts.fields import capped
from codemem.sources.transcripts.unread import looks_like_transcript, unread_agent

__all__ = ["Evidence", "UnknownFormat", "history_of", "read_file"]

_LONGEST_LOG = 400_000
_LONGEST_DIFF = 10_000_000
_PATCH_OPENING = re.compile(r"(?:From|commit) [0-9a-f]{7,64}\b|diff -|Index: |--- [^\n]*\n\+\+\+ ")


class UnknownFormat(InvalidInput):
    """The file is sound, but holds no history."""


def read_file(path: Path) -> Iterator[History] | Evidence:
    """A transcript's histories are read as they are used. An error gives the cause, without the path."""
    document = document_at(path)
    if document.is_binary:
        raise InvalidInput("a binary file")
    if not document.first_lines:
        raise InvalidInput("an empty file")
    if agent := unread_agent(document):
        raise _not_read(f" ({agent})")
    if transcript := format_of(document):
        return transcript.read(document)
    if document.fault:
        raise InvalidInput(document.fault)
    if looks_like_transcript(document):
        raise _not_read("")
    if document.value is None and (evidence := _evidence(document)):
        return evidence
    raise UnknownFormat(
        "not a transcript, a diff or a test log (if it is a log, its runner may be unknown: try JUnit XML)"
    )


def _not_read(whose: str) -> UnknownFormat:
    names = ", ".join(sorted({each.NAME for each in FORMATS}, key=str.lower))
    return UnknownFormat(
        f"looks like a transcript in a format that is not read{whose}. These are read: {names}"
    )


def _evidence(document: Document) -> Evidence | None:
    # A patch may quote a log in its message, and a log may show a diff in an assertion.
    opens_as_patch = _PATCH_OPENING.match(plain("\n".join(document.first_lines[:2])))
    text = _head_and_tail(document.lines(), _LONGEST_DIFF if opens_as_patch else _LONGEST_LOG)
    diff = plain(text) if text.lstrip().startswith("\x1b") else text
    is_diff = bool(parse_diffs(diff))
    if is_diff and opens_as_patch:
        return Evidence("diff", diff)
    rest = strip_diffs(diff)
    # An error that a row of JSON quotes makes no log. A runner that reports in JSON does.
    if document.first_rows and read_test_log(rest) is None:
        rest = "\n".join(line for line in rest.split("\n") if not line.lstrip().startswith('{"'))
    if _is_log(rest):
        return Evidence("log", text)
    # A manual that quotes a diff is mostly something else.
    return Evidence("diff", diff) if is_diff and len(rest) < len(diff) / 2 else None


def _is_log(text: str) -> bool:
    """Prose and source code name errors too, so one with no frames must be the last word."""
    report = read_test_log(text)
    if report and (report.complete or report.passed or report.failed or report.failures):
        return True
    if any(failure.frames for failure in find_failures(text)):
        return True
    return bool(find_failures(text.rstrip().rpartition("\n")[2]))


def _head_and_tail(lines: Iterable[str], limit: int) -> str:
    head: list[str] = []
    tail: deque[str] = deque()
    head_size = tail_size = dropped = 0
    for line in (capped(line, limit // 4) for line in lines):
        if head_size < limit // 2:
            head.append(line)
            head_size += len(line) + 1
            continue
        tail.append(line)
        tail_size += len(line) + 1
        while tail_size > limit // 2:
            size = len(tail.popleft()) + 1
            tail_size, dropped = tail_size - size, dropped + size
    cut = [f"... [{dropped} characters truncated] ..."] if dropped else []
    return "\n".join([*head, *cut, *tail]).strip("\n") + "\n"
