"""Gemini CLI: its events, and how its hooks are read and answered.

Its subagents' events carry no id, so what they are told counts as told to their parent. It shows its model
every `<` and `>` of a hook as an entity, also in a diff.
"""

import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from codemem.agents.connectors.agent import Agent, folder_from
from codemem.agents.hook.call import Call, Event, Fields, Reply
from codemem.agents.hook.dialect import Dialect, folder_of, text_at, write_reply

_NAME = "gemini"
_SHELL, _DELEGATE, _FILE_TOOLS = "run_shell_command", "invoke_agent", ("read_file", "replace", "write_file")
EVENTS = (
    Event("SessionStart", "start"),
    # With the trigger "auto" it comes before every request, whether or not anything is then compressed.
    Event("PreCompress", "compaction", "manual"),
    Event("BeforeAgent", "prompt"),
    Event("BeforeTool", "start", f"^{_DELEGATE}$"),
    Event("AfterTool", "after_tool", f"^({'|'.join([_SHELL, *_FILE_TOOLS])})$"),
    Event("AfterAgent", "stop"),
    Event("SessionEnd", "stop"),
)
_DIALECT = Dialect({event.name: event.moment for event in EVENTS}, [_SHELL], _FILE_TOOLS)
# Context from SessionStart would go before the first prompt, which Gemini then takes for a hook's own text.
_UNHEARD = ("SessionStart", "PreCompress")
_BUILT_IN_AGENTS = ("generalist", "codebase_investigator")  # Another may be on a remote host.
_HOOK_CONTEXT = re.compile(r"<hook_context>[^<]*+</hook_context>")
_WRAPPING = re.compile(r"\A(?:<untrusted_context>\n)?(?:Output: )?|\n</untrusted_context>\Z")
_STATUS = re.compile(r"(?:Exit Code: (?P<code>-?\d{1,10})|(?:Signal|Background PIDs|Process Group PGID): .*)")


def _home() -> Path:
    return folder_from("GEMINI_CLI_HOME", "~") / ".gemini"


def _read(fields: Fields, event: str) -> Call | None:
    call, arguments = _DIALECT.read(fields, event), fields.get("tool_input")
    if call is None or fields.get("trigger") == "auto":
        return None
    if event == "BeforeTool":
        # A subagent has no events of its own, and no id. Its briefing goes into the call that starts it,
        # whose arguments the reply replaces whole, so there must be no others than these.
        name, task = text_at(arguments, "agent_name"), text_at(arguments, "prompt")
        if name not in _BUILT_IN_AGENTS or arguments != {"agent_name": name, "prompt": task}:
            return None
        return replace(call, subagent=f"{name} {text_at(fields, 'timestamp')}", prompt=task)
    if call.command:
        output, exit_code = _result(text_at(fields.get("tool_response"), "llmContent"))
        cwd = folder_of(call, text_at(arguments, "dir_path"))
        return replace(call, cwd=cwd, output=output, exit_code=exit_code)
    return replace(call, prompt=_HOOK_CONTEXT.sub("", call.prompt).strip(), is_heard=event not in _UNHEARD)


def _result(told: str) -> tuple[str, int | None]:
    """Of a command, from what the model is told. That has a line for the exit code unless it is 0."""
    if "Command was cancelled by user" in told[:100]:
        return "", None
    lines, exit_code = _WRAPPING.sub("", told).split("\n"), None
    while len(lines) > 1 and (status := _STATUS.fullmatch(lines[-1])) and exit_code is None:
        exit_code = int(status["code"]) if status["code"] else None
        lines.pop()
    return "\n".join(lines), exit_code


def _write(call: Call, reply: Reply) -> Fields:
    fields = write_reply(call, reply)
    if call.event == "BeforeTool" and reply.context:
        task = {"agent_name": call.subagent.split()[0], "prompt": f"{call.prompt}\n\n{reply.context}"}
        fields["hookSpecificOutput"] = {"hookEventName": call.event, "tool_input": task}
    return fields


def _with_subagents(session_id: str, named: Sequence[Path]) -> list[Path]:
    own = (sorted((each.parent / session_id).glob("*.jsonl")) for each in named)
    return [*named, *(path for paths in own for path in paths)]


AGENT = Agent(
    _NAME,
    "gemini",
    _home,
    next_step="Restart Gemini CLI.",
    next_step_in_project="Restart Gemini CLI, and trust the folder. It asks before it uses codemem's tools.",
    read=_read,
    write=_write,
    transcripts=_with_subagents,
)
