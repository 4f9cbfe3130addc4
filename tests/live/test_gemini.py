from tests.live import moments
from tests.live.model.steps import Tool
from tests.live.scenario import CAUSE

ENDING = [Tool("complete_task", {"result": {"response": CAUSE}})]


def delegate(prompt):
    return Tool("invoke_agent", {"agent_name": "generalist", "prompt": prompt})


def test_memory_comes_at_each_moment_and_uninstall_leaves_nothing(world):
    path = world.home / ".gemini/settings.json"
    path.write_text(before := "// Mine\n" + path.read_text())
    played = moments.speaks_at_each_moment(world, "gemini", delegate)
    assert "codemem: recalled" in played.screen and "Policy file" not in played.screen
    world.codemem("uninstall", "gemini")
    assert path.read_text() == before and not moments.settings(world, world.home / ".gemini")


def test_a_projects_hooks_keep_a_subagents_fix(world):
    world.codemem("install", "gemini", "--project")
    moments.keeps_a_subagents_fix(world, "gemini", delegate, ENDING)


def test_a_missing_codemem_blocks_nothing(world):
    moments.goes_on_without_codemem(world, "gemini", world.home / ".gemini")
