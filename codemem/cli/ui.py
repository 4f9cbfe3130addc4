"""`codemem ui`."""

import socket
import threading
import webbrowser
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import click

from codemem.cli.options import user_options
from codemem.cli.terminal import say
from codemem.errors import InvalidInput

_PORT = 8100


@click.command()
@click.option(
    "--port", type=click.IntRange(0, 65535), metavar="N", help=f"The port; by default {_PORT}, or a free one."
)
@click.option("--no-open", is_flag=True, help="Only print the address.")
@user_options
def ui(port: int | None, no_open: bool, user: str | None, repo: Path | None) -> None:
    """See and correct what is remembered, in a browser."""
    from codemem.inspector.pages import ROOT, Site
    from codemem.local.project import NoRepository, Project, open_memory
    from codemem.server.run import run_inspector
    from codemem.settings import Settings

    settings = Settings.from_env()
    with open_memory() as memory, _listener(port) as listener:
        allowed = memory.permissions()
        users = None if allowed["users"] is None else tuple(allowed["users"])
        site = Site(settings.home, min_score=settings.min_score, users=users, can_write=allowed["can_write"])
        with suppress(NoRepository):
            project = Project.open(user, repo, memory)
            site = replace(
                site, user=project.user_id, checkout=project.checkout.root if project.checkout else None
            )
        address = f"http://127.0.0.1:{listener.getsockname()[1]}{ROOT}"
        say(f"The inspector is at {address}. Ctrl-C ends it.")
        if not no_open:
            threading.Thread(target=webbrowser.open, args=[address], daemon=True).start()
        run_inspector(memory, settings, site, listener)


def _listener(port: int | None) -> socket.socket:
    try:
        return socket.create_server(("127.0.0.1", _PORT if port is None else port))
    except OSError as error:
        if port is not None:
            raise InvalidInput(f"cannot listen on port {port}: {error.strerror}") from error
        return socket.create_server(("127.0.0.1", 0))
