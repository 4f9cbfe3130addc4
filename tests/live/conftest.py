import os
from pathlib import Path

import pytest

from codemem.embedding import load_embedder
from codemem.settings import Settings
from tests.live.scenario import FILES
from tests.live.world import World


@pytest.fixture(scope="session")
def agents():
    """The folder of the agents' commands."""
    if not (folder := os.environ.get("TEST_AGENTS_BIN")):
        pytest.skip("the real agent programs take minutes; tools/test_agents runs them")
    load_embedder(Settings.from_env()).embed(["Downloaded now, as the agents have no network."])
    return Path(folder)


@pytest.fixture
def world(agents, tmp_path):
    """With the scenario's repository, and codemem not yet connected."""
    made = World(tmp_path, agents)
    made.commit(FILES)
    return made
