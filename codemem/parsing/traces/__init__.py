"""Errors in any text. A language is one module with a `traces` function, and one line in `_LANGUAGES`."""

from dataclasses import replace
from importlib import import_module

from codemem.model.episodes import Failure
from codemem.parsing.traces import python
from codemem.parsing.traces.errors import MAX_ERROR, error_kind, error_signature
from codemem.parsing.traces.stacks import Trace, lines_of
from codemem.parsing.traces.terminal import plain

__all__ = ["MAX_ERROR", "error_kind", "error_signature", "final_failure", "find_failures", "plain"]

# A module is imported, and its patterns compiled, only when a text holds one of its signs.
_LANGUAGES = {
    "go": (".go:",),
    "rust": (".rs:",),
    "javascript": ("js:", "ts:", "sx:", ".vue:", "(node:", "error TS"),
    "jvm": (".java:", ".kt:", ".scala:", ".groovy:"),
    "ruby": (".rb:",),
    "php": (".php",),
    "dotnet": (".cs:", ".cs(", ".fs:", ".fs(", ".vb:", ".vb("),
}
_PYTHON_SIGNS = ("Error", "Exception", 'File "', "Traceback", "E  ")


def find_failures(text: str) -> list[Failure]:
    """Every distinct error in `text`, in order. Each link of a chained traceback is one failure."""
    text = plain(text)
    languages = [name for name, signs in _LANGUAGES.items() if any(sign in text for sign in signs)]
    if not languages and not any(sign in text for sign in _PYTHON_SIGNS):
        return []
    lines = lines_of(text)
    traces: list[Trace] = [
        trace for name in languages for trace in import_module(f"{__name__}.{name}").traces(lines)
    ]
    failures: list[Failure] = []
    done = 0
    for trace in sorted(traces, key=lambda trace: trace.start):
        if trace.start >= done and trace.failure.error:
            failures += [*python.read(lines[done : trace.start]), trace.failure]
            done = trace.end
    failures += python.read(lines[done:])
    return list(dict.fromkeys(reversed(failures)))[::-1]


def final_failure(text: str, test: str = "") -> Failure:
    """The error that ended a program's output. One with a traceback beats a line that was merely logged."""
    found = find_failures(python.without_strays(plain(text)))
    traced = [failure for failure in found if failure.frames] or found
    return replace(traced[-1], test=test) if traced else Failure(test=test)
