"""How the code that was read is tied to the code that was fixed, as far as the text seen shows."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from codemem.distill.edits.tracked import Tracked
from codemem.model.episodes import Anchor, FileChange, Hunk, Link
from codemem.parsing.paths import role
from codemem.parsing.symbols import last_name, symbols_in, with_symbols

MAX_LINKS = 6
MAX_FILES = 8
MAX_PER_FILE = 2
MAX_NAMES = 12
MIN_LINES_READ = 5
MAX_LINE_CHARS = 300
_CALL = re.compile(r"\b([A-Za-z_]\w{3,60})\(")
_IMPORT = re.compile(r"\s{0,16}(from|import|use|using|#include|require\w*)\b|.*\brequire\(|\} from ")
_DEFINES = re.compile(r"\b(?:def|fn|func|function|class) (\w{4,60})")
_PACKAGE_FILES = ("__init__", "index", "mod")
_EVERYDAY = frozenset(
    {"append", "extend", "update", "items", "keys", "values", "format", "join", "split", "copy", "super"}
)


@dataclass(frozen=True)
class _Text:
    file: Tracked

    @cached_property
    def lines(self) -> list[str | None]:
        buffer = self.file.buffer
        unplaced = (line for piece in buffer.unplaced for line in (None, *piece.after.split("\n")))
        return [*buffer.partial.listed(), *unplaced]

    @cached_property
    def text(self) -> str:
        return "\n".join(line[:MAX_LINE_CHARS] for line in self.lines if line)

    @cached_property
    def imports(self) -> set[str]:
        lines = filter(_IMPORT.match, self.text.split("\n"))
        return set(re.findall(r"[\w-]+", " ".join(lines)))

    def symbols_at(self, needle: str, defining: bool) -> Iterator[str]:
        """The symbols around the first few lines that call, or define, a name."""
        if needle not in self.text:
            return
        use = re.compile(rf"\b{re.escape(needle)}\b" + ("" if defining else r"\("))
        found = (
            (at, line)
            for at, line in enumerate(self.lines)
            if line and needle in line and use.search(line[:MAX_LINE_CHARS])
            if (needle in _DEFINES.findall(line[:MAX_LINE_CHARS]) or _declares(self.file, line, needle))
            == defining
        )
        for _, (at, line) in zip(range(MAX_PER_FILE), found, strict=False):
            probe = FileChange(self.file.name, (Hunk(at + 1, at + 1, ("+" + line,)),))
            yield from with_symbols(probe, self.lines).hunks[0].symbols[:1] or ("",)


def _declares(file: Tracked, line: str, name: str) -> bool:
    return any(last_name(symbol) == name for symbol in symbols_in(file.name, [line]))


def links_of(
    locations: Sequence[Anchor], fixed: Sequence[Tracked], read: Sequence[Tracked]
) -> tuple[Link, ...]:
    """`read` are the other files; the closest ties come first, then the files that were read most."""
    closely = [file for file in read if file.lines_read >= MIN_LINES_READ and role(file.name) == "source"]
    closely = sorted(closely, key=lambda file: -file.lines_read)[:MAX_FILES]
    names = _telling(last_name(anchor.symbol) for anchor in locations)
    hunks = (hunk for file in fixed if file.change for hunk in file.change.hunks)
    code = "\n".join(line[:MAX_LINE_CHARS] for hunk in hunks for line in hunk.lines if line[:1] != "-")
    called = set(_CALL.findall(_DEFINES.sub("", code)))
    ours = [_Text(file) for file in fixed[:MAX_FILES] if role(file.name) == "source"]
    ties: list[Link] = []
    for text in ours:
        ties += [link for link in _calls(text, names, called) if link.anchor.symbol][:MAX_PER_FILE]
    for text in map(_Text, closely):
        ties += list(_calls(text, names, called))[:MAX_PER_FILE] or [_by_imports(text, ours)]
    links: dict[Anchor, Link] = {}
    for link in sorted(ties, key=lambda link: link.relation == "read"):
        if link.anchor not in locations:
            links.setdefault(link.anchor, link)
    return tuple(links.values())[:MAX_LINKS]


def _calls(text: _Text, names: Sequence[str], called: set[str]) -> Iterator[Link]:
    for name in names:
        for symbol in text.symbols_at(name, defining=False):
            if last_name(symbol) not in names:
                yield Link("caller", Anchor(text.file.name, symbol))
    defined = _telling(name for name in _DEFINES.findall(text.text) if name in called and name not in names)
    for name in defined[:MAX_PER_FILE]:
        symbol = next(text.symbols_at(name, defining=True), "")
        yield Link("callee", Anchor(text.file.name, symbol or name))


def _by_imports(text: _Text, ours: Sequence[_Text]) -> Link:
    anchor = Anchor(text.file.name)
    if any(_module(own.file.name) in text.imports for own in ours):
        return Link("importer", anchor)
    if any(_module(text.file.name) in own.imports for own in ours):
        return Link("imported", anchor)
    return Link("read", anchor)


def _telling(names: Iterator[str]) -> list[str]:
    telling = (name for name in names if len(name) > 3 and name[:2] != "__" and name not in _EVERYDAY)
    return list(dict.fromkeys(telling))[:MAX_NAMES]


def _module(path: str) -> str:
    *folders, name = path.split("/")
    stem = name.partition(".")[0]
    return folders[-1] if stem in _PACKAGE_FILES and folders else stem
