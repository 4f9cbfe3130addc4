import json

import pytest

from tests.live import moments
from tests.live.model.steps import Tool
from tests.live.scenario import SOURCE


def delegate(prompt):
    return Tool("task", {"subagent_type": "general", "description": "Help", "prompt": prompt})


def as_if_once_online(folder):
    """Before it loads any plugin, OpenCode installs a package there, or tries to for 70 seconds."""
    (folder / "node_modules").mkdir(parents=True)
    lock = {"packages": {"": {"dependencies": {"@opencode-ai/plugin": "*"}}}}
    (folder / "package-lock.json").write_text(json.dumps(lock))


@pytest.fixture
def folder(world):
    as_if_once_online(found := world.home / ".config/opencode")
    return found


def test_memory_comes_at_each_moment_and_uninstall_leaves_nothing(world, folder):
    path = folder / "opencode.json"
    settings = {"$schema": "https://opencode.ai/config.json"} | json.loads(path.read_text())
    settings["permission"] = {"*": "ask", "read": "allow", "task": "allow"} | settings["permission"]
    path.write_text(before := json.dumps(settings, indent=2).removesuffix("\n}") + ", // Mine\n}\n")
    played = moments.speaks_at_each_moment(world, "opencode", delegate)
    assert "records of this command" in moments.said(played)[3]
    world.codemem("uninstall", "opencode")
    assert path.read_text() == before and not moments.settings(world, folder)


def test_a_projects_plugin_keeps_a_subagents_fix(world, folder):
    as_if_once_online(world.repo / ".opencode")
    world.codemem("install", "opencode", "--project")
    moments.keeps_a_subagents_fix(world, "opencode", delegate)
    world.codemem("uninstall", "opencode", "--project")
    assert world.run("git", "status", "--short") == f" M {SOURCE}\n"


def test_a_missing_codemem_breaks_nothing(world, folder):
    moments.goes_on_without_codemem(world, "opencode", folder)
