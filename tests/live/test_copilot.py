import json

from tests.live import moments
from tests.live.model.steps import Tool


def delegate(prompt):
    return Tool(
        "task", {"agent_type": "general-purpose", "name": "aide", "description": "Help", "prompt": prompt}
    )


def test_memory_comes_at_each_moment_and_uninstall_leaves_nothing(world):
    played = moments.speaks_at_each_moment(world, "copilot", delegate)
    assert "codemem: recalled" in played.screen
    assert "records of this command" in moments.said(played)[3]
    world.codemem("uninstall", "copilot")
    folder = world.home / ".copilot"
    assert not [*folder.glob("hooks/*"), *folder.glob("mcp-config.json")]


def test_a_projects_hooks_keep_a_subagents_fix_and_speak_once_beside_others(world):
    for arguments in (["claude-code", "--project"], ["copilot", "--project"]):
        world.codemem("install", *arguments)
    (world.home / ".copilot").mkdir(exist_ok=True)
    (world.home / ".copilot/config.json").write_text(json.dumps({"trustedFolders": [str(world.repo)]}))
    moments.keeps_a_subagents_fix(world, "copilot", delegate)
    world.codemem("install", "copilot")
    world.codemem("remember", "--always", moments.RULE)
    heard = world.play("copilot", moments.LATER_TASK).heard
    assert heard.count(moments.RULE) == heard.count("Past fix (") == 1


def test_a_missing_codemem_denies_nothing(world):
    moments.goes_on_without_codemem(world, "copilot", world.home / ".copilot")
