"""`codemem history`."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import click

from codemem.cli.options import limit_option, open_project, place_from, project_options
from codemem.cli.terminal import note, plain_line, print_cards, print_json, say
from codemem.plumbing.counts import counted

_MAX_LISTED = 10
# A listed path begins its line: it could pass for a heading, a headline, a part, a remark or a fence.
_LIKE_A_CARD = re.compile(r"\W*(?:(?:memory|past|failed)\s|\(\w+\s)|[^/]*(?::|─|```)", re.IGNORECASE)


@click.command(short_help="Show what was fixed and tried in a file.")
@click.argument("place", metavar="PATH[:SYMBOL|:LINE]")
@limit_option
@project_options
def history(place: str, limit: int, user: str | None, repo: Path | None, as_json: bool) -> None:
    """Show what was fixed and tried in a file, and the files tied to it; or what wrote one line."""
    typed, symbol, line = place_from(place)
    with open_project(user, repo) as project:
        path, line = project.path_of(typed), None if symbol else line
        reply = project.memory.history(
            user_id=project.user_id,
            path=path,
            symbol=symbol,
            limit=limit,
            checkout=project.checkout,
            line=line,
        )
        if as_json:
            print_json(reply)
        elif reply["data"]:
            print_cards(reply["data"])
            _print_relations(reply)
        else:
            note(project.fork_advice() or _why_nothing(path, symbol, line, reply.get("commit", "")))


def _print_relations(reply: Mapping[str, Any]) -> None:
    counts = [f"{_listed(each['path'])} ({counted(each['count'], 'time')})" for each in reply["changes_with"]]
    total = [f"out of {counted(reply['changes'], 'change')}"] if counts and reply["changes"] else []
    lists = {
        "Changes with": [*counts, *total],
        "Tested in": [_listed(path) for path in reply["tests"]],
        "Imported by": [_listed(path) for path in reply["imported_by"]],
    }
    for heading, rows in lists.items():
        more = [f"and {len(rows) - _MAX_LISTED:,} more"] if rows[_MAX_LISTED:] else []
        if rows:
            say("\n  ".join([f"\n{heading}:", *rows[:_MAX_LISTED], *more]))


def _why_nothing(path: str, symbol: str, line: int | None, commit: str) -> str:
    whole = f"Try the whole file: `codemem history {path}`."
    if commit:
        return f"Git says that commit {commit[:7]} wrote this line, but memory lacks that change. {whole}"
    if line:
        return f"This line is not committed, and no stored session wrote it. {whole}"
    if symbol:
        return f"Nothing is known about {symbol} in {path}. {whole}"
    return f"Nothing is known about {path!r}. Check the path, or run `codemem ingest . --agents`."


def _listed(path: str) -> str:
    return plain_line(f'"./{path}"' if _LIKE_A_CARD.match(path) else path)
