import pytest

from tests.store.works import plain_memory


@pytest.fixture
def plain(isolated):
    """A memory with no embedder, for tests of what is stored and not of what is found."""
    with plain_memory() as memory:
        yield memory
