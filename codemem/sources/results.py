"""A tool's result, freed of the wrapping that each harness puts around it."""

import ast
import json
import re
from typing import Any

from codemem.model.records import ToolResult

_CUT = "\n... [0 characters truncated] ...\n"
_RETURNCODE = re.compile(r"<returncode>(-?\d{1,9})</returncode>")
_EXIT_LINE = re.compile(r"(?:Error: )?Exit code:? (-?\d{1,9})[ \t]*(?:\n|$)", re.IGNORECASE)
_HEADER = re.compile(r"(?:Chunk ID|Wall time|Exit code|Command): |Process (?:exited|running) ")
_OUTPUT_LABEL = re.compile(r"^Output:[ \n]?", re.MULTILINE)
_STATED_CODE = re.compile(r"^(?:Process exited with code|Exit code:) (-?\d{1,9})", re.MULTILINE | re.I)
_FOOTER = re.compile(
    r"^\[(?:(?:The command completed|Command finished) with exit code (-?\d{1,9})"
    r"|Current working directory: |Python interpreter: ).*\n?",
    re.MULTILINE,
)
_LABEL = re.compile(r"(?:Observation|OBSERVATION|EXECUTION RESULT of \[\w{1,60}\]):[ \n]?")
_TIMEOUT = "The last command <command>"
_SILENCE = "Your command ran successfully and did not produce any output"
_EDGE = 600
_LONGEST_LITERAL = 200_000


def without_reminders(text: str) -> str:
    if "<system-reminder>" not in text:
        return text
    first, *rest = text.split("<system-reminder>")
    kept = [first]
    for part in rest:
        _, closed, after = part.partition("</system-reminder>")
        kept.append(after if closed else "<system-reminder>" + part)
    return "".join(kept).strip("\n")


def is_wrapped(text: str) -> bool:
    """Whether a harness, and so no person, wrote this."""
    if text.startswith("{"):
        return _from_object(text) is not None
    marks = ("<returncode>", "<output>", "<exception>", "<tool_use_error>", _TIMEOUT, _SILENCE)
    return text.startswith(marks) or bool(_LABEL.match(text) or _EXIT_LINE.match(text))


def unwrap(result: ToolResult) -> ToolResult:
    text = without_reminders(result.text)
    if label := _LABEL.match(text):
        text = text[label.end() :]
    failed = result.is_error or text.startswith("<tool_use_error>")
    text, code = _from_object(text) or _from_tags(text) or _from_header(text) or _from_edges(text)
    code = code if result.exit_code is None else result.exit_code
    return ToolResult(text, result.id, code, failed, result.original)


def _from_object(text: str) -> tuple[str, int | None] | None:
    if not text.startswith("{") or "output" not in text[:_EDGE]:
        return None
    fields = _literal(text)
    if not isinstance(fields, dict):
        return None
    metadata = fields.get("metadata")
    holder = metadata if isinstance(metadata, dict) else fields
    if "returncode" not in holder and "exit_code" not in holder:
        return None
    code = holder.get("returncode", holder.get("exit_code"))
    output = fields.get("output", f"{fields.get('output_head', '')}{_CUT}{fields.get('output_tail', '')}")
    return str(output or ""), code if isinstance(code, int) else None


def _literal(text: str) -> Any:
    try:
        if text.startswith("{'") and len(text) < _LONGEST_LITERAL:
            return ast.literal_eval(text)
        return json.loads(text, strict=False)
    except (ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
        return None


def _from_tags(text: str) -> tuple[str, int | None] | None:
    if not text.startswith(("<returncode>", "<output>", "<exception>", _TIMEOUT)):
        return None
    stated = _RETURNCODE.search(text, 0, _EDGE)
    code = int(stated[1]) if stated else None
    head, plain = text.find("<output_head>"), text.find("<output>")
    if head >= 0 and not 0 <= plain < head:
        return _inside(text, "output_head").removesuffix("\n") + _CUT + _inside(text, "output_tail"), code
    return _inside(text, "output"), code


def _inside(text: str, tag: str) -> str:
    rest = text.partition(f"<{tag}>")[2].removeprefix("\n")
    body, closed, _ = rest.rpartition(f"</{tag}>")
    return body if closed else rest


def _from_header(text: str) -> tuple[str, int | None] | None:
    if not _HEADER.match(text) or not (label := _OUTPUT_LABEL.search(text)):
        return None
    header, output = text[: label.start()], text[label.end() :]
    if header.startswith("Command: "):
        output, found, footer = output.rpartition("\nError: ")
        output, header = (output, footer) if found else (footer, footer[-_EDGE:])
    stated = _STATED_CODE.search(header)
    return output, int(stated[1]) if stated else None


def _from_edges(text: str) -> tuple[str, int | None]:
    if first := _EXIT_LINE.match(text):
        return text[first.end() :], int(first[1])
    if text.startswith(_SILENCE):
        return "", None
    if not text.rstrip().endswith("]"):
        return text, None
    footers = list(_FOOTER.finditer(text, max(0, len(text) - _EDGE)))
    code = next((int(footer[1]) for footer in footers if footer[1]), None)
    return text[: footers[0].start()] if footers else text, code
