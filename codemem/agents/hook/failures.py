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
    if (last.frames and not (run and run.status == "passed")) or (last.error and result.exit_code):
        return [last]
    found = _COMPILER_ERROR.search(output) or (result.exit_code and _ERROR_LINE.search(output))
    return [Failure(found[0])] if found else []
