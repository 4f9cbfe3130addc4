"""Which waiting call a result answers, when no id says so."""

import re
from collections.abc import Sequence
from posixpath import basename

from codemem.model.records import ToolCall, ToolResult
from codemem.sources.editor import integer_of, path_of
from codemem.sources.tools import Kind, kind_of

_OPENING = 400
_SHAPES: dict[Kind, re.Pattern[str]] = {
    "edit": re.compile(
        r"The file .{1,300} has been (?:updated|edited)|File created |Applied \d+ edits? |Success\. Updated"
        r"|<tool_use_error>(?:String to|Found \d+ matches|File has|No changes)|No replacement was"
    ),
    "read": re.compile(r" {0,8}(\d{1,7})→|<tool_use_error>File (?:does not exist|content)"),
    "plan": re.compile(r"Todos have been|Plan updated"),
    "search": re.compile(r"Found \d+ (?:files?|total)|No (?:files|matches) found|<tool_use_error>Path does"),
}
_SEARCH_LINE = re.compile(r"\d{1,7}[:-]|[\w./~-]{1,300}\.\w{1,8}(?:[:-]\d|:|\n|$)")


def shape_of(result: ToolResult) -> Kind | None:
    """The kind of tool that writes such results, if only one does."""
    if result.exit_code:
        return "shell"
    return next((kind for kind, shape in _SHAPES.items() if shape.match(result.text, 0, _OPENING)), None)


def best_fit(calls: Sequence[ToolCall], result: ToolResult) -> int | None:
    """The index of the call that `result` answers; the earliest among equals."""
    if result.id:
        for index, call in enumerate(calls):
            if call.id == result.id:
                return index
    shape = shape_of(result)
    fits = {i: _fit(call, result, shape) for i, call in enumerate(calls) if not (call.id and result.id)}
    return max((index for index in fits if fits[index] >= 0), key=fits.__getitem__, default=None)


def _fit(call: ToolCall, result: ToolResult, shape: Kind | None) -> int:
    kind, opening = kind_of(call), result.text[:_OPENING]
    if shape is None:
        if kind == "search":
            return 2 if _SEARCH_LINE.match(opening) else 1
        return 2 if kind == "shell" else int(kind == "other")
    if kind != shape:
        return -1 if shape in ("plan", "read") and kind in _SHAPES else int(kind in ("shell", "other"))
    if kind == "read" and (first := _SHAPES["read"].match(opening)) and first[1]:
        return 3 + (int(first[1]) == (integer_of(call.arguments, "offset") or 1)) + _fits_limit(call, result)
    name = basename(path_of(call.arguments))
    return 3 + bool(name and name in opening.partition("\n")[0])


def _fits_limit(call: ToolCall, result: ToolResult) -> int:
    limit, shown = integer_of(call.arguments, "limit"), result.text.rstrip("\n").count("\n") + 1
    return 1 if limit is None else 2 * (shown == limit)
