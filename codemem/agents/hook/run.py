"""One call of the hook, from standard input to standard output."""

import json
import os
import sys
from collections.abc import Sequence

from codemem.agents.hook.call import COMMAND_EVENTS, PROMPT, Call, read_call
from codemem.agents.hook.cues import failure_in, task_in
from codemem.agents.hook.guard import Guard
from codemem.errors import InvalidInput

DEADLINE_SECONDS = 8.0


def run(arguments: Sequence[str] = ()) -> None:
    """Never raises: an agent takes exit status 2 as an order to block, and shows any other as an error."""
    guard = Guard("input")
    with guard.watching(DEADLINE_SECONDS):
        if arguments:
            raise InvalidInput("`codemem hook` takes no arguments")
        if call := read_call(sys.stdin.buffer.read() if sys.stdin else b""):
            guard.event = call.event
            if context := _answer(call):
                _print(call.event, context)


def _answer(call: Call) -> str:
    query = ""
    if call.event in COMMAND_EVENTS:
        if not (query := failure_in(call.command, call.output, call.exit_code)):
            return ""
    elif call.event == PROMPT:
        query = task_in(call.prompt)
    from codemem.agents.hook.respond import respond

    return respond(call, query)


def _print(event: str, context: str) -> None:
    reply = {"hookSpecificOutput": {"hookEventName": event, "additionalContext": context}}
    # Past sys.stdout, whose last flush would change the exit status if the agent has closed the pipe.
    with os.fdopen(os.dup(1), "wb") as stdout:
        stdout.write(f"{json.dumps(reply)}\n".encode())
