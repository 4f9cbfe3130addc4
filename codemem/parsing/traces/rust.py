"""Rust's panics, with or without a backtrace, and compile errors."""

import re
from collections.abc import Iterator
from itertools import pairwise, takewhile

from codemem.model.episodes import Anchor
from codemem.parsing.traces.stacks import MAX_MESSAGE_LINES, Trace, anchor, failure, message

# Before Rust 1.73 the message came first, in quotes.
_PANIC = re.compile(r"\s*thread '[^']*'(?: \(\d+\))? panicked at (?:'(.*)', )?(.+\.rs):\d+:\d+:?(.*)")
_COMPILE_ERROR = re.compile(r"\s*error(?:\[E\d+\])?: .")
_ARROW = re.compile(r"\s*--> (.+\.rs):\d+")
_CALL = re.compile(r"\s*\d+: +(?:0x\w+ - )?(.+)")
_PLACE = re.compile(r"\s*at (.+?):\d+(?::\d+)?$")
_RUNTIME = re.compile(r"[/\\](?:rustc|rustlib|sysdeps)[/\\]")
_DECORATION = re.compile(r"::h[0-9a-f]{16}$|::\{[^:]*\}|(?:::)?(?<=[\w:])<[^<>]*>| as [^<>]*|[<>&]")
_SIDES = ("left:", "right:")


def traces(lines: list[str]) -> Iterator[Trace]:
    for at, (line, following) in enumerate(pairwise(lines)):
        if "--> " in following and _COMPILE_ERROR.match(line) and (place := _ARROW.match(following)):
            yield Trace(at, at + 2, failure(line, [anchor(place[1])]))
    panics = [
        (at, match) for at, line in enumerate(lines) if "panicked" in line and (match := _PANIC.match(line))
    ]
    limits = [*(at for at, _ in panics[1:]), len(lines)]
    for (at, match), limit in zip(panics, limits, strict=False):
        below = lines[at + 1 : limit]
        inline = match[1] or match[3]
        sides = [side for line in below[:3] if (side := line.strip()).startswith(_SIDES)]
        error = ", ".join([inline or message(below), *sides])
        frames = _backtrace(below) or [anchor(match[2])]
        yield Trace(at, at + (1 if inline else 2), failure(error, frames))


def _backtrace(lines: list[str]) -> list[Anchor]:
    heads = (at for at, line in enumerate(lines[:MAX_MESSAGE_LINES]) if line.endswith("stack backtrace:"))
    below = lines[next(heads, len(lines)) + 1 :]
    shown = takewhile(lambda line: _CALL.match(line) or _PLACE.match(line), below)
    frames = (
        anchor(place[1], _symbol(call[1]))
        for above, line in pairwise(shown)
        if (place := _PLACE.match(line)) and not _RUNTIME.search(line) and (call := _CALL.match(above))
    )
    return list(dict.fromkeys(frames))


def _symbol(call: str) -> str:
    """`Cart.total` for `<shop::Cart<T> as shop::Sum>::total`. Modules are told from types by their case."""
    *owners, name = _DECORATION.sub("", call).split("::")
    return f"{owners[-1]}.{name}" if owners and owners[-1][:1].isupper() else name
