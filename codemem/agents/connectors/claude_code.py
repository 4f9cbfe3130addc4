"""Claude Code: its events, and how its hooks are read and answered."""

from collections.abc import Sequence
from pathlib import Path

from codemem.agents.connectors.agent import Agent, folder_from
from codemem.agents.hook.call import Event
from codemem.agents.hook.dialect import Dialect, write_reply

_NAME = "claude-code"
_SHELLS, _FILE_TOOLS = ("Bash", "PowerShell"), ("Read", "Edit", "MultiEdit", "Write", "NotebookEdit")
EVENTS = (
    Event("SessionStart", "start"),
    Event("SubagentStart", "start"),
    Event("UserPromptSubmit", "prompt"),
    Event("PreToolUse", "before_tool", "|".join(_SHELLS)),
    Event("PostToolUse", "after_tool", "|".join(_SHELLS + _FILE_TOOLS)),
    Event("PostToolUseFailure", "after_tool", "|".join(_SHELLS)),
    Event("Stop", "stop"),
    Event("SessionEnd", "stop"),
)


def _home() -> Path:
    return folder_from("CLAUDE_CONFIG_DIR", "~/.claude")


def _with_subagents(_session_id: str, named: Sequence[Path]) -> list[Path]:
    own = (sorted((each.parent / each.stem / "subagents").glob("**/agent-*.jsonl")) for each in named)
    return [*named, *(path for paths in own for path in paths)]


AGENT = Agent(
    _NAME,
    "claude",
    _home,
    next_step="Restart Claude Code.",
    next_step_in_project="Restart Claude Code, and approve the codemem server when it asks.",
    read=Dialect({event.name: event.moment for event in EVENTS}, _SHELLS, _FILE_TOOLS).read,
    write=write_reply,
    transcripts=_with_subagents,
)
