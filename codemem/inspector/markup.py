"""HTML from templates. Nothing is ever marked as safe, so all stored text is escaped."""

import re
from collections.abc import Iterable, Iterator
from itertools import groupby

from jinja2 import Environment, PackageLoader, StrictUndefined

from codemem.plumbing.counts import counted
from codemem.plumbing.text import encodable
from codemem.sources.cleaning import without_middle

SHOWN_CHARACTERS = 50_000  # One generated file in a patch would otherwise outweigh the rest of a page.
_FILE_HEADERS = ("diff --git ", "--- a/", "+++ b/", '--- "a/', '+++ "b/', "--- /dev/null", "+++ /dev/null")
_CLASSES = {"+": "added", "-": "removed", "@": "hunk"}
_OPENING_FENCE = re.compile(r"(`{3,})diff")


def templates(package: str) -> Environment:
    loaded = Environment(
        loader=PackageLoader(package),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    loaded.filters |= {
        "card_runs": card_runs,
        "patch_runs": _patch_runs,
        "clipped": lambda text: without_middle(text, SHOWN_CHARACTERS),
        "short": lambda text, limit: text if len(text) <= limit else f"{text[: limit - 1]}…",
        "counted": counted,
        "percent": lambda share, digits=0: f"{share:.{digits}%}",
    }
    return loaded


def render(loaded: Environment, name: str, **values: object) -> str:
    return encodable(loaded.get_template(name).render(values))


def _patch_runs(patch: str) -> Iterator[tuple[str, str]]:
    """Runs of lines that share a CSS class."""
    return _runs((_class_of(line), line) for line in _lines(patch))


def card_runs(card: str) -> Iterator[tuple[str, str]]:
    return _runs(_card_lines(card))


def _card_lines(card: str) -> Iterator[tuple[str, str]]:
    """Outside a fenced diff, a dash starts an item of a list."""
    fence = ""
    for line in _lines(card):
        yield (_class_of(line) if fence else ""), line
        if fence:
            fence = "" if line == fence else fence
        elif opening := _OPENING_FENCE.fullmatch(line):
            fence = opening[1]


def _class_of(line: str) -> str:
    return "file" if line.startswith(_FILE_HEADERS) else _CLASSES.get(line[:1], "")


def _lines(text: str) -> list[str]:
    return text.replace("\r\n", "\n").removesuffix("\n").split("\n")


def _runs(lines: Iterable[tuple[str, str]]) -> Iterator[tuple[str, str]]:
    for name, run in groupby(lines, key=lambda pair: pair[0]):
        yield name, "".join(f"{line}\n" for _, line in run)
