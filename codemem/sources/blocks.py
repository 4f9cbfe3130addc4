"""The blocks that an assistant's message is made of: prose, tool calls and fenced commands."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from codemem.parsing.shell import unescape
from codemem.records import Prose, ToolCall, ToolResult

_MARKER = re.compile(
    r"\[(?:(thinking)|tool_use:? ([\w.:-]{1,100})(?: ([^\]\n]{1,80}))?|tool_result([ :][^\]\n]{0,80})?)\]"
)
_FIELD = re.compile(r'"(\w{1,40})"\s{0,4}:\s{0,4}"((?:[^"\\]++|\\.)*+)("?)', re.DOTALL)
_FUNCTION = re.compile(r"<function=([\w.-]{1,100})>")
_PARAMETER = re.compile(r"<parameter=(\w{1,40})>")
_FENCE = re.compile(r" {0,3}(`{3,9}) ?([\w-]{0,30})\s*$")
_DOCUMENT = re.compile(r"(?<!<)<<-? ?['\"\\]?([A-Za-z_]\w{0,40})")
_SHELL_TAGS = frozenset({"bash", "sh", "shell", "zsh", "mswea_bash_command", ""})
_DECODER = json.JSONDecoder(strict=False)

Block = Prose | ToolCall | ToolResult


@dataclass(frozen=True, slots=True)
class Fence:
    """A fenced block that may be a command: the lines `start` to `end` (exclusive) of its message."""

    tag: str
    command: str
    start: int
    end: int


def has_marker(text: str) -> bool:
    return bool(_MARKER.match(text))


def marked_blocks(text: str) -> list[Block]:
    """Split at `[thinking]`, `[tool_use Name]` and `[tool_result]`. Unmarked text is prose."""
    marks = [mark for mark in _MARKER.finditer(text) if _starts_block(text, mark.start())]
    starts = [*(mark.start() for mark in marks), len(text)]
    blocks = list(_function_blocks(text[: starts[0]]))
    for mark, end in zip(marks, starts[1:], strict=True):
        body = text[mark.end() : end]
        body = body[1:] if body[:1] in " \n" else body
        if mark[1]:
            blocks.append(Prose(body))
        elif mark[2]:
            arguments, rest = _arguments(body.strip())
            blocks += [ToolCall(mark[2], arguments, _id(mark[3])), Prose(rest)]
        else:
            failed = "error" in (mark[4] or "").lower()
            blocks.append(ToolResult(body, "" if failed else _id(mark[4]), is_error=failed))
    return blocks


def _starts_block(text: str, at: int) -> bool:
    return at == 0 or text[at - 1] == "\n" or text.endswith(("} ", ". "), 0, at)


def _id(label: str | None) -> str:
    return (label or "").rpartition("=")[2].strip(" :")


def _arguments(body: str) -> tuple[dict[str, Any], str]:
    """A call's arguments and the text after them. Of broken JSON, the strings are saved."""
    if not body.startswith("{"):
        return {"input": body}, ""
    try:
        arguments, end = _DECODER.raw_decode(body)
    except (ValueError, RecursionError):
        # Half of an edit's text would be a wrong edit, but half of a command still says what ran.
        return {m[1]: _string(m[2]) for m in _FIELD.finditer(body) if m[3] or m[1] == "command"}, ""
    return arguments, body[end:]


def _string(escaped: str) -> str:
    try:
        return str(_DECODER.decode(f'"{escaped}"'))
    except ValueError:
        return unescape(escaped)


def _function_blocks(text: str) -> Iterator[Block]:
    first, *parts = _FUNCTION.split(text)
    yield Prose(first)
    for name, part in zip(parts[::2], parts[1::2], strict=True):
        body, _, rest = part.partition("</function>")
        fields = _PARAMETER.split(body)[1:]
        values = (value.partition("</parameter>")[0].removeprefix("\n") for value in fields[1::2])
        yield ToolCall(name, dict(zip(fields[::2], values, strict=True)))
        yield Prose(rest)


def shell_fences(lines: list[str]) -> list[Fence]:
    """The blocks tagged as shell or not at all. A fence inside a here-document closes nothing."""
    last_seen = {line.strip(): number for number, line in enumerate(lines)}
    fences, ticks, tag, start, document = [], "", "", 0, ""
    for number, line in enumerate(lines):
        if document:
            document = "" if line.strip() == document else document
        elif not ticks:
            if opening := _FENCE.match(line):
                ticks, tag, start = opening[1], opening[2].lower(), number
        elif line.strip() == ticks:
            if tag in _SHELL_TAGS:
                fences.append(Fence(tag, "\n".join(lines[start + 1 : number]), start, number + 1))
            ticks = ""
        elif "<<" in line and (mark := _DOCUMENT.search(line)) and last_seen.get(mark[1], 0) > number:
            document = mark[1]
    return fences
