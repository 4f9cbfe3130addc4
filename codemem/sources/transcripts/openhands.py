"""OpenHands: events of version 0.x or of the SDK, as a list, a folder, or the output of an evaluation."""

import re
from collections.abc import Iterable, Iterator
from itertools import chain

from codemem.model.episodes import Version
from codemem.model.records import History, Prompt, Prose, Record, ToolCall, ToolResult, WorkContext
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

NAME = "OpenHands"

_EVENT_FILE = re.compile(r"(?:event-)?(\d{1,9})(?:-[\w-]{1,80})?\.json")
_TOOLS = {
    "run": "execute_bash",
    "read": "read",
    "write": "write",
    "edit": "str_replace_editor",
    "run_ipython": "execute_ipython_cell",
    "TerminalAction": "terminal",
    "ExecuteBashAction": "terminal",
    "FileEditorAction": "file_editor",
    "StrReplaceEditorAction": "file_editor",
}
_BOOKKEEPING = frozenset({"kind", "thought", "impl_source", "confirmation_state", "security_risk"})
_UNKNOWN_CODE = -1


def matches(document: Document) -> bool:
    rows = _listed(document) or document.first_rows or objects_at([document.value])
    return any(_is_evaluation(row) or _is_event(row) for row in rows)


def read(document: Document) -> Iterator[History]:
    if any(map(_is_evaluation, document.first_rows or objects_at([document.value]))):
        for row in filter(_is_evaluation, objects_at([document.value]) or document.rows()):
            yield History(row["instance_id"], _evaluation(row), unique=False, agent="openhands")
        return
    events = filter(_is_event, _events(document))
    if first := next(events, None):
        name = derived_id("openhands", str(first.get("id")), text_at(first, "timestamp"))
        yield History(
            name, chain([WorkContext()], _records(chain([first], events))), unique=False, agent="openhands"
        )


def _is_event(row: Fields) -> bool:
    is_old = bool(text_at(row, "action") or text_at(row, "observation")) and (
        "args" in row or "extras" in row
    )
    return "source" in row and (is_old or text_at(row, "kind").endswith(("Event", "RejectObservation")))


def _is_evaluation(row: Fields) -> bool:
    history = _flattened(row.get("history"))
    return bool(text_at(row, "instance_id")) and (any(map(_is_event, history)) or "test_result" in row)


def _listed(document: Document) -> list[Fields]:
    return objects_at(document.value, "items") or objects_at(document.value)


def _flattened(history: object) -> list[Fields]:
    """Early evaluations list pairs of an action and its observation."""
    items = history if isinstance(history, list) else []
    return [event for item in items for event in objects_at(item) or objects_at([item])]


def _events(document: Document) -> Iterable[Fields]:
    """Where each event is a file, the first one stands for the whole folder."""
    named = _EVENT_FILE.fullmatch(document.name)
    if not (named and document.path.parent.name == "events" and isinstance(document.value, dict)):
        return _listed(document) or objects_at([document.value]) or document.rows()
    if int(named[1]):
        return []
    found = ((_EVENT_FILE.fullmatch(path.name), path) for path in document.path.parent.iterdir())
    paths = sorted((int(name[1]), path) for name, path in found if name)
    return (object_at(Document(path).value) for _, path in paths)


def _evaluation(row: Fields) -> Iterator[Record]:
    instance = object_at(row, "instance")
    yield WorkContext(Version(text_at(instance, "repo"), text_at(instance, "base_commit")))
    records = list(_records(_flattened(row.get("history"))))
    if not any(isinstance(record, Prompt) for record in records) and (task := text_at(row, "instruction")):
        yield Prompt(task)
    yield from records
    if patch := text_at(row, "test_result", "git_patch") or text_at(row, "git_patch"):
        yield ToolCall("submit", {"patch": patch})


