"""Chat messages to the prompts, prose, calls and results that are written inside them."""

import re

from codemem.events import Diffed, Patched
from codemem.parsing.diffs import parse_diffs, strip_diffs
from codemem.records import Message, Prompt, Prose, ToolCall, ToolResult
from codemem.sources.blocks import Fence, has_marker, marked_blocks, shell_fences
from codemem.sources.results import is_wrapped, without_reminders

_SILENT_ROLES = frozenset({"system", "developer"})
_AGENT_ROLES = frozenset({"assistant", "ai", "model", "agent"})
_RESULT_ROLES = frozenset({"tool", "function", "observation"})
_THOUGHT = re.compile(r"(?:THOUGHT:|DISCUSSION\n)\s*")
_DIFF_STARTS = ("diff --git ", "--- ", "Index: ", "diff -", "```diff")
_PRINTS_DIFF = re.compile(r"\bgit [^\n;&|]{0,200}?\b(?:diff|show|log)\b")
_FORMAT_COMPLAINT = re.compile(
    r"(?i)exactly one (?:action|command|bash)|not formatted correctly|format error"
)
_MACHINE_LINE = re.compile(r"\s|Traceback|[\w./-]{1,200}:|[=#/.\[<{\d-]|The file |File |Here's the ")
_HUMAN_WORDS = re.compile(
    r"(?i)\b(?:thanks?|please|i|you|we|my|that|this|it|now|also|next|why|how|what|okay|great|yes|the|fix|add)\b"
    r"(?![./_(-]\w)|[?\u3040-\u9fff]"
)
_OPENING = 300

Part = Prompt | Prose | ToolCall | ToolResult | Patched | Diffed


class Chat:
    """A fenced command is held back until the next message shows whether anything ran it."""

    def __init__(self) -> None:
        self._held: list[Fence] = []
        self._acts_in_fences = False
        self._marks_results = False

    def read(self, message: Message, awaited: bool) -> list[Part]:
        """`awaited` says that some call has no result yet."""
        role, text = message.role.strip().lower(), without_reminders(message.text)
        if role in _SILENT_ROLES:
            return []
        if role in _AGENT_ROLES:
            unanswered, self._held = self.unanswered(), []
            return [*unanswered, *self._from_agent(text, message.time)]
        parts = self._from_outside(text, message.time, role in _RESULT_ROLES, awaited)
        self._held = []
        return parts

    def unanswered(self) -> list[ToolCall]:
        return self._calls(1) if self._acts_in_fences and len(self._held) == 1 else []

    def _calls(self, count: int) -> list[ToolCall]:
        return [ToolCall("fenced_shell", {"command": fence.command}) for fence in self._held[-count:]]

    def _from_agent(self, text: str, time: int | None) -> list[Part]:
        blocks = marked_blocks(text)
        plain = len(blocks) == 1
        parts: list[Part] = []
        for block in blocks:
            if not isinstance(block, Prose):
                parts.append(block)
                continue
            prose, changes = self._without_command(block.text) if plain else block.text, ()
            if plain and "@@" in prose + "@@" * prose.startswith("diff --git ") and not self._held:
                changes = parse_diffs(prose)
            if prose := (strip_diffs(prose) if changes else prose).strip():
                parts.append(Prose(prose, time))
            if changes:
                parts.append(Patched(changes))
        return parts

    def _without_command(self, text: str) -> str:
        if thought := _THOUGHT.match(text):
            text = text[thought.end() :]
        if "```" not in text:
            return text
        lines = text.split("\n")
        fences = shell_fences(lines)
        closing = [f for f in fences[-1:] if not "".join(lines[f.end :]).strip() and "\n@@ " not in f.command]
        self._held = [fence for fence in fences if fence.tag] or closing
        if not self._held:
            return text
        last = self._held[-1]
        self._acts_in_fences |= bool(thought) or last.tag.startswith("mswea")
        self._acts_in_fences |= last.command.startswith("str_replace_editor ")
        return "\n".join(lines[: last.start] + lines[last.end :]) if self._acts_in_fences else text

    def _from_outside(self, text: str, time: int | None, is_result: bool, awaited: bool) -> list[Part]:
        if has_marker(text):
            self._marks_results = True
            results = [block for block in marked_blocks(text) if isinstance(block, ToolResult)]
            if results:
                return [*self._calls(len(results)), *results]
        if (awaited or self._held) and is_wrapped(text):
            self._marks_results = True
            self._acts_in_fences |= bool(self._held)
            return [*self._calls(1), ToolResult(text)]
        if self._held and _FORMAT_COMPLAINT.search(text, 0, _OPENING):
            return []
        asked = awaited or any(_PRINTS_DIFF.search(fence.command) for fence in self._held[-1:])
        if not asked and text.lstrip().startswith(_DIFF_STARTS) and (submission := _submission(text)):
            return [*self.unanswered(), submission]
        if is_result or self._is_output(text, awaited):
            return [*self._calls(1), ToolResult(text)]
        return [Prompt(text, time)] if text.strip() else []

    def _is_output(self, text: str, awaited: bool) -> bool:
        if awaited and not self._marks_results:
            return True
        if not awaited and not self._held:
            return False
        opening = text[:_OPENING].partition("\n")[0]
        return bool(_MACHINE_LINE.match(opening)) or not _HUMAN_WORDS.search(opening)


def _submission(text: str) -> Diffed | None:
    changes = parse_diffs(text)
    is_bare = text.startswith("diff --git ") and text.count("\ndiff --git ") > 0
    return Diffed(changes) if changes and (is_bare or not strip_diffs(text).strip()) else None
