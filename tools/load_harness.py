"""What the load, fault and scale benchmarks share: a server of their own, a cheap client, and figures."""

import asyncio
import json
import os
import signal
import socket
import subprocess
import sys
import threading
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import psutil

MAX_MEGABYTES = 2000
PATIENCE_SECONDS = 180  # The first start downloads the model.
BROKEN = (OSError, asyncio.IncompleteReadError)
_CHUNK = 2**16
_SAMPLE_SECONDS = 0.5


def percentile(seconds: Sequence[float], share: float) -> float:
    """In milliseconds; NaN, which meets no target, if nothing was measured."""
    return 1000 * sorted(seconds)[int(share * (len(seconds) - 1))] if seconds else float("nan")


class Server:
    """`codemem serve` in a process group of its own. `peak` is the most megabytes that its tree has held."""

    def __init__(self, folder: Path, env: dict[str, str], prefix: Sequence[str]) -> None:
        with socket.create_server(("127.0.0.1", 0)) as listener:
            self.port = listener.getsockname()[1]
        self.peak = 0.0
        self._log = folder / "server.log"
        inherited = {name: value for name, value in os.environ.items() if not name.startswith("CODEMEM_")}
        with self._log.open("wb") as log:
            self.process = subprocess.Popen(
                [*prefix, sys.executable, "-m", "codemem", "serve", "--port", str(self.port)],
                env=inherited | {"CODEMEM_HOME": str(folder / "home")} | env,
                cwd=folder,
                stdout=log,
                stderr=log,
                start_new_session=True,
            )

    def log(self) -> str:
        return self._log.read_text(errors="replace")

    def tree(self) -> list[psutil.Process]:
        with suppress(psutil.Error):
            root = psutil.Process(self.process.pid)
            return [root, *root.children(recursive=True)]
        return []

    def wait_until_ready(self) -> None:
        """The log says when the port is this server's own, so nothing goes to a stranger that took it."""
        deadline = time.monotonic() + PATIENCE_SECONDS
        while "Uvicorn running on" not in self.log():
            if self.process.poll() is not None or time.monotonic() > deadline:
                sys.exit(f"The server did not start:\n{self.log()}")
            time.sleep(0.05)

    def watch_memory(self) -> None:
        while self.process.returncode is None:
            self.peak = max(self.peak, sum(map(_megabytes, self.tree())))
            time.sleep(_SAMPLE_SECONDS)

    def kill(self) -> None:
        if self.process.returncode is None:
            with suppress(ProcessLookupError):
                os.killpg(self.process.pid, signal.SIGKILL)
            self.process.wait()


def _megabytes(process: psutil.Process) -> float:
    """Pages that processes share count once, where the system can tell."""
    with suppress(psutil.Error):
        memory = process.memory_full_info()
        return getattr(memory, "pss", memory.rss) / 1e6
    return 0


@contextmanager
def serving(folder: Path, env: dict[str, str], prefix: Sequence[str] = ()) -> Iterator[Server]:
    """A server on the home `folder`/home. Leaving kills it, so nothing depends on a tidy exit."""
    server = Server(folder, env, prefix)
    try:
        server.wait_until_ready()
        threading.Thread(target=server.watch_memory, daemon=True).start()
        yield server
    finally:
        server.kill()


def server_env(workers: int | None, embedder: str | None = None) -> dict[str, str]:
    settings = {"CODEMEM_WORKERS": workers, "CODEMEM_EMBEDDER": embedder}
    return {name: str(value) for name, value in settings.items() if value is not None}


@dataclass(frozen=True)
class Reply:
    """`status` is 0 if the connection broke or no answer came."""

    status: int
    seconds: float
    retry_after: str = ""
    body: bytes = b""

    def sessions(self) -> list[str]:
        return [item["session_id"] for item in json.loads(self.body)["data"]] if self.status == 200 else []


class Connection:
    """Just enough HTTP/1.1 with keep-alive: a full client would take a core from the server."""

    def __init__(self, server: Server) -> None:
        self._port = server.port
        self._streams: tuple[asyncio.StreamReader, asyncio.StreamWriter] | None = None

    def __enter__(self) -> "Connection":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        if self._streams:
            self._streams[1].transport.abort()
        self._streams = None

    async def send(self, route: str, *parts: bytes) -> Reply:
        """POST the parts as one body; or with none, GET."""
        start = time.perf_counter()
        try:
            async with asyncio.timeout(PATIENCE_SECONDS):
                status, headers, body = await self._exchange(route, parts)
        except BROKEN:
            self.close()
            return Reply(0, time.perf_counter() - start)
        return Reply(status, time.perf_counter() - start, headers.get("retry-after", ""), body)

    async def _exchange(self, route: str, parts: Sequence[bytes]) -> tuple[int, dict[str, str], bytes]:
        self._streams = self._streams or await asyncio.open_connection("127.0.0.1", self._port)
        reader, writer = self._streams
        head = (
            f"{'POST' if parts else 'GET'} {route} HTTP/1.1\r\nHost: 127.0.0.1:{self._port}\r\n"
            f"Content-Type: application/json\r\nContent-Length: {sum(map(len, parts))}\r\n\r\n"
        )
        # A refusal may come before the whole body has left.
        upload = asyncio.create_task(_upload(writer, [head.encode(), *parts]))
        try:
            first, *lines = (await reader.readuntil(b"\r\n\r\n")).decode("latin-1").lower().split("\r\n")
            headers = {name: value.strip() for name, _, value in (line.partition(":") for line in lines)}
            body = await reader.readexactly(int(headers.get("content-length", 0)))
            if not upload.done() or headers.get("connection") == "close":
                self.close()
        finally:
            upload.cancel()
        return int(first.split()[1]), headers, body


async def _upload(writer: asyncio.StreamWriter, parts: Sequence[bytes]) -> None:
    with suppress(*BROKEN):
        for part in parts:
            for start in range(0, len(part), _CHUNK):
                writer.write(part[start : start + _CHUNK])
                await writer.drain()


def send_each(server: Server, route: str, bodies: Iterable[bytes]) -> list[Reply]:
    """One after the other."""

    async def send() -> list[Reply]:
        with Connection(server) as connection:
            return [await connection.send(route, body) for body in bodies]

    return asyncio.run(send())
