"""V8's stack traces, also as Vitest rewrites them, and TypeScript's compile errors."""

import re
from collections.abc import Iterator

from codemem.model.episodes import Anchor, Failure
from codemem.parsing.traces.stacks import HIDDEN, Trace, anchor, diagnostics, failure, headed_stacks, message

POINTER = "\u276f"
"""What Vitest writes for `at`."""

_HEAD = re.compile(r"(?:.*?[\s\[])??(?P<error>(?:[A-Z]\w*)?(?:Error|Exception)(?: \[\w+\])?(?::.*|$))")
_CODE = re.compile(r"^(\w+) \[\w+\]:")
_CALLED = re.compile(r"at (?:async )?(?:new )?(?:(?P<symbol>[^(]+) \()?(?P<path>.+?):\d+:\d+\)?(?: \{|,)?$")
_POINTED = re.compile(rf"{POINTER} (?:(?P<symbol>\S+) )?(?P<path>\S+):\d+:\d+$")
_NATIVE = re.compile(r"at .*\((?:<anonymous>|native|index \d+)\)(?: \{)?$")
_RUNTIME = re.compile(
    r"^(?:node:|internal/)|<anonymous>"
    r"|node_modules/(?:@?jest|@?vite|mocha/|chai/|expect/|@babel/|gensync/|tinypool/|ts-jest/)"
)
_SIDES = ("Expected", "Received", "Locator: ")
_SIDE_LINES = 3
_NO_NAMES = {"Object", "Module", "module", "exports", "Function", "Context", "TestContext", "<anonymous>"}
_FILE = r"(?P<path>\S+\.[cm]?[jt]sx?)"
_COMPILE_ERROR = re.compile(rf"\s*{_FILE}(?:\(\d+,\d+\):|:\d+:\d+ -) (?P<error>error TS\d+: .+)")
# A file that does not parse is in no frame: node, Babel, Vite and esbuild each name it in their own way.
_UNPARSED = re.compile(
    rf"\s*(?:Exception during run: |SyntaxError: |File: )?{_FILE}:(?:\d+(?::\d+)?(?:$|: ERROR)| )"
)


def traces(lines: list[str]) -> Iterator[Trace]:
    yield from diagnostics(lines, "error TS", _COMPILE_ERROR)
    for start, end, found in headed_stacks(lines, read_frame, _HEAD):
        above = lines[max(0, start - 3) : start + 1] if found.error.startswith("SyntaxError") else []
        yield Trace(start, end, failure(_without_code(found.error), [*_unparsed(above), *found.frames[::-1]]))


def read_frame(line: str) -> Anchor | None:
    text = line.lstrip(" \t>")
    if not text.startswith(("at ", POINTER)):
        return None
    if not (match := _CALLED.match(text) or _POINTED.match(text)):
        return HIDDEN if _NATIVE.match(text) else None
    names = (match["symbol"] or "").partition(" [as ")[0].split(".")
    frame = anchor(match["path"], ".".join(name for name in names if name not in _NO_NAMES))
    return HIDDEN if _RUNTIME.search(frame.path) else frame


def thrown(lines: list[str], test: str) -> Failure:
    """The failure of a test, from a report that begins with the error."""
    return failure(_without_code(message(lines)), map(read_frame, lines), test)


def with_sides(error: str, below: list[str]) -> str:
    """The first line of a failed `expect` names only the matcher, and the values follow it."""
    sides = [side for line in below[:_SIDE_LINES] if (side := " ".join(line.split())).startswith(_SIDES)]
    return ", ".join([error, *sides])


def unloaded(lines: list[str]) -> Failure:
    """Why a file could not be loaded, from a report that may give advice before the error."""
    if compiled := next(diagnostics(lines, "error TS", _COMPILE_ERROR), None):
        return failure(compiled.failure.error, compiled.failure.frames)
    error = next((match["error"] for line in lines if (match := _HEAD.match(line))), message(lines))
    return failure(_without_code(error), [*_unparsed(lines), *map(read_frame, lines)])


def _unparsed(lines: list[str]) -> list[Anchor]:
    return [anchor(match["path"]) for line in lines if (match := _UNPARSED.match(line))][:1]


def _without_code(error: str) -> str:
    """`TypeError [ERR_X]: …` as `TypeError: …`, the form in which other reporters show it."""
    return _CODE.sub(r"\1:", error)
