"""What agents hand over: their settings files, their hooks' input, and the opening of MCP."""

import io
import json
import shutil
from collections.abc import Iterator
from contextlib import suppress
from functools import cache, partial
from pathlib import Path

from parser_inputs import texts_in

from codemem.agents.connectors import NAMES, agent_named
from codemem.agents.hook.call import Reply
from codemem.agents.hook.cues import cues_in
from codemem.agents.mcp.catalog import Catalog
from codemem.agents.mcp.opening import HANDSHAKE_VERSIONS, Opening
from codemem.agents.mcp.scope import Scope
from codemem.agents.mcp.tools import Tools
from codemem.agents.setup import json_text
from codemem.agents.setup.files import additions, apply, presence_of, removals
from codemem.agents.setup.part import Malformed, Part
from codemem.errors import InvalidInput
from fuzzing import Target, on_text
from tests import sessions

_PROGRAM = ["/opt/bin/codemem"]
_EVENTS = {
    "claude-code": ("SessionStart", "UserPromptSubmit", "PreToolUse", "PostToolUse"),
    "codex": ("PostToolUse", "Stop"),
    "gemini": ("BeforeAgent", "BeforeTool", "AfterTool"),
    "opencode": ("chat.message", "tool.execute.after"),
    "copilot": ("userPromptSubmitted", "postToolUse"),
    "cursor": ("beforeSubmitPrompt", "postToolUse"),
}
_TOOLS = ("Bash", "bash", "Shell", "run_shell_command", "Read", "apply_patch")


@cache
def _files(*suffixes: str) -> list[list[Part]]:
    """For each settings file of each agent, the parts that codemem has in it."""
    parts = [part for name in NAMES for part in agent_named(name).parts(None)]
    paths = dict.fromkeys(part.path for part in parts if part.path.suffix in suffixes)
    return [[part for part in parts if part.path == path] for path in paths]


def settings(suffixes: tuple[str, ...], data: bytes) -> None:
    for parts in _files(*suffixes):
        path = parts[0].path
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(data)
        with suppress(InvalidInput):
            for part in parts:
                presence_of(part)
        with suppress(InvalidInput):
            removals(parts)
        try:
            changes = additions(parts, _PROGRAM)
        except InvalidInput:
            continue
        for change in changes:
            path.write_bytes((change.after or "").encode())
        assert not additions(parts, _PROGRAM), "a second install changes the file"
        with suppress(InvalidInput):
            removals(parts)


def _installed(suffixes: tuple[str, ...], tests: str) -> Iterator[str]:
    yield from texts_in(tests)
    shutil.rmtree(Path.home(), ignore_errors=True)
    for parts in _files(*suffixes):
        apply(changes := additions(parts, _PROGRAM), private=True)
        for text in (change.after or "" for change in changes):
            yield text if suffixes == (".toml",) else json.dumps(json.loads(text))


def jsonc(text: str) -> None:
    try:
        old = json_text.parse(json_text.strict(text))
        more = {key: [*value, 1] if isinstance(value, list) else value for key, value in old.items()}
        news = [more | {"added": {"a": [1]}}, {key: {"b": value} for key, value in old.items()}]
        written = [json_text.rewrite(text, new) for new in news]
        json_text.parse(json_text.strict(json_text.rewrite(text, {})))
    except Malformed:
        return
    for new, after in zip(news, written, strict=True):
        found = json_text.parse(json_text.strict(after))
        assert found.keys() == new.keys(), "the text does not hold what was written"


def hooks(data: bytes) -> None:
    try:
        fields = dict(json.loads(data))
    except (ValueError, TypeError, RecursionError):
        return
    for name, events in _EVENTS.items():
        agent = agent_named(name)
        for event in events:
            with suppress(InvalidInput):
                if call := agent.read(fields, event):
                    cues_in(call, None)
                    json.dumps(agent.write(call, Reply("A card", "A notice")))


def _hook_inputs() -> Iterator[str]:
    arguments = {
        "command": "cd cart; cat a.py; make",
        "workdir": "a",
        "dir_path": "a",
        "input": sessions.PATCH,
    }
    output = {"stdout": "error: no", "exit_code": 1, "exitCode": 1, "llmContent": "Output: no\nExit Code: 1"}
    for tool in _TOOLS:
        common = {"cwd": "shop", "prompt": sessions.TASK, "source": "resume", "transcript_path": "~/a.jsonl"}
        yield json.dumps(
            common
            | {"session_id": "s", "tool_name": tool, "tool_input": arguments, "tool_response": output}
            | {"workspace_roots": ["shop"], "tool_output": json.dumps(output), "agent_id": "a"}
        )
        result = {"textResultForLlm": "error: no\n<exited with exit code 1>"}
        yield json.dumps(
            common | {"sessionId": "s", "toolName": tool, "toolArgs": arguments, "toolResult": result}
        )
    yield json.dumps({"session_id": "s", "tool_input": {"agent_name": "generalist", "prompt": sessions.TASK}})


@cache
def _catalog() -> Catalog:
    return Catalog(Tools(Scope("ann", None)))


def _openings() -> Iterator[str]:
    client = {"name": "a", "version": "1"}
    greeting = {"protocolVersion": HANDSHAKE_VERSIONS[0], "capabilities": {}, "clientInfo": client}
    messages = (
        {"id": 1, "method": "initialize", "params": greeting},
        {"method": "notifications/initialized"},
        {"id": 2, "method": "tools/list", "params": {"_meta": {}}},
    )
    yield sessions.jsonl({"jsonrpc": "2.0", **message} for message in messages)
    yield from texts_in("agents/test_mcp_opening.py")


def _settings_target(tests: str, *suffixes: str) -> Target:
    return Target(partial(settings, suffixes), partial(_installed, suffixes, tests), ".json" in suffixes)


TARGETS = {
    "json_settings": _settings_target("agents/test_install_json.py", ".json", ".jsonc"),
    "toml_settings": _settings_target("agents/test_install_t*.py", ".toml"),
    "jsonc": Target(
        on_text(jsonc), lambda: texts_in("agents/test_install_json.py", "agents/test_connector_i*.py")
    ),
    "hooks": Target(hooks, _hook_inputs, is_json=True),
    "mcp": Target(lambda data: Opening(_catalog()).answer(data.splitlines(), io.BytesIO()), _openings, True),
}
