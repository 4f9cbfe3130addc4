"""`codemem feedback`."""

from pathlib import Path

import click

from codemem.cli.ids import explaining_ids
from codemem.cli.options import open_project, project_options
from codemem.cli.terminal import print_json, say


@click.command()
@click.argument("memory_id", metavar="ID")
@click.argument("verdict", type=click.Choice(["helpful", "misleading"]))
@project_options
def feedback(memory_id: str, verdict: str, user: str | None, repo: Path | None, as_json: bool) -> None:
    """Mark a memory helpful or misleading, which moves its rank."""
    with open_project(user, repo) as project, explaining_ids():
        reply = project.memory.feedback(user_id=project.user_id, id=memory_id, helpful=verdict == "helpful")
    if as_json:
        print_json(reply)
    else:
        say(f"Marked {reply['id']} as {verdict}.")
