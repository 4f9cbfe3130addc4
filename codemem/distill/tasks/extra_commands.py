"""The project's own commands that a change needed beside its tests: a generator, an opt-in check."""

import re
from collections.abc import Callable

from codemem.distill.outcome.invocations import MAX_SHOWN, find_invocation
from codemem.model.events import Ran
from codemem.parsing.paths import role
from codemem.parsing.testlogs import read_test_log
from codemem.parsing.traces import final_failure

_MAX_COMMANDS = 3
_TAIL_CHARS = 2_000
_OPT_IN = re.compile(r" (?:--(?:include-)?ignored|--run-?slow|--all-features|--features|-tags|-race)\b")
_BUILD_STEP = re.compile(r"(?:make|just|task|(?!go |cargo |docker |uv |poetry )\w{1,12} run) |\./|scripts/")
_GENERATOR = re.compile(r"(?:go|buf) generate|protoc |(?:awk|sed|jq|m4) -f (\S{1,200}/\S{1,200})")


def with_extra_command(
    commands: tuple[str, ...], ran: Ran, is_scratch: Callable[[str], bool]
) -> tuple[str, ...]:
    """`ran` came after an edit. The last few that worked are kept."""
    command = "" if ran.exit_code else _errand(ran, is_scratch)
    if not command or final_failure(ran.output[-_TAIL_CHARS:]).frames:
        return commands
    return (*(other for other in commands if other != command), command)[-_MAX_COMMANDS:]


def _errand(ran: Ran, is_scratch: Callable[[str], bool]) -> str:
    command = ran.command
    if generator := _GENERATOR.match(command):
        is_own = bool(generator[1]) and is_scratch(generator[1])
        return "" if is_own or len(command) > MAX_SHOWN or "\n" in command else command
    if (run := find_invocation(command)) is None:
        return ""
    if run.kind == "suite":
        return run.command if _OPT_IN.search(run.command) else ""
    if run.kind == "other":
        is_step = _BUILD_STEP.match(run.command) and not is_scratch(run.command.split()[0])
        return run.command if is_step and read_test_log(ran.output) is None else ""
    script = run.targets[0] if run.kind == "script" else ""
    return run.command if "/" in script and role(script) != "test" and not is_scratch(script) else ""
