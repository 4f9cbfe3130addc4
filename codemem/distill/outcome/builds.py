"""Commands that run no tests, yet say something of the code: compilers and linters."""

import re
from dataclasses import dataclass

from codemem.distill.outcome.code_state import same_file
from codemem.distill.outcome.invocations import Invocation
from codemem.model.episodes import Anchor, Failure, FileChange
from codemem.parsing.traces import MAX_ERROR, plain

_SCANNED_CHARS = 20_000
_MAX_FILES = 20
_PATH = r"(?P<path>[\w./\\@-]{1,300}+)"
_COMPILE_ERRORS = (
    # tsc, dotnet, gcc, clang, javac
    re.compile(
        rf"(?m)^{_PATH}(?:\(\d+,\d+\):|:\d+(?::\d+)?(?::| -)) (?:fatal )?error(?: [TC]S\d+)?: (?P<error>.+)"
    ),
    re.compile(rf"(?m)^error\[E\d+\]: (?P<error>.+)\n {{1,8}}--> {_PATH}"),  # rustc
    re.compile(rf"(?m)(?:^|: )# \S{{1,300}}(?: \[\S{{1,300}}\])?\n{_PATH}:\d+:\d+: (?P<error>.+)"),  # go
    re.compile(rf"(?m)^\[ERROR\] {_PATH}:\[\d+,\d+\] (?P<error>.+)"),  # maven
)
# mypy prints its findings as a compiler does, but the code runs all the same.
_RULE_NAME = re.compile(r"  \[[a-z-]{1,40}\]$")
_PLACE = re.compile(rf"(?m)^ {{0,8}}(?:at |--> )?{_PATH}(?:[:(]\d| format|\n +\d+:\d+ )")


@dataclass(frozen=True, slots=True)
class Build:
    invocation: Invocation
    at: int
    error: Failure | None
    """A compiler's error in a changed file."""
    faulted: frozenset[str]
    """The changed files in which it found anything wrong."""


def read_build(invocation: Invocation, output: str, at: int, changes: tuple[FileChange, ...]) -> Build:
    output = plain(output[:_SCANNED_CHARS])

    def changed(path: str) -> str:
        return next((c.path for c in changes if same_file(path.replace("\\", "/"), c.path)), "")

    errors = (
        Failure(match["error"][:MAX_ERROR], frames=(Anchor(path),), at=at)
        for pattern in _COMPILE_ERRORS
        for match in pattern.finditer(output)
        if not _RULE_NAME.search(match["error"]) and (path := changed(match["path"]))
    )
    places = list(dict.fromkeys(_PLACE.findall(output)))[:_MAX_FILES]
    return Build(invocation, at, next(errors, None), frozenset(filter(None, map(changed, places))))
