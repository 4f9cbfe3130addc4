"""The tools of Cline's older histories: calls written as XML, SEARCH/REPLACE blocks, and worded results."""

import re
from collections.abc import Iterator

from codemem.model.records import ToolCall, ToolResult
from codemem.sources.transcripts.fields import Fields, capped, text_at
from codemem.sources.transcripts.parts import refusal, renumbered, tool_result

DIALOGUE = {
    "attempt_completion": "result",
    "ask_followup_question": "question",
    "plan_mode_respond": "response",
    "act_mode_respond": "response",
}
"""The tools by which the agent speaks, each with the argument that has its words."""

_EDITS = ("replace_in_file", "write_to_file", "apply_patch")
_OTHERS = (
    "execute_command read_file search_files list_files list_code_definition_names browser_action "
    "use_mcp_tool access_mcp_resource web_fetch web_search new_task condense summarize_task"
)
_CALL = re.compile(f"<({'|'.join([*DIALOGUE, *_EDITS, *_OTHERS.split()])})>")
_ARGUMENT = re.compile(r"<(\w{1,40})>")
_FREE_TEXT = ("content", "diff", "input")
_SEARCH = re.compile(r"^(?:-{3,20}|<{3,20}) SEARCH>?\r?\n", re.MULTILINE)
_DIVIDER = re.compile(r"^={3,20}\r?\n", re.MULTILINE)
_REPLACE = re.compile(r"^(?:\+{3,20}|>{3,20}) REPLACE>?\r?$", re.MULTILINE)
_SAVED = re.compile(
    r"The content was successfully saved|The user made the following updates|Successfully applied"
)
_ENDED = re.compile(
    r"Command (?:executed(?: successfully \(exit code (0)\))?|failed with exit code (-?\d{1,9}))\."
    r"(?:\nOutput:\n)?"
)
_UNFINISHED = re.compile(
    r"Command (?:is still running|execution timed out)[^\n]{0,100}\n?(?:[^\n]{0,40} so far:\n)?"
)
_FAILED = (
    "The tool execution failed",
    "The user denied",
    "Skipping tool",
    "Access to ",
    "Error reading file",
)
_MORE_LINES = re.compile(r"^\(Showing lines \d|^\[FILE TRUNCATED", re.MULTILINE)
_FINAL = re.compile(r"<final_file_content path=[^\n]{1,1000}>\n")


def calls_in(text: str, number: str) -> Iterator[str | ToolCall]:
    """A reply's prose and calls, in order. A call that was cut off ends it."""
    position = 0
    while opening := _CALL.search(text, position):
        yield text[position : opening.start()]
        if (end := text.find(f"</{opening[1]}>", opening.end())) < 0:
            return
        yield ToolCall(opening[1], _arguments(text[opening.end() : end]), f"{number}-{opening.start()}")
        position = end + len(opening[1]) + len("</>")
    yield text[position:]


def exchange(call: ToolCall, text: str) -> tuple[ToolCall, ToolResult]:
    if call.tool == "execute_command":
        return call, _run(text, call.id)
    if call.tool == "replace_in_file":
        edits = list(_replacements(text_at(call.arguments, "diff")))
        path = text_at(call.arguments, "path") or text_at(call.arguments, "absolutePath")
        call = ToolCall("edit", {"path": path, "edits": edits}, call.id)
        if _SAVED.match(text):
            return call, tool_result(text.partition("\n")[0], call.id, original=_original(text, edits))
        return call, _refused(text, call.id)
    if "absolutePath" in call.arguments:
        call = ToolCall(call.tool, {**call.arguments, "path": call.arguments["absolutePath"]}, call.id)
    if text.startswith(_FAILED) or (call.tool in _EDITS and not _SAVED.match(text)):
        return call, _refused(text, call.id)
    if call.tool == "read_file":
        if _MORE_LINES.search(text):
            call = ToolCall(call.tool, {"start_line": 1, **call.arguments}, call.id)
        text = renumbered(text)
    return call, tool_result(text.partition("\n")[0] if call.tool in _EDITS else text, call.id)


def _arguments(body: str) -> Fields:
    arguments, position = {}, 0
    while opening := _ARGUMENT.search(body, position):
        name, closing = opening[1], f"</{opening[1]}>"
        # A file's text may hold the very tag that closes it.
        end = body.rfind(closing, opening.end()) if name in _FREE_TEXT else body.find(closing, opening.end())
        if end < 0:
            break
        value = body[opening.end() : end]
        arguments[name] = value.removeprefix("\n") if name in _FREE_TEXT else value.strip()
        position = end + len(closing)
    return arguments


def _replacements(diff: str) -> Iterator[Fields]:
    for block in _SEARCH.split(diff)[1:]:
        old, *rest = _DIVIDER.split(block, maxsplit=1)
        if rest:
            yield {"old_string": old, "new_string": _REPLACE.split(rest[0], maxsplit=1)[0]}


def _original(result: str, edits: list[Fields]) -> str:
    """The saved file with the edits undone, unless the person or a formatter changed it too."""
    final = _FINAL.search(result)
    if final is None or result.startswith("The user") or "auto-formatting" in result[: final.start()]:
        return ""
    text = result[final.end() :].rpartition("\n</final_file_content>")[0]
    for edit in reversed(edits):
        if not edit["new_string"] or text.count(edit["new_string"]) != 1:
            return ""
        text = text.replace(edit["new_string"], edit["old_string"])
    return text


def _run(text: str, call_id: str) -> ToolResult:
    if ended := _ENDED.match(text):
        code = ended[1] or ended[2]
        return ToolResult(capped(text[ended.end() :]), call_id, int(code) if code else None)
    if unfinished := _UNFINISHED.match(text):
        return ToolResult(f"{capped(text[unfinished.end() :])}\n[truncated]", call_id)
    return _refused(text, call_id)


def _refused(text: str, call_id: str) -> ToolResult:
    """The person's own refusal stays as it is, so that it is read as one."""
    is_denied = text.startswith("The user denied")
    return tool_result(text, call_id, is_error=True) if is_denied else refusal(text, call_id)
