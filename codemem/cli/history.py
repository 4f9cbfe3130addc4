"""`codemem history`."""

import re
from pathlib import Path

import click

from codemem.cli.options import open_project, project_options
from codemem.cli.terminal import counted, note, plain_line, print_cards, print_json, say

# A drive's colon belongs to the path, and a line number, as a compiler prints it, is no symbol.
_PLACE = re.compile(r"(?P<path>(?:[A-Za-z]:[\\/])?[^:]*)(?::\d*)*(?P<symbol>.*)", re.DOTALL)
# A listed path begins its line: it could pass for a heading, a headline, a part, a remark or a fence.
_LIKE_A_CARD = re.compile(r"\W*(?:(?:memory|past|failed)\s|\(\w+\s)|[^/]*(?::|─|```)", re.IGNORECASE)


@click.command(short_help="Show what was fixed and tried in a file.")
@click.argument("place", metavar="PATH[:SYMBOL]")
@click.option(
    "-n",
    "--limit",
    type=click.IntRange(1),
    metavar="N",
    default=20,
    show_default=True,
    help="The most results.",
)
@project_options
def history(place: str, limit: int, user: str | None, repo: Path | None, as_json: bool) -> None:
    """Show what was fixed and tried in a file, and what changes with it."""
    match = _PLACE.fullmatch(place)
    if not match or not match["path"]:
        raise click.UsageError("PATH is empty.")
    with open_project(user, repo) as project:
        path, symbol = project.path_of(match["path"]), match["symbol"]
        reply = project.memory.history(
            user_id=project.user_id, path=path, symbol=symbol, limit=limit, checkout=project.checkout
        )
    if as_json:
        print_json(reply)
    elif reply["data"]:
        print_cards(reply["data"])
        if reply["changes_with"]:
            say("\nChanges with:")
        for other in reply["changes_with"]:
            say(f"  {_listed(other['path'])} ({counted(other['count'], 'time')})")
    elif symbol:
        note(f"Nothing is known about {symbol} in {path}. Try the whole file: `codemem history {path}`.")
    else:
        note(f"Nothing is known about {path!r}. Check the path, or run `codemem ingest . --agents`.")


def _listed(path: str) -> str:
    return plain_line(f'"./{path}"' if _LIKE_A_CARD.match(path) else path)
