"""A file's text and definitions, compared without regard to white space."""

import re
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from itertools import accumulate

from codemem.checkout.excerpts import excerpt_outline
from codemem.parsing.languages import language_of
from codemem.parsing.symbols import Definition, is_called, last_name, outline, symbols_in
from codemem.plumbing.text import decode

_CACHED_FILES = 64
_MAX_MENTIONS = 200
_LEAVES = ("function", "value")
"""The kinds of definition that have no members."""


def squeeze(lines: Iterable[str]) -> str:
    return "".join("".join(lines).split())


class Passage:
    """Lines in which to look for others, however either are indented or wrapped."""

    def __init__(self, lines: Iterable[str]) -> None:
        squeezed = ["".join(line.split()) for line in lines]
        self.text = "".join(squeezed)
        self._lines = set(squeezed)
        self._breaks = {0, *accumulate(map(len, squeezed))}

    def has(self, lines: Iterable[str]) -> bool:
        """Whether the lines are here, whole and in a row."""
        wanted = squeeze(lines)
        if not wanted or wanted in self._lines:
            return True
        ends = self._breaks
        return any(at + len(wanted) in ends and self.text.startswith(wanted, at) for at in ends)


@dataclass(frozen=True)
class Source:
    path: str
    text: str
    _found: dict[str, list[Definition]] = field(default_factory=dict, compare=False)

    @cached_property
    def lines(self) -> list[str]:
        return self.text.split("\n")

    @cached_property
    def squeezed(self) -> str:
        return squeeze([self.text])

    @cached_property
    def definitions(self) -> tuple[Definition, ...]:
        return outline(self.path, self.text)

    def find(self, symbol: str) -> list[Definition]:
        """There are several for overloads, accessors, and a method stored without its class."""
        if not symbol or last_name(symbol) not in self.text:
            return []
        if symbol not in self._found:
            self._found[symbol] = self._find(symbol)
        return self._found[symbol]

    def hides(self, symbol: str) -> bool:
        """Whether a line defines the name where the outline has none: in a function, or in broken code."""
        name = last_name(symbol)
        if name not in self.text or self.find(name):
            return False
        mentions = [line for line in self.lines if name in line][:_MAX_MENTIONS]
        return defines(self.path, mentions, name)

    def body(self, definition: Definition) -> list[str]:
        return self.lines[definition.start - 1 : definition.end]

    def own_text(self, definition: Definition) -> str:
        """A definition less its members, which are places of their own."""
        if definition.kind in _LEAVES:
            return squeeze(self.body(definition))
        members = [found for found in self.definitions if found.name.startswith(f"{definition.name}.")]
        return squeeze(self._lines_outside(members, definition.start, definition.end))

    def around(self, symbols: Collection[str]) -> list[str]:
        """The file less its other functions, where the same line may stand for another reason."""
        others = [
            found
            for found in self.definitions
            if found.kind == "function" and not any(_is_within(found.name, symbol) for symbol in symbols)
        ]
        return self._lines_outside(others, 1, len(self.lines))

    def _find(self, symbol: str) -> list[Definition]:
        name, language = last_name(symbol), language_of(self.path)
        if not language or not re.search(rf"{re.escape(name)}(?!\w)", self.text):
            return []
        near = [
            each for each in excerpt_outline(language, self.lines, symbol) if is_called(each.name, symbol)
        ]
        if near and all(each.kind in _LEAVES for each in near):
            return near
        return [each for each in self.definitions if is_called(each.name, symbol)]

    def _lines_outside(self, definitions: Sequence[Definition], start: int, end: int) -> list[str]:
        taken = {number for found in definitions for number in range(found.start, found.end + 1)}
        return [line for number, line in enumerate(self.lines[start - 1 : end], start) if number not in taken]


@lru_cache(maxsize=_CACHED_FILES)
def source_of(path: str, content: bytes) -> Source | None:
    """None for a binary file. Equal content gives the same object, and so is parsed once."""
    text = decode(content)
    return None if "\0" in text else Source(path, text)


def defines(path: str, lines: Iterable[str], symbol: str) -> bool:
    name = last_name(symbol)
    return any(name in map(last_name, symbols_in(path, [line])) for line in lines if name in line)


def _is_within(name: str, symbol: str) -> bool:
    return f".{symbol}." in f".{name}." or symbol.startswith(f"{name}.")
