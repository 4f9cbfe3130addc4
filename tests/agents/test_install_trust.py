"""tests/live/test_codex_trust.py does the same with Codex itself."""

import json
import tomllib
from pathlib import Path

import pytest

from codemem.agents.connectors import agent_named
from codemem.agents.setup.files import presence_of
from tests.checkout.repos import Repo
from tests.cli.driving import codemem, write

OURS = {"type": "command", "command": "/opt/é/codemem hook --agent codex", "timeout": 15}
THEIRS = {"type": "command", "command": "notify"}
# What Codex 0.177.3 recorded when OURS was trusted.
HASHES = {
    "stop": "sha256:be6f2d08cddf78f99c76230873813d2e2c2ab51f09d39fb93bdd2a26c41f8303",
    "session_end": "sha256:cb7367c15fbc7907658ebcb32c55afb4381766d51f3ad80ddc11b78ace4d6968",
    "post_tool_use": "sha256:6a9f54cdc0543143abe8668ba4f179c6656823a5338a90b8a88a374d793703d0",
}


def home():
    return agent_named("codex").home()


def set_up(folder, hooks, entries, spelling=None):
    """`entries` has each entry's TOML by its place. Returns the config."""
    path = write(folder / "hooks.json", json.dumps({"hooks": hooks}))
    tables = (f'\n[hooks.state."{spelling or path}:{place}"]\n{body}\n' for place, body in entries.items())
    return write(home() / "config.toml", 'model = "large"\n' + "".join(tables) + "\n# The end\n")


def state(config):
    entries = tomllib.loads(config.read_text()).get("hooks", {}).get("state", {})
    return {key.partition("hooks.json:")[2]: entry for key, entry in entries.items()}


def trusted(name):
    return f'trusted_hash = "{name}"'


def presence():
    return presence_of(agent_named("codex").parts(None)[-1])


@pytest.mark.parametrize("project", [False, True])
def test_entries_follow_their_hooks_and_ours_go(project, tmp_path, monkeypatch):
    monkeypatch.chdir(Repo.init(tmp_path / "cart").path)
    groups = [{"hooks": [OURS]}, {"hooks": [THEIRS]}, {"hooks": [OURS, THEIRS, THEIRS]}]
    entries = {
        "stop:0:0": trusted("ours"),
        "stop:2:0": trusted("ours"),
        "stop:2:1": trusted("second"),
        "stop:2:2": trusted("third") + "\nenabled = false",
    }
    config = set_up(Path.cwd() / ".codex" if project else home(), {"Stop": groups}, entries)
    assert codemem("uninstall", "codex", *["--project"] * project).exit_code == 0
    assert state(config) == {
        "stop:1:0": {"trusted_hash": "second"},
        "stop:1:1": {"trusted_hash": "third", "enabled": False},
    }
    assert "# The end" in config.read_text()


def test_another_files_entries_stay():
    config = set_up(home(), {"Stop": [{"hooks": [OURS]}]}, {"stop:0:0": trusted("x")}, "/other/hooks.json")
    before = config.read_text()
    codemem("uninstall", "codex")
    assert config.read_text() == before


def test_a_folder_behind_a_link_is_known_by_its_real_name(tmp_path, monkeypatch):
    hooks = {"Stop": [{"hooks": [OURS, THEIRS]}]}
    config = set_up(home(), hooks, {"stop:0:1": trusted("theirs")})
    (tmp_path / "link").symlink_to(home())
    monkeypatch.setenv("CODEX_HOME", str(tmp_path / "link"))
    codemem("uninstall", "codex")
    assert state(config) == {"stop:0:0": {"trusted_hash": "theirs"}}


def test_an_upgrade_that_moves_our_hook_grants_nothing():
    groups = [{"matcher": "Bash", "hooks": [OURS]}, {"hooks": [THEIRS]}]
    entries = {"post_tool_use:0:0": trusted("ours"), "post_tool_use:1:0": trusted("theirs")}
    config = set_up(home(), {"PostToolUse": groups}, entries)
    codemem("install", "codex")
    assert state(config) == {"post_tool_use:0:0": {"trusted_hash": "theirs"}}


def test_a_hook_is_trusted_only_with_the_hash_that_codex_gives_it():
    hooks = {name: [{"hooks": [OURS]}] for name in ("Stop", "SessionEnd")}
    hooks["PostToolUse"] = [{"matcher": "Bash", "hooks": [OURS, THEIRS]}]
    entries = {f"{event}:0:0": trusted(digest) for event, digest in HASHES.items()}
    set_up(home(), hooks, entries)
    assert (presence().untrusted, presence().disabled) == ("", "")
    hooks["Stop"] = [{"hooks": [OURS | {"timeout": 20}]}]
    set_up(home(), hooks, entries | {"session_end:0:0": "enabled = false"})
    assert presence().untrusted == "Stop" and "SessionEnd" in presence().disabled
