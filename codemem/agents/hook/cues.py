"""What in an event is worth a look at memory. The parsers are loaded only where there is a sign of it."""

import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from codemem.agents.hook.call import Call
from codemem.agents.hook.sessions import BRIEFED, Context, Session, key_of

_NO_TASK = re.compile(r"/[\w:-]+(?:\s|$)|!|<(?:command-|local-command-|bash-|task-notification|hook_prompt)")
_SIGNS = (
    *("error", "fail", "exception", "traceback", "panic", "fatal", "assert", "not ok", ".go:", *"✖✗✘❌●"),
    *("not found", "not recognized", "no module named", "cannot ", "undefined", "no rule to", "denied"),
    *("multiple definition", "duplicate symbol", "missing script", "refused"),
)
_FILE_VIEWERS = ("cat", "nl", "head", "tail", "sed", "bat", "Get-Content")
_MIN_TERMS = 3
_READ_CHARS = 100_000  # From each end of an output.
_COMMAND_CHARS, _MAX_FILES = 20_000, 8


class Cues(NamedTuple):
    """False if there are none."""

    is_start: bool = False
    is_failure: bool = False
    query: str = ""
    """The task or the failure."""
    files: tuple[Path, ...] = ()
    """Those that the agent reads or edits for the first time."""
    command: str = ""
    """It is about to be run in `cwd`, and may be known to fail."""
    cwd: Path = Path()

    def __bool__(self) -> bool:
        return bool(self.is_start or self.query or self.files or self.command)


def cues_in(call: Call, session: Session | None) -> Cues:
    context = session.context(call.subagent) if session else Context()
    if call.moment == "stop":
        return Cues()
    if call.moment in ("start", "compaction"):
        return Cues(is_start=call.moment == "compaction" or BRIEFED not in context.told)
    failure = failure_in(call.command, call.output, call.exit_code)
    query = failure or (task_in(call.prompt) if call.prompt else "")
    if not call.is_heard:
        return Cues(is_failure=bool(failure), query=query)
    named = (*(call.cwd / each for each in call.paths), *_viewed(call))
    touched = (Path(os.path.normpath(each)) for each in named)
    files = [each for each in dict.fromkeys(touched) if key_of("file", str(each)) not in context.told]
    risky = session.risky if session else None
    is_risky = call.moment == "before_tool" and (risky is None or any(each in call.command for each in risky))
    return Cues(
        context.awaits_briefing,
        bool(failure) if query else context.awaits_failure,
        query or context.awaited_query,
        tuple(files[:_MAX_FILES]),
        call.command[:_COMMAND_CHARS] if is_risky else "",
        call.cwd,
    )


def task_in(prompt: str) -> str:
    """Empty for "yes, go on", a greeting, a slash command, or a notice from the agent's harness."""
    from codemem.parsing.prompts import is_greeting, is_harness_notice
    from codemem.parsing.words import is_identifier, terms, words

    prompt = prompt.strip()
    if _NO_TASK.match(prompt) or is_greeting(prompt) or is_harness_notice(prompt):
        return ""
    # "Bump the version" matches something in any history, and says too little to tell what.
    opening = prompt[:_READ_CHARS]
    if len(set(terms(opening))) < _MIN_TERMS and not any(map(is_identifier, words(opening))):
        return ""
    from codemem.distill.tasks.titles import is_mere_reaction

    return "" if is_mere_reaction(prompt) else prompt


def failure_in(command: str, output: str, exit_code: int | None = None) -> str:
    """Empty unless the output shows a failure."""
    if len(output) > 2 * _READ_CHARS:
        output = f"{output[:_READ_CHARS]}\n{output[-_READ_CHARS:]}"
    lowered = output.lower()
    if not any(sign in lowered for sign in _SIGNS):
        return ""
    from codemem.agents.hook.failures import failure_query

    return failure_query(command, output, exit_code)


def _viewed(call: Call) -> Iterator[Path]:
    """Some agents have no tool for reading, and use the shell."""
    if call.moment != "after_tool" or not any(f"{name} " in call.command for name in _FILE_VIEWERS):
        return
    from codemem.parsing.shell import parse_shell

    folder = call.cwd
    for first in (each.commands[0] for each in parse_shell(call.command[:_COMMAND_CHARS])):
        if first.name == "cd":
            folder /= "".join(first.arguments[-1:])
        elif first.name in _FILE_VIEWERS:
            yield from filter(os.path.isfile, (folder / each for each in first.arguments))
