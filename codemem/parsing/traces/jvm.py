"""The JVM's stack traces, and the compile errors of Java and Kotlin."""

import re
from collections.abc import Iterator

from codemem.model.episodes import Anchor
from codemem.parsing.traces.stacks import HIDDEN, Trace, anchor, diagnostics, headed_stacks

_HEAD = re.compile(
    r"(?:.*?\s)??(?P<error>(?:[a-z]\w*+\.)++[A-Z][\w$]*+(?:(?<=Error)|(?<=Exception)|(?<=Failure)|(?<=Throwable))"
    r"(?::.*|$))"
)
_FRAME = re.compile(
    r"[\s>]*at (?:[^\s(]*/)?(?P<call>[\w$.]+\.[^.(]+)\((?P<file>\w+\.\w+)?[^()]*\)(?: ~?\[.*\])?$"
)
_RUNTIME = (
    *("java.", "javax.", "jdk.", "sun.", "com.sun.", "kotlin.", "junit.", "worker.org.gradle."),
    *("org.junit.", "org.opentest4j.", "org.testng.", "org.hamcrest.", "org.gradle.", "org.apache.maven."),
)
_JAVAC = re.compile(
    r"\s*(?:\[ERROR\] |:compile\w*Java)?(?P<path>\S.*?\.java):"
    r"(?:\d+: error:|\[\d+,\d+\](?: error:)?) (?P<error>.+)"
)
_KOTLINC = re.compile(r"(?:e:|\[ERROR\]) (?P<path>\S+\.kt):(?:\d+:\d+| \(\d+, \d+\):?) (?P<error>.+)")


def traces(lines: list[str]) -> Iterator[Trace]:
    yield from compile_errors(lines)
    yield from headed_stacks(lines, read_frame, _HEAD)


def compile_errors(lines: list[str]) -> Iterator[Trace]:
    for trace in diagnostics(lines, ".java:", _JAVAC):
        if not lines[trace.start].startswith("[WARNING]"):
            yield trace
    yield from diagnostics(lines, ".kt:", _KOTLINC)


def read_frame(line: str) -> Anchor | None:
    """A frame names its file but no folder, so the package stands in for that."""
    if "at " not in line or not (match := _FRAME.match(line)):
        return None
    if not match["file"] or match["call"].startswith(_RUNTIME):
        return HIDDEN
    *package, owner, method = match["call"].split(".")
    names = [*owner.split("$"), method.removeprefix("lambda$").partition("$")[0]]
    symbol = ".".join(name for name in names if name[:1].isalpha() or name[:1] == "_")
    return anchor("/".join([*package, match["file"]]), symbol)
