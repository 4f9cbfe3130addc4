"""Agents. Each gets a checkout, an issue and the cards, changes the files, and says what it did."""

import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import Protocol

from codemem.errors import InvalidInput
from codemem.model.episodes import FileChange
from codemem.parsing.diffs import format_diff, parse_diffs
from codemem.parsing.paths import role
from codemem.plumbing.git import GitRefused
from codemem.replay.tasks.repository import git
from codemem.replay.tasks.sandbox import Subprocess

_CANNOT_RUN = (126, 127, 9009)  # The codes of sh, and of cmd.exe.
_PREFACE = "Records of earlier work follow. They may or may not bear on this task."


class Solver(Protocol):
    name: str

    def solve(self, checkout: Path, issue: str, cards: Sequence[str]) -> str: ...


class BuiltIn:
    """Applies the first remembered diff that is not called a failure and fits the code."""

    name = "built-in"

    def solve(self, checkout: Path, issue: str, cards: Sequence[str]) -> str:
        for number, card in enumerate(cards, 1):
            changes = [change for change in parse_diffs(card) if role(change.path) not in ("test", "doc")]
            if not changes or card.lower().startswith("failed attempt"):
                continue
            if _applied_by_git(changes, checkout) or _applied_as_text(changes, checkout):
                return f"Applied the diff of card {number}."
        return "No card has a fix that applies."


def _applied_by_git(changes: Sequence[FileChange], checkout: Path) -> bool:
    try:
        git(checkout, "apply", "-C1", text=format_diff(changes))
    except GitRefused:
        return False
    return True


def _applied_as_text(changes: Sequence[FileChange], checkout: Path) -> bool:
    """For a diff with no line numbers to trust, or with parts of lines: each old text must occur once."""
    tracked = set(git(checkout, "ls-files", "-z").split("\0"))
    texts: dict[str, str] = {}
    for change in changes:
        if change.path not in tracked or not change.hunks:
            return False
        text = texts.get(change.path) or (checkout / change.path).read_text("utf-8", "surrogateescape")
        for hunk in change.hunks:
            old, new = ("\n".join(line[1:] for line in hunk.lines if line[0] in f" {sign}") for sign in "-+")
            if not old or text.count(old) != 1 or (old in new and new in text):
                return False
            text = text.replace(old, new)
        texts[change.path] = text
    for path, text in texts.items():
        (checkout / path).write_text(text, "utf-8", "surrogateescape", newline="\n")
    return True


class Command:
    def __init__(self, command: str, seconds: float) -> None:
        self.name, self._seconds = command, seconds

    def solve(self, checkout: Path, issue: str, cards: Sequence[str]) -> str:
        shown = "\n\n".join(cards)
        texts = {
            "ISSUE": issue,
            "CARDS": shown,
            "PROMPT": f"{issue}\n\n{_PREFACE}\n\n{shown}" if cards else issue,
        }
        with tempfile.TemporaryDirectory(prefix="codemem-agent-") as folder:
            files = {f"CODEMEM_{name}_FILE": Path(folder, f"{name.lower()}.md") for name in texts}
            for path, text in zip(files.values(), texts.values(), strict=True):
                path.write_text(f"{text}\n" if text else "", "utf-8", "replace")
            # An agent that has codemem's hooks must neither recall from the user's store nor add to it.
            shell = Subprocess(
                {name: str(path) for name, path in files.items()} | {"CODEMEM_HOME": f"{folder}/home"}
            )
            with files["CODEMEM_PROMPT_FILE"].open("rb") as prompt:
                run = shell.run(self.name, checkout, self._seconds, prompt)
        if run.exit_code in _CANNOT_RUN:
            raise InvalidInput(f"the agent cannot be run: {run.last_line}")
        if run.exit_code is None:
            return f"{run.output}\n(Stopped after {self._seconds:g} s.)"
        return f"{run.output}\n(Exit code {run.exit_code}.)" if run.exit_code else run.output
