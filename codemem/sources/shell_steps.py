"""What one pipeline of a shell script does: edit, show, or run something."""

import re
from dataclasses import dataclass, field
from posixpath import basename

from codemem.model.events import Diffed, FileEvent, Spliced, Viewed
from codemem.model.records import ToolResult
from codemem.parsing.languages import language_of
from codemem.parsing.scripts import script_edits
from codemem.parsing.shell import Pipeline
from codemem.sources import editor, shell_git, shell_reads
from codemem.sources.awaited_runs import Extent
from codemem.sources.shell_edits import (
    Files,
    applied_patch,
    editor_edits,
    file_edits,
    input_of,
    printed_by,
    renamed,
)

_QUIET = re.compile(
    r"|mkdir|touch|chmod|chown|rm|rmdir|cp|mv|ln|sleep|true|:|set|unset|source|\.|exit|fi|done|\}|for|while"
    r"|\[\[?|test|kill|wait|until|read|esac|disown|Start-Sleep"
)
_LOOKING = re.compile(
    r"ls|find|pwd|tree|which|type|wc|cat|nl|head|tail|sed|awk|[ef]?grep|rg|echo|printf|file|stat|du|df|diff"
    r"|sort|uniq|cut|tr|tee|od|xxd|date|whoami|printenv|realpath|basename|dirname|less|more|fd|xargs|git|ps"
    r"|uname|patch|apply_?patch|submit|search_dir|search_file|find_file"
    r"|dir|(?i:(?:Get|Select|Write|Out|Format|Where|Sort|Measure|Test)-(?-i:[A-Z])[a-z]{2,20})"
)
_QUIET_GIT = frozenset({"add", "config", "apply", "mv", "restore"})
_CHECKOUT_GIT = frozenset(
    {
        "checkout",
        "switch",
        "rev-parse",
        "log",
        "status",
        "branch",
        "remote",
        "describe",
        "pull",
        "merge",
        "rebase",
    }
)
_EXTENTS: dict[str, Extent] = {
    **dict.fromkeys(("cat", "tail"), "end"),
    **dict.fromkeys(("grep", "egrep", "rg"), "matches"),
    **dict.fromkeys(("head", "sed"), "part"),
}
_TESTING = re.compile(r"^(?:import|from) (?:subprocess|unittest|pytest)\b", re.MULTILINE)
_PYTHON = re.compile(r"(?:python|pypy)[\d.]*")
_PATCH_FAILURE = re.compile(r"(?m)^(?:error|fatal): |FAILED|malformed patch|can't find file|Only garbage")


@dataclass(slots=True)
class Step:
    pipeline: Pipeline
    directory: str
    edits: list[FileEvent] = field(default_factory=list)
    runs: bool = False
    prints: bool = False
    shows_diff: bool = False
    shows_history: bool = False
    shows_checkout: bool = False
    """It tells the repository or the commit, which is worth a `Ran` unless something else ran."""
    is_left_running: bool = False

    @property
    def joint(self) -> str:
        return self.pipeline.joint

    @property
    def text(self) -> str:
        return self.pipeline.text

    @property
    def echoes(self) -> bool:
        return self.pipeline.commands[0].name in ("echo", "printf")

    @property
    def log_file(self) -> str:
        last = self.pipeline.commands[-1]
        file = next(iter(last.parse()[1]), last.target) if last.name == "tee" else last.target
        return "" if file.startswith("/dev/") or last.append or language_of(file) else file

    def extent(self) -> Extent | None:
        """How much it shows of the file that it reads."""
        extents = [_EXTENTS.get(command.name) for command in self.pipeline.commands]
        if any(word in ("-Head", "-TotalCount", "-First") for word in self.pipeline.commands[0].words):
            return "part"
        return next((extent for extent in (None, "part", "matches") if extent in extents), "end")

    def views(self, output: str) -> list[Viewed]:
        return shell_reads.views(self.pipeline.commands, output)

    def size(self) -> int | None:
        """How many lines it prints, if no file ends early."""
        text = printed_by(self.pipeline.commands[-1], Files())
        return shell_reads.size(self.pipeline.commands) if text is None else text.count("\n")

    def diff(self, output: str) -> list[Diffed]:
        return shell_git.printed_diff(output, self.pipeline.commands[1:])

    def complained(self, output: str) -> bool:
        """Whether the output says that this step's edits did not happen."""
        command = self.pipeline.commands[-1]
        if not output:
            return False
        if command.name in ("git", "patch"):
            return bool(_PATCH_FAILURE.search(output)) or output.startswith(("No local changes", "No stash"))
        if command.name in ("apply_patch", "applypatch"):
            return editor.is_refused(ToolResult(output))
        if command.target and f"{command.target}: " in output.partition("\n")[0]:
            return True
        return command.name in ("sed", "cp", "mv") and f"\n{command.name}: " in "\n" + output


