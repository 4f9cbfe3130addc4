"""The command that starts this codemem, and how to know one that an earlier set-up wrote."""

import os
import re
import shlex
import shutil
import sys
import sysconfig
from pathlib import Path

_CODEMEM = re.compile(r"(?:^|[/\\])codemem(?:\.exe)?$", re.IGNORECASE)
_LAUNCHER = re.compile(r"(?:^|[/\\])(?:python[\d.]*|py|uvx?|pipx|poetry|env)(?:\.exe)?$", re.IGNORECASE)
_ASSIGNMENTS = re.compile(r"""(?:\w+=(?:'[^']*'|"[^"]*"|[^\s'";&|])*+ +)*+""")
_OPERATORS = frozenset(";&|")


def own_program() -> list[str]:
    """Absolute, since an agent's PATH seldom has the environment that codemem is installed in."""
    scripts = shutil.which("codemem", path=sysconfig.get_path("scripts"))
    started = shutil.which(sys.argv[0]) if _CODEMEM.search(sys.argv[0]) else None
    if script := scripts or started:
        return [Path(script).absolute().as_posix()]
    # Without -P, a module in the agent's working folder could take the place of one of ours.
    return [Path(sys.executable).as_posix(), "-P", "-m", "codemem"]


def assignments(command: str) -> str:
    """The `NAME=value ` words that a command begins with."""
    return match[0] if (match := _ASSIGNMENTS.match(command)) else ""


def hook_program(command: str) -> str | None:
    """The program of a shell command that runs codemem's hook and nothing else."""
    lexer = shlex.shlex(command.removeprefix(assignments(command)), posix=True, punctuation_chars=";&|")
    lexer.whitespace_split, lexer.commenters = True, ""
    try:
        words = list(lexer)
    except ValueError:
        return None
    if "hook" not in words[1:] or "\n" in command.strip() or any(set(word) <= _OPERATORS for word in words):
        return None
    at = words.index("hook", 1) - 1
    return words[0] if _CODEMEM.search(words[at]) and (at == 0 or _LAUNCHER.search(words[0])) else None


def can_run(program: str) -> bool:
    """One that depends on a variable which only the agent sets is taken on trust."""
    expanded = os.path.expandvars(os.path.expanduser(program))  # noqa: PTH111 (Path's drops "./" and may raise)
    return "$" in expanded or shutil.which(expanded) is not None
