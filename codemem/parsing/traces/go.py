"""Go's panics and compile errors."""

import re
from collections.abc import Iterator

from codemem.model.episodes import Anchor
from codemem.parsing.traces.stacks import HIDDEN, MAX_MESSAGE_LINES, Trace, anchor, diagnostics, failure

_COMPILE_ERROR = re.compile(r"(?:vet: )?(?P<path>\S+\.go):\d+:\d+: (?P<error>.+)")
_PLACE = re.compile(r"\s*(\S.*\.(?:go|s)):\d+(?: \+0x\w+)?(?: fp=.*)?$")
_PANICS = ("panic: ", "fatal error: ")
_RUNTIME = ("runtime.", "runtime/", "testing.", "panic(", "reflect.", "created by ")
_DECORATION = re.compile(r"\[\.\.\.\]|[(*)]|\.(?:func|gowrap)\d[\d.]*")


def traces(lines: list[str]) -> Iterator[Trace]:
    yield from diagnostics(lines, ".go:", _COMPILE_ERROR)
    starts = [at for at, line in enumerate(lines) if line.lstrip().startswith(_PANICS)]
    for start, limit in zip(starts, [*starts[1:], len(lines)], strict=False):
        first = next((at for at in range(start + 2, limit) if _PLACE.match(lines[at])), None)
        if first is not None and first - start < MAX_MESSAGE_LINES:
            frames = list(_frames(lines[first - 1 : limit]))
            error = lines[start].partition(" [recovered")[0]
            yield Trace(start, first - 1 + 2 * len(frames), failure(error, frames))


def _frames(lines: list[str]) -> Iterator[Anchor]:
    """One goroutine's frames, which take two lines each: the call, then its place."""
    for call, line in zip(map(str.strip, lines[::2]), lines[1::2], strict=False):
        if not (place := _PLACE.match(line)):
            return
        name = call.rpartition("(")[0].rpartition("/")[2].partition(".")[2]
        hidden = call.startswith(_RUNTIME) or place[1] == "_testmain.go"
        yield HIDDEN if hidden else anchor(place[1], _DECORATION.sub("", name))
