"""`codemem notes`."""

from pathlib import Path

import click

from codemem.cli.options import open_project, project_options
from codemem.cli.silence import explain_silence
from codemem.cli.terminal import plain_line, print_json, say


@click.command()
@click.option("--path", metavar="PATH", help="Only those that bear on this file or folder.")
@project_options
def notes(path: str | None, user: str | None, repo: Path | None, as_json: bool) -> None:
    """List the notes and rules, newest first."""
    from codemem.knowledge.advice_lines import listed

    with open_project(user, repo) as project:
        reply = project.memory.notes(user_id=project.user_id, path=project.path_of(path) if path else "")
        if as_json:
            print_json(reply)
        elif reply["data"]:
            say("\n".join(map(plain_line, listed(reply["data"]))))
        else:
            explain_silence(project, "There are no such notes or rules. `codemem remember TEXT` stores one.")
