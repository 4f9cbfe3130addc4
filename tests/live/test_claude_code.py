from tests.live.scenario import remembers_a_fix


def test_a_fix_reaches_the_next_session(world):
    world.codemem("install", "claude-code")
    remembers_a_fix(world, "claude-code")
