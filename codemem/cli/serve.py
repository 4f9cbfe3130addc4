"""`codemem serve`."""

import click

from codemem.errors import InvalidInput
from codemem.settings import Settings


@click.command()
@click.option("--host", default="127.0.0.1", show_default=True, help="The address to listen on.")
@click.option(
    "--port",
    default=8000,
    show_default=True,
    type=click.IntRange(0, 65535),
    metavar="N",
    help="The port to listen on.",
)
@click.option("--allow-unauthenticated", is_flag=True, help="Serve any address and host name without a key.")
def serve(host: str, port: int, allow_unauthenticated: bool) -> None:
    """Serve the HTTP API, and the inspector at /ui."""
    from codemem.server.access import Access, is_loopback
    from codemem.server.keys import load_keys
    from codemem.server.port import check_port

    settings = Settings.from_env()
    access = Access(load_keys(settings), any_host=allow_unauthenticated)
    if not (access.keys or is_loopback(host) or allow_unauthenticated):
        raise InvalidInput(
            f"Anyone who can reach {host!r} could read and write every user's memory. "
            "Set CODEMEM_API_KEY, or pass --allow-unauthenticated."
        )
    check_port(host, port)

    from codemem.server.run import Service, run

    run(Service(settings, access), host, port)
