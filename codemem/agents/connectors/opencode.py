"""OpenCode: a plugin that calls the hook, and the MCP server in `opencode.json`."""

import os
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass, replace
from pathlib import Path

from codemem.agents.connectors.agent import Agent, folder_from
from codemem.agents.hook.call import Call, Fields, Moment
from codemem.agents.hook.dialect import Dialect, folder_of, text_at
from codemem.agents.setup.jsonc import Jsonc
from codemem.agents.setup.own_file import OwnFile
from codemem.agents.setup.part import Data, Part, Presence
from codemem.agents.setup.servers import NAME, READ_ONLY_TOOLS, Server

_MOMENTS: dict[str, Moment] = {
    "session.start": "start",
    "session.compacted": "compaction",
    "chat.message": "prompt",
    "tool.execute.before": "before_tool",
    "tool.execute.after": "after_tool",
    "session.idle": "stop",
}
_DIALECT = Dialect(_MOMENTS, ["bash"], ["read", "edit", "write", "apply_patch"])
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


def _home() -> Path:
    return folder_from("OPENCODE_CONFIG_DIR", str(folder_from("XDG_CONFIG_HOME", "~/.config") / "opencode"))


def _parts(root: Path | None) -> list[Part]:
    folder = root / ".opencode" if root else _home()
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


def _read(fields: Fields, event: str) -> Call | None:
    if (call := _DIALECT.read(fields, event)) is None:
        return None
    return replace(
        call,
        cwd=folder_of(call, text_at(fields.get("tool_input"), "workdir")),
        transcripts=tuple(str(each / (call.subagent or call.session_id)) for each in _database()),
        is_heard=call.moment not in ("start", "compaction"),
    )


def _database() -> list[Path]:
    """Each release channel has its own. That of the running program is the one written last."""
    folder = folder_from("XDG_DATA_HOME", "~/.local/share") / "opencode"
    if name := os.environ.get("OPENCODE_DB"):
        return [] if name == ":memory:" else [folder / name]
    written = {}
    for path in (*folder.glob("opencode*.db"), *folder.glob("opencode*.db-wal")):
        with suppress(OSError):
            written[path.stat().st_mtime] = path.with_suffix(".db")
    return [written[max(written)]] if written else []


AGENT = Agent(
    "opencode",
    "opencode",
    _home,
    _parts,
    next_step="Restart OpenCode.",
    next_step_in_project="Restart OpenCode.",
    read=_read,
    write=lambda _call, reply: {name: text for name, text in asdict(reply).items() if text},
)
