import subprocess
import sys
from importlib.metadata import version

import pytest
from click.testing import CliRunner

from codemem import Memory
from codemem.cli import main


def codemem(*arguments, **env):
    return CliRunner().invoke(main, arguments, env=env)


@pytest.fixture
def listened(monkeypatch):
    """The addresses that `serve` would listen on. A test must not really open a port to the network."""
    addresses = []
    monkeypatch.setattr("codemem.server.run.run", lambda _, host, port: addresses.append((host, port)))
    return addresses


@pytest.fixture
def two_users():
    with Memory() as memory:
        for user in ("a", "b"):
            messages = [{"role": "user", "content": "Run make protos before the tests."}]
            memory.add(user_id=user, session_id="s", messages=messages)


def test_the_module_prints_its_version_without_heavy_imports():
    command = [sys.executable, "-X", "importtime", "-m", "codemem", "--version"]
    result = subprocess.run(command, capture_output=True, text=True, check=True)
    assert result.stdout == f"codemem, version {version('codemem-swe')}\n"
    assert [name for name in ("numpy", "lancedb", "fastapi") if name in result.stderr] == []


def test_a_bad_setting_is_one_line_and_exit_code_1():
    result = codemem("reindex", CODEMEM_MAX_CHARS="many")
    assert result.exit_code == 1
    assert result.stderr == "Error: CODEMEM_MAX_CHARS must be a whole number above 0\n"


def test_serve_listens_on_loopback_by_default(listened):
    codemem("serve")
    assert listened == [("127.0.0.1", 8000)]


def test_serve_goes_beyond_loopback_only_with_a_key_or_the_flag(listened):
    refused = codemem("serve", "--host", "0.0.0.0", "--port", "1")
    codemem("serve", "--host", "0.0.0.0", "--port", "2", CODEMEM_API_KEY="k")
    codemem("serve", "--host", "0.0.0.0", "--port", "3", "--allow-unauthenticated")
    assert refused.exit_code == 1
    assert "CODEMEM_API_KEY" in refused.stderr
    assert listened == [("0.0.0.0", 2), ("0.0.0.0", 3)]


@pytest.mark.usefixtures("two_users")
def test_reindex_rebuilds_all_users_or_one():
    assert codemem("reindex").stdout == "Rebuilt 2 episodes.\n"
    assert codemem("reindex", "--user", "a").stdout == "Rebuilt 1 episode.\n"


@pytest.mark.usefixtures("two_users")
def test_reindex_fails_when_the_model_does(tmp_path):
    result = codemem("reindex", CODEMEM_EMBEDDER=f"onnx:{tmp_path}")
    assert result.exit_code == 1
    assert "has no onnx/" in result.stderr
