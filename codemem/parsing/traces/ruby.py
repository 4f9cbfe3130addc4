"""Ruby's backtraces, whose first line is both the innermost frame and the error."""

import re
from collections.abc import Iterator

from codemem.model.episodes import Anchor
from codemem.parsing.traces.stacks import HIDDEN, Trace, anchor, failure, stacks

_PLACE = r"(?P<path>(?:[A-Za-z]:|<internal:)?[^\s:][^:]*):\d+:in [`'](?P<label>[^']*)'"
_FRAME = re.compile(rf"\s*(?:from |# )?{_PLACE}$")
_RAISED = re.compile(rf"\s*{_PLACE}: (?P<message>.*?)(?: \((?P<kind>[A-Z][\w:]*)\))?$")
_RUNTIME = re.compile(r"^<internal:|/(?:rspec|minitest|bundler)(?:-[\w.-]+)?/|/(?:bin|exe)/(?:rspec|bundle)$")
_MAX_GAP = 6
"""Between the error and its callers, Ruby may show the source line and suggest a spelling."""


def traces(lines: list[str]) -> Iterator[Trace]:
    callers = dict(stacks(lines, read_frame))
    for at, line in enumerate(lines):
        if ":in " in line and (match := _RAISED.match(line)):
            first = next((below for below in range(at + 1, at + _MAX_GAP) if below in callers), at + 1)
            frames = callers.get(first, [])
            error = ": ".join(filter(None, [(match["kind"] or "").replace("::", "."), match["message"]]))
            yield Trace(at, first + len(frames), failure(error, [_anchor(match), *frames]))


def read_frame(line: str) -> Anchor | None:
    return _anchor(match) if ":in " in line and (match := _FRAME.match(line)) else None


def _anchor(match: re.Match[str]) -> Anchor:
    """Since Ruby 3.4 a label names the class too: `block in Shop::Cart#total`."""
    name = match["label"].rpartition(" in ")[2].rpartition("::")[2].replace("#", ".")
    frame = anchor(match["path"], "" if "<" in name else name.removeprefix("Object."))
    return HIDDEN if _RUNTIME.search(frame.path) else frame
