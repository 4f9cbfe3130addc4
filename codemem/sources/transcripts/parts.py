"""Records from the parts of a message that several formats write alike."""

import re
from collections.abc import Iterator
from dataclasses import replace

from codemem.model.records import Prompt, Prose, ToolCall, ToolResult
from codemem.parsing.listings import split_lines
from codemem.sources.echoes import without_cards
from codemem.sources.results import unwrap
from codemem.sources.transcripts.fields import Fields, capped, content_at, object_at, text_at

_LONGEST_ORIGINAL = 1_000_000
_BARRED_LINE = re.compile(r"^ {0,8}(\d{1,7}) \| ?(.*)", re.MULTILINE)


def tool_result(text: str, call_id: str, is_error: bool = False, original: str = "") -> ToolResult:
    """Unwrapped before it is capped, as a cut would break a wrapping of JSON."""
    kept = original if 0 < len(original) <= _LONGEST_ORIGINAL else None
    result = unwrap(ToolResult(text, call_id, None, is_error, kept))
    return replace(result, text=capped(result.text))


def refusal(text: str, call_id: str) -> ToolResult:
    """A call that was denied or broken off. A command that ends so did not fail, and counts as no run."""
    return tool_result(f"<tool_use_error>{text}", call_id, is_error=True)


def numbered(text: str, start: int) -> str:
    """A file's lines as `cat -n` prints them, which tells the reader of events their place."""
    return "\n".join(f"{number}\t{line}" for number, line in enumerate(split_lines(text), start))


def renumbered(text: str) -> str:
    """The same for a listing whose lines open as in `12 | `. Any other text stays as it is."""
    lines = _BARRED_LINE.findall(text) if _BARRED_LINE.match(text) else []
    return "\n".join(f"{number}\t{line}" for number, line in lines) or text


def prompt(text: str, time: int | None) -> list[Prompt]:
    """None if nothing is left of it without codemem's own cards."""
    typed = without_cards(text).strip()
    return [Prompt(capped(typed), time)] if typed else []


def prose(text: str, time: int | None) -> list[Prose]:
    return [Prose(capped(text.strip()), time)] if text.strip() else []


def agent_blocks(blocks: list[Fields], time: int | None) -> Iterator[Prose | ToolCall]:
    """The content of an Anthropic-style reply."""
    for block in blocks:
        if block.get("type") == "tool_use":
            yield ToolCall(text_at(block, "name"), object_at(block, "input"), text_at(block, "id"))
        else:
            yield from prose(text_at(block, "text") or text_at(block, "thinking"), time)


def result_block(block: Fields, original: str = "") -> ToolResult:
    """An Anthropic-style `tool_result`."""
    text, call_id = content_at(block, "content"), text_at(block, "tool_use_id")
    return tool_result(text, call_id, is_error=block.get("is_error") is True, original=original)


def function_call(function: Fields, call_id: str) -> ToolCall:
    """An OpenAI-style call. A custom tool's free text becomes its `input`."""
    text = text_at(function, "input") or text_at(function, "arguments")
    arguments = (
        object_at(function, "arguments") or object_at(function, "input") or object_at(function, "action")
    )
    name = text_at(function, "name") or text_at(function, "type").removesuffix("_call")
    return ToolCall(name, arguments or ({"input": text} if text else {}), call_id)
