"""The Responses API, as Codex uses it."""

import json

from tests.live.model.steps import Edit, Mcp, Read, Run, Say, Tool, Write, new_id

DIRECT_MODEL = "gpt-5.5"  # Later ones act only through `exec`, whose input is JavaScript.
_USAGE = {"input_tokens": 100, "output_tokens": 10, "total_tokens": 110}


def events(body, script):
    response = {"id": new_id("resp")}
    return [
        {"type": "response.created", "response": response},
        {"type": "response.output_item.done", "item": _item(script.next_step(body["input"]), body["model"])},
        {"type": "response.completed", "response": response | {"usage": _USAGE}},
    ]


def _item(step, model):
    if isinstance(step, Say):
        content = [{"type": "output_text", "text": step.text}]
        return {"type": "message", "role": "assistant", "id": new_id("msg"), "content": content}
    call = _call(step)
    if model != DIRECT_MODEL and not isinstance(step, Tool):
        name = "__".join(filter(None, [call.namespace, call.name]))
        call = Tool("exec", f"text(await tools.{name}({json.dumps(call.arguments)}));")
    item = {"name": call.name, "call_id": new_id("call")}
    item |= {"namespace": call.namespace} if call.namespace else {}
    if isinstance(call.arguments, str):
        return item | {"type": "custom_tool_call", "input": call.arguments}
    return item | {"type": "function_call", "arguments": json.dumps(call.arguments)}


def _call(step):
    match step:
        case Run(command):
            return Tool("exec_command", {"cmd": command, "yield_time_ms": 30_000})
        case Read(path):
            return _call(Run(f"sed -n 1,200p {path}"))
        case Write(path, text):
            return _patch(f"*** Add File: {path}", *(f"+{line}" for line in text.splitlines()))
        case Edit(path, old, new):
            return _patch(f"*** Update File: {path}", "@@", f"-{old}", f"+{new}")
        case Mcp(name, arguments):
            return Tool(name, arguments, "mcp__codemem")
    return step


def _patch(*lines):
    return Tool("apply_patch", "\n".join(["*** Begin Patch", *lines, "*** End Patch"]))
