"""Errors by which a command says that it could not get started, as opposed to failing at its job."""

import re
from dataclasses import dataclass

from codemem.parsing.traces import plain

_SCANNED_CHARS, _LINE_CHARS = 3_000, 100
_NAME = r"(?P<name>[\w@./+:-]{1,80}?)"
_MISSING_PROGRAM = (
    rf"command not found: {_NAME}$",
    rf"(?<![^\s/]){_NAME}: (?:command )?not found$",
    rf"'{_NAME}' is not recognized as",
    rf"(?<![^\s]){_NAME}: Permission denied$",
    rf"(?<=: )No module named {_NAME}$",  # As `python -m` says it.
    rf"[Mm]issing script: \"?{_NAME}\"?$",
    rf"No rule to make target [`']{_NAME}'",
    rf"(?:Command|Script|[Tt]ask) [\"'`]?{_NAME}[\"'`]? not found",
    rf"packages has a \"{_NAME}\" script",
    rf"Failed to spawn: `{_NAME}`",
)
_OTHERS = (
    rf"No module named '?{_NAME}'?(?:$|[;\s])",
    rf"Cannot find (?:module|package) '{_NAME}'",
    rf"cannot load such file -- {_NAME}(?:$|\s)",
    rf"(?i:export (?:named )?)'{_NAME}' not found",
    r"SyntaxError: (?:invalid syntax|Non-ASCII character|Unexpected token|Cannot use import)",
    r"externally-managed-environment|missing go\.sum entry|go\.mod file not found",
    r"could not find `Cargo\.toml`",
    r"Could not read package\.json|Connection refused|ECONNREFUSED|settings are not configured",
)
_PATTERNS = [(re.compile(each), each in _MISSING_PROGRAM) for each in (*_MISSING_PROGRAM, *_OTHERS)]
_SIGNS = re.compile(
    r"not |No |Cannot |denied|[Mm]issing |Failed to spawn|None of|SyntaxError|externally|refused|REFUSED"
)
_RAISED = re.compile(r"\w(?:Error|Exception): ")


@dataclass(frozen=True, slots=True)
class Obstacle:
    line: str
    """The error, without the paths and shell names around it."""
    name: str
    """What is missing, if the error says."""
    is_missing_program: bool


def obstacle_in(output: str) -> Obstacle | None:
    """The last one near the end of a command's output, or in a query."""
    lines = plain(output[-_SCANNED_CHARS:]).split("\n")
    for line in (line.strip()[:400] for line in reversed(lines) if _SIGNS.search(line)):
        for pattern, is_program in _PATTERNS:
            if found := pattern.search(line):
                is_program &= not _RAISED.search(line)
                return Obstacle(
                    found[0].strip("; ")[:_LINE_CHARS], found.groupdict().get("name") or "", is_program
                )
    return None
