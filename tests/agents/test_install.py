import json
import os
import shutil
import subprocess
import sys
import sysconfig
import tomllib
from pathlib import Path

import pytest

from codemem.agents.connectors import NAMES, agent_named
from codemem.agents.setup import files
from codemem.agents.setup.program import own_program
from codemem.cli.install import install
from codemem.errors import InvalidInput
from tests.agents.first_release import install_as_first_release
from tests.checkout.repos import Repo
from tests.cli.driving import codemem, write

AGENTS = ("claude-code", "codex")
THEIRS = {"type": "command", "command": "notify-send 'fertig ✓'"}
SETTINGS = {
    "zeta": [1, 2.5],
    "hooks": {"Stop": [{"hooks": [THEIRS]}], "PreToolUse": [{"matcher": "Edit", "hooks": [THEIRS]}]},
    "mcpServers": {"other": {"command": "другой"}},
    "permissions": {"allow": ["Bash(ls)"]},
    "alpha": {},
}
CONFIG = """# Modèle
model = 'large'   # aligned

[mcp_servers.other]
command = "other"

# About profiles
[profiles.fast]
effort = "low"
# The end
"""
LAYOUTS = {
    "two spaces": lambda text: text,
    "tabs": lambda text: text.replace("  ", "\t"),
    "windows": lambda text: "\ufeff" + text.replace("\n", "\r\n"),
    "no last newline": str.rstrip,
    "one line": lambda text: json.dumps(json.loads(text), separators=(",", ":")) if text[0] == "{" else text,
}


def paths(agent, root=None):
    return list(dict.fromkeys(part.path for part in agent_named(agent).parts(root)))


def snapshot():
    homes = Path.home().parent
    return {path: path.read_bytes() for path in homes.rglob("*") if path.is_file()}


def load(path):
    return (tomllib if path.suffix == ".toml" else json).loads(path.read_text("utf-8-sig"))


def fill(agent, layout=str):
    for path in paths(agent):
        text = CONFIG if path.suffix == ".toml" else json.dumps(SETTINGS, indent=2, ensure_ascii=False) + "\n"
        write(path, "").write_bytes(layout(text).encode())
    return snapshot()


def succeeds(*arguments):
    result = codemem(*arguments)
    assert result.exit_code == 0, result.stderr
    return result.stdout


def our_hooks(path):
    return [
        (event, group.get("matcher"))
        for event, groups in load(path)["hooks"].items()
        for group in groups
        for handler in group["hooks"]
        if "codemem hook --agent " in handler["command"]
    ]


def test_the_command_offers_every_agent():
    assert list(install.params[0].type.choices) == list(NAMES)


@pytest.mark.parametrize("moved", [True, False])
def test_claude_code_gets_hooks_and_the_server(moved, monkeypatch):
    folder = Path(os.environ["CLAUDE_CONFIG_DIR"]) if moved else Path.home() / ".claude"
    if not moved:
        monkeypatch.delenv("CLAUDE_CONFIG_DIR")
    succeeds("install", "claude-code")
    assert our_hooks(folder / "settings.json") == [
        ("SessionStart", None),
        ("SubagentStart", None),
        ("UserPromptSubmit", None),
        ("PreToolUse", "Bash|PowerShell"),
        ("PostToolUse", "Bash|PowerShell|Read|Edit|MultiEdit|Write|NotebookEdit"),
        ("PostToolUseFailure", "Bash|PowerShell"),
        ("Stop", None),
        ("SessionEnd", None),
    ]
    servers = (folder if moved else Path.home()) / ".claude.json"
    server = load(servers)["mcpServers"]["codemem"]
    assert (server["type"], server["args"], servers.stat().st_mode & 0o777) == ("stdio", ["mcp"], 0o600)
    assert subprocess.check_output([server["command"], "--version"], env={"PATH": ""}).startswith(b"codemem")


def test_codex_is_forwarded_the_variables_and_never_given_their_values(monkeypatch):
    monkeypatch.setenv("CODEMEM_API_KEY", "not-for-settings")
    output = succeeds("install", "codex")
    home = Path(os.environ["CODEX_HOME"])
    assert ("PostToolUse", "Bash|apply_patch") in our_hooks(home / "hooks.json")
    forwarded = load(home / "config.toml")["mcp_servers"]["codemem"]["env_vars"]
    assert {"CODEMEM_HOME", "CODEMEM_URL", "CODEMEM_API_KEY"} <= set(forwarded)
    assert "/hooks" in output and "not-for-settings" not in f"{output}{snapshot()}"


