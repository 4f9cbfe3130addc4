"""Transcripts in formats that are not read. Read as another format, they would lose their edits and runs."""

import re
from collections.abc import Callable, Iterator
from itertools import islice

from codemem.sources.transcripts.document import Document
from codemem.sources.transcripts.fields import Fields, content_at, object_at, objects_at, text_at

_ROO_DETAILS = re.compile(r"# Current Workspace Directory|# Current Mode\n<slug>")
_SIGNATURES: dict[str, Callable[[Fields], object]] = {
    "Roo Code or Kilo Code": lambda row: (
        "role" in row
        and _ROO_DETAILS.search(content_at(row, "content").partition("<environment_details>")[2])
    ),
    "Cline's ui_messages.json": lambda row: "ts" in row and row.get("type") in ("say", "ask"),
    "Continue": lambda row: any("contextItems" in item for item in objects_at(row, "history")),
    "Goose": lambda row: "working_dir" in row and ("conversation" in row or "message_count" in row),
    "Amp": lambda row: text_at(row, "id").startswith("T-") and "v" in row and "messages" in row,
    "Droid": lambda row: row.get("type") == "session_start" and ("title" in row or "sessionTitle" in row),
    "Kimi": lambda row: (
        row.get("role") in ("_checkpoint", "_usage")
        or row.get("type") == "turn.prompt"
        or text_at(row, "message", "type") == "TurnBegin"
    ),
    "Copilot Chat in VS Code": lambda row: "requests" in row and "responderUsername" in row,
    "`codex exec --json`": lambda row: row.get("type") == "thread.started",
    "`opencode run --format json`": lambda row: "sessionID" in row and "part" in row,
    "`gemini --output-format stream-json`": lambda row: row.get("type") == "init" and "session_id" in row,
    "`cursor-agent --output-format stream-json`": lambda row: (
        row.get("type") == "tool_call" and "subtype" in row and object_at(row, "tool_call")
    ),
}
_CALL_TYPE = re.compile(r"(?i)(?:tool|function)[-_. ]?(?:call|request|response|invocation)s?")
_SPEAKER_KEYS = (
    "role",
    "type",
    "kind",
    "event",
    "speaker",
    "author",
    "sender",
    "from",
    "source",
    "actor",
    "who",
)
_SPEAKER = re.compile(r"(?i)(?:user|human|assistant|agent|ai|model|gpt|bot|tool)(?:$|[-_./ ])|prompt$")
_TALK_KEY = re.compile(r"(?i)prompt|assistant|tool(?:[-_]?(?:calls?|name|use|results?|input))?")
_MOST_OBJECTS = 2000


def unread_agent(document: Document) -> str:
    """The agent whose signature the file has, if it is one of those that are not read."""
    rows = document.first_rows or objects_at([document.value])
    return next((name for name, fits in _SIGNATURES.items() if any(map(fits, rows))), "")


def has_unread_calls(rows: list[Fields]) -> bool:
    """For rows that have Claude Code's envelope: whether tools are called in some other way inside it."""
    messages = [object_at(row, "message") for row in rows]
    blocks = [block for message in messages for block in objects_at(message, "content")]
    kinds = [text_at(each, "type") for each in (*rows, *blocks)]
    keys = [key for each in (*rows, *messages) for key in each if objects_at(each, key)]
    is_row = any(row.get("type") in ("tool_use", "tool_result") for row in rows)
    return is_row or "parts" in keys or any(map(_CALL_TYPE.fullmatch, [*kinds, *keys]))


def looks_like_transcript(document: Document) -> bool:
    """Whether its JSON has two kinds of speaker or of talk. A log may name a user, but only that."""
    if document.value is None and 2 * len(document.first_rows) <= len(document.first_lines):
        return False  # Text, with some JSON that the program under test printed.
    signs: set[str] = set()
    for each in islice(_objects(document.first_rows or [document.value]), _MOST_OBJECTS):
        speakers = (_SPEAKER.match(text_at(each, key)) for key in _SPEAKER_KEYS)
        signs.update(speaker[0].lower().strip("-_./ ") for speaker in speakers if speaker)
        signs.update(key.lower() for key in each if _TALK_KEY.fullmatch(key))
    return len(signs) > 1


def _objects(values: list[object] | list[Fields]) -> Iterator[Fields]:
    """Every object in the values, the outer ones first."""
    level: list[object] = [*values]
    while level:
        objects = [each for each in level if isinstance(each, dict)]
        yield from objects
        lists = (each for each in level if isinstance(each, list))
        level = [
            *(inner for each in objects for inner in each.values()),
            *(item for each in lists for item in each),
        ]
