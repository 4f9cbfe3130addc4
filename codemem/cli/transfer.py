"""`codemem export` and `codemem import`."""

import codecs
import json
import sys
from collections.abc import Iterable, Iterator
from itertools import chain
from pathlib import Path
from typing import BinaryIO

import click

from codemem.cli.options import PATIENCE_SECONDS, open_project, project_options
from codemem.cli.terminal import counted, note, print_json, say
from codemem.errors import InvalidInput


@click.command()
@click.argument("file", type=click.Path(dir_okay=False, allow_dash=True), default="-")
@project_options
def export(file: str, user: str | None, repo: Path | None, as_json: bool) -> None:
    """Write a user's whole memory as JSON Lines, to FILE or standard output."""
    with open_project(user, repo) as project:
        if not project.memory.status(user_id=project.user_id)["episodes"]:
            note(f"{project.user_id} has no memories.")
        lines = project.memory.export(user_id=project.user_id)
        if file == "-":
            sys.stdout.writelines(lines)
            return
        draft = Path(f"{file}.part")  # An earlier export stays until this one is whole.
        try:
            draft.touch(0o600)
            with draft.open("w") as output:
                output.writelines(lines)
            draft.replace(file)
        finally:
            draft.unlink(missing_ok=True)


@click.command("import")
@click.argument("file", type=click.File("rb"), default="-")
@project_options
def import_(file: BinaryIO, user: str | None, repo: Path | None, as_json: bool) -> None:
    """Add an export to the memory of the user that it names, or of --user or --repo."""
    from codemem.project import Project, open_memory

    start = file.read(4)
    with open_memory(timeout=PATIENCE_SECONDS) as memory:
        try:
            text = codecs.iterdecode(chain([start], file), json.detect_encoding(start))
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
