"""pi's sessions: a header, and then the entries of a tree.

They are read in the order in which they were written. Going back to a branch changes what the model sees,
but not the files, so that is the order in which the code changed.
"""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from codemem.model.records import History, Record, ToolCall, ToolResult, WorkContext
from codemem.sources.transcripts.document import Document
from codemem.sources.transcripts.fields import (
    Fields,
    capped,
    content_at,
    integer_at,
    object_at,
    objects_at,
    text_at,
    time_at,
)
from codemem.sources.transcripts.homes import Session, files_in, folder_from, sessions_in
from codemem.sources.transcripts.parts import numbered, prompt, prose, refusal, tool_result

NAME = "pi"

_BLOCKS = ("text", "thinking", "toolCall", "image")
_SKILL = re.compile(r'\A<skill name="([^"\n]{1,100})"[^\n]{0,1000}>\n.*?\n</skill>\s*', re.DOTALL)
_EXITED = re.compile(r"(?:\A|\n\n)Command exited with code (-?\d{1,9})\Z")
_NEVER_ENDED = re.compile(
    r"(?:Command aborted|Command timed out after [\d.]{1,9} seconds)\Z"
    r"|\A(?:Validation failed|Tool execution was blocked|Operation aborted)"
)
_SHOWN_PART = re.compile(r"\n\n\[(?:Showing lines|\d{1,9} more lines in file)[^\n]{0,600}\]\Z")
_PARENT_FILE = re.compile(r"_([\w-]{1,64})\.jsonl\Z")


def matches(document: Document) -> bool:
    """Other agents open with the same header, so the entries must be pi's too."""
    header, *entries = document.first_rows or [{}]
    if header.get("type") != "session" or not text_at(header, "id") or "cwd" not in header:
        return False
    replies = [row for row in entries if text_at(row, "message", "role") == "assistant"]
    blocks = (block for row in replies for block in objects_at(row, "message", "content"))
    has_messages = any(row.get("type") == "message" and text_at(row, "message", "role") for row in entries)
    is_tree = all("parentId" in row for row in entries)
    return (has_messages or is_tree) and all(block.get("type") in _BLOCKS for block in blocks)


def read(document: Document) -> Iterator[History]:
    header = document.first_rows[0]
    parent = _PARENT_FILE.search(text_at(header, "parentSession"))
    context = WorkContext(cwd=text_at(header, "cwd"), parent=parent[1] if parent else "")
    yield History(text_at(header, "id"), _records(document.rows(), context), agent="pi")


def sessions(roots: Sequence[Path]) -> Iterator[Session]:
    usual = folder_from("PI_CODING_AGENT_DIR", ".pi/agent") / "sessions"
    return sessions_in(files_in(folder_from("PI_CODING_AGENT_SESSION_DIR", usual), "**/*.jsonl"), "cwd")


def _records(rows: Iterator[Fields], context: WorkContext) -> Iterator[Record]:
    """Summaries of compaction and of branches, and what extensions add, are entries of other types."""
    yield context
    waiting: dict[str, ToolCall] = {}
    for number, row in enumerate(row for row in rows if row.get("type") == "message"):
        message, time = object_at(row, "message"), time_at(row, "timestamp")
        if message.get("role") == "user":
            yield from prompt(_SKILL.sub(r"/skill:\1 ", content_at(message, "content")), time)
        elif message.get("role") == "assistant":
            for block in objects_at(message, "content"):
                yield from prose(text_at(block, "text") or text_at(block, "thinking"), time)
                if block.get("type") == "toolCall":
                    call = ToolCall(
                        text_at(block, "name"), object_at(block, "arguments"), text_at(block, "id")
                    )
                    waiting[call.id] = call
        # A call of a reply that was aborted never runs, and gets no result.
        elif message.get("role") == "toolResult" and text_at(message, "toolCallId") in waiting:
            yield from _exchange(waiting.pop(text_at(message, "toolCallId")), message)
        elif message.get("role") == "bashExecution" and not message.get("cancelled"):
            yield from _typed_command(message, text_at(row, "id") or str(number))


def _exchange(call: ToolCall, message: Fields) -> tuple[ToolCall, ToolResult]:
    text, failed = content_at(message, "content"), message.get("isError") is True
    if call.tool == "bash":
        if failed and (exited := _EXITED.search(text)):
            return call, ToolResult(capped(text[: exited.start()]), call.id, int(exited[1]))
        if not (failed and _NEVER_ENDED.search(text)):
            return call, ToolResult(capped(text), call.id, None if failed else 0, failed)
    if failed:
        return call, refusal(text, call.id)
    if call.tool == "read" and not text.startswith(("Read image file", "[Line ")):
        if part := _SHOWN_PART.search(text):
            text = text[: part.start()]
            call = ToolCall(call.tool, {**call.arguments, "limit": text.count("\n") + 1}, call.id)
        text = numbered(text, integer_at(call.arguments, "offset") or 1)
    return call, tool_result(text, call.id)


def _typed_command(message: Fields, call_id: str) -> list[Record]:
    """What the person ran with `!`. With `!!` they kept it from the model, so it is not remembered either."""
    call = ToolCall("bash", {"command": text_at(message, "command")}, call_id)
    result = ToolResult(capped(text_at(message, "output")), call_id, integer_at(message, "exitCode"))
    return [] if message.get("excludeFromContext") else [call, result]