@pytest.mark.parametrize(("line", "wait"), [("", 10_001), ("mcp_optional_startup_grace_ms = 0\n", 0)])
def test_codex_waits_for_the_server_unless_the_user_has_said_how_long(line, wait):
    config = write(paths("codex")[1], before := f"#:schema config.json\n{line}{CONFIG}")
    succeeds("install", "codex")
    assert load(config)["mcp_optional_startup_grace_ms"] == wait and config.read_text().startswith("#:schema")
    succeeds("uninstall", "codex")
    assert config.read_text() == before


def test_the_tools_that_read_are_approved_unless_the_user_has_said_otherwise():
    write(paths("codex")[1], '[mcp_servers.codemem]\ncommand = "x"\ntools.show.approval_mode = "prompt"\n')
    for agent in AGENTS:
        succeeds("install", agent)
    rules = load(paths("claude-code")[0])["permissions"]["allow"]
    assert rules == [f"mcp__codemem__{tool}" for tool in ("search", "brief", "history", "show")]
    tools = load(paths("codex")[1])["mcp_servers"]["codemem"]["tools"]
    modes = {tool: each["approval_mode"] for tool, each in tools.items()}
    assert modes == {"search": "approve", "brief": "approve", "history": "approve", "show": "prompt"}


@pytest.fixture
def only_git(tmp_path, monkeypatch):
    """On the PATH, which is returned."""
    (folder := tmp_path / "bin").mkdir()
    (folder / "git").symlink_to(shutil.which("git"))
    monkeypatch.setenv("PATH", str(folder))
    return folder


def test_without_a_name_every_agent_with_a_program_or_a_folder_is_connected(only_git):
    write(only_git / "gemini", "").chmod(0o755)
    output = succeeds("install")
    assert "Not found: opencode, copilot, cursor." in output and output.count("codemem doctor") == 1
    assert all(paths(agent)[0].exists() == (agent in (*AGENTS, "gemini")) for agent in NAMES)
    succeeds("install", "cursor")
    succeeds("uninstall")
    assert not snapshot() and "not in any" in succeeds("uninstall")


def test_finding_no_agent_is_an_error(only_git):
    for agent in AGENTS:
        agent_named(agent).home().rmdir()
    result = codemem("install")
    assert result.exit_code == 1 and "No agent was found" in result.stderr


@pytest.mark.parametrize("command", ["install", "uninstall"])
def test_one_agents_bad_file_does_not_stop_the_others(command, only_git):
    if command == "uninstall":
        succeeds("install")
    bad = write(paths("claude-code")[1], "{")
    result = codemem(command)
    assert result.exit_code == 1 and f"{bad} is not valid JSON" in result.stderr
    assert paths("codex")[0].exists() == (command == "install") != paths("claude-code")[0].exists()


def test_the_plugin_is_neither_doubled_unasked_nor_removed(only_git):
    settings = write(paths("claude-code")[0], before := '{"enabledPlugins": {"codemem@team": true}}')
    assert "by the plugin codemem@team" in succeeds("install") and settings.read_text() == before
    assert "`claude plugin uninstall codemem@team`" in succeeds("uninstall", "claude-code")


@pytest.mark.parametrize("agent", AGENTS)
def test_an_upgrade_from_the_first_release_gives_the_hooks_of_a_new_install(agent):
    succeeds("install", agent)
    fresh = load(paths(agent)[0])
    succeeds("uninstall", agent)
    install_as_first_release(agent, agent_named(agent).home())
    succeeds("install", agent)
    assert load(paths(agent)[0]) == fresh
    succeeds("uninstall", agent)
    assert not snapshot()


def test_cursor_passes_on_its_workspace():
    succeeds("install", "cursor")
    server = load(Path.home() / ".cursor/mcp.json")["mcpServers"]["codemem"]
    assert server["env"] == {"CODEMEM_REPO": "${workspaceFolder}"}


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("agent", AGENTS)
def test_install_only_adds_is_repeatable_and_is_undone_to_the_byte(agent, layout):
    before = fill(agent, LAYOUTS[layout])
    succeeds("install", agent)
    installed = snapshot()
    for path, content in installed.items():
        remaining = iter(content)
        assert content != before[path] and all(byte in remaining for byte in before[path])
        assert content.count(b"\r\n") == (content.count(b"\n") if layout == "windows" else 0)
        assert not (layout == "tabs" and path.suffix == ".json" and b"  " in content)
    assert "already" in succeeds("install", agent) and snapshot() == installed
    succeeds("uninstall", agent)
    assert "is not in" in succeeds("uninstall", agent) and snapshot() == before


