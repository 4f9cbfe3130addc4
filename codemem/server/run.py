"""Starts the service."""

import logging

import uvicorn

from codemem.memory import Memory
from codemem.server.app import create_app
from codemem.settings import Settings

KEEP_ALIVE_SECONDS = 75  # Longer than clients keep idle connections, so that none is closed under them.


def run(settings: Settings, host: str, port: int) -> None:
    """Serve until interrupted. The port opens only when the store and the model are loaded."""
    logging.basicConfig(format="%(asctime)s %(levelname)s %(message)s")
    for name in ("codemem", "uvicorn"):
        logging.getLogger(name).setLevel(logging.INFO)
    logging.getLogger(__name__).info("Loading the store in %s", settings.home)
    memory = Memory(settings=settings)
    memory.warm_up()
    uvicorn.run(
        create_app(memory, settings),
        host=host,
        port=port,
        log_config=None,
        access_log=False,
        timeout_keep_alive=KEEP_ALIVE_SECONDS,
    )
