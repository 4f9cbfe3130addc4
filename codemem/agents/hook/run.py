"""One call of the hook, from standard input to standard output."""

import json
import os
import sys
from collections.abc import Sequence

from codemem.agents.connectors import NAMES, agent_named
from codemem.agents.hook.call import Fields
from codemem.agents.hook.dialect import is_borrowed, text_at
from codemem.agents.hook.guard import Guard
from codemem.agents.hook.respond import respond
from codemem.errors import InvalidInput

DEADLINE_SECONDS = 8.0


def run(arguments: Sequence[str] = ()) -> None:
    """Never raises: an agent takes exit status 2 as an order to block, and shows any other as an error."""
    guard = Guard("input")
    with guard.watching(DEADLINE_SECONDS):
        name, event = _options(arguments)
        fields = _fields(sys.stdin.buffer.read() if sys.stdin else b"")
        if not ((event := event or text_at(fields, "hook_event_name")) or is_borrowed(fields)):
            raise InvalidInput("the input has no hook_event_name")
        # Settings that an older codemem wrote name no agent.
        agent = agent_named(name or ("codex" if "turn_id" in fields else "claude-code"))
        output: Fields | list[Fields] = {}
        try:
            if call := agent.read(fields, event):
                guard.event = call.event
                output = agent.write(call, respond(call, agent.name, guard.taking_warnings))
        finally:
            # Cursor runs Claude Code's hooks too, and is reported to block a tool if one prints nothing.
            if output or "cursor_version" in fields:
                _print(output if isinstance(output, list) else [output])


def _options(arguments: Sequence[str]) -> tuple[str, str]:
    given = dict(zip(arguments[::2], arguments[1::2], strict=False))
    if 2 * len(given.keys() & {"--agent", "--event"}) != len(arguments):
        raise InvalidInput("`codemem hook` takes no arguments but --agent NAME and --event NAME")
    if given.get("--agent", NAMES[0]) not in NAMES:
        raise InvalidInput(f"--agent must be one of {', '.join(NAMES)}")
    return given.get("--agent", ""), given.get("--event", "")


def _fields(data: bytes) -> Fields:
    """An error never quotes the input."""
    try:
        fields = json.loads(data.decode("utf-8-sig", "replace"), strict=False)
    except (ValueError, RecursionError):
        raise InvalidInput("standard input is not JSON") from None
    return fields if isinstance(fields, dict) else {}


def _print(output: list[Fields]) -> None:
    # Past sys.stdout, whose last flush would change the exit status if the agent has closed the pipe.
    with os.fdopen(os.dup(1), "wb") as stdout:
        stdout.write("".join(f"{json.dumps(each)}\n" for each in output).encode())
