"""`codemem forget`."""

import sys
from pathlib import Path

import click

from codemem.cli.ids import commit_named, explaining_ids
from codemem.cli.options import open_project, project_options
from codemem.cli.terminal import note, plain_line, print_json, say
from codemem.plumbing.counts import counted


@click.command()
@click.argument("memory_id", metavar="[ID]", required=False)
@click.option("--session", metavar="SESSION_ID", help="All memories of a session, or of a commit's hash.")
@click.option("--all", "everything", is_flag=True, help="All memories of the user.")
@click.option("--yes", "-y", is_flag=True, help="Do not ask before --all.")
@project_options
def forget(
    memory_id: str | None,
    session: str | None,
    everything: bool,
    yes: bool,
    user: str | None,
    repo: Path | None,
    as_json: bool,
) -> None:
    """Remove memories. They stay forgotten when their source is ingested again."""
    if [bool(memory_id), bool(session), everything].count(True) != 1:
        raise click.UsageError("Give exactly one of ID, --session and --all.")
    with open_project(user, repo) as project, explaining_ids():
        if everything and not yes and sys.stdin and sys.stdin.isatty():
            click.confirm(plain_line(f"Forget every memory of {project.user_id}?"), abort=True, err=True)
        reply = project.memory.forget(
            user_id=project.user_id, id=memory_id or None, session_id=session or None, all=everything
        )
        if session and not reply["forgotten"] and (commit := commit_named(project, session)):
            reply = project.memory.forget(user_id=project.user_id, session_id=commit)
    if as_json:
        print_json(reply)
        return
    say(f"Forgot {counted(reply['forgotten'], 'episode')}.")
    if reply["forgotten"]:
        note("The text stays on the disk until `codemem purge`.")
    elif session:
        note(f"{project.user_id} has no memories of {session!r}. A card's heading ends with its session.")
