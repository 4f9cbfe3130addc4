"""Codex: hooks in `hooks.json`, and the MCP server and the hooks' trust in `config.toml`.

Trust is filed under each hook's position in the user's own file, so that file is edited even for a project.
"""

from collections.abc import Sequence
from dataclasses import fields, replace
from pathlib import Path

from codemem.agents.connectors.codex import AGENT, EVENTS, GRACE
from codemem.agents.setup.hooks import Hooks
from codemem.agents.setup.part import Data, Part, Presence, object_at
from codemem.agents.setup.program import shell_here
from codemem.agents.setup.servers import NAME, READ_ONLY_TOOLS, Server
from codemem.agents.setup.trust import Trust
from codemem.settings import Settings

_MODEL_CACHE = ("HF_HOME", "HF_HUB_CACHE", "HF_HUB_OFFLINE", "XDG_CACHE_HOME")
_START_SECONDS = 30
_HOOK_SWITCHES = ("hooks", "codex_hooks")
# Without it, a server that takes over a second misses the first request. The odd value marks it as ours.
_GRACE_MS = 10_001


class _Config(Server):
    def add(self, data: Data, program: Sequence[str]) -> None:
        """A mode that the user has set for all of the server's tools holds for the read-only ones too."""
        has_mode = "default_tools_approval_mode" in object_at(object_at(data, self.table), NAME)
        options = {key: value for key, value in self.options.items() if not (has_mode and key == "tools")}
        Server(self.path, self.table, options).add(data, program)
        data.setdefault(GRACE, _GRACE_MS)

    def remove(self, data: Data) -> None:
        super().remove(data)
        if data.get(GRACE) == _GRACE_MS:
            del data[GRACE]

    def presence(self, data: Data) -> Presence:
        presence, features = super().presence(data), object_at(data, "features")
        off = (f"features.{name} is false" for name in _HOOK_SWITCHES if features.get(name) is False)
        return replace(presence, disabled=next(off, presence.disabled))


def parts(root: Path | None) -> list[Part]:
    folder = root / ".codex" if root else AGENT.home()
    # Codex gives a server only the variables that are named.
    variables = [*(f"CODEMEM_{field.name.upper()}" for field in fields(Settings)), "CODEMEM_REPO"]
    options = {
        "env_vars": [*variables, *_MODEL_CACHE],
        "startup_timeout_sec": _START_SECONDS,
        "tools": {tool: {"approval_mode": "approve"} for tool in READ_ONLY_TOOLS},
    }
    # It runs hooks in the session's shell, and in cmd.exe only if it finds no PowerShell.
    hooks = Hooks(folder / "hooks.json", AGENT.name, EVENTS, shell=shell_here("powershell or cmd"))
    return [
        hooks,
        _Config(folder / "config.toml", "mcp_servers", options),
        Trust(AGENT.home() / "config.toml", hooks),
    ]
