"""Gemini CLI's, OpenCode's, Copilot CLI's and Cursor's settings."""

import json
import subprocess
import tomllib
from pathlib import Path

import pytest

from codemem.agents import doctor
from codemem.agents.connectors import agent_named
from codemem.agents.setup import files, json_text
from codemem.agents.setup.servers import READ_ONLY_TOOLS
from tests.checkout.repos import Repo
from tests.cli.driving import codemem, write

SETTINGS = {
    "gemini": ".gemini/settings.json",
    "opencode": ".config/opencode/opencode.jsonc",
    "copilot": ".copilot/mcp-config.json",
    "cursor": ".cursor/hooks.json",
}
COMMENTED = """// Modèle
{
\t"version": 1, /* "codemem" is not here yet */
\t"hooks": {"stop": [{"command": "say done"},], "AfterAgent": [ // Mine
\t]},
\t"mcpServers": {
\t\t// "old": {"url": "http://example.com"},
\t},
\t"mcp": {"other": {"command": ["other"]} // The last
\t},
}
"""
each_agent = pytest.mark.parametrize("agent", SETTINGS)


def succeeds(*arguments):
    result = codemem(*arguments)
    assert result.exit_code == 0, result.stderr
    return result.stdout


def load(name):
    return json_text.parse(json_text.strict((Path.home() / name).read_text("utf-8-sig")))


def save(name, data):
    return write(Path.home() / name, json.dumps(data))


