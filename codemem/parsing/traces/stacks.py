"""What the languages that print the innermost frame first have in common."""

import re
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

from codemem.model.episodes import Anchor, Failure
from codemem.parsing.traces.errors import MAX_ERROR, MAX_FRAMES, MAX_LINE

MAX_MESSAGE_LINES = 40
"""How far above its frames an error is looked for."""

HIDDEN = Anchor("")
"""A frame of the runtime or of the test framework: part of a stack, but of no interest."""

FrameReader = Callable[[str], Anchor | None]


class Trace(NamedTuple):
    """A failure, and the lines that show it."""

    start: int
    end: int
    failure: Failure


def lines_of(text: str) -> list[str]:
    """The lines that are not blank, cut to a length that is safe for any pattern."""
    return [kept for line in text.split("\n") if (kept := line[:MAX_LINE].rstrip())]


def anchor(path: str, symbol: str = "") -> Anchor:
    path = path.replace("\\", "/").removeprefix("file://").removeprefix("./")
    return Anchor(path[1:] if path[:1] == "/" and path[2:3] == ":" else path, symbol)


def failure(error: str, innermost_first: Iterable[Anchor | None] = (), test: str = "") -> Failure:
    frames = [frame for frame in innermost_first if frame and frame.path]
    return Failure(error.strip()[:MAX_ERROR], test, tuple(frames[:MAX_FRAMES][::-1]))


def message(lines: list[str]) -> str:
    """The first line, with the second if the first only announces it."""
    first, second, *_ = (*(line.strip() for line in lines[:2]), "", "")
    return f"{first} {second}".strip() if first.endswith(":") else first


def stacks(lines: list[str], read_frame: FrameReader) -> Iterator[tuple[int, list[Anchor]]]:
    """Each run of frames, with the number of its first line."""
    frames: list[Anchor] = []
    for at, line in enumerate([*lines, ""]):
        if frame := read_frame(line):
            frames.append(frame)
        elif frames:
            yield at - len(frames), frames
            frames = []


def headed_stacks(lines: list[str], read_frame: FrameReader, head: re.Pattern[str]) -> Iterator[Trace]:
    """Each run of frames with the nearest line above it in which `head` finds the group `error`."""
    floor = 0
    for first, frames in stacks(lines, read_frame):
        for at in reversed(range(max(floor, first - MAX_MESSAGE_LINES), first)):
            if match := head.match(lines[at]):
                error = message([match["error"], *lines[at + 1 : first]])
                yield Trace(at, first + len(frames), failure(error, frames))
                break
        floor = first + len(frames)


def diagnostics(lines: list[str], sign: str, pattern: re.Pattern[str]) -> Iterator[Trace]:
    """A compiler's errors of one line each, by a pattern with the groups `path` and `error`."""
    for at, line in enumerate(lines):
        if sign in line and (match := pattern.match(line)):
            yield Trace(at, at + 1, failure(match["error"], [anchor(match["path"])]))