@pytest.mark.parametrize(
    ("agent", "names"),
    [
        ("claude-code", {".claude/settings.json", ".mcp.json"}),
        ("codex", {".codex/hooks.json", ".codex/config.toml"}),
        ("cursor", {".cursor/mcp.json", ".cursor/hooks.json"}),
    ],
)
def test_a_repository_is_written_to_only_when_asked_and_left_as_it_was(agent, names, tmp_path, monkeypatch):
    repo = Repo.init(tmp_path / "cart")
    repo.commit({"src/a.py": ""})
    monkeypatch.chdir(repo.path / "src")
    succeeds("install", agent)
    assert not repo.git("status", "--short")
    succeeds("uninstall", agent)
    succeeds("install", agent, "--project")
    assert set(repo.git("ls-files", "--others", "--full-name").split()) == names and not snapshot()
    succeeds("uninstall", agent, "--project")
    assert {path.name for path in repo.path.iterdir()} == {".git", "src"}


def test_project_needs_a_repository(tmp_path, monkeypatch):
    monkeypatch.setenv("GIT_CEILING_DIRECTORIES", str(tmp_path.parent))
    monkeypatch.chdir(tmp_path)
    assert "needs a git repository" in codemem("install", "cursor", "--project").stderr
    (repo := Repo.init(tmp_path / "cart")).write({".git/config": "[core"})
    monkeypatch.chdir(repo.path)
    assert "bad config line" in codemem("install", "cursor", "--project").stderr


def test_a_dry_run_shows_only_what_changes_and_no_key():
    fill("claude-code")
    key = "sk-ant-api03-" + "aB3x" * 12
    write(paths("claude-code")[1], json.dumps({"theme": "dark", "primaryApiKey": key}, indent=2))
    before = snapshot()
    diff = succeeds("install", "claude-code", "--dry-run")
    assert '+    "SessionEnd": [' in diff and '+    "codemem": {' in diff
    assert not any(other in diff for other in ("zeta", "notify-send", "dark", key))
    assert snapshot() == before
    succeeds("install", "claude-code")
    installed = snapshot()
    assert '-    "SessionEnd": [' in succeeds("uninstall", "claude-code", "--dry-run")
    assert snapshot() == installed


def test_older_hooks_are_replaced_and_their_neighbours_stay():
    old = {"type": "command", "command": "CODEMEM_HOME='/a b' /gone/python -m codemem hook", "timeout": 1}
    direct = {"type": "command", "command": "/gone/codemem", "args": ["hook"]}
    hooks = {
        "Stop": [{"hooks": [old, THEIRS]}, {"hooks": [old]}],
        "PostToolUse": [{"matcher": "Edit", "hooks": [THEIRS, direct]}],
        "PreCompact": [{"hooks": [old]}],
    }
    settings = write(paths("claude-code")[0], json.dumps({"hooks": hooks}))
    succeeds("install", "claude-code")
    assert len(our_hooks(settings)) == 8 and "/gone" not in settings.read_text()
    [[ours, theirs]] = [group["hooks"] for group in load(settings)["hooks"]["Stop"]]
    assert ours["command"].startswith("CODEMEM_HOME='/a b' ") and ours["timeout"] > 1 and theirs == THEIRS
    succeeds("uninstall", "claude-code")
    left = {"Stop": [{"hooks": [THEIRS]}], "PostToolUse": [{"matcher": "Edit", "hooks": [THEIRS]}]}
    assert load(settings) == {"hooks": left}


def test_an_older_server_keeps_what_the_user_added_and_the_comments_after_it():
    older = (
        '[mcp_servers.codemem]\ncommand = "/gone"\nargs = ["mcp", "--user", "team"]\nenv_vars = ["MINE"]\n'
    )
    below = '\n[mcp_servers.codemem.env]\nCODEMEM_HOME = "/data"\n\n'
    config = write(paths("codex")[1], CONFIG.replace("# About", f"{older}{below}# About"))
    succeeds("install", "codex")
    server = load(config)["mcp_servers"]["codemem"]
    assert [server["command"], *server["args"]] == [*own_program(), "mcp", "--user", "team"]
    assert server["env"] == {"CODEMEM_HOME": "/data"} and server["env_vars"][:2] == ["MINE", "CODEMEM_HOME"]
    succeeds("uninstall", "codex")
    assert config.read_text() == CONFIG


