"""mini-swe-agent, versions 1 and 2: a trajectory, a bare list of messages, or a live agent's list."""

from collections.abc import Iterable, Iterator, Sequence

from codemem.model.records import History, Prompt, Prose, Record, ToolCall, ToolResult, WorkContext
from codemem.sources.blocks import shell_fences
from codemem.sources.echoes import without_cards
from codemem.sources.frame import OPENING
from codemem.sources.results import is_wrapped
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

NAME = "mini-swe-agent"

_SUBMITS = ("COMPLETE_TASK_AND_SUBMIT_FINAL_OUTPUT", "MINI_SWE_AGENT_FINAL_OUTPUT")
_ACTION_TAGS = ("bash", "mswea_bash_command")
_PERSON_SAID = ("The user added a new task:", "Interrupted by user:")
_NOT_RUN = ("Command not executed", "Commands not executed", "Please always provide EXACTLY ONE")
_OPENING_MESSAGES = 3


def matches(document: Document) -> bool:
    if text_at(document.value, "trajectory_format").startswith("mini-swe-agent"):
        return True
    return any(
        "actions" in object_at(message, "extra") or _submits(content_at(message, "content"))
        for message in objects_at(document.value)[:_OPENING_MESSAGES]
    )


def read(document: Document) -> Iterator[History]:
    messages = objects_at(document.value, "messages") or objects_at(document.value)
    yield history_of(messages, name=text_at(document.value, "instance_id"))


def history_of(messages: Sequence[Fields], start: WorkContext | None = None, name: str = "") -> History:
    """A live run and its saved trajectory give the same history, so it is stored once."""
    task = next((content_at(message, "content") for message in messages if message.get("role") == "user"), "")
    return History(
        name or derived_id("mini-swe-agent", task),
        records_of(messages, start),
        unique=False,
        agent="mini-swe-agent",
    )


def records_of(messages: Iterable[object], start: WorkContext | None = None) -> Iterator[Record]:
    """The records of an agent's `messages`, finished or not."""
    yield start or WorkContext()
    waiting: list[ToolCall] = []
    begun = False
    for number, message in enumerate(objects_at(list(messages))):
        role, text = message.get("role"), content_at(message, "content")
        time = time_at(message, "extra", "timestamp") or time_at(message, "timestamp")
        if role == "assistant" or (objects_at(message, "output") and "call_id" not in message):
            prose, waiting = _turn(message, number)
            yield from [Prose(prose, time)] if prose else []
            yield from waiting
            begun = True
        elif role == "user" and objects_at(message, "extra", "actions"):  # A person typed the command.
            _, waiting = _turn(message, number)
            yield from waiting
            begun = True
        elif role == "user" and _is_frame(text) and "raw_output" not in object_at(message, "extra"):
            continue
        elif role == "user" and (not begun or text.startswith(_PERSON_SAID)):
            yield from _submitted("", waiting)
            yield Prompt(text.partition(":")[2].strip() if begun else text, time)
        elif role == "exit":
            yield from _submitted(text_at(message, "extra", "submission") or text, waiting)
        elif waiting and (role in ("user", "tool") or "call_id" in message):
            yield from _answers(message, text or content_at(message, "output"), waiting)


def _turn(message: Fields, number: int) -> tuple[str, list[ToolCall]]:
    """What the model said, and the commands that it gave."""
    said = [content_at(item, "content") for item in (message, *objects_at(message, "output"))]
    lines = "\n".join(filter(None, said)).split("\n")
    fences = [fence for fence in shell_fences(lines) if fence.tag in _ACTION_TAGS]
    actions = [
        (text_at(a, "command"), text_at(a, "tool_call_id")) for a in objects_at(message, "extra", "actions")
    ]
    if "actions" not in object_at(message, "extra"):
        actions = [
            (text_at(object_at(call, "function", "arguments"), "command"), text_at(call, "id"))
            for call in objects_at(message, "tool_calls")
        ] or [(fence.command, "") for fence in fences if len(fences) == 1]
    if len(fences) == 1 and actions:
        del lines[fences[0].start : fences[0].end]
    calls = [
        ToolCall("bash", {"command": command}, name or f"{number}.{index}")
        for index, (command, name) in enumerate(actions)
    ]
    return "\n".join(lines).strip().removeprefix("THOUGHT:").strip(), calls


def _answers(message: Fields, text: str, waiting: list[ToolCall]) -> Iterator[Record]:
    """Takes the calls that the message answers out of `waiting`."""
    extra = object_at(message, "extra")
    if text.startswith(_NOT_RUN) or text_at(extra, "exception_info") == "action was not executed":
        yield ToolResult(f"<tool_use_error>{text}", _take(message, waiting).id, is_error=True)
    elif isinstance(output := extra.get("raw_output"), str):
        code = integer_at(extra, "returncode")
        yield ToolResult(capped(output), _take(message, waiting).id, None if code == -1 else code)
    elif _submits(waiting[0].arguments["command"]) and not is_wrapped(text):
        yield from _submitted(text, waiting)
    else:
        yield ToolResult(capped(text), _take(message, waiting).id)


def _take(message: Fields, waiting: list[ToolCall]) -> ToolCall:
    name = text_at(message, "tool_call_id") or text_at(message, "call_id")
    return waiting.pop(next((index for index, call in enumerate(waiting) if call.id == name), 0))


def _submitted(submission: str, waiting: list[ToolCall]) -> Iterator[Record]:
    """The command that submits gets no result of its own."""
    if waiting and _submits(waiting[0].arguments["command"]):
        yield ToolResult("", waiting[0].id)
    waiting.clear()
    if "@@" in submission or "diff --git " in submission:
        yield ToolCall("submit", {"patch": submission})


def _submits(text: str) -> bool:
    return any(mark in text for mark in _SUBMITS)


def _is_frame(text: str) -> bool:
    return text.startswith(OPENING) and not without_cards(text).strip()
