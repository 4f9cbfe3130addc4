import pytest

from codemem import Client, Memory
from tests.servers import serving


@pytest.fixture(autouse=True)
def plain(isolated, monkeypatch):
    monkeypatch.setenv("CODEMEM_EMBEDDER", "none")


@pytest.fixture
def memory(plain):
    with Memory() as opened:
        yield opened


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with serving(tmp_path_factory.mktemp("served"), CODEMEM_EMBEDDER="none") as started:
        yield started


@pytest.fixture
def client(server):
    with Client(str(server.client.base_url)) as opened:
        yield opened
