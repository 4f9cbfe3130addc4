"""Claude Code: hooks in `settings.json`, and the MCP server in a file of its own."""

import os
from pathlib import Path

from codemem.agents.setup.agent import Agent, Part
from codemem.agents.setup.hooks import Event, Hooks
from codemem.agents.setup.servers import Server

_EVENTS = (
    Event("SessionStart"),
    Event("UserPromptSubmit"),
    Event("PostToolUse", "Bash"),
    Event("PostToolUseFailure", "Bash"),
    Event("Stop"),
    Event("SessionEnd"),
)


def _parts(root: Path | None) -> list[Part]:
    if root:
        folder, servers = root / ".claude", root / ".mcp.json"
    elif moved := os.environ.get("CLAUDE_CONFIG_DIR"):
        folder = Path(moved).expanduser().absolute()
        servers = folder / ".claude.json"
    else:
        folder, servers = Path.home() / ".claude", Path.home() / ".claude.json"
    return [Hooks(folder / "settings.json", _EVENTS), Server(servers, "mcpServers", {"type": "stdio"})]


CLAUDE_CODE = Agent(
    "claude-code",
    _parts,
    next_step="Restart Claude Code.",
    next_step_in_project="Restart Claude Code, and approve the codemem server when it asks.",
)
