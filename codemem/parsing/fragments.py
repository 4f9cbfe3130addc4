"""The symbol around a line of a file that is only partly known.

A fragment may start inside a string or a method, where a parser is lost. Indentation still holds:
the ever less indented lines above a line are the blocks around it.
"""

import re
from collections.abc import Sequence
from itertools import takewhile

from codemem.parsing.definitions import Definition
from codemem.parsing.languages import Language
from codemem.parsing.signatures import MAX_SIGNATURE_LINES, code_of, defined_by

_MAX_GAP = 12
"""More unknown lines than this may well hide the start of another definition."""
_MAX_GAP_UNDER_HEADING = 2
_MAX_PREAMBLE_LINES = 40
_MAX_NESTING = 40
_MODULE_INDENT = 2
_TAB_WIDTH = 4
# These belong to the statement that began above them at the same indent.
_TAIL = re.compile(r"[)\]}{>]|(?:end|where|rescue|ensure)\b(?! ?[=(.,:])")
_LABEL = re.compile(r"\w+:$|\*$")
_TAKES_SELF = re.compile(r"\((?:self|cls)\b")
_OPENERS = (":", "(", "[", "{", ",", "\\")


class Fragment:
    """Lines of a file, None where unknown. `heading` is a hunk's, and speaks of what precedes them."""

    def __init__(self, language: Language, lines: Sequence[str | None], heading: str = "") -> None:
        self._language = language
        self._lines = lines
        self._heading = heading.strip()
        self._parents: dict[tuple[int, int], int | None] = {}
        self._defined: dict[int, Definition | None] = {}

    def symbol_at(self, at: int) -> str:
        chain = self._chain(self.subject(at))
        found = self._definitions(chain)
        if self._heading and (not chain or _indent(self._text(chain[0]))):
            found = self._under_heading(found, chain)
        return ".".join(definition.name for definition in found)

    def subject(self, at: int) -> int:
        """The line that a comment or decorator speaks of; any other line speaks of itself."""
        preamble = self._language.comments + self._language.decorators
        if not self._text(at).strip().startswith(preamble):
            return at
        indent = _indent(self._text(at))
        for below in range(at + 1, min(at + _MAX_PREAMBLE_LINES, len(self._lines))):
            line = self._text(below)
            if not (text := line.strip()):
                break
            if _indent(line) <= indent and not text.startswith((*preamble, ")", "]")) and text != "*":
                # The stars of a block comment stand one column in.
                return below if indent - _indent(line) <= 1 and self.definition(below) else at
        return at

    def definition(self, at: int) -> Definition | None:
        """What starts on this line, by its own name."""
        if at not in self._defined:
            window = self._lines[at : at + MAX_SIGNATURE_LINES]
            lines = [line or "" for line in takewhile(lambda line: line is not None, window)]
            worth_parsing = lines and _may_define(lines)
            nested = _indent(self._text(at)) > 0
            self._defined[at] = defined_by(self._language, lines, nested) if worth_parsing else None
        return self._defined[at]

    def _text(self, at: int) -> str:
        return self._lines[at] or ""

    def _chain(self, at: int) -> list[int]:
        """The line and the blocks around it, outermost first."""
        chain = [at]
        while len(chain) < _MAX_NESTING and (parent := self._parent(chain[-1])) is not None:
            chain.append(parent)
        return [link for link in reversed(chain) if not self._is_tail(link) and not self._is_aside(link)]

    def _parent(self, at: int) -> int | None:
        limit = _indent(self._text(at)) + self._is_tail(at)
        parent = self._parents[at, limit] = self._nearest_above(at, limit) if limit else None
        return parent

    def _nearest_above(self, at: int, limit: int) -> int | None:
        gap, deeper = 0, " " * limit
        for above in range(at - 1, -1, -1):
            line = self._lines[above]
            if line is None:
                gap += 1
                if gap > (_MAX_GAP_UNDER_HEADING if self._heading else _MAX_GAP):
                    break
            elif line and not line.startswith(deeper) and self._encloses(above, limit):
                return None if gap and self._heading and not _indent(line) else above
            elif (above, limit) in self._parents:
                return self._parents[above, limit]
        return None

    def _encloses(self, at: int, limit: int) -> bool:
        return bool((line := self._text(at)).strip()) and _indent(line) < limit and self._can_enclose(at)

    def _can_enclose(self, at: int) -> bool:
        """Not so a comment, a label, or text that a Python string holds at the margin."""
        if self._is_aside(at):
            return False
        if self._language.block_end.startswith(":"):
            return code_of(self._language, self._text(at)).endswith(_OPENERS) or bool(self.definition(at))
        return True

    def _is_tail(self, at: int) -> bool:
        return bool(_TAIL.match(self._text(at).lstrip()))

    def _is_aside(self, at: int) -> bool:
        text = self._text(at).strip()
        is_label = not self._language.block_end and _LABEL.match(text)
        return text.startswith(self._language.comments) or bool(is_label)

    def _definitions(self, chain: list[int]) -> list[Definition]:
        own = []
        for link in chain:
            if found := self.definition(self.subject(link)):
                own.append(found)
                if found.kind == "function":
                    break
        return own

    def _under_heading(self, own: list[Definition], chain: list[int]) -> list[Definition]:
        """git's heading is the last line above that looked like a definition, which may have ended."""
        outer = defined_by(self._language, [self._heading], nested=False)
        if outer is None:
            return own
        if not own:
            return [outer]
        if outer.kind == "function":
            is_method = any(_TAKES_SELF.search(self._text(link)) for link in chain if self.definition(link))
            return [outer] if self._holds_locals() and not is_method else own
        is_distant = outer.kind == "module" and _indent(self._text(chain[0])) > _MODULE_INDENT
        return own if is_distant or own[0].kind == outer.kind else [outer, *own]

    def _holds_locals(self) -> bool:
        pattern = self._language.free_function
        return bool(pattern and re.match(pattern, self._heading))


def _indent(line: str) -> int:
    margin = line[: len(line) - len(line.lstrip())]
    return len(margin) + margin.count("\t") * (_TAB_WIDTH - 1)


def _may_define(lines: list[str]) -> bool:
    """Most indented lines are plain statements, which open no block and need no parser."""
    first = lines[0].rstrip()
    below = next((line for line in lines[1:] if line.strip()), None)
    if below is None or not _indent(first) or _indent(below) > _indent(first):
        return True
    return (
        first.endswith(("{", "}"))
        or "=>" in first
        or first.lstrip().startswith("def ")
        or below.lstrip().startswith(("{", "where"))
    )
