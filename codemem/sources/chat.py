"""Chat messages to the prompts, prose, calls and results that are written inside them."""

import re

from codemem.model.episodes import FileChange
from codemem.model.events import Diffed, Patched
from codemem.model.records import Message, Prompt, Prose, ToolCall, ToolResult
from codemem.parsing.diffs import parse_diffs, strip_diffs
from codemem.sources.blocks import Fence, agent_blocks, result_blocks, shell_fences
from codemem.sources.results import is_wrapped, without_reminders

_SILENT_ROLES = frozenset({"system", "developer"})
AGENT_ROLES = frozenset({"assistant", "ai", "model", "agent"})
FENCED = "fenced_shell"
"""The tool of a command in a fenced block. Its call is given out with the message after its own."""
_RESULT_ROLES = frozenset({"tool", "function", "observation"})
_THOUGHT = re.compile(r"(?:THOUGHT:|DISCUSSION\n)\s*")
_DIFF_STARTS = ("diff --git ", "--- ", "Index: ", "diff -", "```diff")
_PRINTS_DIFF = re.compile(r"\bgit [^\n;&|]{0,200}?\b(?:diff|show|log)\b")
_FORMAT_COMPLAINT = re.compile(
    r"(?i)exactly one (?:action|command|bash)|not formatted correctly|format error"
)
_MACHINE_LINE = re.compile(r"\s|Traceback|[\w./-]{1,200}:|[=#/.\[<{\d-]|Todos |The file |File |Here's the ")
_HUMAN_WORDS = re.compile(
    r"(?i)\b(?:thanks?|please|i|you|we|my|that|this|it|now|also|next|why|how|what|okay|great|yes|the|fix|add)\b"
    r"(?![./_(-]\w)|[?\u3040-\u9fff]"
)
_HUMAN_OPENING = re.compile(
    r"(?:Thanks|Thank you|Please|Now|Next|Also|Great|No,|Wait|Why|How|(?:Can|Could) you|I|Fix|Add)[ ,.!]"
)
_SENTENCE = re.compile(r"[^\W\d_]{1,20},?(?: [^\W\d_]{1,20},?){3}")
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
        if role in AGENT_ROLES:
            unanswered, self._held = self.unanswered(), []
            return [*unanswered, *self._from_agent(text, message.time)]
        parts = self._from_outside(text, message.time, role in _RESULT_ROLES, awaited)
        self._held = []
        return parts

    def unanswered(self) -> list[ToolCall]:
        return self._calls(1) if self._acts_in_fences and len(self._held) == 1 else []

    def _calls(self, count: int) -> list[ToolCall]:
        return [ToolCall(FENCED, {"command": fence.command}) for fence in self._held[-count:]]

    def _from_agent(self, text: str, time: int | None) -> list[Part]:
        blocks = list(agent_blocks(text))
        if len(blocks) == 1 and isinstance(blocks[0], Prose) and not text.startswith("[thinking]"):
            return self._from_plain(text, time)
        spoken = (Prose(b.text.strip(), time) if isinstance(b, Prose) else b for b in blocks)
        return [block for block in spoken if not isinstance(block, Prose) or block.text]

    def _from_plain(self, text: str, time: int | None) -> list[Part]:
        if thought := _THOUGHT.match(text):
            text = text[thought.end() :]
        rest = self._hold_command(text, expected=bool(thought)) if "```" in text else text
        changes: tuple[FileChange, ...] = ()
        if self._held and self._acts_in_fences:
            text = rest
        elif ("@@" in rest or "diff --git " in rest) and (changes := parse_diffs(rest)):
            text = strip_diffs(text)
        parts: list[Part] = [Prose(text.strip(), time)] if text.strip() else []
        return [*parts, Patched(changes)] if changes else parts

    def _hold_command(self, text: str, expected: bool) -> str:
        """Hold the fences that may be commands, and return the text without the last one."""
        lines = text.split("\n")
        fences = shell_fences(lines)
        closing = [f for f in fences[-1:] if not "".join(lines[f.end :]).strip()]
        self._held = [f for f in fences if f.tag] or [f for f in closing if not _is_diff(f.command)]
        if not self._held:
            return text
        last = self._held[-1]
        is_action = last.tag.startswith("mswea") or last.command.startswith("str_replace_editor ")
        self._acts_in_fences |= expected or is_action
        return "\n".join(lines[: last.start] + lines[last.end :])

    def _from_outside(self, text: str, time: int | None, is_result: bool, awaited: bool) -> list[Part]:
        if results := result_blocks(text):
            self._marks_results = True
            return [*self._calls(len(results)), *results]
        if (awaited or self._held) and is_wrapped(text):
            self._marks_results |= bool(self._held)
            self._acts_in_fences |= bool(self._held)
            return [*self._calls(1), ToolResult(text)]
        if (self._held or self._acts_in_fences) and _FORMAT_COMPLAINT.search(text, 0, _OPENING):
            return []
        if submission := self._submission(text, awaited):
            return [*self.unanswered(), submission]
        if is_result or self._is_output(text, awaited):
            return [*self._calls(1), ToolResult(text)]
        return [Prompt(text, time)] if text.strip() else []

    def _submission(self, text: str, awaited: bool) -> Diffed | None:
        """A message that is only a diff, unless it is the raw output of a command that prints one."""
        asked = awaited or any(_PRINTS_DIFF.search(fence.command) for fence in self._held[-1:])
        if not _is_diff(text) or (asked and not self._marks_results):
            return None
        if not (self._held and self._acts_in_fences) and strip_diffs(text).strip():
            return None
        changes = parse_diffs(text)
        return Diffed(changes) if changes else None

    def _is_output(self, text: str, awaited: bool) -> bool:
        if awaited and not self._marks_results:
            return not _HUMAN_OPENING.match(text)
        if not awaited and not self._held:
            return False
        opening = text[:_OPENING].partition("\n")[0]
        if _MACHINE_LINE.match(opening):
            return True
        if _HUMAN_WORDS.search(opening):
            return False
        # After a fence that may be a mere explanation, a sentence is more likely a person's.
        return awaited or self._acts_in_fences or not _SENTENCE.match(opening)


def _is_diff(text: str) -> bool:
    return text.lstrip().startswith(_DIFF_STARTS)
