"""File contents as tools print them: plain, numbered, or as a search's hits."""

import re
from collections.abc import Iterable, Iterator

from codemem.model.events import Viewed

ELISION = re.compile(
    r"\n{0,2}(?:\.\.\. ?\[\d{1,9} (?:characters|lines) truncated\] ?\.\.\."
    r"|…\d{1,9} (?:tokens|chars) truncated…|\[\.\.\. [^\n\]]{0,80}(?:omitted|truncated)[^\n\]]{0,80}\]"
    r"|<response clipped>)\n{0,2}"
)
NUMBERED = re.compile(r"^ {0,8}+(\d{1,7})(?:→|\t|\| ?| *+$)(.*)", re.MULTILINE)
_BANNER_CHARS = 400
_HIT = re.compile(r"(\d{1,7})[:-]")
_NAMED_HIT = re.compile(r"([^\s:]{1,300}):\d{1,7}:")


def split_lines(text: str) -> list[str]:
    return text.removesuffix("\n").split("\n") if text else []


def is_elided(text: str) -> bool:
    return any(word in text for word in ("truncated", "omitted", "clipped")) and bool(ELISION.search(text))


def intact_parts(text: str) -> list[list[str]]:
    """The lines between elisions, less those that a cut may have broken."""
    if not is_elided(text):
        return [split_lines(text)]
    first, *middle, last = (split_lines(part) for part in ELISION.split(text))
    return [first[:-1], *(part[1:-1] for part in middle), last[1:]]


def plain_views(path: str, text: str, start: int | None, whole: bool = False) -> list[Viewed]:
    head, *rest = intact_parts(text)
    views = [Viewed(path, tuple(head), start, whole and not rest)]
    views += [Viewed(path, tuple(part), None) for part in rest]
    return [view for view in views if view.lines]


def numbered_views(path: str, text: str, whole: bool = False) -> list[Viewed]:
    """Read `cat -n` and its kin. `whole` says that the whole file was asked for."""
    if is_elided(text):
        text, whole = "\n".join(line for part in intact_parts(text) for line in part), False
    rows = [(path, int(number), line) for number, line in NUMBERED.findall(text)]
    if not whole and rows and not rows[-1][2] and "`cat -n`" in text[:_BANNER_CHARS]:
        rows.pop()  # This editor numbers the nothing after an excerpt's last line feed.
    views = list(_runs(rows, searched=False))
    if whole and len(views) == 1 and views[0].start == 1:
        return [Viewed(path, views[0].lines, 1, whole=True)]
    return views


def search_views(text: str, only_file: str = "") -> list[Viewed]:
    """Read `grep -n`, with context. Lines that name no file belong to `only_file`."""
    lines = [line for part in intact_parts(text) for line in part]
    named = {match[1] for line in lines if not _HIT.match(line) and (match := _NAMED_HIT.match(line))}
    lengths = sorted({len(path) for path in named}, reverse=True)

    def rows() -> Iterator[tuple[str, int, str]]:
        for line in lines:
            path = next((line[:n] for n in lengths if line[:n] in named and _HIT.match(line, n + 1)), "")
            if (path or only_file) and (hit := _HIT.match(line, len(path) + bool(path))):
                yield path or only_file, int(hit[1]), line[hit.end() :]

    return list(_runs(rows(), searched=True))


def _runs(rows: Iterable[tuple[str, int, str]], searched: bool) -> Iterator[Viewed]:
    lines: list[str] = []
    current, start = "", 0
    for path, number, line in rows:
        if path != current or number != start + len(lines):
            if lines and start:
                yield Viewed(current, tuple(lines), start, searched=searched)
            current, start, lines = path, number, []
        lines.append(line)
    if lines and start:
        yield Viewed(current, tuple(lines), start, searched=searched)
