"""Shell commands that show part of a file."""

import re
from dataclasses import dataclass, replace

from codemem.model.events import Viewed
from codemem.parsing.listings import numbered_views, plain_views, search_views, split_lines
from codemem.parsing.shell import Command

_SEARCHES = frozenset({"grep", "egrep", "fgrep", "rg"})
_SEARCH_VALUES = ("-A", "-B", "-C", "-e", "-m", "-g", "-t", "--include", "--exclude", "--glob", "--type")
_RANGE = re.compile(r"(\d{1,7})(?:, ?(\+?\d{1,7}|\$))? ?p;?")
_COUNT = re.compile(r"[+-]?\d{1,7}")
_DEFAULT_COUNT = "10"


@dataclass(frozen=True, slots=True)
class _Window:
    """The lines that get through a pipeline: from `start`, at most `size` (None is no limit)."""

    start: int | None = 1
    size: int | None = None

    def narrowed(self, skip: int, size: int | None) -> "_Window":
        sizes = [n for n in (size, None if self.size is None else self.size - skip) if n is not None]
        return _Window(self.start and self.start + skip, min(sizes, default=None))


def views(commands: list[Command], output: str) -> list[Viewed]:
    """What a pipeline showed, given output that is all its own."""
    first, *filters = commands
    if first.name in _SEARCHES:
        return _searched(first, filters, output)
    files = _files(first)
    if len(files) != 1:
        return []
    if _numbers(first):
        keeps_lines = all(c.name in ("sed", "head", "tail", "grep") for c in filters)
        return numbered_views(files[0], output, whole=not filters) if keeps_lines else []
    if first.name == "cat" and len(filters) == 1 and filters[0].name in _SEARCHES:
        return _searched(Command([*filters[0].words, files[0]]), [], output)
    shown = len(split_lines(output))
    window: _Window | None = _Window()
    for command in commands:
        window = window and _narrow(window, command, shown)
    if window is None or (window.size is not None and shown > window.size):
        return []
    whole = window.start == 1 and (window.size is None or shown < window.size - 1)
    return plain_views(files[0], output, window.start, whole)


def size(commands: list[Command]) -> int | None:
    """The most lines that a pipeline can show."""
    window: _Window | None = _Window()
    for command in commands[_numbers(commands[0]) :]:
        window = window and _narrow(window, command, 0)
    return window.size if window else None


def _files(command: Command) -> list[str]:
    if command.name not in ("cat", "nl", "head", "tail", "sed"):
        return []
    options, operands = command.parse(
        *{"cat": (), "sed": ("-e",), "nl": ("-b", "-w")}.get(command.name, ("-n",))
    )
    if command.name == "sed" and "-e" not in options:
        operands = operands[1:]
    return operands or [command.source]


def _numbers(command: Command) -> bool:
    options = command.parse("-b", "-w")[0]
    return options.get("-b") == "a" if command.name == "nl" else command.name == "cat" and "-n" in options


def _narrow(window: _Window, command: Command, shown: int) -> _Window | None:
    if command.name == "cat":
        return None if command.parse()[0] else window
    if command.name == "sed":
        return _sed_window(window, command)
    options = command.parse("-n")[0]
    count = options.get("-n") or options.get("--lines") or next(iter(options), _DEFAULT_COUNT).lstrip("-")
    if command.name not in ("head", "tail") or not _COUNT.fullmatch(count) or count.startswith("-"):
        return None
    if command.name == "head":
        return window.narrowed(0, int(count))
    if count.startswith("+"):
        return window.narrowed(max(0, int(count) - 1), None)
    if window.size is None or shown < min(int(count), window.size) - 1:
        return _Window(None, int(count))
    return window.narrowed(max(0, window.size - int(count)), None)


def _sed_window(window: _Window, command: Command) -> _Window | None:
    options, operands = command.parse("-e")
    script = options.get("-e") or next(iter(operands), "")
    if "-n" not in options or command.arguments.count("-e") > 1:
        return None
    if script.startswith("/") and "/," in script and script.endswith("p") and ";" not in script:
        return _Window(None, None)
    if not (span := _RANGE.fullmatch(script)) or not (first := int(span[1])):
        return None
    last = span[2] or span[1]
    size = None if last == "$" else int(last) + 1 - (0 if last.startswith("+") else first)
    return window.narrowed(first - 1, size)


def _searched(command: Command, filters: list[Command], output: str) -> list[Viewed]:
    options, operands = command.parse(*_SEARCH_VALUES)
    letters = "".join(name for name in options if not name.startswith("--"))
    files = operands if "-e" in options else operands[1:]
    if any(
        c.name not in ("head", "tail", "grep", "sort") or ("-n" in c.words and c.name == "grep")
        for c in filters
    ):
        return []
    if set(letters) & set("olLc"):
        return []
    only_file = files[0] if len(files) == 1 else ""
    if "n" in letters or "--line-number" in options:
        return search_views(output, only_file)
    unfiltered = all(c.name in ("head", "tail") for c in filters)
    if set(letters) & set("ABC") and not set(letters) & set("rRHv") and only_file and unfiltered:
        groups = output.split("\n--\n")
        return [replace(v, searched=True) for group in groups for v in plain_views(only_file, group, None)]
    return []
