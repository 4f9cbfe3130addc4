"""Finds out at once whether the service could listen, as loading the store and the model takes seconds."""

import asyncio

from codemem.errors import InvalidInput


def check_port(host: str, port: int) -> None:
    try:
        asyncio.run(_bind(host, port))
    except (OSError, UnicodeError) as error:
        cause = getattr(error, "strerror", None) or error
        raise InvalidInput(
            f"Cannot listen on {host!r}, port {port}: {cause}. Choose another with --host or --port."
        ) from None


async def _bind(host: str, port: int) -> None:
    """As uvicorn will, but without listening: an open port says that the service is ready."""
    server = await asyncio.get_running_loop().create_server(asyncio.Protocol, host, port, start_serving=False)
    server.close()
