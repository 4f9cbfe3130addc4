"""Printing. Stored text is only ever text here: no markup, no wrapping, no escape sequences."""

import json
import os
import re
import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

import click

from codemem.parsing.inert import inert

# Controls but for tabs and line ends, Unicode's line breaks, marks that reorder text, and surrogates.
_UNSAFE = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]|\r(?!\n)")
_HASH = re.compile(r"[0-9a-f]{40}|[0-9a-f]{64}")
_SHORT_HASH = 7
_OPENING_FENCE = re.compile(r"(`{3,})diff")
_DIFF_COLOURS = {"+": "green", "-": "red", "@": "cyan"}
_FILE_HEADERS = ("--- a/", "+++ b/", "--- /dev/null", "+++ /dev/null", "diff --git ")


def plain(text: str) -> str:
    """With whatever a terminal would obey spelled out, as `\\x1b`, and without the frame's tags."""
    return _UNSAFE.sub(lambda match: match[0].encode("unicode_escape").decode(), inert(text))


def plain_line(text: str) -> str:
    return plain(text).replace("\r", "\\r").replace("\n", "\\n")


def short_name(name: str) -> str:
    """A commit's hash as git abbreviates it; any other name as it is."""
    return name[:_SHORT_HASH] if _HASH.fullmatch(name) else name


def say(text: str) -> None:
    click.echo(plain(text))


def note(text: str) -> None:
    """On standard error, which leaves the output to the results."""
    click.echo(plain_line(text), err=True)


def print_json(value: object) -> None:
    click.echo(json.dumps(value, indent=2))


def print_table(heads: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    cells = [[plain_line(str(cell)) for cell in row] for row in (heads, *rows)]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    for row in cells:
        click.echo("   ".join(map(str.ljust, row, widths)).rstrip())


def print_cards(items: Iterable[Mapping[str, Any]], scores: bool = False) -> None:
    colour = sys.stdout.isatty() and not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb"
    for number, item in enumerate(items):
        lines = [*([""] if number else []), *_heading(item, scores), *_styled(plain(item["content"]))]
        click.echo("\n".join(lines), color=colour)


def _heading(item: Mapping[str, Any], score: bool) -> Iterator[str]:
    rating = f"score {item['score']:.2f} · confidence {item.get('confidence', 0):.0%}"
    parts = [item["id"], rating if score else "", short_name(item["session_id"])]
    yield click.style(plain_line("── " + " · ".join(filter(None, parts))), fg="yellow")
    if signals := item.get("signals"):
        shares = ", ".join(f"{name} {share:.2f}" for name, share in signals.items())
        yield click.style(f"Signals: {shares}", dim=True)


def _styled(card: str) -> Iterator[str]:
    headline, *lines = card.split("\n")
    yield click.style(headline, bold=True)
    fence = ""
    for line in lines:
        if fence and line == fence:
            fence = ""
            yield click.style(line, dim=True)
        elif fence:
            yield _diff_line(line)
        elif opening := _OPENING_FENCE.fullmatch(line):
            fence = opening[1]
            yield click.style(line, dim=True)
        else:
            yield line


def _diff_line(line: str) -> str:
    if line.startswith(_FILE_HEADERS):
        return click.style(line, bold=True)
    return click.style(line, fg=colour) if (colour := _DIFF_COLOURS.get(line[:1])) else line
