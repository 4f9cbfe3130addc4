import json
import shutil

import pytest

from tests.agents.first_release import install_as_first_release
from tests.live.model.responses import DIRECT_MODEL
from tests.live.model.steps import AwaitTools, Edit, Mcp, Read, Run, Say, Tool
from tests.live.scenario import (
    BROKEN,
    FILES,
    FIX,
    LATER_TASK,
    SOURCE,
    TASK,
    TEST,
    WRONG,
    assert_card,
    memories,
    remembers_a_fix,
)
from tests.live.world import World, text_of

RULE = "Always keep prices in whole cents."
PROTOS = "ModuleNotFoundError: No module named 'shop_protos' goes away after `make protos`."
LOOK, ERRAND = "Have a look", "Run an errand"
WRONG_COMMAND = Run("pytest -q tests/test_pricing.py")


@pytest.fixture(scope="module", params=["claude-code", "codex"])
def agent(request):
    return request.param


@pytest.fixture(scope="module")
def after_a_fix(agent, agents, tmp_path_factory):
    """The first session has made the fix, after a wrong command and a wrong edit. The bug is back since."""
    world = World(tmp_path_factory.mktemp(agent), agents)
    world.commit(FILES)
    world.codemem("install", agent)
    world.play(agent, TASK, [WRONG_COMMAND, *FIX])
    world.codemem("remember", "--always", RULE)
    world.codemem("remember", PROTOS)
    shutil.copytree(world.home / "memory", world.folder / "learned")
    return world


@pytest.fixture
def learned(after_a_fix):
    """As the first session left its memory, whatever other tests have played since."""
    world = after_a_fix
    world.run("git", "restore", ".")
    shutil.rmtree(world.home / "memory")
    shutil.copytree(world.folder / "learned", world.home / "memory")
    return world


def delegating(agent, prompt, inherited="all"):
    """A subagent of Codex begins with its parent's turns, and so with its briefing, unless told not to."""
    if agent == "claude-code":
        return [Tool("Agent", {"description": "Help", "prompt": prompt, "run_in_background": False})]
    task = {"task_name": "helper", "message": prompt, "fork_turns": inherited}
    return [
        Tool("spawn_agent", task, "collaboration"),
        Tool("wait_agent", {"timeout_ms": 200_000}, "collaboration"),
    ]


def said(played):
    """For each request, what codemem had told the model by then."""
    return [memories(text_of(request)) for request in played.requests]


def test_a_fix_reaches_the_next_session(world, agent):
    world.codemem("install", agent)
    remembers_a_fix(world, agent)


def test_a_session_begins_with_the_briefing_and_no_card(learned, agent):
    [start] = said(learned.play(agent, LOOK))
    assert RULE in start and "`search`" in start and "round(" not in start


@pytest.mark.parametrize("touch", [Read(SOURCE), Edit(SOURCE, BROKEN, WRONG)], ids=["read", "edit"])
def test_the_first_touch_of_a_file_brings_its_lines_once(learned, agent, touch):
    if agent == "claude-code" and isinstance(touch, Edit):
        touch = Tool("Write", {"file_path": str(learned.repo / SOURCE), "content": "x = 1\n"})
        (learned.repo / SOURCE).unlink()  # It would have to read the file first.
    played = learned.play(agent, LOOK, [touch, Read(SOURCE)])
    start, touched, _ = said(played)
    assert "Did not work" not in start and "Did not work" in touched and "```" not in touched
    assert text_of(played.requests[-1]).count(f"earlier work on {SOURCE}") == 1


def test_a_command_that_is_known_to_fail_comes_with_its_cure(learned, agent):
    start, after = said(learned.play(agent, LOOK, [Run(f"{WRONG_COMMAND.command} >/dev/null 2>&1 || true")]))
    assert "this command" not in start
    assert "python -m pytest" in after.partition("this command")[2], after


def test_a_failing_test_brings_the_card(learned, agent):
    options = ["--model", DIRECT_MODEL] if agent == "codex" else []
    assert_card(text_of(learned.play(agent, LOOK, [TEST], options=options).requests[-1]))