@pytest.mark.parametrize(
    "text",
    [
        'mcp_servers = { other = { command = "x" } }\n',
        'mcp_servers.other.command = "x"\n',
        '[mcp_servers]\nother = { command = "x" }\n',
        "[mcp_servers]\n",
        'note = """\n[mcp_servers.codemem]\nx\n"""\n',
    ],
)
def test_other_spellings_of_toml(text):
    config = write(paths("codex")[1], text)
    succeeds("install", "codex")
    assert load(config)["mcp_servers"]["codemem"]["args"][-1] == "mcp"
    succeeds("uninstall", "codex")
    assert load(config) == tomllib.loads(text)


@pytest.mark.parametrize("command", ["install", "uninstall"])
@pytest.mark.parametrize(
    ("agent", "which", "content", "cause"),
    [
        ("claude-code", 1, b'{"a": 1,}', "not valid JSON"),
        ("claude-code", 1, b"[]", "JSON object"),
        ("claude-code", 1, b'{"mcpServers": []}', '"mcpServers"'),
        ("claude-code", 1, "{}".encode("utf-16"), "UTF-8"),
        ("claude-code", 0, b'{"hooks": {"Stop": {}}}', '"hooks.Stop"'),
        ("claude-code", 0, b'{"hooks": {"Stop": [{"hooks": "x"}]}}', '"hooks.Stop"'),
        ("claude-code", 0, b'{"permissions": {"allow": "*"}}', '"permissions.allow"'),
        ("codex", 0, b"{", "not valid JSON"),
        ("codex", 1, b"hooks.state = 1", '"state"'),
        ("codex", 1, b"model = ", "not valid TOML"),
        ("codex", 1, b"[[mcp_servers]]", '"mcp_servers"'),
    ],
)
def test_a_bad_file_is_refused_by_name_before_any_is_changed(command, agent, which, content, cause):
    if command == "uninstall":
        succeeds("install", agent)
    paths(agent)[which].write_bytes(content)
    before = snapshot()
    result = codemem(command, agent)
    assert result.exit_code == 1 and str(paths(agent)[which]) in result.stderr and cause in result.stderr
    assert snapshot() == before


def test_a_link_stays_a_link_and_its_file_keeps_its_mode(tmp_path):
    target, link = write(tmp_path / "dotfiles.json", "{}\n"), paths("claude-code")[0]
    target.chmod(0o640)
    link.symlink_to(target)
    succeeds("install", "claude-code")
    assert link.is_symlink() and our_hooks(target) and target.stat().st_mode & 0o777 == 0o640
    succeeds("uninstall", "claude-code")
    assert link.read_text() == "{}\n" and list(tmp_path.iterdir()) == [target]


def test_what_the_agent_wrote_meanwhile_is_not_overwritten():
    changes = files.additions(agent_named("claude-code").parts(None), ["codemem"])
    servers = write(paths("claude-code")[1], '{"numStartups": 2}')
    with pytest.raises(InvalidInput, match="has just written"):
        files.apply(changes, private=True)
    assert snapshot() == {servers: b'{"numStartups": 2}'}


def test_the_hook_runs_from_a_folder_with_spaces_and_quotes(tmp_path, monkeypatch):
    script = write(tmp_path / "it's my $venv" / "codemem", '#!/bin/sh\necho "ran $*"\n')
    script.chmod(0o755)
    monkeypatch.setattr(sysconfig, "get_path", lambda _: str(script.parent))
    succeeds("install", "codex")
    command = load(paths("codex")[0])["hooks"]["Stop"][0]["hooks"][0]["command"]
    assert subprocess.check_output(command, shell=True, env={"PATH": ""}) == b"ran hook --agent codex\n"
    succeeds("uninstall", "codex")
    assert not snapshot()


def test_without_a_script_python_runs_codemem_and_not_the_working_folders_modules(tmp_path, monkeypatch):
    monkeypatch.setattr(sysconfig, "get_path", lambda _: str(tmp_path))
    write(tmp_path / "click.py", "raise SystemExit(3)")
    program = own_program()
    assert program[0] == sys.executable
    assert subprocess.check_output([*program, "--version"], cwd=tmp_path).startswith(b"codemem")
