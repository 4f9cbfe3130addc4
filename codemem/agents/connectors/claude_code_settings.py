"""Claude Code: hooks and permissions in `settings.json`, and the MCP server in a file of its own."""

import os
from pathlib import Path

from codemem.agents.connectors.claude_code import AGENT, EVENTS
from codemem.agents.setup.approvals import AllowRules
from codemem.agents.setup.hooks import Hooks
from codemem.agents.setup.part import Part
from codemem.agents.setup.plugin import Plugin
from codemem.agents.setup.servers import READ_ONLY_TOOLS, Server


def parts(root: Path | None) -> list[Part]:
    if root:
        folder, servers = root / ".claude", root / ".mcp.json"
    else:
        folder = AGENT.home()
        servers = (folder if os.environ.get("CLAUDE_CONFIG_DIR") else Path.home()) / ".claude.json"
    settings = folder / "settings.json"
    return [
        Hooks(settings, AGENT.name, EVENTS),
        Server(servers, "mcpServers", {"type": "stdio"}),
        AllowRules(settings, [f"mcp__codemem__{tool}" for tool in READ_ONLY_TOOLS]),
        Plugin(settings),
    ]
