"""The `ID.messages.json` of Cline's newer versions, in which one call may read or run several things.

Checkpoints that were restored are not seen.
"""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from codemem.errors import InvalidInput
from codemem.model.records import History, Record, ToolCall, ToolResult, WorkContext
from codemem.sources.transcripts.document import Document
from codemem.sources.transcripts.fields import (
    Fields,
    capped,
    content_at,
    object_at,
    objects_at,
    parsed,
    text_at,
    time_at,
)
from codemem.sources.transcripts.homes import Session, files_in, folder_from
from codemem.sources.transcripts.parts import agent_blocks, prompt, prose, refusal, renumbered, tool_result

NAME = "Cline"

_FOLDER = re.compile(r"^(?:\d\. )?Working Directory: ([^\n]{1,1000})", re.MULTILINE)
_TYPED = re.compile(r"<(user_input|user_command)\b[^>]{0,200}>")
_EXITED = re.compile(r"\[Command exited with code (-?\d{1,9})\]\n?")
_LINES = re.compile(r":\d{1,9}-(?:\d{1,9}|EOF)\Z")


def matches(document: Document) -> bool:
    value = object_at(document.value)
    is_session = bool(text_at(value, "sessionId")) and isinstance(value.get("messages"), list)
    return is_session and "updated_at" in value and value.get("agent") in ("lead", "subagent", "teammate")


def read(document: Document) -> Iterator[History]:
    value = document.value
    context = WorkContext(cwd=_cwd(value), is_delegated=value["agent"] != "lead")
    yield History(value["sessionId"], _records(objects_at(value, "messages"), context), agent="cline")


def sessions(roots: Sequence[Path]) -> Iterator[Session]:
    data = folder_from("CLINE_DATA_DIR", folder_from("CLINE_DIR", ".cline") / "data")
    for path in files_in(data, "sessions/*/*.messages.json"):
        with suppress(InvalidInput):
            yield Session(path, _cwd(Document(path).value))


def _cwd(value: object) -> str:
    folder = _FOLDER.search(text_at(value, "system_prompt"))
    return folder[1].strip() if folder else ""


def _records(messages: list[Fields], context: WorkContext) -> Iterator[Record]:
    yield context
    waiting: dict[str, ToolCall] = {}
    for number, message in enumerate(messages):
        blocks, time = objects_at(message, "content"), time_at(message, "ts")
        if message.get("role") == "assistant":
            for part in agent_blocks(blocks or [{"text": text_at(message, "content")}], time):
                if not isinstance(part, ToolCall):
                    yield part
                elif part.tool == "submit_and_exit":
                    yield from prose(text_at(part.arguments, "summary"), time)
                else:
                    waiting[part.id] = part
            continue
        for block in blocks:
            if call := waiting.pop(text_at(block, "tool_use_id"), None):
                yield from _exchanges(call, block)
        yield from prompt(_typed(content_at(message, "content"), is_first=number == 0), time)


def _typed(text: str, is_first: bool) -> str:
    """Reminders and summaries come in the person's role too, but without the tag."""
    if tag := _TYPED.search(text):
        return text[tag.end() :].rsplit(f"</{tag[1]}>", 1)[0]
    return text if is_first else ""


def _exchanges(call: ToolCall, block: Fields) -> Iterator[ToolCall | ToolResult]:
    content = block.get("content")
    content = parsed(content) if isinstance(content, str) else content
    outcomes = [each for each in objects_at(content) or objects_at([content]) if "query" in each]
    if not outcomes:
        text = content_at(block, "content")
        yield from (call, refusal(text, call.id) if block.get("is_error") else tool_result(text, call.id))
    for number, outcome in enumerate(outcomes):
        single = _single(call, text_at(outcome, "query"), number)
        yield from (single, _result(single, outcome))


def _single(call: ToolCall, query: str, number: int) -> ToolCall:
    call_id = f"{call.id}-{number}"
    if call.tool == "run_commands":
        # The query repeats the command, but cuts a long one short.
        commands = call.arguments.get("commands")
        given = text_at(commands[number]) if isinstance(commands, list) and number < len(commands) else ""
        return ToolCall("shell", {"command": given or query}, call_id)
    if call.tool == "read_files":
        # A long file is cut, so no read proves where the file ends.
        return ToolCall("read", {"path": _LINES.sub("", query), "start_line": 1}, call_id)
    if call.tool != "editor":
        return ToolCall(call.tool, call.arguments, call_id)
    path, new = text_at(call.arguments, "path"), text_at(call.arguments, "new_text")
    if isinstance(line := call.arguments.get("insert_line"), int):
        arguments = {"command": "insert", "path": path, "insert_line": line - 1, "new_str": new}
        return ToolCall("text_editor", arguments, call_id)
    return ToolCall(
        "edit", {"path": path, "old_text": text_at(call.arguments, "old_text"), "new_text": new}, call_id
    )


def _result(call: ToolCall, outcome: Fields) -> ToolResult:
    text, succeeded = text_at(outcome, "result"), outcome.get("success") is True
    if call.tool == "shell" and not succeeded and (exited := _EXITED.match(text)):
        return ToolResult(capped(text[exited.end() :]), call.id, int(exited[1]))
    if not succeeded:
        return refusal(text_at(outcome, "error"), call.id)
    text = renumbered(text) if call.tool == "read" else text
    return ToolResult(capped(text), call.id, 0 if call.tool == "shell" else None)
