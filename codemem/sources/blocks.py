"""The blocks that an assistant's message is made of: prose, tool calls and fenced commands."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from codemem.model.records import Prose, ToolCall, ToolResult
from codemem.parsing.shell import unescape

_MARKER = re.compile(r"\[(?:thinking|tool_use:? ([\w.:-]{1,100})(?: ([^\]\n]{1,80}))?)\][ \n]?")
_BEFORE_MARKER = re.compile(r"\n(?=\[(?:thinking\]|tool_use|tool_result))")
_RESULT = re.compile(r"\n\[tool_result([ :][^\]\n]{0,80})?\](?: |\n(?!\[tool_result))?")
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


def result_blocks(text: str) -> list[ToolResult]:
    """The results of a message that opens with `[tool_result]`."""
    if not text.startswith("[tool_result"):
        return []
    parts = _RESULT.split("\n" + text)[1:]
    results = []
    for label, body in zip(parts[::2], parts[1::2], strict=True):
        failed = "error" in (label or "").lower()
        results.append(ToolResult(body, "" if failed else _id(label), is_error=failed))
    return results


def agent_blocks(text: str) -> Iterator[Block]:
    """Split at `[thinking]`, `[tool_use Name]` and `<function=name>`. Unmarked text is prose."""
    for section in _BEFORE_MARKER.split(text) if "\n[t" in text else [text]:
        yield from result_blocks(section) or _section_blocks(section)


def _section_blocks(section: str) -> Iterator[Block]:
    at = 0
    while mark := _MARKER.search(section, at):
        if mark.start() > at:
            yield Prose(section[at : mark.start()])
        at = mark.end()
        if mark[1] and (mark.start() == 0 or section.startswith("{", at)):
            arguments, at = _arguments(section, at)
            yield ToolCall(mark[1], arguments, _id(mark[2]))
    if at < len(section):
        yield from _function_blocks(section[at:])


def _id(label: str | None) -> str:
    return (label or "").rpartition("=")[2].strip(" :")


def _arguments(section: str, at: int) -> tuple[dict[str, Any], int]:
    """A call's arguments and where they end. Of broken JSON, the strings are saved."""
    if not section.startswith("{", at):
        return {"input": section[at:]}, len(section)
    try:
        return _DECODER.raw_decode(section, at)
    except (ValueError, RecursionError):
        # Half of an edit's text would be a wrong edit, but half of a command still says what ran.
        fields = _FIELD.finditer(section, at)
        return {m[1]: _string(m[2]) for m in fields if m[3] or m[1] == "command"}, len(section)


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
        values = (_parameter(value.partition("</parameter>")[0]) for value in fields[1::2])
        yield ToolCall(name, dict(zip(fields[::2], values, strict=True)))
        yield Prose(rest)


def _parameter(value: str) -> str:
    """A value set on lines of its own owns neither the first line feed nor the last."""
    return value[1:].removesuffix("\n") if value.startswith("\n") else value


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
