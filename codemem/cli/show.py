"""`codemem show`."""

from pathlib import Path

import click

from codemem.cli.options import open_project, project_options
from codemem.cli.terminal import print_cards, print_json


@click.command()
@click.argument("memory_id", metavar="ID")
@project_options
def show(memory_id: str, user: str | None, repo: Path | None, as_json: bool) -> None:
    """Print one memory, uncut. The start of its ID will do, or a commit's hash."""
    with open_project(user, repo) as project:
        item = project.memory.get(user_id=project.user_id, id=memory_id, checkout=project.checkout)
    if as_json:
        print_json(item)
    else:
        print_cards([item])
