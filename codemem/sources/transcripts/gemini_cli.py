"""Gemini CLI's chats: one object, or a header row and then a row for each change to a message."""

import hashlib
import re
from collections.abc import Iterable, Iterator
from pathlib import PurePosixPath, PureWindowsPath

from codemem.model.records import History, Prompt, Record, ToolCall, ToolResult, WorkContext
from codemem.sources.transcripts.document import Document
from codemem.sources.transcripts.fields import (
    Fields,
    capped,
    content_at,
    object_at,
    objects_at,
    text_at,
    time_at,
)
from codemem.sources.transcripts.parts import prose, tool_result

_FINISHED = ("success", "error", "cancelled")
_NOT_HUMAN = re.compile(r"/[a-z][\w:-]{0,40}(?:\s|$)|<(?:session_context|hook_context|state_snapshot)>")
_ATTACHMENTS = "--- Content from referenced files ---"
_SHELL_FOOTER = re.compile(r"\n(?:Exit Code: (-?\d{1,9})|(Signal: )|Background PIDs: |Process Group PGID: )")
_FOOTER_CHARS = 200
_LONGEST_PATH = 1000


def matches(document: Document) -> bool:
    header = _header(document)
    return bool(text_at(header, "sessionId")) and (
        "projectHash" in header or any(m.get("type") == "gemini" for m in objects_at(header, "messages"))
    )


def read(document: Document) -> Iterator[History]:
    header = _header(document)
    rows = document.rows() if document.first_rows else [header]
    yield History(
        text_at(header, "sessionId"),
        _records(_messages(rows), text_at(header, "projectHash")),
        agent="gemini-cli",
    )


def project_hash(root: str) -> str:
    return hashlib.sha256(root.encode(errors="replace")).hexdigest()


def _header(document: Document) -> Fields:
    return document.first_rows[0] if document.first_rows else object_at(document.value)


def _messages(rows: Iterable[Fields]) -> Iterator[Fields]:
    for row in rows:
        yield from objects_at(row, "messages") or objects_at(row, "$set", "messages") or [row]


def _records(messages: Iterator[Fields], project: str) -> Iterator[Record]:
    yield WorkContext()
    seen: set[tuple[str, str]] = set()
    root = ""
    for number, message in enumerate(messages):
        for part, records in _parts(message):
            # A message is written again whenever it gains something.
            key = text_at(message, "id") or str(number), part
            if not records or key in seen:
                continue
            seen.add(key)
            if not root and (root := _root_named(records[0], project)):
                yield WorkContext(cwd=root)
            yield from records


def _parts(message: Fields) -> Iterator[tuple[str, list[Record]]]:
    time = time_at(message, "timestamp")
    text = (content_at(message, "content") or content_at(message, "parts")).strip()
    if message.get("type") == "user" and text and not _NOT_HUMAN.match(text):
        yield "text", [Prompt(capped(text.partition(_ATTACHMENTS)[0].strip()), time)]
    elif message.get("type") in ("gemini", "model"):
        thoughts = "\n".join(text_at(thought, "description") for thought in objects_at(message, "thoughts"))
        yield "thoughts", [*prose(thoughts, time)]
        yield "text", [*prose(text, time)]
        for index, call in enumerate(objects_at(message, "toolCalls")):
            if call.get("status", "success") in _FINISHED:
                yield text_at(call, "id") or str(index), _exchange(call)


def _exchange(fields: Fields) -> list[Record]:
    call = ToolCall(text_at(fields, "name"), object_at(fields, "args"), text_at(fields, "id"))
    if fields.get("status") == "cancelled":
        return []
    responses = [object_at(part, "functionResponse", "response") for part in objects_at(fields, "result")]
    text = "".join(text_at(response, "output") or text_at(response, "error") for response in responses)
    if call.tool == "run_shell_command" and text.startswith("Output: "):
        return [call, _shell_result(text.removeprefix("Output: "), call.id)]
    original = text_at(fields, "resultDisplay", "originalContent")
    return [call, tool_result(text, call.id, is_error=fields.get("status") == "error", original=original)]


def _shell_result(text: str, call_id: str) -> ToolResult:
    """The newer footer names an exit code only when it is not 0."""
    footers = list(_SHELL_FOOTER.finditer(text, max(0, len(text) - _FOOTER_CHARS)))
    ended_well = bool(footers) and not any(footer[2] for footer in footers)
    code = next((int(footer[1]) for footer in footers if footer[1]), 0 if ended_well else None)
    return ToolResult(capped(text[: footers[0].start()] if footers else text), call_id, code)


def _root_named(record: Record, project: str) -> str:
    """The file keeps only a hash of its folder, which the absolute paths in a call can be tried against."""
    for value in record.arguments.values() if isinstance(record, ToolCall) else ():
        if isinstance(value, str) and len(value) < _LONGEST_PATH:
            path = PurePosixPath(value) if value.startswith("/") else PureWindowsPath(value)
            for folder in (path, *path.parents) if path.is_absolute() else ():
                if project_hash(str(folder)) == project:
                    return str(folder)
    return ""
