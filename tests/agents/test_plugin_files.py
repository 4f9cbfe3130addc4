"""The Claude Code plugin is written by hand, and must do what `codemem install claude-code` does."""

import json
import re
from importlib.metadata import version
from pathlib import Path

from codemem.agents.connectors import agent_named
from codemem.agents.mcp.catalog import Catalog
from codemem.agents.mcp.scope import Scope
from codemem.agents.mcp.tools import Tools

ROOT = Path(__file__).parents[2]
PLUGIN = ROOT / json.loads((ROOT / ".claude-plugin/marketplace.json").read_text())["plugins"][0]["source"]


def load(name):
    return json.loads((PLUGIN / name).read_text())


def installed():
    data = {}
    for part in agent_named("claude-code").parts(None):
        part.add(data, ["codemem"])
    return data


def test_it_has_the_connectors_hooks_and_server_and_the_packages_version():
    wanted = installed()
    for [group] in wanted["hooks"].values():
        [handler] = group["hooks"]
        handler["command"] = f"if command -v codemem >/dev/null; then {handler['command']}; fi"
    assert {event: groups[:1] for event, groups in load("hooks/hooks.json")["hooks"].items()} == wanted[
        "hooks"
    ]
    assert load(".mcp.json")["mcpServers"] == wanted["mcpServers"]
    assert load(".claude-plugin/plugin.json")["version"] == version("codemem-swe")


def test_it_and_the_connector_approve_exactly_the_tools_that_read():
    listing = Catalog(Tools(Scope(None, None))).listing()
    reading = [tool["name"] for tool in listing if tool["annotations"]["readOnlyHint"]]
    matcher = load("hooks/hooks.json")["hooks"]["PreToolUse"][1]["matcher"]
    names = (tool["name"] for tool in listing)
    assert [name for name in names if re.search(matcher, f"mcp__plugin_codemem_codemem__{name}")] == reading
    assert installed()["permissions"]["allow"] == [f"mcp__codemem__{name}" for name in reading]


def test_no_slash_command_runs_a_shell():
    texts = [path.read_text() for path in PLUGIN.glob("commands/*.md")]
    assert len(texts) == 2 and not any(re.search(r"!`|```!|Bash", text) for text in texts)
