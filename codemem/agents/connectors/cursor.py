"""Cursor: its events, and how its hooks are read and answered."""

import re
from dataclasses import replace
from pathlib import Path

from codemem.agents.connectors.agent import Agent
from codemem.agents.hook.call import Call, Event, Fields, Reply
from codemem.agents.hook.dialect import decoded, folder_of, paths_in, text_at, value_at
from codemem.errors import InvalidInput

_NAME = "cursor"
_NEXT_STEP = "Restart Cursor, and check that codemem is switched on in its MCP settings."
_SHELL, _FILE_TOOLS = "Shell", ("Read", "Write")
# preToolUse and subagentStart take no context, and want a permission, which is not codemem's to give.
EVENTS = (
    Event("sessionStart", "start"),
    Event("preCompact", "compaction"),
    Event("beforeSubmitPrompt", "prompt"),
    # Grep too, so that the cards for a prompt come with the first look at the code.
    Event("postToolUse", "after_tool", "|".join([_SHELL, *_FILE_TOOLS, "Grep"])),
    Event("postToolUseFailure", "after_tool", _SHELL),
    Event("subagentStop", "stop"),
    Event("stop", "stop"),
    Event("sessionEnd", "stop"),
)
_MOMENTS = {event.name: event.moment for event in EVENTS}
_HEARD = ("sessionStart", "postToolUse")
_SLASH_BEFORE_DRIVE = re.compile(r"^/(?=[A-Za-z]:/)")


def _home() -> Path:
    return Path.home() / ".cursor"


def _read(fields: Fields, event: str) -> Call | None:
    # A user's hooks run in Cursor's own folder, so without a workspace nothing tells the repository.
    listed = fields.get("workspace_roots")
    roots = [_path(each) for each in listed if isinstance(each, str)] if isinstance(listed, list) else []
    if (moment := _MOMENTS.get(event)) is None or not roots:
        return None
    ids = (text_at(fields, name) for name in ("parent_conversation_id", "conversation_id", "session_id"))
    if not (session_id := next(filter(None, ids), "")):
        raise InvalidInput(f"the input of {event} has no conversation_id")
    named = (text_at(fields, name) for name in ("transcript_path", "agent_transcript_path"))
    call = Call(
        moment,
        event,
        session_id,
        roots[0].absolute(),
        transcripts=tuple(str(_path(each)) for each in named if each),
        subagent=(text_at(fields, "subagent_id") or event) if event == "subagentStop" else "",
        is_heard=event in _HEARD,
        prompt=text_at(fields, "prompt"),
    )
    tool, arguments = text_at(fields, "tool_name"), decoded(fields.get("tool_input"))
    if tool != _SHELL:
        return replace(call, paths=paths_in(arguments) if tool in _FILE_TOOLS else ())
    result = decoded(fields.get("tool_output"))
    exit_code = value_at(result, "exitCode")
    return replace(
        call,
        cwd=folder_of(call, text_at(arguments, "working_directory") or text_at(fields, "cwd")),
        command=text_at(arguments, "command"),
        output=_output(fields, result),
        exit_code=exit_code if isinstance(exit_code, int) else None,
    )


def _path(text: str) -> Path:
    return Path(_SLASH_BEFORE_DRIVE.sub("", text))


def _output(fields: Fields, result: object) -> str:
    if fields.get("is_interrupt") or fields.get("failure_type") == "permission_denied":
        return ""
    streams = (text_at(result, name) for name in ("stdout", "stderr", "output"))
    parts = [result] if isinstance(result, str) else [text_at(fields, "error_message"), *streams]
    return "\n".join(filter(None, parts))


def _write(call: Call, reply: Reply) -> Fields:
    """Cursor shows the person a hook's words only when it blocks."""
    if call.event == "beforeSubmitPrompt":
        return {"continue": True}
    return {"additional_context": reply.context} if reply.context else {}


AGENT = Agent(
    _NAME,
    "cursor",
    _home,
    next_step=_NEXT_STEP,
    next_step_in_project=_NEXT_STEP,
    read=_read,
    write=_write,
    keeps_results=False,
)
