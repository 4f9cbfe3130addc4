"""Cursor: hooks in `hooks.json`, and the MCP server in `mcp.json`."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from codemem.agents.connectors.cursor import AGENT, EVENTS
from codemem.agents.setup.flat_hooks import FlatHooks
from codemem.agents.setup.jsonc import Jsonc
from codemem.agents.setup.part import Data, Part, Presence
from codemem.agents.setup.program import shell_here
from codemem.agents.setup.servers import NAME, READ_ONLY_TOOLS, Server, list_in


class _Hooks(FlatHooks):
    def presence(self, data: Data) -> Presence:
        """The first release set up the server alone."""
        return found if (found := super().presence(data)).programs else Presence(is_outdated=True)


@dataclass(frozen=True)
class _Allowlist:
    """It is never begun here, as a list in the file overrides the one in Cursor's own settings."""

    path: Path
    entries = tuple(f"{NAME}:{tool}" for tool in READ_ONLY_TOOLS)

    def add(self, data: Data, program: Sequence[str]) -> None:
        if allowed := list_in(data, "mcpAllowlist"):
            allowed += [each for each in self.entries if each not in allowed]

    def remove(self, data: Data) -> None:
        allowed = list_in(data, "mcpAllowlist")
        allowed[:] = [each for each in allowed if each not in self.entries]

    def presence(self, data: Data) -> Presence:
        return Presence()


def parts(root: Path | None) -> list[Part]:
    folder = root / ".cursor" if root else AGENT.home()
    # Cursor does not start a server in the folder that it has open.
    options = {"type": "stdio", "env": {"CODEMEM_REPO": "${workspaceFolder}"}}
    allowlist = _Allowlist(folder / "permissions.json")
    plain: list[Part] = [
        _Hooks(folder / "hooks.json", AGENT.name, EVENTS, shell_here("powershell")),
        Server(folder / "mcp.json", "mcpServers", options),
        *([allowlist] if allowlist.path.is_file() else []),
    ]
    return [Jsonc(part.path, [part]) for part in plain]
