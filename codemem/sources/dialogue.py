"""What passes between the person and the agent inside tool calls: refusals, answers and plans."""

import json
import re

from codemem.model.events import Interjected, Planned
from codemem.model.records import ToolCall, ToolResult
from codemem.sources.editor import text_of

_REFUSAL = ("The user doesn't want to ", "The user rejected ", "The user denied ")
_REASON = re.compile(
    r"(?:the user said|following (?:reason for the rejection|feedback)):\s{0,4}(?:<feedback>)?(.{1,4000})",
    re.DOTALL,
)
_AFTER_REASON = re.compile(r"</feedback>|\n\nNote: The user's next message")
_ANSWERS = ("User has answered your question", "Your questions have been answered")
_ANSWER = re.compile(
    r'"([^"\n]{0,400}(?:"[^"\n=]{0,200}){0,6}?)"="(.{1,2000}?)"(?=, "|\. You can| user notes|$)', re.DOTALL
)
_PLAN_TOOLS = ("exitplanmode", "exit_plan_mode")
_SCANNED_CHARS = 8_000


def dialogue_in(call: ToolCall, result: ToolResult | None) -> list[Interjected | Planned]:
    text = result.text[:_SCANNED_CHARS].removeprefix("Error: ") if result else ""
    if text.startswith(_REFUSAL):
        reason = _REASON.search(text)
        words = _AFTER_REASON.split(reason[1])[0].strip() if reason else ""
        return [Interjected(words, refused=_proposal(call))]
    if text.startswith(_ANSWERS):
        offered = json.dumps(call.arguments, ensure_ascii=False, default=str)
        return [
            Interjected(answer, question=question, is_choice=f'"label": "{answer}"' in offered)
            for question, answer in _ANSWER.findall(text)
        ]
    plan = text_of(call.arguments, "plan") if call.tool.lower() in _PLAN_TOOLS else ""
    return [Planned(plan)] if plan else []


def _proposal(call: ToolCall) -> str:
    if path := text_of(call.arguments, "file_path", "path", "notebook_path"):
        return f"an edit to {path.replace(chr(92), '/').rpartition('/')[2]}" if _writes(call) else call.tool
    if command := text_of(call.arguments, "command", "cmd"):
        return f"`{command.strip().partition(chr(10))[0][:100]}`"
    return "the plan" if call.tool.lower() in _PLAN_TOOLS else call.tool


def _writes(call: ToolCall) -> bool:
    return any(name in call.arguments for name in ("new_string", "content", "edits", "new_source", "diff"))
