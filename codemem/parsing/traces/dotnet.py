""".NET's stack traces, and the compile errors of C#, F# and Visual Basic."""

import re
from collections.abc import Iterator

from codemem.model.episodes import Anchor
from codemem.parsing.traces.stacks import HIDDEN, Trace, anchor, diagnostics, headed_stacks

_HEAD = re.compile(r"(?:.*?\s)??(?P<error>(?:\w+\.)+\w*Exception(?: \(\w+\))?(?: ?:.*|$))")
_FRAME = re.compile(r"\s*at (?P<method>[^\s(]+)\([^()]*\)(?: in (?P<path>.+):(?:line )?\d+)?$")
_SEAM = re.compile(r"\s*--- End of (?:stack trace|inner exception)")
# The compiler names the body of an async method or a lambda `<Total>d__4.MoveNext` or `<>c.<Total>b__0`.
_GENERATED = re.compile(r"(?:<>\w+\.)?<+(\w+)>.*")
_GENERIC = re.compile(r"`\d+|\[[^\]]*\]")
_COMPILE_ERROR = re.compile(
    r"\s*(?P<path>\S.*?\.(?:cs|fs|vb))\([\d,]+\): (?P<error>error [A-Z]{2}\d+: .+?)"
    r"(?: \[[^\[]+proj[^\[]*\])?$"
)


def traces(lines: list[str]) -> Iterator[Trace]:
    yield from compile_errors(lines)
    yield from (trace for trace in headed_stacks(lines, read_frame, _HEAD) if trace.failure.frames)


def compile_errors(lines: list[str]) -> Iterator[Trace]:
    return diagnostics(lines, "): error ", _COMPILE_ERROR)


def read_frame(line: str) -> Anchor | None:
    if not (match := _FRAME.match(line)):
        return HIDDEN if _SEAM.match(line) else None
    if not match["path"] or match["path"].startswith("/_/"):  # A library's, built elsewhere.
        return HIDDEN
    names = _GENERIC.sub("", _GENERATED.sub(r"\1", match["method"])).replace("..", ".").split(".")
    return anchor(match["path"], ".".join(names[-2:]))
