"""`codemem brief`."""

from pathlib import Path

import click

from codemem.cli.options import open_project, place_from, project_options
from codemem.cli.silence import explain_silence
from codemem.cli.terminal import note, print_json, say


@click.command(short_help="Say what to know of the repository, or of a path.")
@click.argument("place", metavar="[PATH[:SYMBOL]]", required=False)
@project_options
def brief(place: str | None, user: str | None, repo: Path | None, as_json: bool) -> None:
    """Say what to know of the repository, or of a path in it, in at most 1,500 characters.

    Each line ends with the ids of the episodes that it rests on.
    """
    typed, symbol, _ = ("", "", None) if place is None else place_from(place)
    with open_project(user, repo) as project:
        path = typed and project.path_of(typed)
        reply = project.memory.brief(
            user_id=project.user_id, path=path, symbol=symbol, checkout=project.checkout
        )
        if as_json:
            print_json(reply)
        elif reply["content"]:
            say(reply["content"])
        elif path not in ("", "."):
            explain_silence(project, f"Nothing is known about {path!r}. Check the path.")
        else:
            explain_silence(
                project,
                "No rules or commands are known yet. They come from sessions and `remember --always`.",
            )
    if reply["outdated"] and not as_json:
        note("An older codemem read some sessions, without their rules and commands. Run `codemem reindex`.")
