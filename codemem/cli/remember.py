"""`codemem remember`."""

from pathlib import Path

import click

from codemem.cli.options import TakesWords, open_project, project_options, text_from
from codemem.cli.terminal import print_json, say


@click.command(cls=TakesWords)
@click.argument("text", nargs=-1, required=True)
@click.option("--always", is_flag=True, help="Make it a rule, which every briefing shows.")
@click.option(
    "--path", "paths", multiple=True, metavar="GLOB", help="Make it a rule for these files. May be repeated."
)
@click.option("--replaces", metavar="ID", help="The note or rule whose place it takes.")
@project_options
def remember(
    text: tuple[str, ...],
    always: bool,
    paths: tuple[str, ...],
    replaces: str | None,
    user: str | None,
    repo: Path | None,
    as_json: bool,
) -> None:
    """Store a note or a rule. A TEXT of - reads standard input."""
    with open_project(user, repo) as project:
        item = project.remember(text_from(text, "TEXT"), always, paths, replaces)
    if as_json:
        print_json(item)
    else:
        say(f"Remembered as {item['id']} for {project.user_id}.")
        for line in item["content"].split("\n"):
            if line.startswith(("Replaces: ", "Disagrees with: ")):
                say(line)
