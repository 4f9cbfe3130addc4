"""Where a script's here-documents would lie, if each `<<` opened one.

tree-sitter-bash ends a document at any line that begins like its mark, and fails on `<<E 2>&1 | tail`. So
the grammar is shown no documents, and only says which `<<` are operators.
"""

import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Container
from dataclasses import dataclass

_OPENING = re.compile(
    r"""(?<!<)<<(?!<)(-?)[ \t]{0,9}((?:'[^'\n]{0,99}'|"[^"\n]{0,99}"|[^\s'"<>|&;()`]){1,99})"""
)
_QUOTES = re.compile(r"""['"\\]""")
_LINE_END = re.compile(r"(?<!\\)\n|\Z")
# Inside `$(…)`, the parenthesis may follow the mark on its line.
_POSSIBLE_MARK = re.compile(r"""^(\t{0,40}+)([^\n()]{1,99}+)(?:$|(?=\)["\s]{0,9}$|\)" ))""", re.MULTILINE)
_TABS = re.compile(r"^\t+", re.MULTILINE)


@dataclass(frozen=True, slots=True)
class HereDocument:
    mark: str
    is_literal: bool
    strips_tabs: bool
    start: int
    closing: tuple[int, int] | None
    """The span of the closing mark. Without one, the document takes the rest of the script."""

    def body(self, script: str) -> str:
        text = script[self.start : self.closing[0] if self.closing else None]
        text = _TABS.sub("", text) if self.strips_tabs else text
        return text if text.endswith("\n") or not text else text + "\n"


def here_documents(script: str, ignored: Container[int]) -> dict[int, HereDocument]:
    """The documents by the position of their `<<`."""
    if "<<" not in script:
        return {}
    found, marks, at = {}, _possible_marks(script), 0
    while first := _OPENING.search(script, at):
        at = next(_LINE_END.finditer(script, first.end())).start()
        for opening in _OPENING.finditer(script, first.start(), at):
            if opening.start() not in ignored:
                mark, strips_tabs = _QUOTES.sub("", opening[2]), bool(opening[1])
                spans = marks[mark, strips_tabs]
                index = bisect_left(spans, (at, 0))
                closing = spans[index] if index < len(spans) else None
                found[opening.start()] = HereDocument(mark, mark != opening[2], strips_tabs, at + 1, closing)
                at = closing[1] if closing else at
    return found


def _possible_marks(script: str) -> dict[tuple[str, bool], list[tuple[int, int]]]:
    """The lines' spans by their text, with and without leading tabs, so that no `<<` costs a search."""
    marks = defaultdict(list)
    for line in _POSSIBLE_MARK.finditer(script):
        for strips_tabs in (True,) if line[1] else (True, False):
            marks[line[2].rstrip(), strips_tabs].append(line.span())
    return marks
