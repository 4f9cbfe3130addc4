import pytest

from tests.embedding.endpoints import running_endpoint
from tests.servers import serve  # noqa: F401


@pytest.fixture
def endpoint():
    with running_endpoint() as running:
        yield running