def read_step(pipeline: Pipeline, directory: str, files: Files, result: ToolResult | None) -> Step:
    step = Step(pipeline, directory)
    first, last = pipeline.commands[0], pipeline.commands[-1]
    piped = printed_by(first, files) if len(pipeline.commands) == 2 else None
    stdin = piped if piped is not None else input_of(last, files)
    step.prints = not last.target and not _QUIET.fullmatch(first.name)
    if first.name == "git" or last.name == "git":
        _read_git(step, stdin, files)
    elif last.name == "str_replace_editor":
        step.edits, step.prints = editor_edits(last, result), True
    elif edits := file_edits(last, stdin, directory, files):
        step.edits, step.prints = edits, step.prints and last.name not in ("sed", "perl")
    else:
        is_own_test = first.name == "test" and "/" in first.words[0]  # `bin/test`, not the shell's.
        step.runs = is_own_test or any(
            not (_QUIET.fullmatch(c.name) or _LOOKING.fullmatch(c.name)) for c in pipeline.commands
        )
        step.runs |= last.name in ("xargs", "find") and "sed -i" in " ".join(last.words)
        step.runs |= last.name in ("awk", "sed") and "-f" in last.words and bool(last.target)  # A generator.
        step.shows_diff = first.name == "cat" and any(map(files.is_saved_diff, first.words))
        if _PYTHON.fullmatch(last.name):
            _read_python(step, stdin, files, result)
    step.prints &= not pipeline.captured
    step.shows_diff &= not pipeline.captured
    step.shows_checkout &= not pipeline.captured
    return step


def settle_runs(steps: list[Step]) -> None:
    """Of the steps that run something, keep those whose result the script's output can show."""
    has_plain_run = any(step.runs and not step.pipeline.captured for step in steps)
    is_echoed = is_awaited = is_fed = False
    for step in reversed(steps):
        if step.pipeline.captured:
            # `pytest $(python list_tests.py)` is a run of pytest, and `cat $(python where.py)` of nothing.
            step.runs &= is_echoed or not (is_fed or has_plain_run)
            continue
        if step.runs and step.pipeline.background and not is_awaited:
            step.runs, step.is_left_running = False, True
        is_awaited |= step.pipeline.commands[0].name in ("wait", "sleep")
        is_echoed |= step.echoes and "$" in step.text
        is_fed |= step.prints or bool(step.edits)
    if not any(step.runs for step in steps):
        for step in steps:
            step.runs = step.shows_checkout


def _read_git(step: Step, stdin: str | None, files: Files) -> None:
    commands = step.pipeline.commands
    git, directory = shell_git.subcommand(commands[0] if commands[0].name == "git" else commands[-1])
    step.prints &= git.name not in _QUIET_GIT
    if shell_git.shows_work_tree(git):
        step.shows_diff = True
        if saved := commands[-1].target:
            files.note_saved_diff(saved)
    elif git.name == "apply":
        step.edits = applied_patch(git, git.parse("-p")[1], stdin, files)
    elif git.name == "mv" and not directory:
        step.edits = renamed(git)
    else:
        step.shows_history = git.name in ("show", "diff", "format-patch") or "-p" in git.words
        step.edits = shell_git.git_edits(git, directory)
        step.shows_checkout = git.name in _CHECKOUT_GIT and not step.edits and not step.shows_history
        step.runs = git.name in ("commit", "clone") or git.words[:2] == ["worktree", "add"]


def _read_python(step: Step, stdin: str | None, files: Files, result: ToolResult | None) -> None:
    options, operands = step.pipeline.commands[-1].parse("-c", "-m", "-W", "-X")
    named = files.texts.get(basename(operands[0])) if operands and operands[0] != "-" else stdin
    source = options.get("-c", None if "-m" in options else named)
    if source and (edits := script_edits(source)):
        crashed = result is not None and _crashed(result.text, operands[0] if operands else "")
        step.edits = [] if crashed else list(edits)
        # That an editing script succeeded says nothing about the fix.
        step.runs = bool(_TESTING.search(source)) and all(isinstance(edit, Spliced) for edit in edits)


def _crashed(output: str, script: str) -> bool:
    frames = ('File "<stdin>"', 'File "<string>"') if script in ("", "-") else (f'{basename(script)}", line',)
    opening = output.partition("\n")[0][:200].lower()
    gave_up = any(words in opening for words in ("not found", "could not find", "couldn't find"))
    return any(frame in output for frame in frames) or (gave_up and "command" not in opening)
