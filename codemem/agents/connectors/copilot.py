"""Copilot CLI: its events, and how its hooks are read and answered."""

import re
from dataclasses import replace
from pathlib import Path

from codemem.agents.connectors.agent import Agent, folder_from
from codemem.agents.hook.call import Call, Event, Fields, Reply
from codemem.agents.hook.dialect import decoded, paths_in, text_at
from codemem.errors import InvalidInput

_NAME = "copilot"
_SHELLS = ("bash", "powershell")
_FILE_TOOLS = ("view", "edit", "create", "apply_patch", "str_replace_editor")
EVENTS = (
    Event("sessionStart", "start"),
    Event("subagentStart", "start"),
    Event("preCompact", "compaction"),
    Event("userPromptSubmitted", "prompt"),
    Event("preToolUse", "before_tool", "|".join(_SHELLS)),
    Event("postToolUse", "after_tool", "|".join(_SHELLS + _FILE_TOOLS)),
    Event("postToolUseFailure", "after_tool", "|".join(_SHELLS)),
    Event("agentStop", "stop"),
    Event("sessionEnd", "stop"),
)
_MOMENTS = {event.name: event.moment for event in EVENTS}
# Context from subagentStart would come back as part of the subagent's prompt, whose event follows at once.
_UNHEARD = ("subagentStart", "preCompact")
_EXIT = re.compile(r"\n?<(?:shellId: \S{1,100} completed|exited) with exit code (-?\d{1,10})>\s*\Z")


def _home() -> Path:
    return folder_from("COPILOT_HOME", "~/.copilot")


def _read(fields: Fields, event: str) -> Call | None:
    # VS Code runs a repository's Copilot hooks too, in another dialect, which names the event.
    if (moment := _MOMENTS.get(event)) is None or "hook_event_name" in fields:
        return None
    if not (session_id := text_at(fields, "parentAgentId") or text_at(fields, "sessionId")):
        raise InvalidInput(f"the input of {event} has no sessionId")
    transcript = text_at(fields, "transcriptPath") or _home() / "session-state" / session_id / "events.jsonl"
    call = Call(
        moment,
        event,
        session_id,
        Path(text_at(fields, "cwd")).absolute(),
        transcripts=(str(transcript),),
        subagent=text_at(fields, "agentId") if "parentAgentId" in fields else "",
        is_resumed=fields.get("source") == "resume",
        is_heard=event not in _UNHEARD,
        prompt=text_at(fields, "prompt"),
    )
    tool, arguments = text_at(fields, "toolName"), decoded(fields.get("toolArgs"))
    if tool not in _SHELLS:
        return replace(call, paths=paths_in(arguments) if tool in _FILE_TOOLS else ())
    output = text_at(fields.get("toolResult"), "textResultForLlm") or text_at(fields, "error")
    if ending := _EXIT.search(output):
        call, output = replace(call, exit_code=int(ending[1])), output[: ending.start()]
    return replace(call, command=text_at(arguments, "command"), output=output)


def _write(_call: Call, reply: Reply) -> list[Fields]:
    """A line of progress is shown to the person, and is no part of the reply."""
    notice = [{"type": "progress", "message": reply.notice}] if reply.notice else []
    return [*notice, *([{"additionalContext": reply.context}] if reply.context else [])]


AGENT = Agent(
    _NAME,
    "copilot",
    _home,
    next_step="Restart Copilot CLI.",
    next_step_in_project="Restart Copilot CLI, and trust the folder.",
    read=_read,
    write=_write,
)
