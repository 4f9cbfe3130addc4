"""The dialect of Claude Code's hooks, which other agents speak with their own names for events and tools."""

import json
import os
import re
from collections.abc import Collection, Mapping
from pathlib import Path
from typing import NamedTuple

from codemem.agents.hook.call import Call, Fields, Moment, Reply
from codemem.errors import InvalidInput

_OUTPUT_FIELDS = ("stdout", "stderr", "output", "aggregated_output")
_PATH_FIELDS = ("file_path", "notebook_path", "filePath", "path")
_PATCHED_FILE = re.compile(r"^\*\*\* (?:Update|Delete) File: (.+?)\s*$", re.MULTILINE)


class Dialect(NamedTuple):
    moments: Mapping[str, Moment]
    """By the name of the event."""
    shells: Collection[str]
    file_tools: Collection[str]

    def read(self, fields: Fields, event: str) -> Call | None:
        """An error never quotes the input."""
        if (moment := self.moments.get(event)) is None or is_borrowed(fields):
            return None
        if not (session_id := text_at(fields, "session_id")):
            raise InvalidInput(f"the input of {event} has no session_id")
        cwd, source = Path(text_at(fields, "cwd")).absolute(), text_at(fields, "source")
        named = (text_at(fields, name) for name in ("transcript_path", "agent_transcript_path"))
        tool, arguments = text_at(fields, "tool_name"), fields.get("tool_input")
        exit_code = value_at(fields.get("tool_response"), "exit_code")
        return Call(
            "compaction" if moment == "start" and source in ("compact", "clear") else moment,
            event,
            session_id,
            cwd,
            transcripts=tuple(str(cwd / _expanded(each)) for each in named if each),
            subagent=text_at(fields, "agent_id"),
            is_resumed=source in ("resume", "compact", "fork"),
            prompt=text_at(fields, "prompt"),
            command=text_at(arguments, "command") if tool in self.shells else "",
            output=_output(fields) if tool in self.shells else "",
            exit_code=exit_code if isinstance(exit_code, int) else None,
            paths=paths_in(arguments) if tool in self.file_tools else (),
        )


def write_reply(call: Call, reply: Reply) -> Fields:
    specific = {"hookEventName": call.event, "additionalContext": reply.context}
    fields: Fields = {"hookSpecificOutput": specific} if reply.context else {}
    return fields | ({"systemMessage": reply.notice} if reply.notice else {})


def paths_in(arguments: object) -> tuple[str, ...]:
    """The file that a tool's arguments name, or those that its patch changes."""
    if named := next(filter(None, (text_at(arguments, name) for name in _PATH_FIELDS)), ""):
        return (named,)
    texts = arguments.values() if isinstance(arguments, dict) else [arguments]
    return tuple(path for text in texts if isinstance(text, str) for path in _PATCHED_FILE.findall(text))


def decoded(value: object) -> object:
    """Some agents send an object as JSON text."""
    try:
        found = json.loads(value, strict=False) if isinstance(value, str) else value
    except (ValueError, RecursionError):
        return value
    return found if isinstance(found, dict) else value


def value_at(holder: object, name: str) -> object:
    return holder.get(name) if isinstance(holder, dict) else None


def text_at(holder: object, name: str) -> str:
    return value if isinstance(value := value_at(holder, name), str) else ""


def folder_of(call: Call, named: str) -> Path:
    """Where a command runs that names a folder of its own."""
    return call.cwd / named if os.path.isdir(call.cwd / named) else call.cwd  # noqa: PTH112 (Path's may raise)


def is_borrowed(fields: Fields) -> bool:
    """Cursor and Copilot CLI run Claude Code's hooks too. What they are told there may never be shown."""
    return "cursor_version" in fields or ("timestamp" in fields and "COPILOT_PROJECT_DIR" in os.environ)


def _expanded(path: str) -> Path:
    """A `~name` that is nobody's stays as it is."""
    try:
        return Path(path).expanduser()
    except (RuntimeError, ValueError):
        return Path(path)


def _output(fields: Fields) -> str:
    response = fields.get("tool_response")
    if fields.get("is_interrupt") or value_at(response, "interrupted"):
        return ""
    if isinstance(response, str):
        return response
    parts = (text_at(fields, "error"), *(text_at(response, name) for name in _OUTPUT_FIELDS))
    return "\n".join(filter(None, parts))
