"""Starts the service."""

import asyncio
import logging
import signal
import socket
import sys
from dataclasses import dataclass
from typing import TYPE_CHECKING

import uvicorn
from uvicorn.protocols.http.h11_impl import H11Protocol

from codemem.inspector.pages import Site
from codemem.server.access import Access
from codemem.server.app import app_over, inspector_app
from codemem.server.front import Front
from codemem.server.jobs import Workers
from codemem.server.keys import load_keys
from codemem.server.logs import start_logging
from codemem.server.machine import allow_more_files, usable_cores
from codemem.server.pool import Pool
from codemem.server.threads import Threads
from codemem.server.worker import warm_memory
from codemem.settings import Settings

if TYPE_CHECKING:
    from codemem.memory import Memory

KEEP_ALIVE_SECONDS = 75  # Longer than clients keep idle connections, so that none is closed under them.
_READ_BYTES = 32 * 1024
_MOST_DEFAULT_WORKERS = 4  # Each holds a model and caches.


class _SmallReads(H11Protocol):
    """asyncio reads 256 kB from each connection in turn: in a flood of uploads, a gigabyte a round."""

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        transport.max_size = _READ_BYTES  # type: ignore[attr-defined]
        super().connection_made(transport)


@dataclass(frozen=True)
class Service:
    settings: Settings
    access: Access


def run(service: Service, host: str, port: int) -> None:
    """Serve until interrupted. The port opens only when every worker has loaded the store and the model."""
    start_logging()
    allow_more_files()
    # uvicorn raises the signal again once it has shut down in order, which is no failure.
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))
    asyncio.run(_serve(service, host, port))


def run_inspector(memory: "Memory", settings: Settings, site: Site, listener: socket.socket) -> None:
    """Serve only the inspector, in this process, until interrupted."""
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))
    front = Front(Threads(memory, settings), Access(load_keys(settings)), settings.max_body_bytes)
    config = uvicorn.Config(inspector_app(front, site), ws="none", log_level="warning")
    uvicorn.Server(config).run([listener])


async def _serve(service: Service, host: str, port: int) -> None:
    config = uvicorn.Config(
        app_over(await _started_workers(service.settings), service.settings, service.access),
        host=host,
        port=port,
        http=_SmallReads,
        ws="none",
        log_config=None,
        access_log=False,
        timeout_keep_alive=KEEP_ALIVE_SECONDS,
    )
    await uvicorn.Server(config).serve()


async def _started_workers(settings: Settings) -> Workers:
    count = settings.workers or min(usable_cores(), _MOST_DEFAULT_WORKERS)
    logging.getLogger(__name__).info("Loading the store in %s, with workers: %d", settings.home, count)
    if count == 1:
        return Threads(warm_memory(settings), settings)
    pool = Pool(settings, count)
    await pool.start()
    return pool
