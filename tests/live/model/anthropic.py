"""The Messages API, as Claude Code uses it."""

import json
import re
from pathlib import Path

from tests.live.model.steps import Edit, Mcp, Read, Run, Say, Tool, Write, new_id, offered_name

_USAGE = {"input_tokens": 100, "output_tokens": 10}
_DEFERRED_TOOL = re.compile(r"mcp__\w+")


def events(body, script):
    names = [tool["name"] for tool in body.get("tools", [])]
    step = script.next_step(body["messages"]) if names else Say("Scripted")
    if isinstance(step, Say):
        block, delta = {"type": "text", "text": ""}, {"type": "text_delta", "text": step.text}
    else:
        name, arguments = _call(step, [*names, *_DEFERRED_TOOL.findall(json.dumps(body["messages"]))])
        block = {"type": "tool_use", "id": new_id("toolu"), "name": name, "input": {}}
        delta = {"type": "input_json_delta", "partial_json": json.dumps(arguments)}
    message = {"id": new_id("msg"), "type": "message", "role": "assistant", "model": body["model"]}
    reason = "end_turn" if isinstance(step, Say) else "tool_use"
    return [
        {"type": "message_start", "message": message | {"content": [], "stop_reason": None, "usage": _USAGE}},
        {"type": "content_block_start", "index": 0, "content_block": block},
        {"type": "content_block_delta", "index": 0, "delta": delta},
        {"type": "content_block_stop", "index": 0},
        {"type": "message_delta", "delta": {"stop_reason": reason}, "usage": _USAGE},
        {"type": "message_stop"},
    ]


def _call(step, names):
    match step:
        case Run(command):
            return "Bash", {"command": command}
        case Read(path):
            return "Read", {"file_path": str(Path.cwd() / path)}
        case Write(path, text):
            return "Write", {"file_path": str(Path.cwd() / path), "content": text}
        case Edit(path, old, new):
            return "Edit", {"file_path": str(Path.cwd() / path), "old_string": old, "new_string": new}
        case Mcp(_, arguments):
            return offered_name(step, names), arguments
        case Tool(name, arguments):
            return name, arguments
