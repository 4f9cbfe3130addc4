"""OpenCode: its events, and how its hooks are read and answered."""

import os
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from codemem.agents.connectors.agent import Agent, folder_from
from codemem.agents.hook.call import Call, Fields, Moment
from codemem.agents.hook.dialect import Dialect, folder_of, text_at

_MOMENTS: dict[str, Moment] = {
    "session.start": "start",
    "session.compacted": "compaction",
    "chat.message": "prompt",
    "tool.execute.before": "before_tool",
    "tool.execute.after": "after_tool",
    "session.idle": "stop",
}
_DIALECT = Dialect(_MOMENTS, ["bash"], ["read", "edit", "write", "apply_patch"])


def _home() -> Path:
    return folder_from("OPENCODE_CONFIG_DIR", str(folder_from("XDG_CONFIG_HOME", "~/.config") / "opencode"))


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
    next_step="Restart OpenCode.",
    next_step_in_project="Restart OpenCode.",
    read=_read,
    write=lambda _call, reply: {name: text for name, text in reply._asdict().items() if text},
)
