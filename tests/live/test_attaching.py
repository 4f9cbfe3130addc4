import pytest

from tests.live.model.steps import AwaitTools, Mcp, Say
from tests.live.programs import COMMANDS
from tests.live.scenario import FIX, LATER_TASK, TASK
from tests.live.test_opencode import as_if_once_online

WORDS = "Shipping was multiplied by the number of items."
# `remember` writes, so install does not approve it.
APPROVING = {
    "claude-code": ["--allowedTools", "mcp__codemem__remember", "--verbose"],
    "codex": ["-c", 'mcp_servers.codemem.tools.remember.approval_mode="approve"'],
}


@pytest.mark.parametrize("agent", COMMANDS)
def test_the_agents_own_cause_reaches_the_card(world, agent):
    as_if_once_online(world.home / ".config/opencode")
    world.codemem("install", agent)
    steps = [*FIX[:-1], AwaitTools(), Mcp("remember", {"text": WORDS, "attach": "cause"}), Say("Done.")]
    world.play(agent, TASK, steps, options=APPROVING.get(agent, ()))
    card = world.codemem("search", LATER_TASK)
    assert f'Root cause: "{WORDS}" (the agent\'s words)' in card and "Past fix (tests passed)" in card
    assert WORDS not in world.codemem("notes")
