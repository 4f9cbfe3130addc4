"""Real `codemem serve` processes for tests: `with serving(home) as server`, or the `serve` fixture."""

import os
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from json import dumps
from pathlib import Path

import httpx
import pytest

from codemem.server.access import Access
from codemem.server.app import app_over
from codemem.server.keys import load_keys
from codemem.server.threads import Threads

PATIENCE_SECONDS = 180  # The first start downloads the model.


@dataclass(frozen=True)
class Server:
    process: subprocess.Popen
    client: httpx.Client
    log_path: Path

    def post(self, route, body, headers=None):
        """Post JSON escaped to ASCII, which can carry lone surrogates."""
        headers = {"Content-Type": "application/json", **(headers or {})}
        return self.client.post(route, content=dumps(body), headers=headers)

    def log(self):
        return self.log_path.read_text(errors="replace")

    def kill(self):
        """End the process with no chance to clean up."""
        self.process.kill()
        self.process.wait()


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


@contextmanager
def serving(home, *arguments, command=(sys.executable, "-m", "codemem"), **env):
    """A server on a free loopback port, with its state in `home` and `env` added to its environment."""
    port = free_port()
    client = httpx.Client(base_url=f"http://127.0.0.1:{port}", timeout=PATIENCE_SECONDS, trust_env=False)
    with tempfile.TemporaryDirectory() as folder, client, Path(folder, "log").open("wb") as log:
        process = subprocess.Popen(
            [*command, "serve", "--port", str(port), *arguments],
            env={**os.environ, "CODEMEM_HOME": str(home), "CODEMEM_WORKERS": "1", **env},
            cwd=folder,
            stdout=log,
            stderr=log,
        )
        server = Server(process, client, Path(log.name))
        try:
            _wait_until_ready(server)
            yield server
        finally:
            process.terminate()
            try:
                process.wait(PATIENCE_SECONDS)
            finally:
                server.kill()


@pytest.fixture
def serve(tmp_path):
    """`serve(*arguments, **env)` starts a server. All of one test share a home and stop with the test."""
    with ExitStack() as servers:
        yield lambda *arguments, **env: servers.enter_context(serving(tmp_path / "home", *arguments, **env))


def _wait_until_ready(server):
    deadline = time.monotonic() + PATIENCE_SECONDS
    # The log says when the port is this server's own, so nothing is sent to a stranger that took it.
    while "Uvicorn running on" not in server.log():
        if server.process.poll() is not None or time.monotonic() > deadline:
            raise RuntimeError(f"The server did not start:\n{server.log()}")
        time.sleep(0.05)


def create_app(memory, settings):
    """The service over a memory in this process."""
    return app_over(Threads(memory, settings), settings, Access(load_keys(settings)))
