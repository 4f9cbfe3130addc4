"""`codemem repair`."""

from collections.abc import Iterator

import click

from codemem.cli.options import PATIENCE_SECONDS, json_option
from codemem.cli.terminal import note, plain_line, print_json, say
from codemem.model.reports import Repair
from codemem.plumbing.counts import counted


@click.command(short_help="Rebuild damaged tables from what survives.")
@click.option("--user", metavar="USER", help="Repair this user's memory only.")
@json_option
def repair(user: str | None, as_json: bool) -> None:
    """Rebuild each damaged table from its data files and the search index, and say what was lost.

    A copy of the damaged table is kept. Exits 1 if a table could not be repaired.
    """
    from codemem.local.project import open_memory

    with open_memory(timeout=PATIENCE_SECONDS) as memory:
        result = memory.repair(user)
    if as_json:
        print_json(result)
    else:
        for line in (line for each in result["repaired"] for line in _lines(each)):
            say(plain_line(line))
        for failure in result["failures"]:
            note(plain_line(failure))
        if not (result["repaired"] or result["failures"]):
            say("No table is damaged.")
    if result["failures"]:
        raise click.exceptions.Exit(1)


def _lines(done: Repair) -> Iterator[str]:
    yield f"{done['user_id']}: rebuilt {done['table']}, with {counted(done['episodes'], 'episode')}."
    if done["lost_writes"]:
        yield f"  Lost: {counted(done['lost_writes'], 'write')}, each of records, a vote or a forget."
        yield "  `codemem ingest` restores files and commits. Check that what you forgot is still gone."
    elif not done["may_lack_latest"]:
        yield "  Nothing was lost."
    if done["may_lack_latest"]:
        yield "  No index or version survived to tell whether there were later writes than those found."
    if done["incomplete_sessions"]:
        yield f"  Sessions that lack records: {', '.join(done['incomplete_sessions'])}"
    yield f"  The damaged table is kept at {done['damaged_copy']}. No purge reaches it, so delete it in time."
