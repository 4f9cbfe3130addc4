"""How the code that was read is tied to the code that was fixed, as far as the text seen shows."""

from collections.abc import Iterator, Sequence

from codemem.distill.edits.seen_text import SeenText
from codemem.distill.edits.tracked import Tracked
from codemem.model.episodes import Anchor, Link
from codemem.parsing.paths import role
from codemem.parsing.symbols import last_name

MAX_LINKS = 6
MAX_FILES = 8
MAX_PER_FILE = 2
MAX_NAMES = 12
MIN_LINES_READ = 5
_PACKAGE_FILES = ("__init__", "index", "mod")
_EVERYDAY = frozenset(
    {"append", "extend", "update", "items", "keys", "values", "format", "join", "split", "copy", "super"}
)


def links_of(
    locations: Sequence[Anchor], fixed: Sequence[Tracked], read: Sequence[Tracked]
) -> tuple[Link, ...]:
    """`read` are the other files; the closest ties come first, then the files that were read most."""
    closely = [file for file in read if file.lines_read >= MIN_LINES_READ and role(file.name) == "source"]
    closely = sorted(closely, key=lambda file: -file.lines_read)[:MAX_FILES]
    names = _telling(last_name(anchor.symbol) for anchor in locations)
    called = {name for file in fixed for name in file.text.called_by_change}
    ours = [file.text for file in fixed[:MAX_FILES] if role(file.name) == "source"]
    ties: list[Link] = []
    for text in ours:
        ties += [link for link in _calls(text, names, called) if link.anchor.symbol][:MAX_PER_FILE]
    for text in (file.text for file in closely):
        ties += list(_calls(text, names, called))[:MAX_PER_FILE] or [_by_imports(text, ours)]
    links: dict[Anchor, Link] = {}
    for link in sorted(ties, key=lambda link: link.relation == "read"):
        if link.anchor not in locations:
            links.setdefault(link.anchor, link)
    return tuple(links.values())[:MAX_LINKS]


def _calls(text: SeenText, names: Sequence[str], called: set[str]) -> Iterator[Link]:
    for name in names:
        for symbol in text.symbols_at(name, defining=False):
            if last_name(symbol) not in names:
                yield Link("caller", Anchor(text.name, symbol))
    defined = _telling(name for name in text.defined if name in called and name not in names)
    for name in defined[:MAX_PER_FILE]:
        symbol = next(iter(text.symbols_at(name, defining=True)), "")
        yield Link("callee", Anchor(text.name, symbol or name))


def _by_imports(text: SeenText, ours: Sequence[SeenText]) -> Link:
    anchor = Anchor(text.name)
    if any(_module(own.name) in text.imports for own in ours):
        return Link("importer", anchor)
    if any(_module(text.name) in own.imports for own in ours):
        return Link("imported", anchor)
    return Link("read", anchor)


def _telling(names: Iterator[str]) -> list[str]:
    telling = (name for name in names if len(name) > 3 and name[:2] != "__" and name not in _EVERYDAY)
    return list(dict.fromkeys(telling))[:MAX_NAMES]


def _module(path: str) -> str:
    *folders, name = path.split("/")
    stem = name.partition(".")[0]
    return folders[-1] if stem in _PACKAGE_FILES and folders else stem
