"""The Gemini API, as Gemini CLI uses it."""

from pathlib import Path

from tests.live.model.steps import Edit, Mcp, Read, Run, Say, Tool, Write, offered_name

_USAGE = {"promptTokenCount": 100, "candidatesTokenCount": 10, "totalTokenCount": 110}


def events(body, script):
    names = [each["name"] for tool in body.get("tools", []) for each in tool.get("functionDeclarations", [])]
    step = script.next_step(body["contents"]) if names else Say("Scripted")
    if isinstance(step, Say):
        part = {"text": step.text}
    else:
        name, arguments = _call(step, names)
        part = {"functionCall": {"name": name, "args": arguments}}
    candidate = {"content": {"role": "model", "parts": [part]}, "finishReason": "STOP"}
    return [{"candidates": [candidate], "usageMetadata": _USAGE}]


def _call(step, names):
    match step:
        case Run(command):
            return "run_shell_command", {"command": command, "description": "Run"}
        case Read(path):
            return "read_file", {"file_path": str(Path.cwd() / path)}
        case Write(path, text):
            return "write_file", {"file_path": str(Path.cwd() / path), "content": text}
        case Edit(path, old, new):
            change = {"old_string": old, "new_string": new, "instruction": "Fix it"}
            return "replace", {"file_path": str(Path.cwd() / path)} | change
        case Mcp(_, arguments):
            return offered_name(step, names), arguments
        case Tool(name, arguments):
            return name, arguments
