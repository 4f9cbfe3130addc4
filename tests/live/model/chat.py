"""The Chat Completions API, as OpenCode and Copilot CLI use it."""

import json
from pathlib import Path

from tests.live.model.steps import Edit, Mcp, Read, Run, Say, Tool, Write, new_id, offered_name

_USAGE = {"prompt_tokens": 100, "completion_tokens": 10, "total_tokens": 110}


def events(body, script):
    names = [tool["function"]["name"] for tool in body.get("tools", []) if "function" in tool]
    step = script.next_step(body["messages"]) if names else Say("Scripted")
    if isinstance(step, Say):
        delta, reason = {"content": step.text}, "stop"
    else:
        name, arguments = _call(step, names)
        function = {"name": name, "arguments": json.dumps(arguments)}
        call = {"index": 0, "id": new_id("call"), "type": "function", "function": function}
        delta, reason = {"content": "", "tool_calls": [call]}, "tool_calls"
    chunk = {"id": new_id("chat"), "object": "chat.completion.chunk", "created": 0, "model": body["model"]}
    return [
        chunk | {"choices": [{"index": 0, "delta": {"role": "assistant"} | delta, "finish_reason": None}]},
        chunk | {"choices": [{"index": 0, "delta": {}, "finish_reason": reason}], "usage": _USAGE},
    ]


def _call(step, names):
    match step:
        case Run(command):
            return "bash", {"command": command, "description": "Run"}
        case Mcp(_, arguments):
            return offered_name(step, names), arguments
        case Tool(name, arguments):
            return name, arguments
    return (_copilot_call if "view" in names else _opencode_call)(step, str(Path.cwd() / step.path))


def _copilot_call(step, path):
    match step:
        case Read():
            return "view", {"path": path}
        case Write(_, text):
            return "create", {"path": path, "file_text": text}
        case Edit(_, old, new):
            return "edit", {"path": path, "old_str": old, "new_str": new}


def _opencode_call(step, path):
    match step:
        case Read():
            return "read", {"filePath": path}
        case Write(_, text):
            return "write", {"filePath": path, "content": text}
        case Edit(_, old, new):
            return "edit", {"filePath": path, "oldString": old, "newString": new}
