import subprocess
import sys

import pytest
import stamina

from codemem.backend.connection import Connection
from codemem.errors import Unreachable
from tests.embedding.endpoints import running_endpoint

BUSY, FINE = (503, "", {}), (200, "1", {})


@pytest.fixture
def server():
    with running_endpoint() as running:
        yield running


@pytest.fixture
def pauses(monkeypatch):
    taken = []
    monkeypatch.setattr("time.sleep", taken.append)
    return taken


def post(server, retries):
    return Connection(server.url, None, 10, retries).post("/add", {})


@pytest.mark.parametrize("retries", [0, 1, 8])
def test_pauses_double_up_to_a_limit_until_the_retries_are_used_up(server, pauses, retries):
    server.script = [BUSY] * 10
    with pytest.raises(Unreachable, match="failed: 503"):
        post(server, retries)
    assert len(server.requests) == retries + 1
    assert pauses == pytest.approx([0.25, 0.5, 1, 2, 4, 8, 10, 10][:retries], abs=0.125)


@pytest.mark.parametrize(("asked", "pause"), [("0", 0), ("3", 3), ("3600", 10)])
def test_retry_after_sets_the_pause_up_to_the_same_limit(server, pauses, asked, pause):
    server.script = [(429, "", {"Retry-After": asked}), FINE]
    assert (post(server, 1), pauses) == (1, [pause])


def test_only_the_retries_of_the_program_around_codemem_are_logged(server, pauses, caplog):
    server.script = [BUSY, FINE]
    post(server, 1)
    assert not caplog.records
    with pytest.raises(ValueError):
        stamina.RetryingCaller(attempts=2)(ValueError, int, "no number")
    assert [record.name for record in caplog.records] == ["stamina"]


@pytest.mark.parametrize(("script", "is_loaded"), [([FINE], False), ([BUSY, FINE], True)])
def test_a_retry_prints_nothing_and_only_a_retry_loads_stamina(server, script, is_loaded):
    server.script = list(script)
    program = (
        "import sys; from codemem.backend.connection import Connection;"
        f"Connection({server.url!r}, None, 10, 1).post('/add', {{}}); print('stamina' in sys.modules)"
    )
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert (done.stdout, done.stderr) == (f"{is_loaded}\n", "")
