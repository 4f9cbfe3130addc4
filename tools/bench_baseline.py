"""Play a suite against a baseline service and then against codemem, one request at a time.

usage: python tools/bench_baseline.py SUITE.jsonl.xz COMMAND...

COMMAND starts the baseline. It gets a port as its last argument, and must serve /add and /search
on 127.0.0.1. The targets are for the `sessions` suite beside SQLite FTS5 over raw chunks.
"""

import http.client
import json
import lzma
import signal
import socket
import sys
import tempfile
import time
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import psutil
from figures import Figure, report
from load_harness import PATIENCE_SECONDS, Server, percentile

MOST_TIMES_SLOWER = 5
LEAST_TIMES_FASTER = {0.5: 6, 0.95: 20}
TOP_K = 100

Request = tuple[str, bytes]


@dataclass(frozen=True)
class Times:
    """In seconds, by route."""

    waited: dict[str, list[float]] = field(default_factory=lambda: {"/add": [], "/search": []})
    computed: dict[str, float] = field(default_factory=lambda: {"/add": 0.0, "/search": 0.0})


def request_for(operation: dict[str, Any]) -> Request:
    if operation["op"] == "add":
        name = operation["session_id"]
        body = {"request_id": name, "session_id": name, "messages": operation["messages"]}
    else:
        body = {"query": operation["query"], "top_k": TOP_K}
    return f"/{operation['op']}", json.dumps(body | {"user_id": "bench"}).encode()


def play(requests: Sequence[Request], port: int, pid: int) -> Times:
    root, times = psutil.Process(pid), Times()
    tree = [root, *root.children(recursive=True)]

    def computed() -> float:
        return sum(sum(process.cpu_times()[:2]) for process in tree)

    for route, body in requests:
        before, start = computed(), time.perf_counter()
        with closing(http.client.HTTPConnection("127.0.0.1", port, timeout=PATIENCE_SECONDS)) as connection:
            connection.request("POST", route, body, {"Content-Type": "application/json"})
            reply = connection.getresponse()
            text = reply.read()
        if reply.status != 200:
            sys.exit(f"{route} answered {reply.status}: {text[:300]!r}")
        times.waited[route].append(time.perf_counter() - start)
        times.computed[route] += computed() - before
    return times


@contextmanager
def baseline(command: Sequence[str]) -> Iterator[tuple[int, int]]:
    """Its port and its process, once that process itself listens there."""
    with socket.create_server(("127.0.0.1", 0)) as listener:
        port = listener.getsockname()[1]
    process, deadline = psutil.Popen([*command, str(port)]), time.monotonic() + PATIENCE_SECONDS
    try:
        while not _listens(process, port):
            if process.poll() is not None or time.monotonic() > deadline:
                sys.exit(f"The baseline did not listen on port {port}.")
            time.sleep(0.05)
        yield port, process.pid
    finally:
        if process.poll() is None:
            for each in (*process.children(recursive=True), process):
                each.terminate()


def _listens(root: psutil.Process, port: int) -> bool:
    try:
        sockets = [each for p in (root, *root.children(recursive=True)) for each in p.net_connections()]
    except psutil.Error:
        return False
    return any(each.status == psutil.CONN_LISTEN and each.laddr[1] == port for each in sockets)


def figures(ours: Times, theirs: Times) -> Iterator[Figure]:
    own, other = (len(each.waited["/add"]) / sum(each.waited["/add"]) for each in (ours, theirs))
    yield Figure(
        f"Adds a second: {own:.1f} beside {other:.1f}, 1/{other / own:.1f} (target 1/{MOST_TIMES_SLOWER})",
        other / own <= MOST_TIMES_SLOWER,
    )
    for share, target in LEAST_TIMES_FASTER.items():
        own, other = (percentile(each.waited["/search"], share) for each in (ours, theirs))
        yield Figure(
            f"Search p{100 * share:.0f}: {own:.1f} ms beside {other:.1f} ms, "
            f"{other / own:.1f} times faster (target {target})",
            other / own >= target,
        )
    for route, waits in ours.waited.items():
        own, other = (1000 * each.computed[route] / len(waits) for each in (ours, theirs))
        yield Figure(f"CPU time of each of {len(waits)} {route}: {own:.0f} ms beside {other:.0f} ms")


def main(suite: str, *command: str) -> bool:
    with lzma.open(suite, "rt") as lines:
        requests = [request_for(json.loads(line)) for line in lines]
    if len({route for route, _ in requests}) < 2:
        sys.exit("The suite must have both adds and searches.")
    with baseline(command) as (port, pid):
        theirs = play(requests, port, pid)
    with tempfile.TemporaryDirectory() as folder:
        server = Server(Path(folder), {}, ())  # Not `serving`, whose watch on memory would take CPU time.
        try:
            server.wait_until_ready()
            ours = play(requests, server.port, server.process.pid)
        finally:
            server.kill()
    return report(f"{Path(suite).name}, beside the baseline", figures(ours, theirs))


if __name__ == "__main__":
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(1))  # So that both services are ended too.
    sys.exit(main(*sys.argv[1:]) if len(sys.argv) > 2 else __doc__)
