"""Worker processes."""

import json
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import psutil
import pytest

from codemem.server.pool import choose, home_of
from tests.server.uploads import begun, metric, until

pytestmark = pytest.mark.slow

POOL = {"CODEMEM_WORKERS": "2", "CODEMEM_EMBEDDER": "none"}
ADD = {"user_id": "u", "messages": [{"content": "Run make protos before the tests."}]}


def has_ended(process):
    with suppress(psutil.NoSuchProcess):
        return process.status() == psutil.STATUS_ZOMBIE
    return True


@pytest.mark.parametrize(
    ("loads", "chosen"),
    [([0, 0], 1), ([0, 1], 0), ([50, 60], 1), ([20, 60], 0), ([9, None], 0), ([None, None], None)],
)
def test_a_user_stays_with_a_worker_unless_another_is_much_less_busy(loads, chosen):
    assert choose(loads, home=1) == chosen


def test_users_are_spread_and_are_recognised_at_either_end_of_a_body():
    text = '"user_id": "quoted" ' * 9999
    first = [home_of(json.dumps({"user_id": f"u{n}", "x": text}).encode(), 3) for n in range(30)]
    last = [home_of(json.dumps({"x": text, "user_id": f"u{n}"}).encode(), 3) for n in range(30)]
    assert (first, set(first)) == (last, {0, 1, 2})


def test_the_front_process_loads_neither_numpy_nor_lancedb():
    code = "import sys, codemem.cli, codemem.server.run; print({'numpy', 'lancedb'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"


def test_dead_workers_are_replaced_and_none_outlives_a_killed_front(serve):
    server = serve("--allow-unauthenticated", **POOL, CODEMEM_WORKER_TIMEOUT="120")
    front = psutil.Process(server.process.pid)
    workers = front.children()
    for worker in workers:
        worker.suspend()
    until(lambda: all(worker.status() == psutil.STATUS_STOPPED for worker in workers))
    with ThreadPoolExecutor() as threads:
        pending = threads.submit(server.post, "/add", ADD)
        try:
            until(lambda: metric(server.client, "codemem_requests_in_flight"))
            until(lambda: server.client.get("/health").status_code == 503)
        finally:
            for worker in workers:
                worker.kill()
    assert (pending.result().status_code, pending.result().headers["Retry-After"]) == (503, "2")
    until(lambda: server.log().count("is ready") == 2)
    assert server.post("/add", ADD, {"Host": "any.invalid"}).status_code == 200
    assert metric(server.client, "codemem_worker_restarts_total") == 2
    successors = front.children()
    assert len(successors) == 2
    server.kill()
    until(lambda: all(map(has_ended, successors)))


@pytest.mark.parametrize(("number", "code"), [(signal.SIGTERM, 0), (signal.SIGINT, 130)])
def test_a_signal_to_every_process_lets_the_request_in_flight_finish(serve, number, code):
    server, body = serve(**POOL), json.dumps(ADD).encode().ljust(1 << 20)
    front = psutil.Process(server.process.pid)
    workers = front.children()
    with begun(server.client.base_url.port, "/add", len(body)) as upload:
        until(lambda: metric(server.client, "codemem_requests_in_flight"))
        for process in (front, *workers):
            process.send_signal(number)
        until(lambda: "Shutting down" in server.log())
        upload.send(body)
        assert upload.getresponse().status == 200
    assert server.process.wait(60) == code
    assert all(map(has_ended, workers))
    assert "ERROR" not in server.log()
    assert "Traceback" not in server.log()


def test_a_store_from_the_future_stops_the_start(tmp_path, monkeypatch):
    (tmp_path / "format.json").write_text('{"format": 999}')
    for name, value in (POOL | {"CODEMEM_HOME": str(tmp_path)}).items():
        monkeypatch.setenv(name, value)
    command = [sys.executable, "-m", "codemem", "serve", "--port", "0"]
    result = subprocess.run(command, capture_output=True, text=True, timeout=60, check=False)
    assert result.returncode == 1
    assert "store format 999" in result.stderr.splitlines()[-1]
    assert "Traceback" not in result.stderr
