"""Copilot CLI's `events.jsonl`, which also holds the events of its subagents."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from codemem.model.episodes import Version
from codemem.model.records import History, Record, ToolCall, ToolResult, WorkContext
from codemem.parsing.versions import repo_name
from codemem.sources.notices import as_polled, as_saved, as_started
from codemem.sources.transcripts.document import Document
from codemem.sources.transcripts.fields import Fields, capped, integer_at, object_at, text_at, time_at
from codemem.sources.transcripts.homes import Session, files_in, folder_from, sessions_in
from codemem.sources.transcripts.parts import numbered, prompt, prose, refusal, tool_result

NAME = "Copilot CLI"

_TOOLS = {"create": "write", "read_bash": "TaskOutput", "read_powershell": "TaskOutput"}
_SHELLS = ("bash", "powershell")
_FROM_HOOKS = re.compile(
    r'\n\n(?:Tool "[^"\n]{1,200}" \w{1,20}\. )?Additional guidance from \w{1,40} hooks:\n'
)
_EXITED = re.compile(r"<(?:shellId: \S{1,64} completed|exited) with exit code (-?\d{1,9})>\s{0,9}\Z")
_RUNNING = re.compile(
    r"<command (?:with (?:shellId|id): ([\w-]{1,64}) is still running"
    r"|started in (?:detached )?background with shellId: ([\w-]{1,64}))[^>]{0,300}>\s{0,9}\Z"
)
_SAVED = re.compile(
    r"Output too large to read at once[^\n]{0,40} Saved to: ([^\n]{1,500})\n"
    r"(?:.{0,600}?Preview[^\n]{0,40}\n)?",
    re.DOTALL,
)
_LISTED_LINE = re.compile(r"^(\d{1,7})\.(?: |$)", re.MULTILINE)
_HUNK = re.compile(r"\n@@ -(\d{1,7}),[^\n]{0,40}\n")
_FOOTER_CHARS = 500


def matches(document: Document) -> bool:
    return bool(_start(document))


def read(document: Document) -> Iterator[History]:
    start = _start(document)
    records = _records(document.rows(), _context(object_at(start, "context")))
    yield History(text_at(start, "sessionId"), records, agent="copilot-cli")


def sessions(roots: Sequence[Path]) -> Iterator[Session]:
    paths = files_in(folder_from("COPILOT_HOME", ".copilot") / "session-state", "*/events.jsonl")
    return sessions_in(paths, "data", "context", "cwd")


def _start(document: Document) -> Fields:
    starts = (object_at(row, "data") for row in document.first_rows if row.get("type") == "session.start")
    return next((start for start in starts if text_at(start, "sessionId")), {})


def _context(fields: Fields) -> WorkContext:
    repo = repo_name(text_at(fields, "repository"))
    version = Version(repo, text_at(fields, "headCommit"), text_at(fields, "branch"))
    return WorkContext(version, text_at(fields, "cwd"))


def _records(rows: Iterator[Fields], setting: WorkContext) -> Iterator[Record]:
    yield setting
    latest = setting
    waiting: dict[str, ToolCall] = {}
    for row in rows:
        kind, data, time = row.get("type"), object_at(row, "data"), time_at(row, "timestamp")
        call_id = text_at(data, "toolCallId")
        if kind == "tool.execution_start":
            waiting[call_id] = _call(data)
        elif kind == "tool.execution_complete" and call_id in waiting:
            yield from _exchange(waiting.pop(call_id), data)
        elif row.get("agentId") or data.get("parentToolCallId"):
            continue  # A subagent's edits and runs are part of its parent's task; its talk is not.
        elif kind in ("session.resume", "session.context_changed"):
            moved = _context(object_at(data, "context") or data)
            latest = moved if moved.cwd else latest
        elif kind == "user.message" and _is_typed(data):
            yield from prompt(text_at(data, "content"), time)
            # After the prompt, or it would count for the task before.
            if latest != setting:
                yield (setting := latest)
        elif kind == "assistant.message":
            yield from prose(text_at(data, "reasoningText"), time)
            yield from prose(text_at(data, "content"), time)


def _is_typed(message: Fields) -> bool:
    """Skills, agents and the program itself name themselves as the source."""
    return message.get("source") in (None, "", "user") and not message.get("isAutopilotContinuation")


def _call(data: Fields) -> ToolCall:
    name, text = text_at(data, "toolName"), text_at(data, "arguments")
    arguments = object_at(data, "arguments") or ({"input": text} if text else {})
    if _TOOLS.get(name) == "TaskOutput":
        arguments = {"task_id": text_at(arguments, "shellId")}
    return ToolCall(_TOOLS.get(name, name), arguments, text_at(data, "toolCallId"))


def _exchange(call: ToolCall, data: Fields) -> list[Record]:
    text = _FROM_HOOKS.split(text_at(data, "result", "content") or text_at(data, "error", "message"), 1)[0]
    exited = _EXITED.search(text, max(0, len(text) - _FOOTER_CHARS))
    if data.get("success") is False and not exited:
        return [call, refusal(text, call.id)]
    if call.tool in (*_SHELLS, "TaskOutput"):
        code = int(exited[1]) if exited else integer_at(data, "shellExecution", "exitCode")
        return _run(call, text[: exited.start()] if exited else text, code)
    if call.tool == "view":
        text = _numbered(text, text_at(data, "result", "detailedContent"))
    return [call, tool_result(text, call.id)]


def _numbered(text: str, as_diff: str) -> str:
    """Older versions number the lines. In newer ones, only a copy in the form of a diff tells their place."""
    hunk = _HUNK.search(as_diff)
    if hunk and as_diff.startswith(" " + text.replace("\n", "\n "), hunk.end()):
        return numbered(text, int(hunk[1]))
    return _LISTED_LINE.sub(r"\1\t", text) if all(map(_LISTED_LINE.match, text.split("\n"))) else text


def _run(call: ToolCall, text: str, code: int | None) -> list[Record]:
    running = _RUNNING.search(text, max(0, len(text) - _FOOTER_CHARS))
    output = capped(text[: running.start()] if running else text)
    if saved := _SAVED.match(output):
        output = as_saved(output[saved.end() :], saved[1])
    if call.tool == "TaskOutput":
        return [call, ToolResult(as_polled(output + "[truncated]" * bool(saved), code), call.id)]
    if not running:
        return [call, ToolResult(output, call.id, code)]
    job = running[1] or running[2]
    poll = replace(call, tool="TaskOutput", arguments={"task_id": job}, id=f"{call.id}-so-far")
    so_far: list[Record] = [poll, ToolResult(as_polled(output, None), poll.id)] if output.strip() else []
    return [call, ToolResult(as_started(job), call.id), *so_far]
