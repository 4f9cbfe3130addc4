"""Gemini CLI: hooks and the MCP server in `settings.json`, and a policy that approves the read-only tools."""

from collections.abc import Sequence
from pathlib import Path

from codemem.agents.connectors.gemini import AGENT, EVENTS
from codemem.agents.hook.dialect import value_at
from codemem.agents.setup.hooks import TIMEOUT_SECONDS, Hooks, places
from codemem.agents.setup.jsonc import Jsonc, switches
from codemem.agents.setup.own_file import OwnFile
from codemem.agents.setup.part import Data, Part
from codemem.agents.setup.program import shell_here
from codemem.agents.setup.servers import NAME, Server, list_in

# Gemini keeps what looks like a secret from a server, unless it is named.
_SECRETS = ("CODEMEM_URL", "CODEMEM_API_KEY", "CODEMEM_EMBEDDING_URL", "CODEMEM_EMBEDDING_API_KEY")


class _Hooks(Hooks):
    def add(self, data: Data, program: Sequence[str]) -> None:
        """Gemini takes the error text of a hook that cannot start for an order to block, so there is none."""
        super().add(data, program)
        for handler in (place.handler for place in places(data) if place.is_ours):
            handler["command"] += " 2>/dev/null" if self.shell == "sh" else " 2>$null"
            handler.setdefault("name", NAME)


def parts(root: Path | None) -> list[Part]:
    path = (root / ".gemini" if root else AGENT.home()) / "settings.json"
    hooks = _Hooks(path, AGENT.name, EVENTS, 1000 * TIMEOUT_SECONDS, shell_here("powershell"))
    server = Server(path, "mcpServers", {"env": {name: f"${{{name}}}" for name in _SECRETS}})
    # Gemini reads no policies from a repository.
    policy = OwnFile(
        AGENT.home() / "policies" / "codemem.toml", Path(__file__).with_name("gemini_policy.toml")
    )
    return [
        Jsonc(path, [hooks, server], _switched_off),
        *([] if root else [policy]),
        *switches(AGENT.home() / "mcp-server-enablement.json", _server_switched_off),
    ]


def _switched_off(data: Data) -> str:
    hooks, servers = data.get("hooksConfig"), data.get("mcp")
    settings = {
        "hooksConfig.enabled is false": value_at(hooks, "enabled") is False,
        "hooksConfig.disabled names codemem": NAME in list_in(hooks, "disabled"),
        "mcp.excluded names codemem": NAME in list_in(servers, "excluded"),
        "mcp.allowed leaves out codemem": NAME not in (list_in(servers, "allowed") or [NAME]),
    }
    return next((setting for setting, is_set in settings.items() if is_set), "")


def _server_switched_off(data: Data) -> str:
    return "codemem.enabled is false" if value_at(data.get(NAME), "enabled") is False else ""
