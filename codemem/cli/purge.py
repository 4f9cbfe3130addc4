"""`codemem purge`."""

import click

from codemem.cli.options import PATIENCE_SECONDS, json_option
from codemem.cli.terminal import print_json, say
from codemem.plumbing.counts import counted


@click.command(short_help="Erase from the disk what is forgotten or past its retention.")
@click.option("--user", metavar="USER", help="Purge this user's memory only.")
@json_option
def purge(user: str | None, as_json: bool) -> None:
    """Erase from the disk what is forgotten or older than CODEMEM_RETENTION_DAYS, for every user."""
    from codemem.local.project import open_memory

    with open_memory(timeout=PATIENCE_SECONDS) as memory:
        count = memory.purge(user)
    if as_json:
        print_json({"purged": count})
    elif count:
        say(f"Erased what was forgotten from {counted(count, 'source')}.")
    else:
        say("Nothing is left to erase. `codemem forget` chooses what goes.")
