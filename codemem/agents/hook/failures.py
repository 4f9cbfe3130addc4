"""The failure that a command's output shows, as a query."""

import re
from collections.abc import Sequence

from codemem.model.episodes import Failure
from codemem.parsing.shell import Command, parse_shell
from codemem.search.failure_query import described

# What these print is a file's text or a commit's, whatever errors it names.
_VIEWERS = frozenset(
    """cat bat head tail less more nl tac sed awk cut sort uniq wc tr column grep egrep fgrep rg ag ack jq yq
    find fd ls tree xargs diff git cd pwd echo printf true for done fi man codemem""".split()  # noqa: SIM905
)
_LOG_SUFFIXES = (".log", ".out", ".output")
_COMPILER_ERROR = re.compile(
    r"^(?:error\[E\d{1,5}\]|\S{1,300}:\d{1,9}(?::\d{1,9})?: (?:fatal )?error"
    r"|\S{1,300} (?:- )?error TS\d{1,6}): .{1,300}",
    re.MULTILINE,
)
_LINKER_ERROR = re.compile(
    r"(?:undefined reference to|multiple definition of|undefined symbol:|duplicate symbol|cannot find -l"
    r"|library not found for|error LNK\d{4}:|error while loading shared libraries:)[^\n]{1,300}"
    r"|^Undefined symbols for architecture [^\n]{1,40}\n[^\n]{1,300}",
    re.MULTILINE,
)
_GAVE_UP = re.compile(
    r"^(?:g?make(?:\[\d{1,3}\])?: \*\*\* |npm (?:error|ERR!) |BUILD FAILED|\[INFO\] BUILD FAILURE"
    r"| ?ELIFECYCLE |error: (?:could not compile|linking)|ninja: build stopped|error Command failed)",
    re.MULTILINE,
)
_LAST_LINES = 4
_ERROR_LINE = re.compile(r"^[^\n]{0,200}?\b(?:error|fatal)\b[^\n]{0,20}?: .{1,300}", re.MULTILINE | re.I)
_COMMAND_CHARS = 20_000


def failure_query(command: str, output: str, exit_code: int | None) -> str:
    commands = [each for line in parse_shell(command[:_COMMAND_CHARS]) for each in line.commands]
    if commands and all(map(_only_views, commands)):
        return ""
    return described(_failures(command, output, exit_code), output)


def _only_views(command: Command) -> bool:
    if command.name in ("cat", "tail") and any(word.endswith(_LOG_SUFFIXES) for word in command.arguments):
        return False  # How an agent reads the result of a run in the background.
    if command.name == "git" and command.arguments[:1] in (["commit"], ["push"], ["bisect"]):
        return False  # These may run the project's checks.
    return command.name in _VIEWERS or not command.name


def _failures(command: str, output: str, exit_code: int | None) -> Sequence[Failure]:
    from codemem.distill.outcome.runs import EXIT_CODE, read_run
    from codemem.model.events import Ran
    from codemem.model.records import ToolResult
    from codemem.parsing.obstacles import obstacle_in
    from codemem.parsing.testlogs import read_test_log
    from codemem.parsing.traces import final_failure, plain
    from codemem.sources.echoes import without_cards
    from codemem.sources.results import unwrap

    result = unwrap(ToolResult(output, exit_code=exit_code))
    output = without_cards(plain(result.text))
    if (report := read_test_log(output)) and (report.failures or (report.complete and report.passed)):
        return report.failures
    run = read_run(Ran(command, output, result.exit_code), 0, lambda _: False)
    if run and run.status == "failed" and not run.failures[0].error.startswith(EXIT_CODE):
        return run.failures
    last = final_failure(output)
    if last.frames and not (run and run.status == "passed"):
        return [last]
    if result.exit_code == 0 and not any(sign in command for sign in "|;\n"):
        return []
    # Codex sends no exit code, and a pipe hides it. How the output ends then tells whether it failed.
    ending = "\n".join(output.rstrip().split("\n")[-_LAST_LINES:])
    obstacle = obstacle_in(output if result.exit_code else ending)
    has_failed = result.exit_code or obstacle or _GAVE_UP.search(ending)
    if last.error and (has_failed or ending.endswith(last.error)):
        return [last]
    found = _COMPILER_ERROR.search(output) or _LINKER_ERROR.search(output)
    if not found and obstacle:
        return [Failure(obstacle.line)]
    found = found or (_ERROR_LINE.search(output) if has_failed else None)
    return [Failure(" ".join(found[0].split()))] if found else []
