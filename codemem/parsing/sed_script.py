"""The text of a sed script to its instructions."""

import re
from dataclasses import dataclass

from codemem.parsing.regexes import Dialect, Substitution, escaped, template, translate

_GAP = re.compile(r"[\s;]*+")
_NUMBER = re.compile(r" *+([+]?\d{1,7}|\$)")
_VERB = re.compile(r" *+(!?) *+(.)", re.DOTALL)
_FLAGS = re.compile(r"([gIi]{0,3})(\d{0,4})([gIi]{0,3}) *+(?=[;\n}]|$)")
_TEXT_START = re.compile(r"[ \t]*+(?:\\\n|\\(?=.))?")
_TEXT = re.compile(r"(?:[^\\\n]++|\\.)*+", re.DOTALL)
_ESCAPED = re.compile(r"\\(x[0-9a-fA-F]{2}|.)", re.DOTALL)
_DEEPEST_BLOCK = 8


@dataclass(frozen=True, slots=True)
class Address:
    """A line number, a pattern, or with neither the last line. `relative` counts from a range's start."""

    line: int | None = None
    pattern: str | None = None
    relative: bool = False


@dataclass(frozen=True, slots=True)
class Instruction:
    verb: str
    first: Address | None = None
    last: Address | None = None
    text: str = ""
    substitution: Substitution | None = None
    block: tuple["Instruction", ...] = ()


class _UnsupportedError(Exception):
    pass


def parse_script(script: str, dialect: Dialect) -> tuple[Instruction, ...] | None:
    """None for a script that uses more than `s`, `a`, `i`, `c`, `d`, `r` and blocks."""
    try:
        return _Parser(script, dialect).block(0)
    except _UnsupportedError:
        return None


class _Parser:
    def __init__(self, script: str, dialect: Dialect) -> None:
        self.script = script
        self.dialect = dialect
        self.at = 0
        self.last_pattern = ""

    def block(self, depth: int) -> tuple[Instruction, ...]:
        instructions = []
        while self._take(_GAP) and self.at < len(self.script) and not self._skip("}"):
            instructions.append(self._instruction(depth))
        return tuple(instructions)

    def _instruction(self, depth: int) -> Instruction:
        first = self._address()
        last = self._address() if first and self._skip(",") else None
        negated, verb = self._take(_VERB).groups()
        if negated or verb not in "saicdr{" or depth > _DEEPEST_BLOCK:
            raise _UnsupportedError
        if verb == "{":
            return Instruction(verb, first, last, block=self.block(depth + 1))
        if verb == "s":
            return Instruction(verb, first, last, substitution=self._substitution())
        return Instruction(verb, first, last, "" if verb == "d" else self._text())

    def _address(self) -> Address | None:
        if _NUMBER.match(self.script, self.at):
            number = self._take(_NUMBER)[1]
            return Address() if number == "$" else Address(int(number), relative=number.startswith("+"))
        self._skip(" ")
        if self._skip("\\") or self.script.startswith("/", self.at):
            return Address(pattern=self._pattern(self._delimiter()))
        return None

    def _substitution(self) -> Substitution:
        delimiter = self._delimiter()
        pattern = self._pattern(delimiter)
        parts = template(self._until(delimiter), self.dialect)
        before, number, after = self._take(_FLAGS).groups()
        flags = (before + after).lower()
        return Substitution("(?i)" * ("i" in flags) + pattern, parts, "g" in flags, int(number or 1))

    def _text(self) -> str:
        self._take(_TEXT_START)
        return _ESCAPED.sub(lambda match: escaped(match[1]), self._take(_TEXT)[0])

    def _pattern(self, delimiter: str) -> str:
        pattern = self._until(delimiter)
        if self.dialect == "basic":
            pattern = pattern.replace("\\" + delimiter, delimiter)
        self.last_pattern = translate(pattern, self.dialect) or self.last_pattern
        return self.last_pattern

    def _delimiter(self) -> str:
        self.at += 1
        return self.script[self.at - 1 : self.at]

    def _until(self, delimiter: str) -> str:
        start = self.at
        while self.at < len(self.script):
            character = self.script[self.at]
            self.at += 2 if character == "\\" else 1
            if character == delimiter:
                return self.script[start : self.at - 1]
        raise _UnsupportedError

    def _skip(self, text: str) -> bool:
        found = self.script.startswith(text, self.at)
        self.at += found
        return found

    def _take(self, pattern: re.Pattern[str]) -> re.Match[str]:
        if not (match := pattern.match(self.script, self.at)):
            raise _UnsupportedError
        self.at = match.end()
        return match
