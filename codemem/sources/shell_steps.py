"""What one pipeline of a shell script does: edit, show, or run something."""

import re
from dataclasses import dataclass, field
from posixpath import basename

from codemem.events import Diffed, FileEvent, Patched, Removed, Replaced, Restored, Spliced, Viewed, Wrote
from codemem.parsing.apply_patch import parse_apply_patch
from codemem.parsing.diffs import parse_diffs
from codemem.parsing.scripts import script_edits
from codemem.parsing.sed import perl_edits, sed_edits, unknown_plan
from codemem.parsing.shell import Command, Pipeline, unescape
from codemem.records import ToolResult
from codemem.sources import editor, shell_git, shell_reads
from codemem.sources.paths import join

_QUIET = frozenset(
    ["mkdir", "touch", "chmod", "chown", "rm", "rmdir", "cp", "mv", "ln", "sleep", "true", ":", "set", "unset", "source", ".", "exit", "fi", "done", "}", "for", "while", "[", "[[", "test", "kill", "wait"]
)
_LOOKING = frozenset(
    ["ls", "find", "pwd", "tree", "which", "type", "wc", "cat", "nl", "head", "tail", "sed", "awk", "grep", "egrep", "fgrep", "rg", "echo", "printf", "file", "stat", "du", "df", "diff", "sort", "uniq", "cut", "tr", "tee", "od", "xxd", "date", "whoami", "printenv", "realpath", "basename", "dirname", "less", "more", "fd", "xargs", "git", "ps", "uname", "patch", "apply_patch", "applypatch", "submit", "search_dir", "search_file", "find_file"]
)
_QUIET_GIT = frozenset({"add", "config", "apply", "restore"})
_PYTHON = re.compile(r"(?:python|pypy)[\d.]*")
_BACKUP = re.compile(r"[._-]?(?:bak|backup|orig|original|old|save|~)\d?$")
_PATCH_FAILURE = re.compile(r"(?m)^(?:error|fatal): |FAILED|malformed patch|can't find file|Only garbage")
_EDITOR_OPTIONS = ("--file_text", "--old_str", "--new_str", "--insert_line", "--view_range")
_MOST_FILES = 64


@dataclass(slots=True)
class Files:
    """The files written lately, by name: a later command may run, apply or copy them."""

    texts: dict[str, str] = field(default_factory=dict)
    origins: dict[str, str] = field(default_factory=dict)
    """For a copy, the file that it was made from. A saved `git diff` has an empty origin."""

    def copy(self) -> "Files":
        return Files(dict(self.texts), dict(self.origins))

    def update(self, event: Wrote | Replaced | Spliced | Removed | Restored) -> None:
        name = basename(event.path)
        before = self.texts.pop(name, None)
        if isinstance(event, Wrote) and not event.append:
            _remember(self.texts, name, event.text)
        elif isinstance(event, Replaced) and before is not None:
            _remember(self.texts, name, before.replace(event.old, event.new, 1))


def _remember(table: dict[str, str], name: str, value: str) -> None:
    table[name] = value
    if len(table) > _MOST_FILES:
        del table[next(iter(table))]


@dataclass(slots=True)
class Step:
    pipeline: Pipeline
    directory: str
    edits: list[FileEvent] = field(default_factory=list)
    runs: bool = False
    prints: bool = False
    shows_diff: bool = False
    shows_history: bool = False

    @property
    def joint(self) -> str:
        return self.pipeline.joint

    @property
    def text(self) -> str:
        return self.pipeline.text

    def views(self, output: str) -> list[Viewed]:
        return shell_reads.views(self.pipeline.commands, output)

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
    piped = _printed(first, files) if len(pipeline.commands) == 2 else None
    stdin = piped if piped is not None else _input(last, files)
    step.prints = not last.target and first.name not in _QUIET
    if first.name == "git" or last.name == "git":
        _read_git(step, stdin, files)
    elif last.name == "str_replace_editor":
        step.edits, step.prints = _editor_edits(last, result), True
    elif edits := _edits(last, stdin, directory, files):
        step.edits, step.prints = edits, step.prints and last.name not in ("sed", "perl")
    else:
        step.runs = any(c.name and c.name not in _QUIET and c.name not in _LOOKING for c in pipeline.commands)
        step.shows_diff = first.name == "cat" and any(
            files.origins.get(basename(w)) == "" for w in first.words
        )
        if _PYTHON.fullmatch(last.name):
            _read_python(step, stdin, files, result)
    return step


def _read_git(step: Step, stdin: str | None, files: Files) -> None:
    commands = step.pipeline.commands
    git, directory = shell_git.subcommand(commands[0] if commands[0].name == "git" else commands[-1])
    step.prints &= git.name not in _QUIET_GIT
    if shell_git.shows_work_tree(git):
        step.shows_diff = True
        if saved := commands[-1].target:
            files.texts.pop(basename(saved), None)
            _remember(files.origins, basename(saved), "")
    elif git.name == "apply":
        step.edits = _applied(git, git.parse("-p")[1], stdin, files)
    else:
        step.shows_history = git.name in ("show", "diff", "format-patch") or "-p" in git.words
        step.edits = shell_git.git_edits(git, directory)


