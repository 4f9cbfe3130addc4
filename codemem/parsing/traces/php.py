"""PHP's uncaught exceptions and fatal errors."""

import re
from collections.abc import Iterator

from codemem.model.episodes import Anchor
from codemem.parsing.traces.stacks import HIDDEN, Trace, anchor, failure, stacks

_FATAL = re.compile(
    r".*?(?:(?:Fatal|Parse) error: +(?:Uncaught )?|Uncaught )"
    r"(?P<error>.+) in (?P<path>\S+\.php)(?::| on line )\d+$"
)
_CALL = re.compile(r"\s*#\d+ (?:(?P<path>.+?)\(\d+\)|\[internal function\]): (?P<callee>[^(]*)")
_PLACE = re.compile(r"\s*(?P<path>(?:[A-Za-z]:)?[^\s:][^:]*\.php):\d+$")
_RUNTIME = re.compile(r"(?i)/phpunit(?:/|$|\.phar)")
_INCLUDES = ("include", "include_once", "require", "require_once")


def traces(lines: list[str]) -> Iterator[Trace]:
    callers = dict(stacks(lines, _read_call))
    for at, line in enumerate(lines):
        if ("error: " in line or "Uncaught " in line) and (match := _FATAL.match(line)):
            calls = callers.get(at + 2, [])
            # Each line names a callee and where it was called, so a function belongs to the path above.
            paths = [match["path"], *(call.path for call in calls)]
            symbols = [*(call.symbol for call in calls), ""]
            frames = map(_anchor, paths, symbols)
            yield Trace(at, at + 1 + len(calls), failure(dotted_class(match["error"]), frames))


def read_place(line: str) -> Anchor | None:
    """A frame as PHPUnit prints it."""
    return _anchor(match["path"], "") if ".php:" in line and (match := _PLACE.match(line)) else None


def dotted_class(error: str) -> str:
    """The error with its class spelt as in other languages, so that its kind can be read."""
    name, colon, rest = error.partition(": ")
    return error if " " in name else name.replace("\\", ".") + colon + rest


def _read_call(line: str) -> Anchor | None:
    if "#" not in line or not (match := _CALL.match(line)):
        return None
    name = match["callee"].rpartition("\\")[2].replace("->", ".").replace("::", ".")
    return Anchor(match["path"] or "", "" if "{" in name or name in _INCLUDES else name)


def _anchor(path: str, symbol: str) -> Anchor:
    frame = anchor(path, symbol)
    return HIDDEN if _RUNTIME.search(frame.path) else frame
