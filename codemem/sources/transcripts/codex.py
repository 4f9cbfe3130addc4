"""Codex's rollouts, which hold most things twice: as the model saw them, and as the interface did."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from codemem.model.episodes import Version
from codemem.model.records import History, Prompt, Record, WorkContext
from codemem.parsing.versions import repo_name
from codemem.sources.transcripts.codex_calls import Calls
from codemem.sources.transcripts.document import Document
from codemem.sources.transcripts.fields import (
    Fields,
    capped,
    content_at,
    derived_id,
    integer_at,
    object_at,
    objects_at,
    text_at,
    time_at,
)
from codemem.sources.transcripts.homes import Session, files_in, folder_from, sessions_in
from codemem.sources.transcripts.parts import prose
from codemem.sources.transcripts.trail import Trail

NAME = "Codex"

_ROW_TYPES = ("session_meta", "response_item", "event_msg", "turn_context")
_REPLY_TYPES = ("_call", "reasoning", "agent_message", "AgentMessage")
_NOT_HUMAN = re.compile(
    r"# AGENTS\.md instructions|</?(?:environment_context|user_instructions|user_shell_command|user_action"
    r"|turn_aborted|subagent_notification|hook_prompt|skill|image)\b"
)
_AFTER_EDITOR_CONTEXT = "## My request for Codex:"
_NEW_TASK = re.compile(r"Message Type: NEW_TASK\nTask name: ([^\n]{1,300})\n(?:[^\n]{0,300}\n){0,4}?Payload:")
_WORDS = re.compile(r"[^\w=+/-]", re.ASCII)
"""What ciphertext, which is in Base64, does not have."""
_MERE_HEADING = re.compile(r"\*\*[^\n]{0,200}\*\*")


def matches(document: Document) -> bool:
    rows = document.first_rows
    return any(
        (row.get("type") in _ROW_TYPES and "payload" in row) or row.get("record_type") == "state"
        for row in rows
    )


def read(document: Document) -> Iterator[History]:
    first = document.first_rows[0]
    meta = _payload(first)
    git = object_at(meta, "git")
    repo = repo_name(text_at(git, "repository_url"))
    version = Version(repo, text_at(git, "commit_hash"), text_at(git, "branch"))
    session = text_at(meta, "id") if first.get("type", "session_meta") == "session_meta" else ""
    is_subagent = "subagent" in object_at(meta, "source")
    context = WorkContext(
        version, text_at(meta, "cwd"), text_at(meta, "forked_from_id"), is_delegated=is_subagent
    )
    trail = Trail(document, __name__)
    rows = _own_rows(trail.rows(), meta) if is_subagent else trail.rows()
    name, records = session or derived_id("codex", repr(first)), _Rollout(context, trail).records(rows)
    yield History(name, trail.records(records), unique=bool(session), agent="codex", trail=trail)


def sessions(roots: Sequence[Path]) -> Iterator[Session]:
    paths = files_in(
        folder_from("CODEX_HOME", ".codex"), "sessions/**/*.jsonl*", "archived_sessions/**/*.jsonl*"
    )
    return sessions_in(paths, "payload", "cwd")


def _own_rows(rows: Iterator[Fields], meta: Fields) -> Iterator[Fields]:
    """A subagent's file opens with a copy of its parent's history, whose end the header names."""
    start = integer_at(meta, "subagent_history_start_ordinal") or 0
    return (row for row in rows if (at := integer_at(row, "ordinal")) is None or at >= start)


class _Rollout:
    def __init__(self, setting: WorkContext, trail: Trail) -> None:
        self._setting, self._trail = setting, trail
        self._cwd = setting.cwd
        self._is_subagent = setting.is_delegated
        self._calls = Calls(trail.ids)
        self._unconfirmed: Prompt | None = None
        self._asked = self._said = ""

    def records(self, rows: Iterator[Fields]) -> Iterator[Record]:
        yield self._setting
        for row in rows:
            item, time = _payload(row), time_at(row, "timestamp")
            if row.get("type") == "turn_context":
                self._cwd = text_at(item, "cwd") or self._cwd
            elif item.get("type") in ("user_message", "UserMessage"):
                if (text := _human_text(item)) and not self._asked:  # It resets all that is left out here.
                    self._trail.rest((self._setting, self._cwd, self._calls.state()))
                yield from self._ask(Prompt(text, time))
            elif self._is_subagent and (order := _order(item)):
                yield from self._ask(Prompt(order, time))
            elif item.get("role") == "user":
                # Only an event proves that a person wrote this. Files without events go by the reply.
                if text := _human_text(item):
                    self._unconfirmed = Prompt(text, time)
            else:
                if _is_reply(item):
                    yield from self._ask(self._unconfirmed) if self._unconfirmed else ()
                    self._asked = ""
                yield from self._speak(item, time)
                yield from self._calls.read(item)

    def _ask(self, prompt: Prompt) -> Iterator[Record]:
        self._unconfirmed = None
        if prompt.text and prompt.text != self._asked:
            self._asked, self._said = prompt.text, ""
            yield from self._calls.unfinished()
            yield prompt
            if self._cwd != self._setting.cwd:
                self._setting = WorkContext(self._setting.version, self._cwd)
                yield self._setting

    def _speak(self, item: Fields, time: int | None) -> Iterator[Record]:
        if item.get("type") == "reasoning":
            thought = content_at(item, "summary").strip()
            yield from prose("" if _MERE_HEADING.fullmatch(thought) else thought, time)
        elif item.get("role") == "assistant" or item.get("type") in ("agent_message", "AgentMessage"):
            text = (text_at(item, "message") or content_at(item, "content")).strip()
            if text != self._said and "author" not in item:
                self._said = text
                yield from prose(text, time)


def _payload(row: Fields) -> Fields:
    """The row's subject. The first rollouts had no envelope."""
    payload = object_at(row, "payload") or row
    return object_at(payload, "item") if payload.get("type") == "item_completed" else payload


def _is_reply(item: Fields) -> bool:
    return item.get("role") == "assistant" or text_at(item, "type").endswith(_REPLY_TYPES)


def _order(item: Fields) -> str:
    """The task that a subagent is given. Where the provider encrypts it, only its name is left."""
    header = _NEW_TASK.match(content_at(item, "content")) if "author" in item else None
    if header is None:
        return ""
    sealed = (text_at(part, "encrypted_content") for part in objects_at(item, "content"))
    text = header.string[header.end() :].strip() or "\n".join(filter(_WORDS.search, sealed))
    return capped(text.strip()) or header[1].rpartition("/")[2].replace("_", " ")


def _human_text(item: Fields) -> str:
    texts = [text_at(item, "message"), *(text_at(part, "text") for part in objects_at(item, "content"))]
    kept = "\n".join(text for text in texts if text and not _NOT_HUMAN.match(text.lstrip()))
    return capped(kept.rpartition(_AFTER_EDITOR_CONTEXT)[2].strip())
