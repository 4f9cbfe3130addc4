"""Shell commands that write, patch, copy or remove files."""

import re
from dataclasses import dataclass, field, replace
from posixpath import basename, dirname

from codemem.model.events import FileEvent, Patched, Removed, Replaced, Restored, Spliced, Wrote
from codemem.model.records import ToolResult
from codemem.parsing.diffs import parse_diffs
from codemem.parsing.languages import language_of
from codemem.parsing.sed import perl_edits, sed_edits
from codemem.parsing.shell import Command, unescape
from codemem.sources import editor
from codemem.sources.paths import join

_BACKUP = re.compile(r"[._-]?(?:bak|backup|orig|original|old|save|~)\d?$")
_EDITOR_OPTIONS = ("--file_text", "--old_str", "--new_str", "--insert_line", "--view_range")
_PLAIN_FILE = re.compile(r"\w{1,20}file|\.\w{1,20}(?:rc|ignore)|\.env|[A-Z]{4,20}")
_MOST_FILES = 64
_FOLDER_LEVELS = 3


@dataclass(slots=True)
class Files:
    """The files written lately, by name: a later command may run, apply or copy them."""

    texts: dict[str, str] = field(default_factory=dict)
    origins: dict[str, str] = field(default_factory=dict)
    """For a copy, the file that it was made from. A saved `git diff` has an empty origin."""
    folders: dict[str, str] = field(default_factory=dict)
    """The names of folders that were made or held a file."""

    def copy(self) -> "Files":
        return Files(dict(self.texts), dict(self.origins), dict(self.folders))

    def note_folder(self, path: str) -> None:
        for name in path.split("/")[-_FOLDER_LEVELS:]:
            _remember(self.folders, name, "")

    def is_known_folder(self, path: str) -> bool:
        return basename(path) in self.folders and basename(path) not in self.texts

    def note_saved_diff(self, path: str) -> None:
        self.texts.pop(basename(path), None)
        _remember(self.origins, basename(path), "")

    def is_saved_diff(self, path: str) -> bool:
        return self.origins.get(basename(path)) == ""

    def update(self, event: Wrote | Replaced | Spliced | Removed | Restored) -> None:
        name = basename(event.path)
        self.note_folder(dirname(event.path))
        before = self.texts.pop(name, None)
        if isinstance(event, Wrote) and not event.append:
            _remember(self.texts, name, event.text)
        elif isinstance(event, Replaced) and before is not None:
            _remember(self.texts, name, before.replace(event.old, event.new, 1))


def _remember(table: dict[str, str], name: str, value: str) -> None:
    table[name] = value
    if len(table) > _MOST_FILES:
        del table[next(iter(table))]


def file_edits(command: Command, stdin: str | None, directory: str, files: Files) -> list[FileEvent]:
    name = command.name
    if name in ("sed", "gsed", "perl") and not command.target:
        return list(perl_edits(command) if name == "perl" else sed_edits(command, files.texts))
    if name in ("apply_patch", "applypatch"):
        return list(editor.patch({"patch": stdin or "".join(command.arguments)}, None))
    if name == "mkdir":
        for path in command.parse("-m")[1]:
            files.note_folder(path)
    if name == "rm":
        return [Removed(path) for path in command.parse()[1]]
    if name in ("cp", "mv"):
        return _copied(command, directory, files)
    if name == "patch":
        return _patched(command, stdin, files)
    if name == "tee" and stdin is not None:
        options, paths = command.parse()
        return [Wrote(path, stdin, "-a" in options or "--append" in options) for path in paths]
    if command.target and (text := printed_by(command, files)) is not None:
        return [Wrote(command.target, text, command.append)]
    return []


def input_of(command: Command, files: Files) -> str | None:
    return files.texts.get(basename(command.source)) if command.source else command.stdin


def printed_by(command: Command, files: Files) -> str | None:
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


def applied_patch(command: Command, names: list[str], stdin: str | None, files: Files) -> list[FileEvent]:
    if any(word in ("--check", "--stat", "--dry-run", "--cached") for word in command.words):
        return []
    changes = parse_diffs(stdin or "".join(files.texts.get(basename(name), "") for name in names))
    if "-R" in command.words or "--reverse" in command.words:
        return [Restored(change.path, last_only=True) for change in changes]
    return [Patched(changes)] if changes else []


def _patched(command: Command, stdin: str | None, files: Files) -> list[FileEvent]:
    """In `patch FILE PATCHFILE`, FILE is patched whatever name the patch gives."""
    options, operands = command.parse("-i", "-p", "-d", "-o", "-F", "-r")
    edits = applied_patch(command, [options.get("-i", ""), *operands[1:2]], stdin, files)
    match operands, edits:
        case [path, *_], [Patched([change])]:
            return [Patched((replace(change, path=path, old_path="", status="modified"),))]
    return edits


def renamed(command: Command) -> list[FileEvent]:
    """`mv` of one file of code. Of other names there is no telling a file from a folder."""
    paths = command.parse()[1]
    if len(paths) != 2 or not language_of(paths[0]) or any(mark in "".join(paths) for mark in "*$`"):
        return []
    source, target = paths
    if _is_folder(target, source):
        target = f"{target}/{basename(source)}"
    return [editor.moved(source, target)] if language_of(target) else []


def _is_folder(path: str, source: str) -> bool | None:
    """None where there is no telling: `cp run.sh bin/run` may make a file or fill a folder."""
    name = basename(path)
    if name in ("", ".", "..", "~"):
        return True
    if "." in name[1:] or _PLAIN_FILE.fullmatch(name) or name == basename(source):
        return False
    # Code keeps its suffix, unless it becomes a program of the same name.
    if language_of(source) and not name.startswith(".") and name != basename(source).partition(".")[0]:
        return True
    return False if basename(source).startswith(f"{name}.") else None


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
        is_folder = True if files.is_known_folder(target) else _is_folder(target, source)
        if is_folder is None:
            return []
        return [Wrote(f"{target}/{name}" if is_folder else target, files.texts[name]), *gone]
    return renamed(command) if command.name == "mv" else []


def editor_edits(command: Command, result: ToolResult | None) -> list[FileEvent]:
    options, operands = command.parse(*_EDITOR_OPTIONS)
    if len(operands) < 2 or editor.is_refused(result):
        return []
    arguments = {name.lstrip("-"): value for name, value in options.items()}
    return list(editor.editor({**arguments, "command": operands[0], "path": operands[1]}, result))
