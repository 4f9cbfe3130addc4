"""Claude Code: hooks and permissions in `settings.json`, and the MCP server in a file of its own."""

import os
from collections.abc import Sequence
from pathlib import Path

from codemem.agents.connectors.agent import Agent, folder_from
from codemem.agents.hook.dialect import Dialect, write_reply
from codemem.agents.setup.approvals import AllowRules
from codemem.agents.setup.hooks import Event, Hooks
from codemem.agents.setup.part import Part
from codemem.agents.setup.plugin import Plugin
from codemem.agents.setup.servers import READ_ONLY_TOOLS, Server

_NAME = "claude-code"
_SHELLS, _FILE_TOOLS = ("Bash", "PowerShell"), ("Read", "Edit", "MultiEdit", "Write", "NotebookEdit")
_EVENTS = (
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


def _parts(root: Path | None) -> list[Part]:
    if root:
        folder, servers = root / ".claude", root / ".mcp.json"
    else:
        folder = _home()
        servers = (folder if os.environ.get("CLAUDE_CONFIG_DIR") else Path.home()) / ".claude.json"
    settings = folder / "settings.json"
    return [
        Hooks(settings, _NAME, _EVENTS),
        Server(servers, "mcpServers", {"type": "stdio"}),
        AllowRules(settings, [f"mcp__codemem__{tool}" for tool in READ_ONLY_TOOLS]),
        Plugin(settings),
    ]


def _with_subagents(_session_id: str, named: Sequence[Path]) -> list[Path]:
    own = (sorted((each.parent / each.stem / "subagents").glob("**/agent-*.jsonl")) for each in named)
    return [*named, *(path for paths in own for path in paths)]


AGENT = Agent(
    _NAME,
    "claude",
    _home,
    _parts,
    next_step="Restart Claude Code.",
    next_step_in_project="Restart Claude Code, and approve the codemem server when it asks.",
    read=Dialect({event.name: event.moment for event in _EVENTS}, _SHELLS, _FILE_TOOLS).read,
    write=write_reply,
    transcripts=_with_subagents,
)