def _records(events: Iterable[Fields]) -> Iterator[Record]:
    for event in events:
        for record in _from_sdk(event) if "kind" in event else _from_legacy(event):
            if not isinstance(record, Prompt | Prose) or record.text.strip():
                yield record


def _from_legacy(event: Fields) -> Iterator[Record]:
    action, arguments, time = text_at(event, "action"), object_at(event, "args"), time_at(event, "timestamp")
    if action == "message":
        yield (Prompt if event.get("source") == "user" else Prose)(text_at(arguments, "content"), time)
    elif action:
        yield Prose(text_at(arguments, "thought"), time)
        yield Prose(text_at(arguments, "final_thought"), time)
        # An edit without a subcommand is known only by the file that it left.
        if action in _TOOLS and (action != "edit" or text_at(arguments, "command")):
            yield _call(_TOOLS[action], arguments, str(event.get("id")))
    elif (kind := text_at(event, "observation")) in (*_TOOLS, "error", "user_rejected"):
        yield from _legacy_result(event, kind)


def _legacy_result(event: Fields, kind: str) -> Iterator[Record]:
    extras, cause = object_at(event, "extras"), str(event.get("cause"))
    text = text_at(extras, "formatted_output_and_error") or text_at(event, "content")
    shows_only_diff = "formatted_output_and_error" in extras or extras.get("impl_source") == "llm_based_edit"
    if kind == "edit" and shows_only_diff and isinstance(content := extras.get("new_content"), str):
        yield ToolCall("write", {"path": text_at(extras, "path"), "content": content}, cause)
    yield _result(text, cause, extras, refused=kind not in _TOOLS)


def _from_sdk(event: Fields) -> Iterator[Record]:
    kind, time, name = event["kind"], time_at(event, "timestamp"), text_at(event, "tool_call_id")
    if kind == "MessageEvent" and event.get("source") in ("user", "agent"):
        speech = Prompt if event["source"] == "user" else Prose
        yield speech(content_at(event, "llm_message", "content"), time)
    elif kind == "ActionEvent":
        thought = content_at(event, "thought") or text_at(event, "reasoning_content")
        yield Prose(thought.replace("<think>", "").replace("</think>", "").strip(), time)
        action = object_at(event, "action")
        if action.get("kind") in ("FinishAction", "ThinkAction"):
            yield Prose(text_at(action, "message") or text_at(action, "thought"), time)
        elif action:
            yield _call(_TOOLS.get(text_at(action, "kind")) or text_at(event, "tool_name"), action, name)
    elif kind == "ObservationEvent" and event.get("tool_name") not in ("finish", "think"):
        seen = object_at(event, "observation")
        text = content_at(seen, "content") or text_at(seen, "output")
        refused = bool(seen.get("is_error") or seen.get("error")) and _exit_code(seen) is None
        yield _result(text, name, seen, refused)
    elif kind in ("AgentErrorEvent", "UserRejectObservation"):
        yield _result(text_at(event, "error") or text_at(event, "rejection_reason"), name, {}, refused=True)


def _call(tool: str, arguments: Fields, name: str) -> ToolCall:
    """Input, or an empty command, goes to the program that is still running."""
    is_input = arguments.get("is_input") in (True, "true") or arguments.get("command") == ""
    given = {key: value for key, value in arguments.items() if key not in _BOOKKEEPING and value is not None}
    return ToolCall("write_stdin" if is_input else tool, given, name)


def _result(text: str, name: str, details: Fields, refused: bool) -> ToolResult:
    if refused:  # The tag tells that a command never ran, as opposed to having failed.
        return ToolResult(f"<tool_use_error>{capped(text)}", name, is_error=True)
    return ToolResult(
        capped(text), name, _exit_code(details), original=text_at(details, "old_content") or None
    )


def _exit_code(details: Fields) -> int | None:
    codes = (integer_at(details, "exit_code"), integer_at(details, "metadata", "exit_code"))
    return next((code for code in codes if code not in (None, _UNKNOWN_CODE)), None)
