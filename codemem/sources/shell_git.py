"""Git commands that show, throw away or put aside the work tree's changes."""

import re
from dataclasses import replace
from posixpath import splitext

from codemem.model.events import Diffed, FileEvent, Removed, Restored, Stashed
from codemem.parsing.diffs import parse_diffs
from codemem.parsing.listings import intact_parts, split_lines
from codemem.parsing.shell import Command
from codemem.sources.paths import join

_OWN_BASE = re.compile(r"HEAD|@|[0-9a-f]{7,40}|\$.*|[A-Z][a-z]*file")
_NOT_A_PATCH = ("--no-index", "-R", "--word-diff", "--color-words")


def subcommand(git: Command) -> tuple[Command, str]:
    """The command after git's own options, and the directory given with `-C`."""
    words, directory, at = git.arguments, "", 0
    while at < len(words) and words[at].startswith("-"):
        if words[at] == "-C" and at + 1 < len(words):
            directory = words[at + 1]
        at += 2 if words[at] in ("-C", "-c") else 1
    return replace(git, words=words[at:]), directory


def shows_work_tree(command: Command) -> bool:
    if command.name != "diff" or any(word.startswith(_NOT_A_PATCH) for word in command.words):
        return False
    revisions, _ = _revisions_and_paths(command)
    # Against a branch or `HEAD~2`, a diff also shows other work. A hash is taken for the task's base.
    return len(revisions) < 2 and all(map(_OWN_BASE.fullmatch, revisions))


def printed_diff(output: str, filters: list[Command]) -> list[Diffed]:
    """Each file whose diff a cut may have shortened is marked as inexact."""
    if "@@" not in output and "diff --git" not in output:
        return []
    if any(command.name not in ("cat", "tee", "head") for command in filters):
        return []
    parts, shown = intact_parts(output), len(split_lines(output))
    limits = [word.lstrip("-n") for c in filters if c.name == "head" for word in c.arguments or ["10"]]
    headed = any(limit.isdecimal() and len(limit) < 9 and shown >= int(limit) - 1 for limit in limits)
    changes = []
    for part in parts:
        found = list(parse_diffs("\n".join(part) + "\n"))
        if found and (headed or part is not parts[-1]):
            found[-1] = replace(found[-1], exact=False)
        changes += found
    return [Diffed(tuple(changes))] if changes else []


def git_edits(command: Command, directory: str) -> list[FileEvent]:
    options, operands = command.parse("-m", "-b", "-B", "-s", "--source")
    revisions, paths = _revisions_and_paths(command)
    if command.name == "stash":
        verb = operands[0] if operands else "push"
        return [Stashed(verb in ("pop", "apply"))] if verb in ("push", "save", "pop", "apply") else []
    if command.name == "reset":
        return [Restored()] if "--hard" in options else []
    if command.name == "rm" and "--cached" not in options:
        return [Removed(join(directory, path)) for path in operands]
    if command.name == "restore" and ("--staged" not in options or "--worktree" in options):
        paths = operands
    elif command.name != "checkout" or "-b" in options or "-B" in options:
        return []
    elif revisions and not paths:
        return [Restored()] if "-f" in options or "--force" in options else []
    return [Restored("" if path in (".", ":/") else join(directory, path)) for path in paths]


def _revisions_and_paths(command: Command) -> tuple[list[str], list[str]]:
    words = command.arguments
    if "--" in words:
        at = words.index("--")
        return [word for word in words[:at] if not word.startswith("-")], words[at + 1 :]
    operands = command.parse()[1]
    return [word for word in operands if not _is_path(word)], [word for word in operands if _is_path(word)]


def _is_path(word: str) -> bool:
    if word.startswith(("origin/", "upstream/", "refs/")) or (".." in word and "../" not in word):
        return False
    return word == "." or "/" in word or splitext(word)[1][1:].isalpha()
