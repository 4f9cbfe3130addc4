"""OpenAI- and Anthropic-style messages: an array, an object with `messages`, or JSONL of either kind."""

import re
from collections.abc import Iterable, Iterator
from itertools import chain

from codemem.model.records import History, Message, Prompt, Record, ToolCall, WorkContext, text_of
from codemem.sources.chat import AGENT_ROLES
from codemem.sources.results import without_reminders
from codemem.sources.transcripts.document import Document
from codemem.sources.transcripts.fields import (
    Fields,
    capped,
    content_at,
    derived_id,
    object_at,
    objects_at,
    text_at,
    time_at,
)
from codemem.sources.transcripts.parts import agent_blocks, function_call, prose, result_block, tool_result

NAME = "lists of OpenAI or Anthropic messages"

_LIST_KEYS = ("messages", "input", "conversation")
_BODY_KEYS = ("content", "tool_calls", "message")
_ROLES = AGENT_ROLES | {"user", "human", "system", "developer", "tool", "function", "observation"}
_OWN_KEYS = frozenset({"tool_calls", "function_call", "tool_call_id", "tool_call_ids", "tools", "functions"})
_ACTS = re.compile(r"(?i)tool|function|\baction|command|\bexec|shell|\bedit|\bpatch|^parts$|^steps$")
_BLOCK = re.compile(
    r"(?:(?:input|output)_)?(?:text|image|image_url|audio|file|document)|(?:redacted_)?thinking|reasoning"
    r"|refusal|search_result|\w{1,40}_tool_(?:use|result)"
)


def matches(document: Document) -> bool:
    rows = document.first_rows
    lists = [rows] if _are_messages(rows) else [*filter(None, map(_messages_in, rows or [document.value]))]
    return bool(lists) and all(_is_understood(message) for messages in lists for message in messages)


def read(document: Document) -> Iterator[History]:
    if _are_messages(document.first_rows):
        yield from _history(document.rows(), {})
        return
    for holder in document.rows() if document.first_rows else [document.value]:
        yield from _history(_messages_in(holder), object_at(holder))


def _are_messages(items: list[Fields]) -> bool:
    return any(text_at(item, "role") and any(key in item for key in _BODY_KEYS) for item in items)


def _is_understood(row: Fields) -> bool:
    """Many agents write a role and content, and their tools in a way of their own, which would be lost."""
    message = {**row, **object_at(row, "message")}
    role, kind = text_at(message, "role").lower(), text_at(message, "type")
    if not role:
        is_item = kind.endswith(("_call", "_call_output")) and ("call_id" in message or "status" in message)
        return is_item or not any(map(_ACTS.search, [kind, *message.keys() - _OWN_KEYS]))
    acts = (key for key in message.keys() - _OWN_KEYS if _ACTS.search(key) and message[key])
    if role not in _ROLES or any(isinstance(message[key], dict | list) for key in acts):
        return False
    content = message.get("content")
    blocks = [content] if isinstance(content, dict) else objects_at(content)
    calls = (object_at(call, "function") or call for call in objects_at(message, "tool_calls"))
    return all(map(_is_known_block, blocks)) and all("name" in call for call in calls)


def _is_known_block(block: Fields) -> bool:
    kind = text_at(block, "type")
    if kind in ("tool_use", "tool_result"):
        return "input" in block if kind == "tool_use" else "content" in block or "tool_use_id" in block
    return bool(_BLOCK.fullmatch(kind)) if kind else "text" in block


def _messages_in(holder: object) -> list[Fields]:
    lists = [objects_at(holder), *(objects_at(holder, key) for key in _LIST_KEYS)]
    return next(filter(_are_messages, lists), [])


def _history(messages: Iterable[Fields], holder: Fields) -> Iterator[History]:
    records = _records(messages)
    if opening := next(records, None):
        name = text_at(holder, "session_id") or text_at(holder, "instance_id")
        whole = chain([WorkContext(cwd=text_at(holder, "cwd")), opening], records)
        yield History(name or derived_id("chat", text_of(opening)), whole, unique=False)


def _records(messages: Iterable[Fields]) -> Iterator[Record]:
    """Until a call is seen as data, calls may be written in the text, which a `Message` leaves open."""
    has_calls = False
    for message in messages:
        for record in _read({**message, **object_at(message, "message")}, has_calls):
            has_calls |= isinstance(record, ToolCall)
            yield record


def _read(message: Fields, has_calls: bool) -> Iterator[Record]:
    role, kind = text_at(message, "role").lower(), text_at(message, "type")
    if kind.endswith("_call"):
        yield function_call(message, text_at(message, "call_id"))
    elif kind.endswith("_call_output"):
        yield tool_result(content_at(message, "output"), text_at(message, "call_id"))
    elif role in ("tool", "function") and has_calls:
        yield tool_result(content_at(message, "content"), text_at(message, "tool_call_id"))
    elif role == "assistant":
        yield from _reply(message, has_calls)
    elif role not in ("", "system", "developer"):
        blocks = objects_at(message, "content")
        yield from (result_block(block) for block in blocks if block.get("type") == "tool_result")
        if text := capped(without_reminders(content_at(message, "content"))):
            time = time_at(message, "timestamp")
            yield Prompt(text, time) if has_calls and role == "user" else Message(role, text, time)


def _reply(message: Fields, has_calls: bool) -> Iterator[Record]:
    text, time = content_at(message, "content"), time_at(message, "timestamp")
    parts = [*agent_blocks(objects_at(message, "content"), time)] or [*prose(text, time)]
    for call in objects_at(message, "tool_calls"):
        parts.append(function_call(object_at(call, "function") or call, text_at(call, "id")))
    if legacy := object_at(message, "function_call"):
        parts.append(function_call(legacy, ""))
    yield from prose(text_at(message, "reasoning_content"), time)
    if has_calls or any(isinstance(part, ToolCall) for part in parts):
        yield from parts
    elif text:
        yield Message("assistant", capped(text), time)
