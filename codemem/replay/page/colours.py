"""Splits a patch or a card into runs of lines that share a CSS class."""

import re
from collections.abc import Iterable, Iterator
from itertools import groupby

_FILE_HEADERS = ("diff --git ", "--- a/", "+++ b/", '--- "a/', '+++ "b/', "--- /dev/null", "+++ /dev/null")
_CLASSES = {"+": "added", "-": "removed", "@": "hunk"}
_OPENING_FENCE = re.compile(r"(`{3,})diff")


def patch_runs(patch: str) -> Iterator[tuple[str, str]]:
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
