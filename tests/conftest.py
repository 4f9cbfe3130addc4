import os
import signal
from pathlib import Path

import pytest
from hypothesis import settings

from codemem import Memory

settings.register_profile("seeded", derandomize=True, max_examples=60, deadline=None, database=None)
settings.load_profile("seeded")

# Fixed before HOME moves, so that the model is downloaded once and not by every test.
os.environ.setdefault("HF_HOME", str(Path.home() / ".cache" / "huggingface"))

# A run in the background ignores Ctrl-C, and so would the programs that it starts. With a handler here they
# do not. `preexec_fn` is no way to undo it: that forks, which can deadlock once LanceDB is loaded.
signal.signal(signal.SIGINT, signal.default_int_handler)

_CLEARED = ("CODEMEM_", "XDG_", "CLAUDE_", "CODEX_", "GEMINI_", "COPILOT_", "OPENCODE_", "CURSOR_", "QWEN_")
_CLEARED += ("CLINE_", "PI_CODING_AGENT_")


def isolate(patch, folder):
    """Point everything that codemem or an agent could read or write at `folder`."""
    for name in list(os.environ):
        if name.startswith(_CLEARED):
            patch.delenv(name)
    for name in ("CODEMEM_HOME", "CLAUDE_CONFIG_DIR", "CODEX_HOME", "HOME"):
        path = folder / name.lower()
        path.mkdir()
        patch.setenv(name, str(path))


@pytest.fixture(scope="session", autouse=True)
def isolated_session(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        isolate(patch, tmp_path_factory.mktemp("session"))
        yield


@pytest.fixture(autouse=True)
def isolated(monkeypatch, tmp_path_factory):
    isolate(monkeypatch, tmp_path_factory.mktemp("homes"))


@pytest.fixture
def memory(isolated):
    with Memory() as opened:
        yield opened
