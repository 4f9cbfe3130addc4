"""Workers that stop answering without ending."""

import json
import os
import signal
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress

import psutil
import pytest
from fastapi.testclient import TestClient

from codemem import Memory
from codemem.server import deadlines, operations
from codemem.server.deadlines import Deadlines
from codemem.server.jobs import Job
from codemem.server.pool import home_of
from codemem.settings import Settings
from tests.server.test_pool import POOL, has_ended
from tests.server.uploads import metric, until
from tests.servers import create_app

pytestmark = pytest.mark.slow

SEARCHES = [{"user_id": f"u{number}", "query": "protos"} for number in range(8)]
OF_THE_FIRST = next(each for each in SEARCHES if home_of(json.dumps(each).encode(), 2) == 0)


@contextmanager
def first_worker_stopped(server):
    worker = min(psutil.Process(server.process.pid).children(), key=lambda p: (p.create_time(), p.pid))
    worker.suspend()
    try:
        until(lambda: worker.status() == psutil.STATUS_STOPPED)
        yield worker
    finally:
        with suppress(psutil.NoSuchProcess):
            worker.kill()


def status(server):
    return server.client.get("/health").json()["status"]


def test_a_stopped_worker_is_passed_over_and_replaced_and_its_request_gets_503(serve):
    server = serve(**POOL, CODEMEM_WORKER_TIMEOUT="8")
    with ThreadPoolExecutor() as threads, first_worker_stopped(server) as worker:
        pending = threads.submit(server.post, "/search", OF_THE_FIRST)
        until(lambda: status(server) == "degraded")
        assert {server.post("/search", each).status_code for each in SEARCHES} == {200}
        assert (pending.result(60).status_code, pending.result().headers["Retry-After"]) == (503, "2")
        until(lambda: has_ended(worker))
    until(lambda: metric(server.client, "codemem_workers_ready") == 2)
    assert (status(server), server.post("/search", OF_THE_FIRST).status_code) == ("ok", 200)
    assert metric(server.client, "codemem_worker_restarts_total") == 1


def test_sigterm_ends_a_server_whose_worker_is_stopped(serve):
    server = serve(**POOL, CODEMEM_WORKER_TIMEOUT="5")
    with ThreadPoolExecutor() as threads, first_worker_stopped(server):
        pending = threads.submit(server.post, "/search", OF_THE_FIRST)
        until(lambda: pending.done() or metric(server.client, "codemem_requests_in_flight"))
        family = psutil.Process(server.process.pid).children()
        server.process.send_signal(signal.SIGTERM)
        assert (server.process.wait(60), pending.result(60).status_code) == (0, 503)
        assert all(map(has_ended, family))


def test_a_worker_with_a_request_that_does_not_end_is_replaced(serve):
    """Its other threads run on, so only the request's deadline can tell."""
    start = (
        "from codemem.server import deadlines, operations; from codemem.cli import main;"
        "from tests.server import stuck; deadlines.READ_SECONDS = 1; operations.search = stuck.work; main()"
    )
    server = serve(command=(sys.executable, "-c", start), **POOL, PYTHONPATH=os.pathsep.join(sys.path))
    assert server.post("/search", OF_THE_FIRST).status_code == 503
    until(lambda: metric(server.client, "codemem_worker_restarts_total") == 1)
    assert "a request that does not end" in server.log()


def test_a_single_worker_is_not_ready_while_a_request_is_overdue(tmp_path, monkeypatch):
    settings, released = Settings(home=tmp_path, embedder="none"), threading.Event()
    monkeypatch.setattr(deadlines, "READ_SECONDS", 0.1)
    monkeypatch.setattr(operations, "search", lambda *_: {"waited": released.wait(60)})
    app = create_app(Memory(settings=settings), settings)
    with TestClient(app, "http://127.0.0.1") as client, ThreadPoolExecutor() as threads:
        pending = threads.submit(client.post, "/search", json=OF_THE_FIRST)
        until(lambda: client.get("/health").status_code == 503)
        assert client.get("/health").json()["status"] == "unavailable"
        released.set()
        assert pending.result(60).json() == {"waited": True}
        assert client.get("/health").json()["status"] == "ok"


def test_no_job_is_overdue_while_maintenance_may_hold_its_locks(monkeypatch):
    monkeypatch.setattr(deadlines, "WRITE_SECONDS", -1)
    running = Deadlines()
    with running.timing(Job(operations.add, writes=True)):
        with running.timing(Job(operations.add, writes=True, is_maintenance=True)):
            assert not running.is_overdue()
        assert running.is_overdue()
    assert not running.is_overdue()
