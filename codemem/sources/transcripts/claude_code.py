"""Claude Code's session files, and the rows that it prints with `--output-format stream-json`.

The printed rows lack the prompt. Branches that were rewound are read like the rest. A subagent's `progress`
rows are not read.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import dropwhile
from pathlib import Path

from codemem.model.episodes import Version
from codemem.model.records import History, Prompt, Record, ToolCall, WorkContext
from codemem.parsing.prompts import typed_in
from codemem.sources.paths import join
from codemem.sources.results import without_reminders
from codemem.sources.transcripts.document import Document
from codemem.sources.transcripts.fields import (
    Fields,
    capped,
    content_at,
    object_at,
    objects_at,
    text_at,
    time_at,
)
from codemem.sources.transcripts.homes import Session, files_in, folder_from, sessions_in
from codemem.sources.transcripts.parts import agent_blocks, result_block
from codemem.sources.transcripts.trail import Trail
from codemem.sources.transcripts.unread import has_unread_calls

NAME = "Claude Code"

_UUID = re.compile(r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}")
_BOOKKEEPING = ("file-history-snapshot", "queue-operation", "permission-mode")
_NOT_HUMAN = re.compile(
    r"<(?:command-|local-command-|bash-|ide_|task-notification|teammate-message|user-memory-input"
    r"|[\w-]{1,40}-hook>)|\[Request interrupted|Caveat: The messages below|Stop hook feedback:"
    r"|This session is being continued from"
)
_MACHINE_FLAGS = ("isMeta", "isCompactSummary", "isVisibleInTranscriptOnly", "isSynthetic")
_MACHINE_ORIGINS = ("task-notification", "coordinator", "peer")
_QUEUED_BY_PROGRAM = ('{"task_id"', "<")
_WARM_UP = "Warmup"


def matches(document: Document) -> bool:
    return not has_unread_calls(document.first_rows) and any(
        (_is_message(row) and "content" in row["message"] and (_session(row) or "uuid" in row))
        or "leafUuid" in row
        or row.get("type") in _BOOKKEEPING
        for row in document.first_rows
    )


def read(document: Document) -> Iterator[History]:
    trail, cwd = Trail(document, __name__), ""
    for row in document.rows():
        cwd = text_at(row, "cwd") or cwd
        if _is_message(row):
            if not (_is_side(row) and text_at(row, "message", "content") == _WARM_UP):
                name, session = _id(document, row), _session(row)
                parent = "" if name.startswith(session) else session
                context = WorkContext(_version(row), cwd, parent, is_delegated=_is_side(row))
                records = trail.records(_records(trail, context, _is_side(row)))
                yield History(name, records, agent="claude-code", trail=trail)
            return


def sessions(roots: Sequence[Path]) -> Iterator[Session]:
    projects = folder_from("CLAUDE_CONFIG_DIR", ".claude") / "projects"
    return sessions_in(files_in(projects, "*/*.jsonl", "*/*/subagents/**/agent-*.jsonl"), "cwd")


def _id(document: Document, first: Fields) -> str:
    stem = document.name.partition(".")[0]
    # A resumed session opens with rows copied from its parent, id and all; only its name tells them apart.
    session = stem if _UUID.fullmatch(stem) else _session(first) or text_at(first, "uuid")
    agent = text_at(first, "agentId") or (stem.removeprefix("agent-") if stem.startswith("agent-") else "")
    return f"{session}-agent-{agent}" if agent and _is_side(first) else session


def _records(trail: Trail, setting: WorkContext, is_subagent: bool) -> Iterator[Record]:
    yield setting
    seen, unsent = trail.ids, _Unsent()
    for row in dropwhile(lambda row: not (seen.hashes or _is_message(row)), trail.rows()):
        uuid = text_at(row, "uuid")
        if uuid and uuid in seen:
            continue
        seen.add(uuid)
        # A subagent's edits and runs are part of its parent's task; its orders and its talk are not.
        is_aside = _is_side(row) and not is_subagent
        if row.get("type") == "assistant":
            reply = [part for part in _reply(row) if isinstance(part, ToolCall) or not is_aside]
            yield from unsent.answered() if reply and not is_aside else ()
            yield from reply
            continue
        yield from _results(row)
        if is_aside:
            continue
        if text := _human_text(row):
            trail.rest((setting, unsent.state()))
        unsent.notice(row)
        if text:
            unsent.drop_for(text)
            yield Prompt(capped(text), time_at(row, "timestamp"))
            # After the prompt, or it would count for the task before.
            if (moved := _moved(setting, row)) != setting:
                yield (setting := moved)


class _Unsent:
    """Slash commands and queued prompts. They count once the agent replies, as it never does to `/model`."""

    def __init__(self) -> None:
        self._queue: list[str] = []
        self._taken: list[Prompt] = []
        self._command: list[Prompt] = []

    def state(self) -> object:
        return tuple(self._queue), tuple(self._taken), tuple(self._command)

    def notice(self, row: Fields) -> None:
        time, operation = time_at(row, "timestamp"), row.get("operation")
        if row.get("type") == "user":
            text = content_at(object_at(row, "message"), "content")
            if text.lstrip().startswith("<command-") and (typed := typed_in(text)):
                self._command = [Prompt(capped(typed), time)]
        elif operation == "enqueue":
            self._queue.append(content_at(row, "content").strip())
        elif operation == "popAll":
            self._queue = []
        elif operation in ("dequeue", "remove") and self._queue:
            named = content_at(row, "content").strip()
            text = self._queue.pop(self._queue.index(named) if named in self._queue else 0)
            # A dequeued prompt gets a row of its own. A removed one was handed to the agent as it worked.
            if operation == "remove" and not text.startswith(_QUEUED_BY_PROGRAM) and typed_in(text):
                self._taken.append(Prompt(capped(text), time))

    def drop_for(self, prompt: str) -> None:
        self._command = []
        self._taken = [taken for taken in self._taken if taken.text != capped(prompt)]

    def answered(self) -> list[Prompt]:
        prompts, self._command, self._taken = [*self._command, *self._taken], [], []
        return prompts


def _reply(row: Fields) -> Iterator[Record]:
    if not row.get("isApiErrorMessage") and text_at(row, "message", "model") != "<synthetic>":
        yield from agent_blocks(_blocks(object_at(row, "message"), "content"), time_at(row, "timestamp"))


def _results(row: Fields) -> Iterator[Record]:
    blocks = [block for block in objects_at(row, "message", "content") if block.get("type") == "tool_result"]
    details = row.get("toolUseResult", row.get("tool_use_result")) if len(blocks) == 1 else None
    original = text_at(details, "originalFile") or text_at(details, "originalFileContents")
    return (result_block(block, original) for block in blocks)


def _human_text(row: Fields) -> str:
    if text_at(row, "attachment", "type") == "queued_command":
        row = object_at(row, "attachment")
        blocks = _blocks(row, "prompt") if row.get("commandMode", "prompt") == "prompt" else []
    else:
        blocks = _blocks(object_at(row, "message"), "content") if row.get("type") == "user" else []
    if any(row.get(flag) for flag in _MACHINE_FLAGS) or text_at(row, "origin", "kind") in _MACHINE_ORIGINS:
        return ""
    texts = (without_reminders(text_at(b, "text")).strip() for b in blocks if b.get("type") == "text")
    return "\n".join(text for text in texts if text and not _NOT_HUMAN.match(text))


def _moved(setting: WorkContext, row: Fields) -> WorkContext:
    """A row's `cwd` follows every `cd`, so a folder of the same work tree is no move."""
    cwd = text_at(row, "cwd") or setting.cwd
    old, new = f"{join('', setting.cwd)}/", f"{join('', cwd)}/"
    stays = new.startswith(old) and "worktrees/" not in new.removeprefix(old)
    return replace(
        setting, version=_version(row).filled_from(setting.version), cwd=setting.cwd if stays else cwd
    )


def _blocks(holder: Fields, key: str) -> list[Fields]:
    return objects_at(holder, key) or [{"type": "text", "text": text_at(holder, key)}]


def _version(row: Fields) -> Version:
    branch = text_at(row, "gitBranch")
    return Version(branch="" if branch == "HEAD" else branch)


def _session(row: Fields) -> str:
    return text_at(row, "sessionId") or text_at(row, "session_id")


def _is_message(row: Fields) -> bool:
    return row.get("type") in ("user", "assistant") and isinstance(row.get("message"), dict)


def _is_side(row: Fields) -> bool:
    return bool(row.get("isSidechain") or row.get("parent_tool_use_id"))
