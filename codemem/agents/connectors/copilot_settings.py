"""Copilot CLI: hooks in a file of their own, and the MCP server, whose read-only tools it runs unasked."""

from pathlib import Path

from codemem.agents.connectors.copilot import AGENT, EVENTS
from codemem.agents.setup.flat_hooks import FlatHooks
from codemem.agents.setup.jsonc import Jsonc, switches
from codemem.agents.setup.part import Data, Part
from codemem.agents.setup.program import shell_here
from codemem.agents.setup.servers import NAME, Server, list_in

# Copilot denies the tool call if a hook fails, as one does whose program is gone.
_NEVER_FAILING = {"bash": ("", " || true"), "powershell": ("try { ", " } catch {}; exit 0")}


def parts(root: Path | None) -> list[Part]:
    folder = root / ".github" if root else AGENT.home()
    hooks, servers = folder / "hooks" / "codemem.json", folder / ("mcp.json" if root else "mcp-config.json")
    settings = [folder / "copilot" / "settings.json"] if root else []
    settings.append(AGENT.home() / "settings.json")
    shell = shell_here("powershell")
    key = "bash" if shell == "sh" else "powershell"
    return [
        Jsonc(hooks, [FlatHooks(hooks, AGENT.name, EVENTS, shell, key, _NEVER_FAILING[key])], _switched_off),
        Jsonc(servers, [Server(servers, "mcpServers", {"type": "stdio"})]),
        *(part for path in settings for part in switches(path, _switched_off)),
    ]


def _switched_off(data: Data) -> str:
    if data.get("disableAllHooks") is True:
        return "disableAllHooks is true"
    return "disabledMcpServers names codemem" if NAME in list_in(data, "disabledMcpServers") else ""
