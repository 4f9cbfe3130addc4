"""Cursor's agent transcripts: what was said and called, mostly without results, ids or a working folder.

The format follows other people's descriptions. The older `.txt` transcripts are not read.
"""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from datetime import datetime
from pathlib import Path

from codemem.model.records import History, Record, ToolCall, WorkContext
from codemem.sources.transcripts.document import Document
from codemem.sources.transcripts.fields import Fields, content_at, derived_id, object_at, objects_at, text_at
from codemem.sources.transcripts.homes import Session, files_in, folder_from, root_among
from codemem.sources.transcripts.parts import prompt, prose, result_block

NAME = "Cursor"

_FOLDER = "agent-transcripts"
_UUID = re.compile(r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}")
_TIME = re.compile(r"<timestamp>\w{6,9}, ([^<(]{1,40}) \(UTC(?:([+-])(\d\d?)(?::(\d\d))?)?\)</timestamp>")
_TAG = re.compile(r"\s{0,9}<[a-z_]{1,60}[ >]")
_TOOLS = {"ReadFile": "read"}


def matches(document: Document) -> bool:
    rows = document.first_rows
    said = [row for row in rows if row.get("role") in ("user", "assistant") and object_at(row, "message")]
    return bool(said) and (
        bool(_project(document.path))
        or any(row.get("type") == "turn_ended" for row in rows)
        or any("<user_query>" in content_at(row, "message", "content") for row in said)
    )


def read(document: Document) -> Iterator[History]:
    stem, project = document.name.partition(".")[0], _project(document.path)
    is_named = bool(_UUID.fullmatch(stem))
    name = stem if is_named else derived_id("cursor", repr(document.first_rows[0]))
    records = _records(document.rows(), project, document.path.parent.name == "subagents")
    yield History(name, records, unique=is_named, agent="cursor")


def sessions(roots: Sequence[Path]) -> Iterator[Session]:
    slugs = {_slug(str(root)): str(root) for root in roots}
    for path in files_in(folder_from("CURSOR_CONFIG_DIR", ".cursor"), f"projects/*/{_FOLDER}/**/*.jsonl"):
        yield Session(path, slugs.get(_project(path), ""))


def _project(path: Path) -> str:
    """The slug of the workspace, if the file is where Cursor wrote it."""
    return next((_slug(each.parent.name) for each in path.absolute().parents if each.name == _FOLDER), "")


def _slug(folder: str) -> str:
    return re.sub(r"[^a-z0-9]+", "-", folder.lower()).strip("-")


def _records(rows: Iterator[Fields], project: str, is_subagent: bool) -> Iterator[Record]:
    yield WorkContext(is_delegated=is_subagent)
    root, time = "", None
    for row in rows:
        blocks = objects_at(row, "message", "content") or [{"text": text_at(row, "message", "content")}]
        if row.get("role") == "user":
            text = content_at(row, "message", "content")
            time = _time(text) or time
            yield from prompt(_typed(text), time)
        for block in blocks:
            if block.get("type") == "tool_result":
                yield result_block(block)
            elif block.get("type") == "tool_use":
                call = _call(block)
                if project and not root and (root := _root(call, project)):
                    yield WorkContext(cwd=root)
                yield call
            elif row.get("role") == "assistant":
                yield from prose(text_at(block, "text").rstrip().removesuffix("[REDACTED]"), time)


def _typed(text: str) -> str:
    """Rules, open files and what hooks add stand in other tags around the query."""
    if "<user_query>" in text:
        return text.partition("<user_query>")[2].rsplit("</user_query>", 1)[0]
    return "" if _TAG.match(text) else text


def _time(text: str) -> int | None:
    if stamp := _TIME.search(text):
        zone = f"{stamp[2] or '+'}{int(stamp[3] or 0):02}{stamp[4] or '00'}"
        with suppress(ValueError):
            return round(datetime.strptime(f"{stamp[1]} {zone}", "%b %d, %Y, %I:%M %p %z").timestamp() * 1000)
    return None


def _call(block: Fields) -> ToolCall:
    name, text = text_at(block, "name"), text_at(block, "input")
    arguments = dict(object_at(block, "input") or ({"input": text} if text else {}))
    if "working_directory" in arguments:
        arguments["workdir"] = arguments.pop("working_directory")
    return ToolCall(_TOOLS.get(name, name), arguments, text_at(block, "id"))


def _root(call: ToolCall, project: str) -> str:
    return root_among(call.arguments.values(), lambda folder: _slug(folder) == project)
