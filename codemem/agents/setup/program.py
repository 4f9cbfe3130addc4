"""The command that starts this codemem, its spelling in each shell, and how to know one that was written."""

import os
import re
import shlex
import shutil
import sys
import sysconfig
from collections.abc import Sequence
from pathlib import Path
from typing import Literal

Shell = Literal["sh", "powershell", "powershell or cmd"]

_CODEMEM = re.compile(r"(?:^|[/\\])codemem(?:\.exe)?$", re.IGNORECASE)
_LAUNCHER = re.compile(r"(?:^|[/\\])(?:python[\d.]*|py|uvx?|pipx|poetry|env)(?:\.exe)?$", re.IGNORECASE)
_ASSIGNMENTS = re.compile(r"""(?:\w+=(?:'[^']*'|"[^"]*"|[^\s'";&|])*+ +)*+""")
_OPERATORS = frozenset(";&|")
_PLAIN = re.compile(r"[\w./\\:-]+", re.ASCII)
_POWERSHELL_QUOTE = "['‘’‚‛]"  # It takes the typographic ones for quotes too.
_POWERSHELL_WORD = re.compile(r"""'(?:[^']|'')*+'|"[^"]*"|[^\s'";&|]+""")
_CMD_WORD = re.compile(r'(?:"[^"]*"|[^\s"&|^])+')
# Both shells run this, and take double quotes after it, as long as those hold nothing that they expand.
_THROUGH_CMD, _SAFE_IN_QUOTES = "cmd /d /c call ", re.compile(r"[\w./\\:()'+@#~ -]+")
_WINDOWS_PATH = re.compile(r'"?(?:[A-Za-z]:|\\)\\')


def own_program() -> list[str]:
    """Absolute, since an agent's PATH seldom has the environment that codemem is installed in."""
    scripts = shutil.which("codemem", path=sysconfig.get_path("scripts"))
    started = shutil.which(sys.argv[0]) if _CODEMEM.search(sys.argv[0]) else None
    if script := scripts or started:
        return [Path(script).absolute().as_posix()]
    # Without -P, a module in the agent's working folder could take the place of one of ours.
    return [Path(sys.executable).as_posix(), "-P", "-m", "codemem"]


def shell_here(on_windows: Shell) -> Shell:
    """The shell that runs an agent's hooks on this machine, given the one that it uses on Windows."""
    return on_windows if sys.platform == "win32" else "sh"


def command_line(words: Sequence[str], shell: Shell) -> str:
    """The line with which `shell` runs the first word, and hands it the others as they are."""
    if shell == "sh":
        return shlex.join(words)
    # cmd.exe would take a slash in the program's path for the start of a switch.
    native = [words[0].replace("/", "\\"), *words[1:]]
    if _WINDOWS_PATH.match(native[0]) and all(map(_PLAIN.fullmatch, native)):
        return " ".join(native)
    if shell == "powershell or cmd" and all(map(_SAFE_IN_QUOTES.fullmatch, native)):
        return _THROUGH_CMD + " ".join(word if _PLAIN.fullmatch(word) else f'"{word}"' for word in native)
    return " ".join(["&", *map(_for_powershell, words)])


def assignments(command: str) -> str:
    """The `NAME=value ` words that a command begins with."""
    return match[0] if (match := _ASSIGNMENTS.match(command)) else ""


def hook_program(command: str) -> str | None:
    """The program of a command, in any of the shells, that runs codemem's hook and nothing else."""
    words = _words(command.strip())
    if "hook" not in words[1:] or "\n" in command.strip():
        return None
    at = words.index("hook", 1) - 1
    return words[0] if _CODEMEM.search(words[at]) and (at == 0 or _LAUNCHER.search(words[0])) else None


def can_run(program: str) -> bool:
    """One that depends on a variable which only the agent sets is taken on trust."""
    expanded = os.path.expandvars(os.path.expanduser(program))  # noqa: PTH111 (Path's drops "./" and may raise)
    return "$" in expanded or shutil.which(expanded) is not None


def _for_powershell(word: str) -> str:
    return word if _PLAIN.fullmatch(word) else "'" + re.sub(_POWERSHELL_QUOTE, r"\g<0>\g<0>", word) + "'"


def _words(command: str) -> list[str]:
    """Empty unless it is one simple command."""
    if command.startswith("& "):
        return [_from_powershell(word) for word in _all_of(_POWERSHELL_WORD, command[2:])]
    if _WINDOWS_PATH.match(command) or command.startswith(_THROUGH_CMD):
        return [word.replace('"', "") for word in _all_of(_CMD_WORD, command.removeprefix(_THROUGH_CMD))]
    lexer = shlex.shlex(command.removeprefix(assignments(command)), posix=True, punctuation_chars=";&|")
    lexer.whitespace_split, lexer.commenters = True, ""
    try:
        words = list(lexer)
    except ValueError:
        return []
    return [] if any(set(word) <= _OPERATORS for word in words) else words


def _all_of(word: re.Pattern[str], command: str) -> list[str]:
    return [] if word.sub("", command).strip() else word.findall(command)


def _from_powershell(word: str) -> str:
    return re.sub(rf"({_POWERSHELL_QUOTE})\1", r"\1", word[1:-1]) if word[0] == "'" else word.strip('"')
