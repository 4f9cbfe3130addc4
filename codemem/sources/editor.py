"""Tools that read and edit files, under each agent's spelling of their arguments."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from codemem.model.episodes import FileChange, Hunk
from codemem.model.events import (
    Diffed,
    FileEvent,
    Patched,
    Replaced,
    Restored,
    Splice,
    Spliced,
    Viewed,
    Wrote,
)
from codemem.model.records import ToolResult
from codemem.parsing.apply_patch import parse_apply_patch
from codemem.parsing.diffs import parse_diffs
from codemem.parsing.listings import NUMBERED, numbered_views, plain_views, search_views, split_lines
from codemem.parsing.plans import FixedPlan
from codemem.sources.paths import join

Arguments = Mapping[str, Any]

_REFUSAL = re.compile(
    r"\s{0,9}(?:error\b|failed\b|invalid\b|no replacement was|the user (?:doesn't|rejected)|string to replace"
    r"|file has (?:not )?been (?:read|modified)|file already exists|found \d+ matches of|no changes to make"
    r"|apply_patch\b.{0,30}(?:failed|error)|patch rejected|parameter `|the path .{1,300} (?:does not|is not)"
    r"|no edit history|\[request interrupted|permission (?:to|denied)|usage:|could not|your proposed edit)",
    re.IGNORECASE,
)
_MOVE = re.compile(r"^\*\*\* Update File: (.+)\n\*\*\* Move to: (.+)", re.MULTILINE)
_INTEGER = re.compile(r"-?\d{1,9}")
_DEFAULT_READ_LIMIT = 2000
_OPENING = 400


def text_of(arguments: Arguments, *names: str) -> str | None:
    return next((value for name in names if isinstance(value := arguments.get(name), str)), None)


def integer_of(arguments: Arguments, name: str) -> int | None:
    value = arguments.get(name)
    return int(value) if isinstance(value, int | str) and _INTEGER.fullmatch(str(value)) else None


def path_of(arguments: Arguments) -> str:
    names = ("file_path", "path", "filePath", "absolute_path", "target_file", "filename", "file")
    return text_of(arguments, *names) or ""


def is_refused(result: ToolResult | None) -> bool:
    if result is None:
        return False
    return result.is_error or bool(result.exit_code) or bool(_REFUSAL.match(result.text, 0, _OPENING))


def read(arguments: Arguments, result: ToolResult | None) -> Sequence[FileEvent]:
    if result is None or result.is_error or "files and directories" in result.text[:_OPENING]:
        return []
    path = path_of(arguments)
    limits = ("offset", "limit", "view_range", "start_line", "end_line")
    whole = not any(arguments.get(name) for name in limits)
    if NUMBERED.match(result.text) or "`cat -n`" in result.text[:_OPENING]:
        return numbered_views(path, result.text, whole and result.text.count("\n") < _DEFAULT_READ_LIMIT - 1)
    # Without numbers there is no telling a file's first line from a tool's banner.
    return [] if is_refused(result) else plain_views(path, result.text, None)


def may_stop_early(arguments: Arguments, lines_shown: int) -> bool:
    """Whether a read may have ended before its file did."""
    limit = integer_of(arguments, "limit") or _DEFAULT_READ_LIMIT
    return lines_shown >= limit or any(arguments.get(name) for name in ("view_range", "end_line"))


def search(arguments: Arguments, result: ToolResult | None) -> Sequence[FileEvent]:
    if result is None or result.is_error or arguments.get("output_mode", "content") != "content":
        return []
    return search_views(result.text, path_of(arguments))


def edit(arguments: Arguments, result: ToolResult | None) -> Sequence[FileEvent]:
    path, steps = path_of(arguments), arguments.get("edits")
    steps = steps if isinstance(steps, list) else [arguments]
    edits = [change for step in steps if isinstance(step, dict) and (change := _replacement(path, step))]
    if result and result.original is None and len(edits) == 1 and isinstance(edits[0], Replaced):
        return [*_before(edits[0], result.text), *edits]
    return [*_original(path, result), *edits] if edits else []


def write(arguments: Arguments, result: ToolResult | None) -> Sequence[FileEvent]:
    path, text = path_of(arguments), text_of(arguments, "content", "file_text", "contents", "text")
    if text is None:
        return []
    said = result.text[:_OPENING].partition("\n")[0] if result else ""
    existed = bool(result and result.original) or "has been updated" in said or "overwrote" in said
    return [
        *_original(path, result),
        Wrote(path, text, created=False if existed else "created" in said or None),
    ]


def edit_notebook(arguments: Arguments, result: ToolResult | None) -> Sequence[FileEvent]:
    """A cell's text is not the file's, which is JSON, so the change is shown but would not apply."""
    path = text_of(arguments, "notebook_path", "target_notebook") or path_of(arguments)
    deletes = "delete" in (arguments.get("edit_mode"), arguments.get("editType"))
    old = text_of(arguments, "old_string") or ""
    new = "" if deletes else text_of(arguments, "new_source", "new_string", "newCode") or ""
    lines = (*(f"-{line}" for line in split_lines(old)), *(f"+{line}" for line in split_lines(new)))
    if not path or not (lines or deletes):
        return []
    return [Patched((FileChange(join("", path), (Hunk(0, 0, lines),) if lines else (), exact=False),))]


def patch(arguments: Arguments, result: ToolResult | None) -> Sequence[FileEvent]:
    text = text_of(arguments, "input", "patch", "command", "patchText") or ""
    if "*** " not in text:
        return [Patched(changes)] if (changes := parse_diffs(text)) else []
    return [*parse_apply_patch(text), *(moved(old.strip(), new.strip()) for old, new in _MOVE.findall(text))]


def moved(source: str, target: str) -> Patched:
    return Patched((FileChange(target, status="renamed", old_path=source),))


def submit(arguments: Arguments, result: ToolResult | None) -> Sequence[FileEvent]:
    """The patch that is handed in: an argument, or else what the tool printed."""
    changes = parse_diffs(text_of(arguments, "patch") or (result.text if result else ""))
    return [Diffed(changes)] if changes else []


def editor(arguments: Arguments, result: ToolResult | None) -> Sequence[FileEvent]:
    """`str_replace_editor`, which has all of the above as subcommands."""
    command = arguments.get("command")
    if command == "view":
        return read(arguments, result)
    if command == "create":
        return write(arguments, result)
    if command == "undo_edit":
        return [Restored(path_of(arguments), last_only=True)]
    return _insert(arguments, result) if command == "insert" else edit(arguments, result)


def _replacement(path: str, step: Arguments) -> Replaced | Wrote | None:
    old = text_of(step, "old_string", "old_str", "oldString", "old_text", "oldText")
    new = text_of(step, "new_string", "new_str", "newString", "new_text", "newText")
    if new is None and step.get("command") == "str_replace":
        new = ""
    if old is None or new is None or old == new:
        return None
    everywhere = step.get("replace_all") or step.get("replaceAll") or step.get("allow_multiple")
    several = (integer_of(step, "expected_replacements") or 1) > 1
    return Replaced(path, old, new, bool(everywhere) or several) if old else Wrote(path, new, created=True)


def _original(path: str, result: ToolResult | None) -> list[Viewed]:
    if result is None or not result.original:
        return []
    return [Viewed(path, tuple(split_lines(result.original)), 1, whole=True)]


def _before(change: Replaced, said: str) -> list[Viewed]:
    """The snippet of the edited file that a result shows, with the edit undone."""
    views = numbered_views(change.path, said)
    if len(views) != 1 or not change.new.strip() or change.everywhere:
        return []
    after = "\n".join(views[0].lines) + "\n"
    if after.count(change.new) != 1:
        return []
    return [replace(views[0], lines=tuple(split_lines(after.replace(change.new, change.old))))]


def _insert(arguments: Arguments, result: ToolResult | None) -> list[FileEvent]:
    path, after = path_of(arguments), integer_of(arguments, "insert_line")
    text = text_of(arguments, "new_str", "insert_text")
    if after is None or after < 0 or not text:
        return []
    return [
        *_original(path, result),
        Spliced(path, FixedPlan(Splice(after, after, tuple(split_lines(text))))),
    ]
