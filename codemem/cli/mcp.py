"""`codemem mcp`."""

from pathlib import Path

import click


@click.command(short_help="Serve this repository's memory to an agent over MCP.")
@click.option("--user", metavar="USER", help="Whose memory. The default is the repository's.")
@click.option(
    "--repo",
    type=click.Path(path_type=Path),
    metavar="DIR",
    help="The repository, if not CODEMEM_REPO or the one it is started in.",
)
def mcp(user: str | None, repo: Path | None) -> None:
    """Serve this repository's memory over MCP, on standard input and output.

    An agent starts this command; `codemem install` tells it how.
    """
    from codemem.agents.mcp.server import serve

    serve(user, repo)
