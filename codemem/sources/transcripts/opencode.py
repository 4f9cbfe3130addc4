"""OpenCode's sessions, as `opencode export` prints them and as its database holds them.

The JSON files of its older versions are not read.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import takewhile
from pathlib import Path

from codemem.errors import InvalidInput
from codemem.model.records import History, Record, ToolCall, ToolResult, WorkContext
from codemem.sources.transcripts import opencode_database
from codemem.sources.transcripts.document import Document
from codemem.sources.transcripts.fields import (
    Fields,
    capped,
    integer_at,
    object_at,
    objects_at,
    text_at,
    time_at,
    value_at,
)
from codemem.sources.transcripts.homes import Session, files_in, folder_from
from codemem.sources.transcripts.parts import prompt, prose, refusal, tool_result

NAME = "OpenCode"

_QUOTED = re.compile(r'"((?:[^"\\]++|\\"?)*+)"')
_LISTED_LINE = re.compile(r"^(\d{1,7})[:|](?: |$)(.*)", re.MULTILINE)
_AFTER_LISTING = re.compile(r"^</(?:content|file)>", re.MULTILINE)


def matches(document: Document) -> bool:
    session = object_at(document.value, "info")
    is_session = text_at(session, "id").startswith("ses") or bool(
        session.get("id") and "directory" in session
    )
    messages = value_at(document.value, "messages")
    return is_session and isinstance(messages, list) and all("parts" in each for each in objects_at(messages))


def read(document: Document) -> Iterator[History]:
    session, messages = object_at(document.value, "info"), objects_at(document.value, "messages")
    yield History(text_at(session, "id"), _records(session, messages), agent="opencode")


def sessions(roots: Sequence[Path]) -> Iterator[Session]:
    for database in files_in(folder_from("XDG_DATA_HOME", ".local/share") / "opencode", "opencode*.db"):
        try:
            yield from (Session(database / name, cwd) for name, cwd in opencode_database.listed(database))
        except InvalidInput:
            # Whose sessions it holds is unknown. Reading it reports the cause, and stops no other agent's.
            yield from (Session(database / "sessions", str(root)) for root in roots[:1])


def exported(database: Path, name: str) -> bytes | None:
    return opencode_database.exported(database, name) if database.match("opencode*.db") else None


def _records(session: Fields, messages: list[Fields]) -> Iterator[Record]:
    context = WorkContext(cwd=text_at(session, "directory"), is_delegated=bool(text_at(session, "parentID")))
    yield context
    revert = object_at(session, "revert")
    for message in messages:
        info, parts = object_at(message, "info"), objects_at(message, "parts")
        time = time_at(info, "time", "created")
        # `/undo` puts the files back at once, but removes the messages only at the next prompt.
        is_undone = bool(revert) and info.get("id") == revert.get("messageID")
        if info.get("role") == "user":
            yield from prompt(_typed(parts), time)
        elif info.get("summary") is not True:
            if is_undone:
                parts = [
                    *takewhile(lambda part: part.get("id") != revert.get("partID", part.get("id")), parts)
                ]
            # Only the last message can still change.
            for part in takewhile(_has_ended, parts) if message is messages[-1] else parts:
                yield from _reply(part, time)
        if is_undone:
            yield context  # A history that is merely shorter would not replace the stored one.
            return


def _typed(parts: list[Fields]) -> str:
    """`opencode run` puts quotes around an argument that has a space."""
    texts = (text_at(part, "text") for part in parts if part.get("type") == "text" and _is_spoken(part))
    return "\n".join(
        quoted[1].replace('\\"', '"') if (quoted := _QUOTED.fullmatch(text.strip())) else text
        for text in texts
    )


def _is_spoken(part: Fields) -> bool:
    return not (part.get("synthetic") or part.get("ignored"))


def _has_ended(part: Fields) -> bool:
    if part.get("type") == "tool":
        return text_at(part, "state", "status") in ("completed", "error")
    return "start" not in object_at(part, "time") or "end" in object_at(part, "time")


def _reply(part: Fields, time: int | None) -> Sequence[Record]:
    if part.get("type") == "tool":
        return _exchange(part) if _has_ended(part) else []
    is_said = part.get("type") in ("text", "reasoning") and _is_spoken(part)
    return prose(text_at(part, "text"), time) if is_said else []


def _exchange(part: Fields) -> tuple[ToolCall, ToolResult]:
    state = object_at(part, "state")
    call = ToolCall(text_at(part, "tool"), object_at(state, "input"), text_at(part, "callID"))
    output = text_at(state, "output")
    if state.get("status") == "error":
        return call, refusal(text_at(state, "error"), call.id)
    if call.tool == "bash":
        return call, ToolResult(capped(output), call.id, integer_at(state, "metadata", "exit"))
    if call.tool == "read" and (lines := _LISTED_LINE.findall(_AFTER_LISTING.split(output, 1)[0])):
        output = "\n".join(f"{int(number)}\t{line}" for number, line in lines)
        if value_at(state, "metadata", "truncated"):
            call = replace(call, arguments={**call.arguments, "limit": len(lines)})
    if call.tool == "write" and isinstance(existed := value_at(state, "metadata", "exists"), bool):
        output = f"{'The file has been updated' if existed else 'File created'}. {output}"
    return call, tool_result(output, call.id)