def test_a_missing_module_counts_as_a_failure_without_an_exit_code(learned, agent):
    start, after = said(learned.play(agent, LOOK, [Run("python -c 'import shop_protos' 2>&1 | cat")]))
    assert "make protos" not in start and "make protos" in after


def test_a_subagent_is_briefed(learned, agent):
    played = learned.play(
        agent, LOOK, delegating(agent, ERRAND, "none"), scenes={ERRAND: [Run("echo $((6 * 7))th")]}
    )
    [own] = [text for text in map(text_of, played.requests) if "42th" in text]
    assert RULE in memories(own) and own.count(RULE) == 1


def test_after_compaction_the_briefing_and_the_card_come_again(learned, agent):
    if agent == "codex":
        # Each answer of the model counts as 110 tokens, so it compacts after every tool call.
        options = ["--config", "model_auto_compact_token_limit=100"]
        played = learned.play(agent, LATER_TASK, [Run("true"), Say("Summary"), Say("Seen.")], options=options)
        assert_card(text_of(played.requests[0]))
        assert RULE in said(played)[-1] and "round(" not in said(played)[-1]
        resume = ["resume", "--last"]
    else:
        resume = ["--continue"]
        assert_card(learned.play(agent, LATER_TASK).heard)
        learned.play(agent, "/compact", options=resume)
    again = learned.play(agent, LATER_TASK, options=resume).requests[-1]
    assert_card(text_of(again))
    assert text_of(again).count(RULE) == 1 and text_of(again).count("Past fix") == 1


def test_a_subagents_fix_is_remembered(world, agent):
    world.codemem("install", agent)
    world.play(agent, LOOK, [*delegating(agent, TASK), Say("It is fixed.")], scenes={TASK: FIX})
    assert_card(world.play(agent, LATER_TASK).heard)


def test_the_notice_is_for_the_person_and_not_the_model(learned, agent):
    if agent == "codex":
        played = learned.play(agent, LATER_TASK)
        # `codex exec` prints no notices, but says when it does not accept a hook's output.
        assert "UserPromptSubmit Completed" in played.screen and "Failed" not in played.screen
    else:
        played = learned.play(agent, LATER_TASK, options=["--output-format", "stream-json", "--verbose"])
        assert "UserPromptSubmit says: codemem: recalled" in played.screen
    assert "codemem: recalled" not in played.heard


def test_only_the_tools_that_read_are_approved(learned, agent):
    card = json.loads(learned.codemem("search", "--json", TASK))["data"][0]["id"]
    reads = [
        Mcp("search", {"query": TASK}),
        Mcp("brief"),
        Mcp("history", {"path": SOURCE}),
        Mcp("show", {"id": card}),
    ]
    # Otherwise Codex goes by the tools' own hints, and the test would prove nothing.
    strict = ["--config", 'mcp_servers.codemem.default_tools_approval_mode="prompt"'] * (agent == "codex")
    steps = [AwaitTools(), *reads, Mcp("remember", {"text": "Zebras are striped."})]
    played = learned.play(agent, LOOK, steps, options=strict)
    answers = [text_of(each.get("input") or each["messages"]) for each in played.requests[-6:]]
    search, brief, history, show, remember = map(str.removeprefix, answers[1:], answers)
    assert "round(" in search and RULE in brief and card[:8] in history and "round(" in show
    assert "Remembered as" not in remember and "Zebras" not in learned.codemem("search", "striped zebras")


def test_the_first_releases_settings_work_and_can_be_upgraded(world, agent):
    install_as_first_release(agent, world.home / (".codex" if agent == "codex" else ".claude"))
    remembers_a_fix(world, agent)
    assert "an older codemem" in world.codemem("doctor")
    world.codemem("install", agent)
    assert "an older codemem" not in world.codemem("doctor")
    assert f"earlier work on {SOURCE}" in world.play(agent, LOOK, [Read(SOURCE)]).heard
