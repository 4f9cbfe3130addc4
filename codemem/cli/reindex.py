"""`codemem reindex`."""

import click

from codemem.cli.options import PATIENCE_SECONDS
from codemem.cli.terminal import say
from codemem.errors import EmbeddingError
from codemem.plumbing.counts import counted


@click.command(short_help="Redact what is stored again, and rebuild what is derived.")
@click.option("--user", metavar="USER", help="Rebuild this user's memory only.")
def reindex(user: str | None) -> None:
    """Apply today's redaction to what is stored, and rebuild episodes, vectors and the search index."""
    from codemem.local.project import open_memory

    with open_memory(timeout=PATIENCE_SECONDS) as memory:
        count = memory.reindex(user)
        say(f"Rebuilt {counted(count, 'episode')}.")
        if memory.embedding_problem:
            raise EmbeddingError(f"Vectors are missing: {memory.embedding_problem}")
