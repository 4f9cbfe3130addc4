"""Codex's commands and patches, from each of the three ways in which it has recorded them."""

import re
from collections.abc import Iterator
from dataclasses import replace
from urllib.parse import unquote

from codemem.model.records import ToolCall, ToolResult
from codemem.sources.tools import kind_of
from codemem.sources.transcripts.fields import Fields, capped, content_at, integer_at, object_at, text_at
from codemem.sources.transcripts.parts import function_call, tool_result
from codemem.sources.transcripts.trail import Ids

_CALLS = ("function_call", "custom_tool_call", "local_shell_call")
_OUTPUTS = ("function_call_output", "custom_tool_call_output")
_PATCH_EVENTS = ("FileChange", "patch_apply_end")
_SCRIPT_TOOLS = ("exec", "wait")
"""Their input is JavaScript and their output hides failures. Events tell what the script did."""
_SESSION_TOOLS = ("exec_command", "write_stdin")
_RUNNING = re.compile(r"^Process running with session ID (\d{1,12})", re.MULTILINE)
_HEADER_CHARS = 300
_WINDOWS_SHELL = re.compile(r"(?:^|[\\/])(?:powershell|pwsh|cmd)(?:\.exe)?$", re.IGNORECASE)
_SLASH_BEFORE_DRIVE = re.compile(r"^/(?=[A-Za-z]:)")

Exchange = tuple[ToolCall, ToolResult]


class Calls:
    """A command that outlives its call is held back until its last output has been collected."""

    def __init__(self, direct: Ids) -> None:
        self._direct = direct
        self._waiting: dict[str, ToolCall] = {}
        self._earlier: set[str] = set()
        """The calls that still waited when the last script began. Their output may never come."""
        self._running: dict[str, Exchange] = {}

    def read(self, item: Fields) -> Iterator[ToolCall | ToolResult]:
        kind, call_id = item.get("type"), text_at(item, "call_id") or text_at(item, "id")
        if kind in _CALLS:
            call = _respelled(function_call(item, call_id))
            if call.tool in _SCRIPT_TOOLS:
                self._earlier = set(self._waiting)
            else:
                self._direct.add(call_id)
                self._waiting[call_id] = call
                if call.tool not in _SESSION_TOOLS:
                    yield call
        elif kind in _OUTPUTS:
            if call_id in self._waiting:
                output = content_at(item, "output") or text_at(item, "output", "content")
                yield from self._answer(self._waiting.pop(call_id), output)
        elif call_id in self._direct or self._is_echo(kind):
            return
        elif kind in ("CommandExecution", "exec_command_end") and item.get("status") != "declined":
            yield from _command(item, call_id)
        elif kind in _PATCH_EVENTS and object_at(item, "changes"):
            yield from _file_change(item, call_id)
        elif kind == "McpToolCall" and (item.get("server"), item.get("tool")) == ("codemem", "remember"):
            yield ToolCall("remember", object_at(item, "arguments"), call_id)
            yield tool_result(content_at(item, "result", "content"), call_id)

    def state(self) -> object:
        """What still matters if a prompt comes now, but for the ids."""
        return tuple(self._running.values()), frozenset(self._earlier)

    def unfinished(self) -> list[ToolCall | ToolResult]:
        """Give up on the commands that still run, as when a new prompt comes."""
        running, self._running, self._waiting = self._running, {}, {}
        return [record for exchange in running.values() for record in exchange]

    def _is_echo(self, kind: object) -> bool:
        """Whether the event may tell, under another id, of a call whose own output is about to follow."""
        tools = ("shell", "edit") if kind in _PATCH_EVENTS else ("shell",)
        calls = (call for call in self._waiting.values() if call.id not in self._earlier)
        return any(call.tool in _SESSION_TOOLS or kind_of(call) in tools for call in calls)

    def _answer(self, call: ToolCall, output: str) -> Iterator[ToolCall | ToolResult]:
        result = tool_result(output, call.id)
        if call.tool not in _SESSION_TOOLS:
            yield result
            return
        if started := self._running.pop(str(call.arguments.get("session_id")), None):
            call, earlier = started
            result = replace(result, id=call.id, text=capped(earlier.text + result.text))
        if session := _RUNNING.search(output, 0, _HEADER_CHARS):
            self._running[session[1]] = call, result
        else:
            yield from (call, result)


def _command(item: Fields, call_id: str) -> Exchange:
    directory = text_at(item, "cwd")
    if directory.startswith("file://"):
        directory = _SLASH_BEFORE_DRIVE.sub("", unquote(directory.removeprefix("file://")))
    call = ToolCall("shell", {"command": item.get("command"), "workdir": directory}, call_id)
    output = text_at(item, "aggregated_output") or text_at(item, "stdout") + text_at(item, "stderr")
    failed = item.get("status") == "failed"
    return _respelled(call), ToolResult(capped(output), call_id, integer_at(item, "exit_code"), failed)


def _file_change(item: Fields, call_id: str) -> Exchange:
    sections = (_patch_section(path, change) for path, change in object_at(item, "changes").items())
    patch = "\n".join(["*** Begin Patch", *sections, "*** End Patch"])
    failed = item.get("success") is False or item.get("status") in ("failed", "declined")
    result = ToolResult(text_at(item, "stderr" if failed else "stdout"), call_id, is_error=failed)
    return ToolCall("apply_patch", {"input": patch}, call_id), result


def _patch_section(path: str, change: object) -> str:
    kind = text_at(change, "type")
    if kind == "delete":
        return f"*** Delete File: {path}"
    if kind == "add":
        lines = text_at(change, "content").removesuffix("\n").split("\n")
        return "\n+".join([f"*** Add File: {path}", *lines])
    hunks = text_at(change, "unified_diff").partition("\n\nMoved to: ")[0].rstrip("\n")
    return f"*** Update File: {path}\n{hunks[max(0, hunks.find('@@')) :]}"


def _respelled(call: ToolCall) -> ToolCall:
    """Look through an argv that only carries a patch, or a script for a Windows shell."""
    match call.arguments.get("command"):
        case ["apply_patch" | "applypatch", str(patch)]:
            return ToolCall("apply_patch", {"input": patch}, call.id)
        case [str(program), *_, str(script)] if _WINDOWS_SHELL.search(program):
            return replace(call, arguments={**call.arguments, "command": script})
        case _:
            return call
