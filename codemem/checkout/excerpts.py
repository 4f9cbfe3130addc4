"""Find a function by parsing only its lines and the blocks around them, not the whole of a long file."""

import re
from collections.abc import Iterator, Sequence

from codemem.parsing.definitions import Definition, definitions, parse
from codemem.parsing.fragments import Fragment
from codemem.parsing.languages import Language

_CONTINUES = re.compile(r"[)\]}{>]|(?:end|where)\b")
_MAX_MENTIONS = 100
_MAX_CHARS = 30_000


def excerpt_outline(language: Language, lines: Sequence[str], symbol: str) -> tuple[Definition, ...]:
    """The definitions around those of a symbol; none unless the excerpt parses cleanly."""
    owner, _, name = symbol.rpartition(".")
    word = re.compile(rf"(?<!\w){re.escape(name)}(?!\w)")
    mentions = [at for at, line in enumerate(lines) if name in line and word.search(line)]
    owners = [at for at, line in enumerate(lines) if owner.rpartition(".")[2] in line] if owner else []
    if len(mentions) > len(owners) > 0:
        # A file of many classes repeats the names of their methods.
        inside = {below for at in owners for below in _block(language, lines, at)}
        mentions = [at for at in mentions if at in inside]
    if len(mentions) > _MAX_MENTIONS:
        return ()
    fragment = Fragment(language, lines)
    kept: set[int] = set()
    for at in filter(fragment.definition, mentions):
        kept.update(_block(language, lines, at), _enclosing(language, lines, at))
    if not kept or sum(len(lines[at]) for at in kept) > _MAX_CHARS:
        return ()
    root = parse(language, "".join(f"{lines[at]}\n" if at in kept else "\n" for at in range(max(kept) + 1)))
    return () if root.has_error else definitions(language, root)


def _block(language: Language, lines: Sequence[str], at: int) -> range:
    """From the blank line above, so as to take in decorators, to the end of what the line indents."""
    start, depth = at, _indent(lines[at])
    while start and lines[start - 1].strip() and _indent(lines[start - 1]) >= depth:
        start -= 1
    ends = (
        below for below in _code(language, lines, range(at + 1, len(lines))) if _ends(lines[below], depth)
    )
    return range(start, next(ends, len(lines)))


def _enclosing(language: Language, lines: Sequence[str], at: int) -> Iterator[int]:
    """The first and last lines of the blocks around a line."""
    for direction in (range(at - 1, -1, -1), range(at + 1, len(lines))):
        depth = _indent(lines[at])
        for other in _code(language, lines, direction):
            if not depth:
                break
            if _indent(lines[other]) < depth:
                depth = _indent(lines[other])
                if other < at or _CONTINUES.match(lines[other], depth):
                    yield other


def _code(language: Language, lines: Sequence[str], among: range) -> Iterator[int]:
    return (at for at in among if (text := lines[at].lstrip()) and not text.startswith(language.comments))


def _ends(line: str, depth: int) -> bool:
    return _indent(line) < depth or (_indent(line) == depth and not _CONTINUES.match(line, depth))


def _indent(line: str) -> int:
    return len(line) - len(line.lstrip())
