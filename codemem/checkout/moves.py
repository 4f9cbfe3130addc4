"""Find a symbol that is no longer where it was, by its body."""

import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

from codemem.checkout.source import Source
from codemem.checkout.tree import TODAY, Tree
from codemem.model.episodes import Anchor
from codemem.parsing.languages import language_of
from codemem.parsing.paths import role
from codemem.parsing.symbols import Definition, last_name

_TOKEN = re.compile(r"\w+|[^\w\s]")
_SAME_NAME = 0.55
_OTHER_NAME = 0.7
"""The likeness that a body needs, with and without its name to vouch for it."""
_MIN_PAIRS = 4
_MIN_NAMELESS_PAIRS = 10
"""Shorter bodies are alike by chance."""
_KEPT_LINES = 0.5
_MIN_LINE_CHARS = 8
_MAX_FILES_READ = 30
_MAX_FILES_PARSED = 3
_TELLING_CHARS = range(25, 200)

_Pairs = set[tuple[str, str]]


@dataclass(frozen=True)
class Lost:
    """A missing symbol, what is known of its body, and a commit that had it (if one is known)."""

    anchor: Anchor
    lines: tuple[str, ...]
    is_whole: bool
    commit: str

    @cached_property
    def pairs(self) -> _Pairs:
        return _pairs(self.lines, last_name(self.anchor.symbol))

    @cached_property
    def tokens(self) -> set[str]:
        return {token for pair in self.pairs for token in pair if token}

    @cached_property
    def other_lines(self) -> list[str]:
        """The lines that a new name would leave as they are, less the likes of a closing bracket."""
        name = last_name(self.anchor.symbol)
        return [
            line for line in map(str.strip, self.lines) if len(line) >= _MIN_LINE_CHARS and name not in line
        ]

    @cached_property
    def words(self) -> list[str]:
        """What to search other files for: the name and, in case that changed too, the longest line."""
        name, lines = last_name(self.anchor.symbol), self.other_lines
        longest = max((line for line in lines if len(line) in _TELLING_CHARS), key=len, default="")
        return [word for word in (name, longest) if word and word.isprintable()]

    def likeness(self, pairs: _Pairs) -> float:
        if not self.is_whole:
            return len(self.pairs & pairs) / len(self.pairs)
        return 2 * len(self.pairs & pairs) / max(len(self.pairs) + len(pairs), 1)


def new_places(tree: Tree, lost: Iterable[Lost]) -> dict[Lost, Anchor]:
    """Each is sought in its own file first, then with one search of the tree for all that remain."""
    sought = [each for each in dict.fromkeys(lost) if len(each.pairs) >= _MIN_PAIRS]
    found = {each: place for each in sought if (place := _best(tree, each, [each.anchor.path]))}
    remaining = [each for each in sought if each not in found and each.words]
    languages = filter(None, (language_of(each.anchor.path) for each in remaining))
    if suffixes := sorted({suffix for language in languages for suffix in language.suffixes.split()}):
        hits = tree.grep([word for each in remaining for word in each.words], suffixes)
        paths = {each: _nearest_paths(each, hits) for each in remaining}
        tree.load((TODAY, path) for near in paths.values() for path in near)
        found |= {each: place for each in remaining if (place := _best(tree, each, paths[each]))}
    return found


def _nearest_paths(lost: Lost, hits: dict[str, list[str]]) -> list[str]:
    """The files with the rarer word first, and among them those whose path is most like the old one."""
    parts = set(lost.anchor.path.split("/"))
    groups = sorted((hits.get(word, []) for word in lost.words), key=len)
    paths = (path for group in groups for path in sorted(group, key=lambda p: -len(parts & {*p.split("/")})))
    peers = (path for path in dict.fromkeys(paths) if role(path) == role(lost.anchor.path))
    return [path for path in peers if path != lost.anchor.path][:_MAX_FILES_READ]


def _best(tree: Tree, lost: Lost, paths: Sequence[str]) -> Anchor | None:
    shares = [(_share(lost.tokens, source), source) for source in filter(None, map(tree.file, paths))]
    likely = sorted((item for item in shares if item[0] >= _SAME_NAME), key=lambda item: -item[0])
    for _, source in likely[:_MAX_FILES_PARSED]:
        for name in _matches(lost, source):
            # What stood beside the symbol all along is its twin, not its new home.
            before = tree.file(source.path, lost.commit) if lost.commit else None
            if not (before and any(found.name == name for found in before.find(name))):
                return Anchor(source.path, name)
    return None


def _matches(lost: Lost, source: Source) -> Iterator[str]:
    """Namesakes first, then definitions under another name; the most alike first."""
    yield from _alike(lost, source, source.find(last_name(lost.anchor.symbol)), _SAME_NAME)
    if len(lost.pairs) >= _MIN_NAMELESS_PAIRS and _share(lost.other_lines, source) >= _KEPT_LINES:
        # A class holds all that its methods do, so a part of a body would match it too.
        others = [found for found in source.definitions if lost.is_whole or found.kind == "function"]
        yield from _alike(lost, source, others, _OTHER_NAME)


def _alike(lost: Lost, source: Source, candidates: Iterable[Definition], least: float) -> list[str]:
    scored = []
    for found in candidates:
        text = "\n".join(source.body(found))
        if sum(token in text for token in lost.tokens) >= least * len(lost.tokens):
            scored.append((lost.likeness(_pairs(source.body(found), last_name(found.name))), found.name))
    return [name for likeness, name in sorted(scored, reverse=True) if likeness >= least]


def _share(texts: Collection[str], source: Source) -> float:
    return sum(text in source.text for text in texts) / max(len(texts), 1)


def _pairs(lines: Iterable[str], name: str) -> _Pairs:
    """Neighbouring tokens, less the line that names the symbol: namesakes share that whatever they do."""
    body = list(lines)
    header = next((at for at, line in enumerate(body) if name in _TOKEN.findall(line)), None)
    if header is not None and len(body) > 1:
        del body[header]
    return set(pairwise("" if token == name else token for token in _TOKEN.findall("\n".join(body))))
