"""Gemini CLI's chats: one object, or a header row and then a row for each change to a message.

Turns that were rewound are read like the rest, since the file does not say whether the code went back too.
A session begun in a subfolder is found only by its `.project_root` file.
"""

import hashlib
import os
import re
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from codemem.model.records import History, Record, ToolCall, ToolResult, WorkContext
from codemem.parsing.prompts import without_spans
from codemem.sources.transcripts.document import Document
from codemem.sources.transcripts.fields import (
    Fields,
    capped,
    content_at,
    object_at,
    objects_at,
    text_at,
    time_at,
    value_at,
)
from codemem.sources.transcripts.homes import Session, files_in, folder_from, head_of, root_among
from codemem.sources.transcripts.parts import prompt, prose, tool_result

NAME = "Gemini CLI"

_FINISHED = ("success", "error", "cancelled")
_NOT_HUMAN = re.compile(
    r"/[a-z][\w:-]{0,40}(?:\s|$)|<(?:session_context|hook_context|state_snapshot)>|Please continue\.$"
    r"|[^\n]{0,200} You have one final chance to complete the task"
)
_AFTER_SUMMARY = "Got it. Thanks for the additional context!"
_ATTACHMENTS = "--- Content from referenced files ---"
_WORKSPACE = re.compile(r"<session_context>.{0,2000}?Workspace Directories:\W{0,9}?- ([^\n]+)", re.DOTALL)
_UNTRUSTED = re.compile(r"(?:Output too large\.[^\n]{0,1200}\n)?<untrusted_context[^>\n]{0,100}>\n")
_SHELL_FOOTER = re.compile(r"\n(?:Exit Code: (-?\d{1,9})|(Signal: )|Background PIDs: |Process Group PGID: )")
_PROJECT_HASH = re.compile(rb'"projectHash": ?"([0-9a-f]{64})"')
_FOOTER_CHARS = 200


def matches(document: Document) -> bool:
    header = _header(document)
    return bool(text_at(header, "sessionId")) and (
        "projectHash" in header or any(m.get("type") == "gemini" for m in objects_at(header, "messages"))
    )


def read(document: Document) -> Iterator[History]:
    header = _header(document)
    rows = document.rows() if document.first_rows else [header]
    yield History(text_at(header, "sessionId"), _records(_messages(rows), header), agent="gemini-cli")


def sessions(roots: Sequence[Path]) -> Iterator[Session]:
    """A project's folder is named by a hash of its root, or by a short name with the root in a marker."""
    hashed = {_project_hash(str(root)): str(root) for root in roots}
    for project in sorted((folder_from("GEMINI_CLI_HOME", "") / ".gemini" / "tmp").glob("*")):
        marked = os.fsdecode(head_of(project / ".project_root")).strip()
        for path in files_in(project, "chats/**/*.json", "chats/**/*.jsonl"):
            found = _PROJECT_HASH.search(head_of(path))
            named = hashed.get(project.name) or hashed.get(found[1].decode() if found else "")
            yield Session(path, named or marked)


def _project_hash(root: str) -> str:
    return hashlib.sha256(root.encode(errors="replace")).hexdigest()


def _header(document: Document) -> Fields:
    return document.first_rows[0] if document.first_rows else object_at(document.value)


def _messages(rows: Iterable[Fields]) -> Iterator[Fields]:
    for row in rows:
        yield from objects_at(row, "messages") or objects_at(row, "$set", "messages") or [row]


def _records(messages: Iterator[Fields], header: Fields) -> Iterator[Record]:
    """What `$rewindTo` takes out of the chat was still done, and the row does not say if files went back."""
    project, is_subagent = text_at(header, "projectHash"), header.get("kind") == "subagent"
    root = _root_among(content_at(header, "directories").split("\n"), project)
    yield WorkContext(cwd=root, is_delegated=is_subagent)
    seen: set[tuple[str, str]] = set()
    for number, message in enumerate(messages):
        workspace = None if root else _WORKSPACE.match(content_at(message, "content"))
        if workspace and (root := _root_among([workspace[1]], project)):
            yield WorkContext(cwd=root)
        for part, records in _parts(message):
            # A message is written again whenever it gains something.
            key = text_at(message, "id") or str(number), part
            if not records or key in seen:
                continue
            seen.add(key)
            arguments = records[0].arguments.values() if isinstance(records[0], ToolCall) else ()
            if not root and (root := _root_among(arguments, project)):
                yield WorkContext(cwd=root)
            yield from records


def _parts(message: Fields) -> Iterator[tuple[str, list[Record]]]:
    time = time_at(message, "timestamp")
    text = _without_hooks(content_at(message, "content") or content_at(message, "parts")).strip()
    if message.get("type") == "user" and not _NOT_HUMAN.match(text):
        yield "text", [*prompt(text.partition(_ATTACHMENTS)[0], time)]
    elif message.get("type") in ("gemini", "model") and text != _AFTER_SUMMARY:
        thoughts = "\n".join(text_at(thought, "description") for thought in objects_at(message, "thoughts"))
        yield "thoughts", [*prose(thoughts, time)]
        yield "text", [*prose(text, time)]
        for index, call in enumerate(objects_at(message, "toolCalls")):
            if call.get("status", "success") in _FINISHED:
                yield text_at(call, "id") or str(index), _exchange(call, time)


def _exchange(fields: Fields, time: int | None) -> list[Record]:
    call = ToolCall(text_at(fields, "name"), object_at(fields, "args"), text_at(fields, "id"))
    if fields.get("status") == "cancelled":
        return []
    if call.tool == "complete_task" and fields.get("status") == "success":
        report = value_at(call.arguments, "result")
        return [*prose(text_at(report) or text_at(report, "response"), time)] or [call]
    responses = [object_at(part, "functionResponse", "response") for part in objects_at(fields, "result")]
    text = "".join(text_at(response, "output") or text_at(response, "error") for response in responses)
    text = _unwrapped(text)
    if call.tool == "run_shell_command" and text.startswith("Output: "):
        return [call, _shell_result(text.removeprefix("Output: "), call.id)]
    original = text_at(fields, "resultDisplay", "originalContent")
    return [call, tool_result(text, call.id, is_error=fields.get("status") == "error", original=original)]


def _without_hooks(text: str) -> str:
    return without_spans(text, "<hook_context>", "</hook_context>")


def _unwrapped(text: str) -> str:
    """A hook's words follow the result. Their own brackets are escaped, so the last tag is theirs."""
    while text.endswith("</hook_context>") and (start := text.rfind("\n\n<hook_context>")) >= 0:
        text = text[:start]
    opening = _UNTRUSTED.match(text)
    return text[opening.end() :].partition("\n</untrusted_context>")[0] if opening else text


def _shell_result(text: str, call_id: str) -> ToolResult:
    """The newer footer names an exit code only when it is not 0."""
    footers = list(_SHELL_FOOTER.finditer(text, max(0, len(text) - _FOOTER_CHARS)))
    ended_well = bool(footers) and not any(footer[2] for footer in footers)
    code = next((int(footer[1]) for footer in footers if footer[1]), 0 if ended_well else None)
    return ToolResult(capped(text[: footers[0].start()] if footers else text), call_id, code)


def _root_among(values: Iterable[object], project: str) -> str:
    return root_among(values, lambda folder: _project_hash(folder) == project)
