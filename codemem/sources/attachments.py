"""What the agent has attached to its work by codemem's own `remember`. The transcript carries it there."""

import re

from codemem.model.episodes import AgentNote
from codemem.model.records import ToolCall, ToolResult
from codemem.sources.editor import text_of

MAX_CHARS = 800
ATTACHED = "Kept as your own words"
"""The tool's answer, which shows that the call was neither denied nor refused. It must not change."""
# Each agent puts the server's name before the tool's in its own way.
_REMEMBER = re.compile(r"(?:.{0,80}codemem[\W_]{1,2})?remember")


def attached_in(call: ToolCall, result: ToolResult | None) -> list[AgentNote]:
    if not (result and _REMEMBER.fullmatch(call.tool) and ATTACHED in result.text):
        return []
    text, kind = (text_of(call.arguments, "text") or "").strip()[:MAX_CHARS], call.arguments.get("attach")
    return [AgentNote(kind, text)] if text and (kind == "cause" or kind == "lesson") else []
