"""OpenCode: a plugin that calls the hook, and the MCP server in `opencode.json`."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from codemem.agents.connectors.opencode import AGENT
from codemem.agents.setup.jsonc import Jsonc
from codemem.agents.setup.own_file import OwnFile
from codemem.agents.setup.part import Data, Part, Presence
from codemem.agents.setup.servers import NAME, READ_ONLY_TOOLS, Server

_SETTINGS = ("opencode.jsonc", "opencode.json")


class _Settings(Jsonc):
    """OpenCode puts a `$schema` first in a file that has none. In a file of codemem's it stands last."""

    def add(self, data: Data, program: Sequence[str]) -> None:
        is_new = not data
        super().add(data, program)
        if is_new:
            data["$schema"] = "https://opencode.ai/config.json"

    def remove(self, data: Data) -> None:
        was_new = list(data)[:1] == ["mcp"]
        super().remove(data)
        if was_new and list(data) == ["$schema"]:
            data.clear()


@dataclass(frozen=True)
class _Permissions:
    """The last rule that fits wins, so none is put after the user's own for codemem, or a denial of all."""

    path: Path
    tools = tuple(f"{NAME}_{tool}" for tool in READ_ONLY_TOOLS)

    def add(self, data: Data, program: Sequence[str]) -> None:
        rules = data.setdefault("permission", {})  # It may also be one word, for all tools.
        is_open = isinstance(rules, dict) and rules.get("*") != "deny"
        if is_open and not any(key.startswith(NAME) and "*" in key for key in rules):
            rules.update({tool: "allow" for tool in self.tools if tool not in rules})

    def remove(self, data: Data) -> None:
        if (rules := data.get("permission")) and isinstance(rules, dict):
            for tool in self.tools:
                if rules.get(tool) == "allow":
                    del rules[tool]
            if not rules:
                del data["permission"]

    def presence(self, data: Data) -> Presence:
        return Presence()


def parts(root: Path | None) -> list[Part]:
    folder = root / ".opencode" if root else AGENT.home()
    path = _settings_file([each / name for each in filter(None, [root, folder]) for name in _SETTINGS])
    return [
        OwnFile(folder / "plugins" / "codemem.js", Path(__file__).with_name("opencode_plugin.js")),
        _Settings(path, [Server(path, "mcp", {"type": "local"}, has_args=False), _Permissions(path)]),
    ]


def _settings_file(paths: Sequence[Path]) -> Path:
    """OpenCode merges them all. This is the one that has codemem, or else one that is there."""
    present = [path for path in paths if path.is_file()]
    for path in present:
        with suppress(OSError):
            if f'"{NAME}"'.encode() in path.read_bytes():
                return path
    return next(iter(present), paths[-1])