def snapshot(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def examined(agent):
    return next(f"{check.status}: {check.detail}" for check in doctor._agents(None) if check.name == agent)


def install_missing_program(agent):
    files.apply(files.additions(agent_named(agent).parts(None), ["/gone away/codemem"]), private=True)


@each_agent
@pytest.mark.parametrize("text", [None, COMMENTED, "\ufeff" + COMMENTED.replace("\n", "\r\n")])
def test_uninstall_restores_the_bytes(agent, text):
    if text:
        write(Path.home() / SETTINGS[agent], "").write_bytes(text.encode())
    before = snapshot(Path.home())
    succeeds("install", agent)
    assert examined(agent).startswith("ok") and "already" in succeeds("install", agent)
    succeeds("uninstall", agent)
    assert snapshot(Path.home()) == before and examined(agent).startswith("absent")


@each_agent
def test_a_project_is_set_up_in_its_own_folder_alone(agent, tmp_path, monkeypatch):
    monkeypatch.chdir(root := Repo.init(tmp_path / "cart").path)
    succeeds("install", agent, "--project")
    assert len(list(root.iterdir())) == 2 and not snapshot(Path.home())
    succeeds("uninstall", agent, "--project")
    assert [each.name for each in root.iterdir()] == [".git"]


@pytest.mark.parametrize(
    ("agent", "variable", "name"),
    [
        ("gemini", "GEMINI_CLI_HOME", ".gemini/policies/codemem.toml"),
        ("copilot", "COPILOT_HOME", "hooks/codemem.json"),
        ("opencode", "XDG_CONFIG_HOME", "opencode/plugins/codemem.js"),
        ("opencode", "OPENCODE_CONFIG_DIR", "opencode.json"),
    ],
)
def test_the_agents_home_variable_is_followed(agent, variable, name, tmp_path, monkeypatch):
    monkeypatch.setenv(variable, str(tmp_path))
    succeeds("install", agent)
    assert (tmp_path / name).is_file() and not snapshot(Path.home())


@each_agent
def test_a_program_that_has_moved_is_found_and_mended(agent):
    succeeds("install", agent)
    fresh = snapshot(Path.home())
    install_missing_program(agent)
    assert examined(agent).startswith("fault") and "/gone away/codemem" in examined(agent)
    succeeds("install", agent)
    assert snapshot(Path.home()) == fresh


def test_a_missing_program_gives_gemini_no_text_and_copilot_no_failure():
    for agent in ("gemini", "copilot"):
        install_missing_program(agent)
    gemini = load(SETTINGS["gemini"])["hooks"]["BeforeAgent"][0]["hooks"][0]["command"]
    copilot = load(".copilot/hooks/codemem.json")["hooks"]["preToolUse"][0]["bash"]
    first, second = (subprocess.run(["bash", "-c", each], capture_output=True) for each in (gemini, copilot))
    assert (first.stdout, first.stderr, second.stdout, second.returncode) == (b"", b"", b"", 0)


@pytest.mark.parametrize("agent", ["gemini", "copilot", "cursor"])
def test_hooks_for_powershell_are_known_again(agent, monkeypatch):
    monkeypatch.setattr(f"codemem.agents.connectors.{agent}_settings.shell_here", lambda shell: shell)
    install_missing_program(agent)
    assert any(b"& '/gone away/codemem' hook" in text for text in snapshot(Path.home()).values())
    assert not files.additions(agent_named(agent).parts(None), ["/gone away/codemem"])
    succeeds("uninstall", agent)
    assert not snapshot(Path.home())


@pytest.mark.parametrize(
    ("agent", "name", "setting"),
    [
        ("gemini", ".gemini/settings.json", {"hooksConfig": {"enabled": False}}),
        ("gemini", ".gemini/settings.json", {"hooksConfig": {"disabled": ["codemem"]}}),
        ("gemini", ".gemini/settings.json", {"mcp": {"allowed": ["other"]}}),
        ("gemini", ".gemini/settings.json", {"mcp": {"excluded": ["codemem"]}}),
        ("gemini", ".gemini/mcp-server-enablement.json", {"codemem": {"enabled": False}}),
        ("copilot", ".copilot/settings.json", {"disableAllHooks": True}),
        ("copilot", ".copilot/settings.json", {"disabledMcpServers": ["codemem"]}),
        ("opencode", SETTINGS["opencode"], {"mcp": {"codemem": {"command": [], "enabled": False}}}),
    ],
)
def test_doctor_names_the_file_that_switches_codemem_off(agent, name, setting):
    path = save(name, setting)
    succeeds("install", agent)
    assert examined(agent).startswith("warning") and str(path) in examined(agent)


def test_doctor_finds_a_plugin_that_is_outdated_or_gone():
    succeeds("install", "opencode")
    plugin = Path.home() / ".config/opencode/plugins/codemem.js"
    plugin.write_text(plugin.read_text().replace("15_000", "5_000"))
    assert "outdated" in examined("opencode")
    plugin.unlink()
    assert examined("opencode").startswith(f"fault: half set up: {plugin}")


def test_anothers_file_of_the_same_name_is_left_alone():
    plugin = write(Path.home() / ".config/opencode/plugins/codemem.js", "// Mine\n")
    assert "was not written by codemem" in codemem("install", "opencode").stderr
    succeeds("uninstall", "opencode")
    assert snapshot(Path.home()) == {plugin: b"// Mine\n"}


def test_opencodes_server_is_found_after_another_settings_file_has_come():
    succeeds("install", "opencode")
    later = save(SETTINGS["opencode"], {"theme": "dark"})
    succeeds("uninstall", "opencode")
    assert list(snapshot(Path.home())) == [later]


def test_the_settings_file_that_opencode_makes_at_its_first_start_stays():
    save(SETTINGS["opencode"], {"$schema": "https://opencode.ai/config.json"})
    before = snapshot(Path.home())
    succeeds("install", "opencode")
    succeeds("uninstall", "opencode")
    assert snapshot(Path.home()) == before


def test_opencodes_server_keeps_whose_memory_it_is():
    save(SETTINGS["opencode"], {"mcp": {"codemem": {"command": ["codemem", "mcp", "--user", "team"]}}})
    succeeds("install", "opencode")
    assert load(SETTINGS["opencode"])["mcp"]["codemem"]["command"][-3:] == ["mcp", "--user", "team"]


def test_only_the_tools_that_read_are_approved():
    save(SETTINGS["opencode"], {"permission": {"*": "ask"}})
    save(".cursor/permissions.json", {"mcpAllowlist": ["other:*"]})
    for agent in SETTINGS:
        succeeds("install", agent)
    [rule] = tomllib.loads((Path.home() / ".gemini/policies/codemem.toml").read_text())["rule"]
    assert rule["toolName"] == [f"mcp_codemem_{tool}" for tool in READ_ONLY_TOOLS]
    assert list(load(SETTINGS["opencode"])["permission"]) == ["*", *(f"codemem_{t}" for t in READ_ONLY_TOOLS)]
    assert load(".cursor/permissions.json")["mcpAllowlist"][1:] == [f"codemem:{t}" for t in READ_ONLY_TOOLS]


@pytest.mark.parametrize(
    ("agent", "name", "setting"),
    [
        ("opencode", SETTINGS["opencode"], {"permission": "ask"}),
        ("opencode", SETTINGS["opencode"], {"permission": {"codemem_*": "deny"}}),
        ("cursor", ".cursor/permissions.json", {"terminalAllowlist": ["git"], "mcpAllowlist": None}),
    ],
)
def test_an_approval_never_overrides_the_users_own_rules(agent, name, setting):
    save(name, setting)
    succeeds("install", agent)
    assert setting.items() <= load(name).items()


def test_gemini_is_told_to_pass_on_the_key():
    succeeds("install", "gemini")
    assert load(SETTINGS["gemini"])["mcpServers"]["codemem"]["env"]["CODEMEM_API_KEY"] == "${CODEMEM_API_KEY}"


def test_cursors_server_from_the_first_release_is_no_fault():
    succeeds("install", "cursor")
    (Path.home() / SETTINGS["cursor"]).unlink()
    assert examined("cursor").startswith("warning: an older codemem")


def test_a_remote_server_of_the_same_name_is_left_alone():
    path = save(".cursor/mcp.json", {"mcpServers": {"codemem": {"url": "https://example.com/mcp"}}})
    before = path.read_bytes()
    refused = codemem("install", "cursor")
    assert refused.exit_code == 1 and "remote server" in refused.stderr
    succeeds("uninstall", "cursor")
    assert path.read_bytes() == before


def test_what_the_user_has_switched_off_or_denied_stays_so():
    save(SETTINGS["opencode"], {"mcp": {"codemem": {"enabled": False}}, "permission": {"*": "deny"}})
    succeeds("install", "opencode")
    settings = load(SETTINGS["opencode"])
    assert (settings["mcp"]["codemem"]["enabled"], settings["permission"]) == (False, {"*": "deny"})

    text = '[mcp_servers.codemem]\ncommand = "codemem"\ndefault_tools_approval_mode = "prompt"\n'
    path = write(agent_named("codex").home() / "config.toml", text)
    succeeds("install", "codex")
    assert "tools" not in tomllib.loads(path.read_text())["mcp_servers"]["codemem"]
