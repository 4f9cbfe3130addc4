"""SWE-agent's windowed editor. Its edits name no file: only the window printed afterwards does."""

import re

from codemem.model.events import FileEvent, Replaced, Splice, Spliced, Viewed, Wrote
from codemem.model.records import ToolResult
from codemem.parsing.listings import numbered_views, split_lines
from codemem.parsing.plans import FixedPlan
from codemem.parsing.shell import parse_shell
from codemem.sources.editor import Arguments, integer_of, is_refused, text_of

_PARAMETERS = {
    "open": (),
    "goto": (),
    "scroll_up": (),
    "scroll_down": (),
    "create": (),
    "edit": ("search", "replace", "replace-all"),
    "insert": ("text", "line"),
}
_HEADER = re.compile(r"^\[File: (.{1,500}) \((\d{1,9}) lines total\)\]", re.MULTILINE)
_LINE = re.compile(r"^(\d{1,7}):", re.MULTILINE)
_BY_NUMBER = re.compile(r"edit (\d{1,7}):(\d{1,7})[^\n]{0,40}\n")
_END = re.compile(r"^end_of_edit", re.MULTILINE)
_TURNED_DOWN = ("Your edit was not applied", "Your proposed edit")
_OPENING = 800


def is_window(command: str, result: ToolResult | None) -> bool:
    """Other programs have these names too, so the result has to show whose it is."""
    if command not in _PARAMETERS or result is None:
        return False
    return result.text.lstrip().startswith(_TURNED_DOWN) or bool(_HEADER.search(result.text, 0, _OPENING))


def typed_arguments(script: str) -> Arguments:
    """The arguments of a command that was typed into the shell, named as in a function call."""
    if span := _BY_NUMBER.match(script):
        text = _END.split(script[span.end() :], maxsplit=1)[0]
        return {"start_line": span[1], "end_line": span[2], "replacement_text": text}
    for pipeline in parse_shell(script)[:1]:
        command = pipeline.commands[0]
        return dict(zip(_PARAMETERS.get(command.name, ()), command.arguments, strict=False))
    return {}


def window_events(command: str, arguments: Arguments, result: ToolResult) -> list[FileEvent]:
    header = _HEADER.search(result.text, 0, _OPENING)
    if not header or is_refused(result):
        return []
    path = header[1]
    if command == "create":
        return [Wrote(path, "\n", created=True)]
    if command in ("edit", "insert"):
        return _edits(path, arguments)
    views = numbered_views(path, _LINE.sub("\\1\t", result.text.replace("\r\n", "\n")))
    if len(views) == 1 and len(views[0].lines) == int(header[2]):
        return [Viewed(path, views[0].lines, 1, whole=True)]
    return list(views)


def _edits(path: str, arguments: Arguments) -> list[FileEvent]:
    old, new = text_of(arguments, "search"), text_of(arguments, "replace", "replacement_text", "text")
    if new is None:
        return []
    if old:
        return [Replaced(path, old, new, str(arguments.get("replace-all")).lower() == "true")]
    first, last = integer_of(arguments, "start_line"), integer_of(arguments, "end_line")
    if (after := integer_of(arguments, "line")) is not None:
        first, last = after + 1, after
    if first is None or last is None:
        return [Wrote(path, new.removesuffix("\n") + "\n", append=True)]
    start = max(0, first - 1)
    return [Spliced(path, FixedPlan(Splice(start, max(start, last), tuple(split_lines(new)))))]
