import pytest

from tests.embedding.endpoints import running_endpoint


@pytest.fixture
def endpoint():
    with running_endpoint() as running:
        yield running
