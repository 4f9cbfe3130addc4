"""Codex runs here as it does for a user: it skips the hooks that are not trusted."""

import json
import re
import sys
from pathlib import Path

import pytest

from tests.agents.first_release import install_as_first_release
from tests.live.model.steps import offers_tools
from tests.live.scenario import memories

RULE = "Always keep prices in whole cents."


def review(world, *trusted):
    """The hooks as Codex lists them, after trusting those whose command has one of these words."""
    shown = world.stage([sys.executable, str(Path(__file__).with_name("codex_review.py")), *trusted]).screen
    listing = json.loads(next(line for line in shown.splitlines() if line.startswith("{")))
    assert listing["warnings"] == listing["errors"] == []
    return listing["hooks"]


def add_own_hooks(world, path):
    settings = json.loads(path.read_text())
    for event, matcher in (("Stop", {}), ("PostToolUse", {"matcher": "Bash"})):
        handler = {"type": "command", "command": f"touch {world.folder}/mine-{event}"}
        settings["hooks"][event].append(matcher | {"hooks": [handler]})
    path.write_text(json.dumps(settings))


def trusting(world, scope):
    """Trusts the repository's folder, but no hook. Returns the flags for that scope."""
    with (world.home / ".codex/config.toml").open("a") as config:
        config.write(f'\n[projects."{world.repo}"]\ntrust_level = "trusted"\n')
    return ["--project"] * (scope == "project")


def session(world):
    """What codemem told the model, and whether the user's own Stop hook ran."""
    (mark := world.folder / "mine-Stop").unlink(missing_ok=True)
    return memories(world.stage(["codex", "exec", "Have a look"]).heard), mark.exists()


def verdict(world):
    checks = json.loads(world.codemem("doctor", "--json"))["checks"]
    [check] = [each for each in checks if each["name"].startswith("codex")]
    return f"{check['status']}: {check['detail']}"


@pytest.mark.parametrize("scope", ["user", "project"])
def test_doctor_agrees_with_codex_and_uninstall_keeps_the_users_hooks_trusted(world, scope):
    flags, config = trusting(world, scope), world.home / ".codex/config.toml"
    world.codemem("remember", "--always", RULE)
    world.codemem("install", "codex", *flags)
    add_own_hooks(world, (world.repo if flags else world.home) / ".codex/hooks.json")
    review(world, "mine-")
    assert session(world) == ("", True) and "not trusted" in verdict(world)

    review(world, "codemem")
    told, has_run = session(world)
    assert RULE in told and has_run and verdict(world).startswith("ok")

    world.codemem("uninstall", "codex", *flags)
    assert session(world) == ("", True)
    assert [hook["trustStatus"] for hook in review(world)] == ["trusted"] * 2
    assert config.read_text().count("trusted_hash") == 2


@pytest.mark.parametrize("scope", ["user", "project"])
def test_the_first_request_has_the_tools_of_a_slow_server(world, scope):
    world.codemem("install", "codex", *(flags := trusting(world, scope)))
    config = (world.repo if flags else world.home) / ".codex/config.toml"
    slow = 'command = "sh"\nargs = ["-c", "sleep 2; exec codemem mcp"]\n'
    config.write_text(re.sub(r"command = .*\nargs = .*\n", slow, config.read_text()))
    assert offers_tools(world.stage(["codex", "exec", "Have a look"]).requests[0])


def test_an_upgrade_keeps_the_users_hooks_trusted_and_grants_ours_nothing(world):
    install_as_first_release("codex", world.home / ".codex")
    add_own_hooks(world, world.home / ".codex/hooks.json")
    review(world, "mine-", "codemem")
    world.codemem("install", "codex")
    trusted = [hook["command"] for hook in review(world) if hook["trustStatus"] == "trusted"]
    assert [command.rpartition("/")[2] for command in trusted] == ["mine-PostToolUse", "mine-Stop"]
    assert "SessionStart" in verdict(world)
    review(world, "codemem")
    assert verdict(world).startswith("ok")
