"""`codemem export` and `codemem import`."""

import codecs
import sys
from collections.abc import Iterable, Iterator
from itertools import chain
from pathlib import Path
from typing import BinaryIO

import click

from codemem.cli.options import FOLDER, PATIENCE_SECONDS, json_option, open_project, user_options
from codemem.cli.terminal import note, print_json, say
from codemem.errors import InvalidInput
from codemem.plumbing.counts import counted
from codemem.plumbing.text import SAMPLE_BYTES, encoding_of


@click.command(short_help="Write a user's whole memory to a file.")
@click.argument("file", type=click.Path(dir_okay=False, allow_dash=True), default="-")
@user_options
@click.option("--json", is_flag=True, hidden=True, expose_value=False)  # Accepted: an export is JSON anyway.
def export(file: str, user: str | None, repo: Path | None) -> None:
    """Write a user's whole memory as JSON Lines, to FILE or standard output."""
    with open_project(user, repo) as project:
        if not (episodes := project.memory.status(user_id=project.user_id)["episodes"]):
            note(f"{project.user_id} has no memories.")
        lines = project.memory.export(user_id=project.user_id)
        if file == "-":
            sys.stdout.writelines(lines)
        else:
            _write(file, lines)
            note(f"Wrote {counted(episodes, 'episode')} of {project.user_id} to {file}.")


def _write(file: str, lines: Iterable[str]) -> None:
    draft = Path(f"{file}.part")  # An earlier export stays until this one is whole.
    try:
        draft.touch(0o600)
    except OSError as error:
        raise InvalidInput(f"cannot write the export to {file}: {error.strerror}") from error
    try:
        with draft.open("w", encoding="utf-8", newline="\n") as output:
            output.writelines(lines)
        draft.replace(file)
    finally:
        draft.unlink(missing_ok=True)


@click.command("import", short_help="Add a file from `codemem export` to a memory.")
@click.argument("file", type=click.File("rb"), default="-")
@click.option("--user", metavar="USER", help="Import for this user, not the one that the export names.")
@click.option("--repo", type=FOLDER, metavar="DIR", help="Import for this repository's user, likewise.")
@json_option
def import_(file: BinaryIO, user: str | None, repo: Path | None, as_json: bool) -> None:
    """Add an export, from FILE or standard input, to the memory of the user that it names.

    The repository you stand in plays no part, unless you pass `--repo .`. Run again, it adds nothing.
    """
    if file.isatty():
        raise click.UsageError("Give a FILE that `codemem export` wrote, or pipe one in.")

    from codemem.local.project import Project, open_memory

    start = file.read(SAMPLE_BYTES)
    with open_memory(timeout=PATIENCE_SECONDS) as memory:
        try:
            # Strictly: in a file that codemem wrote, a stray byte is damage.
            text = codecs.iterdecode(chain([start], file), encoding_of(start))
            user_id = Project.open(user, repo, memory).user_id if user or repo else None
            result = memory.import_lines(_lines(text), user_id=user_id)
        except UnicodeError:
            raise InvalidInput("this is not an export of codemem: it is not text") from None
    if as_json:
        print_json(result)
    else:
        stored = counted(result["stored"], "source")
        say(f"{result['user_id']}: {stored} stored, {result['known']:,} already known.")


def _lines(chunks: Iterable[str]) -> Iterator[str]:
    rest = ""
    for chunk in chunks:
        *whole, rest = (rest + chunk).split("\n")
        yield from whole
    yield rest
