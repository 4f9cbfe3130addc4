"""ATIF v1, the interchange format of Harbor. Tools keep the names that their own agent gave them."""

import re
from collections.abc import Iterator

from codemem.model.records import History, Prompt, Prose, Record, ToolCall, ToolResult, WorkContext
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

NAME = "ATIF"

_SHELL_PROMPT = re.compile(
    r"^(?:\([\w.-]{1,40}\) )?[\w.-]{1,40}@[\w.-]{1,80}:[^\n#$]{1,300}[#$] ?(.*)\n?", re.M
)
_CONTINUATION = re.compile(r"\A(?:>(?: .*)?\n)*+")
_SCREEN_LABEL = re.compile(r"^(?:New Terminal Output|Current Terminal Screen):\n+", re.M)


def matches(document: Document) -> bool:
    return text_at(document.value, "schema_version").startswith("ATIF-v1")


def read(document: Document) -> Iterator[History]:
    for trajectory in (document.value, *objects_at(document.value, "subagent_trajectories")):
        steps = objects_at(trajectory, "steps")
        task = next((content_at(step, "message") for step in steps if step.get("source") == "user"), "")
        name = text_at(trajectory, "trajectory_id") or text_at(trajectory, "session_id")
        agent = text_at(trajectory, "agent", "name")
        context = WorkContext(is_delegated=trajectory is not document.value)
        records = _records(steps, context, agent.startswith("terminus"))
        yield History(name or derived_id("atif", task), records, unique=False, agent=agent)


def _records(steps: list[Fields], context: WorkContext, is_terminus: bool) -> Iterator[Record]:
    yield context
    asked = False
    for number, step in enumerate(steps):
        text, is_copy = content_at(step, "message"), step.get("is_copied_context") is True
        # All that Terminus says as the user after the task is its own housekeeping.
        if step.get("source") == "user" and text.strip() and not (asked and (is_copy or is_terminus)):
            yield Prompt(_task(text), time_at(step, "timestamp"))
            asked = True
        elif step.get("source") == "agent" and not is_copy:
            yield from _turn(step, text, str(number))


def _task(prompt: str) -> str:
    task, found, _ = prompt.partition("\nTask Description:\n")[2].rpartition("\nCurrent terminal state:")
    return task.strip() if found else prompt


def _turn(step: Fields, text: str, name: str) -> Iterator[Record]:
    calls = [
        ToolCall(text_at(call, "function_name"), object_at(call, "arguments"), text_at(call, "tool_call_id"))
        for call in objects_at(step, "tool_calls")
    ]
    batch = [call.arguments for call in calls]
    if not calls and "commands" in (reply := object_at(text)):
        text, batch = f"{text_at(reply, 'analysis')}\n{text_at(reply, 'plan')}", objects_at(reply, "commands")
    farewells = [text_at(call.arguments, "message") for call in calls if call.tool == "finish"]
    for said in (text_at(step, "reasoning_content"), text, *farewells):
        if said.strip():
            yield Prose(said.strip(), time_at(step, "timestamp"))
    results = objects_at(step, "observation", "results")
    if typed := [keys for command in batch if (keys := text_at(command, "keystrokes")).strip()]:
        yield from _typed(typed, "\n".join(content_at(result, "content") for result in results), name)
        return
    yield from (call for call in calls if call.tool != "finish")
    for result in results:
        yield ToolResult(capped(content_at(result, "content")), text_at(result, "source_call_id"))


def _typed(commands: list[str], screen: str, name: str) -> Iterator[Record]:
    """Keystrokes have one screen for an answer. The shell's prompts tell whose output is whose."""
    before, *parts = _SHELL_PROMPT.split(_SCREEN_LABEL.split(capped(screen))[-1])
    echoed = zip(parts[::2], parts[1::2], strict=True)
    outputs = [_CONTINUATION.sub("", output, count=1) for echo, output in echoed if echo.strip()]
    if len(outputs) != len(commands):
        commands, outputs = ["\n".join(keys.rstrip("\n") for keys in commands)], [before + "".join(outputs)]
    for index, (keys, output) in enumerate(zip(commands, outputs, strict=True)):
        yield ToolCall("bash_command", {"keystrokes": keys}, f"{name}.{index}")
        yield ToolResult(output, f"{name}.{index}")
