"""One edit by itself as a diff, without the file around it. It is for reading, and may not apply."""

from collections.abc import Iterable
from difflib import unified_diff

from codemem.model.episodes import FileChange, Hunk
from codemem.model.events import Event, Patched, Removed, Replaced, Spliced, Wrote
from codemem.model.records import ToolCall
from codemem.parsing.listings import split_lines
from codemem.sources.terminal import Terminal
from codemem.sources.tools import kind_of, read_call

_COMPARED_LINES = 2_000  # difflib is quadratic.


def changes_in(events: Iterable[Event]) -> list[FileChange]:
    """An edit whose text is not known has no hunks."""
    changes: list[FileChange] = []
    for event in events:
        match event:
            case Replaced(path, old, new) | Spliced(path, _, Replaced(_, old, new)):
                changes.append(_change(path, old, new))
            case Wrote(path, text):
                changes.append(_change(path, "", text))
            case Spliced(path) | Removed(path):
                changes.append(FileChange(path))
            case Patched():
                changes += event.changes
    return changes


def diff_of(call: ToolCall) -> str:
    """Empty unless it calls an editing tool, and all that it changes is known."""
    changes = changes_in(read_call(call, None, Terminal())) if kind_of(call) == "edit" else []
    if not all(change.hunks for change in changes):
        return ""
    return "\n".join(
        line for change in changes for hunk in change.hunks for line in (f"@@ {change.path}", *hunk.lines)
    )


def _change(path: str, old: str, new: str) -> FileChange:
    before, after = split_lines(old), split_lines(new)
    if len(before) + len(after) > _COMPARED_LINES:
        lines = [*(f"-{line}" for line in before), *(f"+{line}" for line in after)]
    else:
        lines = list(unified_diff(before, after, n=_COMPARED_LINES))[3:]
    return FileChange(path, (Hunk(0, 0, tuple(lines)),) if lines else (), exact=False)
