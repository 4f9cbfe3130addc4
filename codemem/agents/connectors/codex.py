"""Codex: hooks in `hooks.json`, and the MCP server and the hooks' trust in `config.toml`."""

from collections.abc import Sequence
from dataclasses import fields, replace
from pathlib import Path

from codemem.agents.connectors.agent import Agent, folder_from
from codemem.agents.hook.dialect import Dialect, write_reply
from codemem.agents.setup.hooks import Event, Hooks
from codemem.agents.setup.part import Data, Part, Presence, object_at
from codemem.agents.setup.program import shell_here
from codemem.agents.setup.servers import NAME, READ_ONLY_TOOLS, Server
from codemem.settings import Settings

_NAME = "codex"
_EVENTS = (
    Event("SessionStart", "start"),
    Event("SubagentStart", "start"),
    Event("UserPromptSubmit", "prompt"),
    Event("PreToolUse", "before_tool", "Bash"),
    Event("PostToolUse", "after_tool", "Bash|apply_patch"),
    Event("SubagentStop", "stop"),
    Event("Stop", "stop"),
    Event("SessionEnd", "stop", timeout=3),
)
_MODEL_CACHE = ("HF_HOME", "HF_HUB_CACHE", "HF_HUB_OFFLINE", "XDG_CACHE_HOME")
_START_SECONDS = 30
_HOOK_SWITCHES = ("hooks", "codex_hooks")
# Without it, a server that takes over a second misses the first request. The odd value marks it as ours.
_GRACE, _GRACE_MS = "mcp_optional_startup_grace_ms", 10_001
_GRACE_NOTE = f"Unless you have set {_GRACE}, it now waits up to 10 s for MCP servers to start."


class _Config(Server):
    def add(self, data: Data, program: Sequence[str]) -> None:
        """A mode that the user has set for all of the server's tools holds for the read-only ones too."""
        has_mode = "default_tools_approval_mode" in object_at(object_at(data, self.table), NAME)
        options = {key: value for key, value in self.options.items() if not (has_mode and key == "tools")}
        Server(self.path, self.table, options).add(data, program)
        data.setdefault(_GRACE, _GRACE_MS)

    def remove(self, data: Data) -> None:
        super().remove(data)
        if data.get(_GRACE) == _GRACE_MS:
            del data[_GRACE]

    def presence(self, data: Data) -> Presence:
        presence, features = super().presence(data), object_at(data, "features")
        off = (f"features.{name} is false" for name in _HOOK_SWITCHES if features.get(name) is False)
        return replace(presence, disabled=next(off, presence.disabled))


def _home() -> Path:
    return folder_from("CODEX_HOME", "~/.codex")


def _parts(root: Path | None) -> list[Part]:
    from codemem.agents.setup.trust import Trust  # A hook loads this file too, and must start fast.

    folder = root / ".codex" if root else _home()
    # Codex gives a server only the variables that are named.
    variables = [*(f"CODEMEM_{field.name.upper()}" for field in fields(Settings)), "CODEMEM_REPO"]
    options = {
        "env_vars": [*variables, *_MODEL_CACHE],
        "startup_timeout_sec": _START_SECONDS,
        "tools": {tool: {"approval_mode": "approve"} for tool in READ_ONLY_TOOLS},
    }
    # It runs hooks in the session's shell, and in cmd.exe only if it finds no PowerShell.
    hooks = Hooks(folder / "hooks.json", _NAME, _EVENTS, shell=shell_here("powershell or cmd"))
    return [
        hooks,
        _Config(folder / "config.toml", "mcp_servers", options),
        Trust(_home() / "config.toml", hooks),
    ]


AGENT = Agent(
    _NAME,
    "codex",
    _home,
    _parts,
    next_step=f"Restart Codex, and trust the hooks with /hooks: it skips them until then.\n{_GRACE_NOTE}",
    next_step_in_project=f"Restart Codex, trust the project, and trust the hooks with /hooks.\n{_GRACE_NOTE}",
    read=Dialect({event.name: event.moment for event in _EVENTS}, ["Bash"], ["apply_patch"]).read,
    write=write_reply,
)
