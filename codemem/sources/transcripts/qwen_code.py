"""Qwen Code's chats: rows like Claude Code's, around messages like Gemini's."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from codemem.model.episodes import Version
from codemem.model.records import History, Record, ToolCall, ToolResult, WorkContext
from codemem.sources.results import without_reminders
from codemem.sources.transcripts.document import Document
from codemem.sources.transcripts.fields import Fields, object_at, objects_at, text_at, time_at
from codemem.sources.transcripts.homes import Session, files_in, folder_from, sessions_in
from codemem.sources.transcripts.parts import prompt, prose, refusal, tool_result

NAME = "Qwen Code"

_TYPED = (None, "mid_turn_user_message")
_FROM_HOOK = "<qwen:"
_ATTACHMENTS = "--- Content from referenced files ---"
_ESCAPED_FRAME = re.compile(r"\n{1,2}&lt;codemem-memory&gt;\n")


def matches(document: Document) -> bool:
    return bool(_first_message(document))


def read(document: Document) -> Iterator[History]:
    first = _first_message(document)
    session, agent = text_at(first, "sessionId"), text_at(first, "agentId")
    is_subagent = bool(agent and first.get("isSidechain"))
    context = WorkContext(_version(first), text_at(first, "cwd"), is_delegated=is_subagent)
    name = f"{session}-agent-{agent}" if is_subagent else session
    yield History(name, _records(document.rows(), context), agent="qwen-code")


def sessions(roots: Sequence[Path]) -> Iterator[Session]:
    home = folder_from("QWEN_RUNTIME_DIR", folder_from("QWEN_HOME", ".qwen")) / "projects"
    return sessions_in(files_in(home, "*/chats/**/*.jsonl", "*/subagents/*/agent-*.jsonl"), "cwd")


def _first_message(document: Document) -> Fields:
    rows = (row for row in document.first_rows if text_at(row, "sessionId") and "type" in row)
    return next((row for row in rows if objects_at(row, "message", "parts")), {})


def _records(rows: Iterator[Fields], setting: WorkContext) -> Iterator[Record]:
    yield setting
    for row in rows:
        parts, time = objects_at(row, "message", "parts"), time_at(row, "timestamp")
        if row.get("type") == "assistant":
            for part in parts:
                yield from prose(text_at(part, "text"), time)
                if call := object_at(part, "functionCall"):
                    yield ToolCall(text_at(call, "name"), object_at(call, "args"), text_at(call, "id"))
        elif row.get("type") == "tool_result":
            responses = (object_at(part, "functionResponse") for part in parts)
            yield from (_result(each, object_at(row, "toolCallResult")) for each in responses if each)
        elif row.get("type") == "user" and (asked := prompt(_typed(row), time)):
            yield from asked
            # After the prompt, or it would count for the task before.
            if (version := _version(row)).branch and version != setting.version:
                yield (setting := WorkContext(version, setting.cwd, is_delegated=setting.is_delegated))


def _typed(row: Fields) -> str:
    if row.get("subtype") not in _TYPED or row.get("provenance") not in (None, "real_user"):
        return ""
    texts = (without_reminders(text_at(part, "text")) for part in objects_at(row, "message", "parts"))
    said = "\n".join(text for text in texts if not text.startswith(_FROM_HOOK))
    return _without_frame(text_at(row, "systemPayload", "displayText") or said.partition(_ATTACHMENTS)[0])


def _result(response: Fields, details: Fields) -> ToolResult:
    error, call_id = text_at(response, "response", "error"), text_at(response, "id")
    text = _without_frame(error or text_at(response, "response", "output"))
    # Of a command that ran, even the error is a report that opens with the command.
    if error and not error.startswith("Command: "):
        return refusal(text, call_id)
    return tool_result(text, call_id, original=text_at(details, "resultDisplay", "originalContent"))


def _without_frame(text: str) -> str:
    """A hook's words are appended with their brackets escaped, and with nothing to mark them."""
    is_framed = text.rstrip().endswith("&lt;/codemem-memory&gt;")
    return _ESCAPED_FRAME.split(text, maxsplit=1)[0] if is_framed else text


def _version(row: Fields) -> Version:
    branch = text_at(row, "gitBranch")
    return Version(branch="" if branch == "HEAD" else branch)
