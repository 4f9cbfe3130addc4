"""What the text that was seen of a file imports, defines and calls. Each is worked out once."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property

from codemem.distill.edits.buffer import Buffer
from codemem.distill.edits.memo import Memo
from codemem.model.episodes import FileChange, Hunk
from codemem.parsing.symbols import last_name, symbols_in, with_symbols

MAX_LINE_CHARS = 300
MAX_PLACES = 2
_DEFINES = re.compile(r"\b(?:def|fn|func|function|class) (\w{4,60})")
_CALL = re.compile(r"\b([A-Za-z_]\w{3,60})\(")
_IMPORT = re.compile(r"\s{0,16}(from|import|use|using|#include|require\w*)\b|.*\brequire\(|\} from ")


@dataclass(frozen=True)
class SeenText:
    name: str
    buffer: Buffer
    _symbols: Memo[tuple[str, bool], tuple[str, ...]] = field(default_factory=Memo, compare=False)

    @cached_property
    def lines(self) -> list[str | None]:
        unplaced = (line for piece in self.buffer.unplaced for line in (None, *piece.after.split("\n")))
        return [*self.buffer.partial.listed(), *unplaced]

    @cached_property
    def text(self) -> str:
        return "\n".join(line[:MAX_LINE_CHARS] for line in self.lines if line)

    @cached_property
    def imports(self) -> set[str]:
        lines = filter(_IMPORT.match, self.text.split("\n"))
        return set(re.findall(r"[\w-]+", " ".join(lines)))

    @cached_property
    def defined(self) -> list[str]:
        return _DEFINES.findall(self.text)

    @cached_property
    def called_by_change(self) -> set[str]:
        hunks = self.buffer.change.hunks if self.buffer.change else ()
        code = "\n".join(line[:MAX_LINE_CHARS] for hunk in hunks for line in hunk.lines if line[:1] != "-")
        return set(_CALL.findall(_DEFINES.sub("", code)))

    def symbols_at(self, needle: str, defining: bool) -> tuple[str, ...]:
        """The symbols around the first few lines that call, or define, a name."""
        return self._symbols.get((needle, defining), lambda: tuple(self._symbols_at(needle, defining)))

    def _symbols_at(self, needle: str, defining: bool) -> Iterator[str]:
        if needle not in self.text:
            return
        use = re.compile(rf"\b{re.escape(needle)}\b" + ("" if defining else r"\("))
        found = (
            (at, line)
            for at, line in enumerate(self.lines)
            if line and needle in line and use.search(line[:MAX_LINE_CHARS])
            if self._declares(line, needle) == defining
        )
        for _, (at, line) in zip(range(MAX_PLACES), found, strict=False):
            probe = FileChange(self.name, (Hunk(at + 1, at + 1, ("+" + line,)),))
            yield from with_symbols(probe, self.lines).hunks[0].symbols[:1] or ("",)

    def _declares(self, line: str, name: str) -> bool:
        return name in _DEFINES.findall(line[:MAX_LINE_CHARS]) or any(
            last_name(symbol) == name for symbol in symbols_in(self.name, [line])
        )
