"""Cline's `api_conversation_history.json`, with tools called natively or as XML in the reply."""

import os
import re
import sys
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from codemem.errors import InvalidInput
from codemem.model.records import History, Record, ToolCall, WorkContext
from codemem.sources.transcripts.cline_tools import DIALOGUE, calls_in, exchange
from codemem.sources.transcripts.document import Document
from codemem.sources.transcripts.fields import (
    Fields,
    content_at,
    derived_id,
    object_at,
    objects_at,
    text_at,
    time_at,
)
from codemem.sources.transcripts.homes import Session, files_in, folder_from
from codemem.sources.transcripts.parts import prompt, prose

NAME = "Cline"

_FILE = "api_conversation_history.json"
_EDITORS = ("Code", "Code - Insiders", "VSCodium", "Cursor", "Windsurf")
_DETAILS = "<environment_details>"
_FOLDER = re.compile(r"# Current Working Directory \((?!Primary: )([^\n]{1,1000})\) Files")
_RESULT = re.compile(r"\[(\w{1,60})(?: for .{0,20000}?)?\] Result:\n?", re.DOTALL)
_SAID = re.compile(r"<(task|feedback|answer|user_message)>")


def matches(document: Document) -> bool:
    opening = _opening(document)
    return "<task>" in opening and _DETAILS in opening


def read(document: Document) -> Iterator[History]:
    opening, task = _opening(document), document.path.absolute().parent
    is_named = document.name == _FILE and task.parent.name == "tasks"
    name = f"cline-{task.name}" if is_named else derived_id("cline", opening)
    yield History(name, _records(document.rows(), _cwd(opening)), unique=is_named, agent="cline")


def sessions(roots: Sequence[Path]) -> Iterator[Session]:
    extensions = (_settings() / editor / "User/globalStorage/saoudrizwan.claude-dev" for editor in _EDITORS)
    for folder in (folder_from("CLINE_DIR", ".cline") / "data", *extensions):
        for path in files_in(folder, f"tasks/*/{_FILE}"):
            with suppress(InvalidInput):
                yield Session(path, _cwd(_opening(Document(path))))


def _settings() -> Path:
    """Where VS Code and its forks keep their data."""
    if os.name == "nt":
        return folder_from("APPDATA", "AppData/Roaming")
    on_mac = Path.home() / "Library/Application Support"
    return on_mac if sys.platform == "darwin" else folder_from("XDG_CONFIG_HOME", ".config")


def _opening(document: Document) -> str:
    return "".join(content_at(row, "content") for row in document.first_rows[:1] if row.get("role") == "user")


def _cwd(opening: str) -> str:
    folder = _FOLDER.search(opening.rpartition(_DETAILS)[2])
    return folder[1] if folder else ""


def _records(messages: Iterator[Fields], cwd: str) -> Iterator[Record]:
    """A call is held until its result: without one it was interrupted, and Cline put the file back."""
    yield WorkContext(cwd=cwd)
    waiting: list[ToolCall] = []
    for number, message in enumerate(messages):
        time = time_at(message, "ts")
        blocks = objects_at(message, "content") or [{"text": text_at(message, "content")}]
        if message.get("role") == "assistant":
            parts = [part for block in blocks for part in _reply(block, str(number))]
            waiting = [part for part in parts if isinstance(part, ToolCall)]
            yield from (said for part in parts for said in prose(_words(part), time))
            continue
        for call_id, text in _texts(blocks):
            header = _RESULT.match(text)
            call = _answered(waiting, call_id, header[1] if header else "")
            if call and call.tool not in DIALOGUE:
                yield from exchange(call, text[header.end() :] if header else text)
            elif call or not header:
                yield from prompt(_said(text), time)


def _reply(block: Fields, number: str) -> Sequence[str | ToolCall]:
    if block.get("type") == "tool_use":
        return [ToolCall(text_at(block, "name"), object_at(block, "input"), text_at(block, "id"))]
    return [text_at(block, "thinking"), *calls_in(text_at(block, "text"), number)]


def _words(part: str | ToolCall) -> str:
    if isinstance(part, str):
        return part.replace("<thinking>", "").replace("</thinking>", "")
    return text_at(part.arguments, DIALOGUE[part.tool]) if part.tool in DIALOGUE else ""


def _texts(blocks: list[Fields]) -> Iterator[tuple[str, str]]:
    """Each with the id of its call, if any. Older versions put a result in the block after its header."""
    texts = ((text_at(b, "tool_use_id"), text_at(b, "text") or content_at(b, "content")) for b in blocks)
    kept = (each for each in texts if not each[1].lstrip().startswith(_DETAILS))
    for call_id, text in kept:
        is_header = not call_id and text.endswith("] Result:") and _RESULT.fullmatch(text)
        yield call_id, f"{text}\n{next(kept, ('', ''))[1]}" if is_header else text


def _answered(waiting: list[ToolCall], call_id: str, tool: str) -> ToolCall | None:
    fits = (at for at, call in enumerate(waiting) if (call.id == call_id if call_id else call.tool == tool))
    return None if (at := next(fits, None)) is None else waiting.pop(at)


def _said(text: str) -> str:
    """Cline puts the person's words in a tag. What it attaches to them comes after that."""
    tag = _SAID.search(text)
    words, closed, _ = text[tag.end() :].partition(f"</{tag[1]}>") if tag else ("", "", "")
    return words if closed and not text.startswith("<hook_context") else ""
