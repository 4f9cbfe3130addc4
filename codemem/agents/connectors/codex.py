"""Codex: its events, and how its hooks are read and answered."""

from pathlib import Path

from codemem.agents.connectors.agent import Agent, folder_from
from codemem.agents.hook.call import Event
from codemem.agents.hook.dialect import Dialect, write_reply

_NAME = "codex"
EVENTS = (
    Event("SessionStart", "start"),
    Event("SubagentStart", "start"),
    Event("UserPromptSubmit", "prompt"),
    Event("PreToolUse", "before_tool", "Bash"),
    Event("PostToolUse", "after_tool", "Bash|apply_patch"),
    Event("SubagentStop", "stop"),
    Event("Stop", "stop"),
    Event("SessionEnd", "stop", timeout=3),
)
GRACE = "mcp_optional_startup_grace_ms"
_GRACE_NOTE = f"Unless you have set {GRACE}, it now waits up to 10 s for MCP servers to start."


def _home() -> Path:
    return folder_from("CODEX_HOME", "~/.codex")


AGENT = Agent(
    _NAME,
    "codex",
    _home,
    next_step=f"Restart Codex, and trust the hooks with /hooks: it skips them until then.\n{_GRACE_NOTE}",
    next_step_in_project=f"Restart Codex, trust the project, and trust the hooks with /hooks.\n{_GRACE_NOTE}",
    read=Dialect({event.name: event.moment for event in EVENTS}, ["Bash"], ["apply_patch"]).read,
    write=write_reply,
)
