import socket
import threading
from contextlib import ExitStack, contextmanager

import httpx
import pytest
import uvicorn

from codemem import Memory
from codemem.settings import Settings
from tests.servers import create_app, serve

__all__ = ["serve"]


@contextmanager
def _in_thread(settings):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        app = create_app(Memory(settings=settings), settings)
        server = uvicorn.Server(uvicorn.Config(app, log_config=None, access_log=False))
        thread = threading.Thread(target=server.run, args=([listener],))
        thread.start()
        try:
            url = f"http://127.0.0.1:{listener.getsockname()[1]}"
            with httpx.Client(base_url=url, timeout=60, trust_env=False) as client:
                yield client
        finally:
            server.should_exit = True
            thread.join()


@pytest.fixture
def local(tmp_path):
    """`local(**settings)` is a client of a server in a thread, which starts at once and sees patches."""
    with ExitStack() as stack:
        yield lambda **more: stack.enter_context(_in_thread(Settings(tmp_path, embedder="none", **more)))
