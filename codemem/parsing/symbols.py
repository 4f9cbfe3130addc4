"""Name the functions, classes and constants that a file holds, a view shows, or a change touches."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import lru_cache

from codemem.model.episodes import FileChange, Hunk
from codemem.parsing.definitions import Definition, definitions, parse
from codemem.parsing.fragments import Fragment
from codemem.parsing.languages import Language, language_of

__all__ = ["Definition", "outline", "symbols_in", "with_symbols"]

_MAX_FILE_CHARS = 1_000_000
_MAX_BLOCK_CHARS = 20_000
"""Parsing a longer block for each hunk costs milliseconds, and indentation gives the same answer."""
_MAX_LINES_PER_HUNK = 2000
_MAX_UNCLOSED = 500
_LINES_ABOVE = 10_000
_LINES_BELOW = 400


def outline(path: str, text: str) -> tuple[Definition, ...]:
    """The definitions in a whole file, each class before its members."""
    language = language_of(path)
    if language is None or len(text) > _MAX_FILE_CHARS or _is_unbalanced(text):
        return ()
    return definitions(language, parse(language, text))


def last_name(symbol: str) -> str:
    return symbol.rpartition(".")[2]


def is_called(name: str, symbol: str) -> bool:
    """Whether a qualified name is what a stored symbol, which may lack its class, means."""
    return name == symbol or name.endswith(f".{symbol}")


def symbols_in(path: str, lines: Sequence[str | None]) -> list[str]:
    """The names whose definitions start in a fragment, qualified as far as it shows."""
    language = language_of(path)
    if language is None:
        return []
    fragment = Fragment(language, lines)
    starts = (at for at, line in enumerate(lines) if line and fragment.definition(at))
    return _distinct(map(fragment.symbol_at, starts))


def with_symbols(change: FileChange, after: Sequence[str | None] = (), whole: bool = False) -> FileChange:
    """The change, with each hunk naming the symbols whose lines it adds or removes.

    `after` is the file after the change (line 1 first), None where a line was never shown.
    `whole` says that it is all of the file.
    """
    language = language_of(change.path)
    if language is None:
        return change
    hunks = (replace(hunk, symbols=_touched(language, hunk, after, whole)) for hunk in change.hunks)
    return replace(change, hunks=tuple(hunks))


def _touched(language: Language, hunk: Hunk, after: Sequence[str | None], whole: bool) -> tuple[str, ...]:
    around = _surroundings(hunk, after)
    above, below = around or ([], [])
    names: list[tuple[int, str]] = []
    for sign in "-+":
        side = [(order, line) for order, line in enumerate(hunk.lines) if line.startswith((" ", sign))]
        changed = {
            len(above) + at: order
            for at, (order, line) in enumerate(side[:_MAX_LINES_PER_HUNK])
            if line[0] == sign and line[1:].strip()
        }
        if changed:
            lines = [*above, *(line[1:] for _, line in side), *below]
            fragment = Fragment(language, lines, hunk.heading)
            subjects = [fragment.subject(at) for at in changed]
            parsed = _from_outline(language, fragment, lines, subjects) if whole and around else None
            names += zip(changed.values(), parsed or map(fragment.symbol_at, subjects), strict=True)
    return tuple(_distinct(name for _, name in sorted(names)))


def _surroundings(
    hunk: Hunk, after: Sequence[str | None]
) -> tuple[list[str | None], list[str | None]] | None:
    """The lines above and below a hunk, or None if `after` does not have the hunk where it claims to be."""
    new = [line[1:] for line in hunk.lines if line.startswith((" ", "+"))]
    start = hunk.new_start - bool(new)
    end = start + len(new)
    if not after or not 0 <= start <= len(after):
        return None
    pairs = zip(after[start:end], new, strict=False)
    if any(known is not None and known.rstrip() != line.rstrip() for known, line in pairs):
        return None
    return list(after[max(start - _LINES_ABOVE, 0) : start]), list(after[end : end + _LINES_BELOW])


def _from_outline(
    language: Language, fragment: Fragment, lines: list[str | None], subjects: list[int]
) -> list[str] | None:
    """The symbol at each subject, from a parse of the top-level blocks around them, if it is clean."""

    def block_starts(places: range) -> Iterator[int]:
        margin = (at for at in places if (line := lines[at]) and line[0] != " " and line[0].isalpha())
        return (at for at in margin if not (lines[at - 1] or "").strip() and fragment.definition(at))

    # PHP is only code after its opening tag.
    from_top = language.settings[0].startswith("<?")
    start = 0 if from_top else next(block_starts(range(min(subjects), 0, -1)), 0)
    end = next(block_starts(range(max(subjects) + 1, len(lines))), len(lines))
    text = "\n".join([line or "" for line in lines[start:end]]) + "\n"
    if len(text) > _MAX_BLOCK_CHARS or (found := _clean_outline(language, text)) is None:
        return None
    numbers = (at - start + 1 for at in subjects)
    return [next((each.name for each in reversed(found) if each.start <= n <= each.end), "") for n in numbers]


@lru_cache(maxsize=512)  # Hunks share a block, and what one commit leaves is what the next finds.
def _clean_outline(language: Language, text: str) -> tuple[Definition, ...] | None:
    if _is_unbalanced(text) or (root := parse(language, text)).has_error:
        return None
    return definitions(language, root)


def _is_unbalanced(text: str) -> bool:
    """A query takes quadratic time on the flat error node that unclosed brackets give."""
    return any(
        abs(text.count(left) - text.count(right)) > _MAX_UNCLOSED for left, right in ("()", "[]", "{}")
    )


def _distinct(names: Iterable[str]) -> list[str]:
    return [name for name in dict.fromkeys(names) if name]
