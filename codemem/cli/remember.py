"""`codemem remember`."""

from pathlib import Path

import click

from codemem.cli.options import TakesWords, open_project, project_options, text_from
from codemem.cli.terminal import print_json, say


@click.command(cls=TakesWords)
@click.argument("text", nargs=-1, required=True)
@project_options
def remember(text: tuple[str, ...], user: str | None, repo: Path | None, as_json: bool) -> None:
    """Store a note. A TEXT of - reads standard input."""
    with open_project(user, repo) as project:
        item = project.remember(text_from(text, "TEXT"))
    if as_json:
        print_json(item)
    else:
        say(f"Remembered as {item['id']} for {project.user_id}.")
