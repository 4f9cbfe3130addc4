"""What an agent hands to its hook, in neither agent's dialect."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from codemem.errors import InvalidInput

START, PROMPT = "SessionStart", "UserPromptSubmit"
COMMAND_EVENTS = ("PostToolUse", "PostToolUseFailure")
STOP_EVENTS = ("Stop", "SessionEnd")

# Claude Code takes 10,000 characters, and Codex about 2,500 tokens. Bytes bound both in any script.
CLAUDE_CODE_BYTES, CODEX_BYTES = 9_000, 7_000
_OUTPUT_FIELDS = ("stdout", "stderr", "output", "aggregated_output")


@dataclass(frozen=True, slots=True)
class Call:
    event: str
    session_id: str
    cwd: Path
    transcript: str = ""
    max_bytes: int = CODEX_BYTES
    is_resumed: bool = False
    prompt: str = ""
    command: str = ""
    output: str = ""
    """Empty for another tool than the shell, and for a command that the user interrupted."""
    exit_code: int | None = None


def read_call(data: bytes) -> Call | None:
    """None for an event that codemem has no use for. An error never quotes the input."""
    try:
        fields = json.loads(data.decode("utf-8-sig", "replace"), strict=False)
    except (ValueError, RecursionError):
        raise InvalidInput("standard input is not JSON") from None
    if not (event := _text(fields, "hook_event_name")):
        raise InvalidInput("the input has no hook_event_name")
    if event not in (START, PROMPT, *COMMAND_EVENTS, *STOP_EVENTS):
        return None
    if not (session_id := _text(fields, "session_id")):
        raise InvalidInput(f"the input of {event} has no session_id")
    cwd, transcript = Path(_text(fields, "cwd")).absolute(), _text(fields, "transcript_path")
    response = fields.get("tool_response")
    exit_code = _at(response, "exit_code")
    return Call(
        event,
        session_id,
        cwd,
        transcript=transcript and str(cwd / Path(transcript).expanduser()),
        max_bytes=CODEX_BYTES if "turn_id" in fields else CLAUDE_CODE_BYTES,
        is_resumed=_text(fields, "source") in ("resume", "compact", "fork"),
        prompt=_text(fields, "prompt"),
        command=_text(fields.get("tool_input"), "command"),
        output=_output(fields, response),
        exit_code=exit_code if isinstance(exit_code, int) else None,
    )


def _output(fields: dict[str, Any], response: object) -> str:
    if fields.get("tool_name") != "Bash" or fields.get("is_interrupt") or _at(response, "interrupted"):
        return ""
    if isinstance(response, str):
        return response
    parts = (_text(fields, "error"), *(_text(response, name) for name in _OUTPUT_FIELDS))
    return "\n".join(filter(None, parts))


def _at(holder: object, name: str) -> object:
    return holder.get(name) if isinstance(holder, dict) else None


def _text(holder: object, name: str) -> str:
    return value if isinstance(value := _at(holder, name), str) else ""