def _read_python(step: Step, stdin: str | None, files: Files, result: ToolResult | None) -> None:
    options, operands = step.pipeline.commands[-1].parse("-c", "-m", "-W", "-X")
    named = files.texts.get(basename(operands[0])) if operands and operands[0] != "-" else stdin
    source = options.get("-c", None if "-m" in options else named)
    if source and (edits := script_edits(source)):
        crashed = result is not None and _crashed(result.text, operands[0] if operands else "")
        step.edits = [] if crashed else list(edits)
        # Running an editing script proves nothing about the fix, so it is no run.
        step.runs = all(isinstance(edit, Spliced) and edit.plan is unknown_plan for edit in edits)


def _crashed(output: str, script: str) -> bool:
    frames = ('File "<stdin>"', 'File "<string>"') if script in ("", "-") else (f'{basename(script)}", line',)
    opening = output.partition("\n")[0][:200].lower()
    gave_up = any(words in opening for words in ("not found", "could not find", "couldn't find"))
    return any(frame in output for frame in frames) or (gave_up and "command" not in opening)


def _edits(command: Command, stdin: str | None, directory: str, files: Files) -> list[FileEvent]:
    name = command.name
    if name in ("sed", "gsed", "perl") and not command.target:
        return list(perl_edits(command) if name == "perl" else sed_edits(command, files.texts))
    if name in ("apply_patch", "applypatch"):
        return list(parse_apply_patch(stdin or "".join(command.arguments)))
    if name == "rm":
        return [Removed(path) for path in command.parse()[1]]
    if name in ("cp", "mv"):
        return _copied(command, directory, files)
    if name == "patch":
        return _applied(command, [command.parse("-i", "-p")[0].get("-i", "")], stdin, files)
    if name == "tee" and stdin is not None:
        options, paths = command.parse()
        return [Wrote(path, stdin, "-a" in options or "--append" in options) for path in paths]
    if command.target and (text := _printed(command, files)) is not None:
        return [Wrote(command.target, text, command.append)]
    return []


def _input(command: Command, files: Files) -> str | None:
    return files.texts.get(basename(command.source)) if command.source else command.stdin


def _printed(command: Command, files: Files) -> str | None:
    """What the command prints, where its own words tell."""
    words = command.arguments
    if command.name == "cat":
        return files.texts.get(basename(words[0])) if len(words) == 1 else None if words else command.stdin
    if command.name == "echo":
        flags = words[0] if words and words[0] in ("-e", "-n", "-ne", "-en") else ""
        text = " ".join(words[bool(flags) :])
        return (unescape(text) if "e" in flags else text) + ("" if "n" in flags else "\n")
    if command.name == "printf" and len(words) == 1:
        return unescape(words[0]).replace("%%", "%")
    if command.name == "printf" and words and words[0] in ("%s", "%s\\n", "%s\n"):
        return "".join(word + unescape(words[0][2:]) for word in words[1:])
    return None


def _applied(command: Command, names: list[str], stdin: str | None, files: Files) -> list[FileEvent]:
    if any(word in ("--check", "--stat", "--dry-run", "--cached") for word in command.words):
        return []
    changes = parse_diffs(stdin or "".join(files.texts.get(basename(name), "") for name in names))
    if "-R" in command.words or "--reverse" in command.words:
        return [Restored(change.path, last_only=True) for change in changes]
    return [Patched(changes)] if changes else []


def _copied(command: Command, directory: str, files: Files) -> list[FileEvent]:
    paths = command.parse()[1]
    if len(paths) != 2:
        return []
    source, target = paths
    name = basename(source)
    gone: list[FileEvent] = [Removed(source)] if command.name == "mv" else []
    if (
        files.origins.get(name) == join(directory, target)
        or _BACKUP.sub("", name[-300:]) == basename(target) != name
    ):
        return [Restored(target)]
    if _BACKUP.search(target[-20:]) or target.startswith("/tmp/"):
        _remember(files.origins, basename(target), join(directory, source))
        return []
    if name in files.texts:
        is_folder = target.endswith("/") or "." not in basename(target).strip(".")
        return [Wrote(f"{target}/{name}" if is_folder else target, files.texts[name]), *gone]
    return []


def _editor_edits(command: Command, result: ToolResult | None) -> list[FileEvent]:
    options, operands = command.parse(*_EDITOR_OPTIONS)
    if len(operands) < 2 or editor.is_refused(result):
        return []
    arguments = {name.lstrip("-"): value for name, value in options.items()}
    return list(editor.editor({**arguments, "command": operands[0], "path": operands[1]}, result))
