"""The checks that Gemini CLI, OpenCode and Copilot CLI share, each in few runs of the program."""

import html
import json
from pathlib import Path

from tests.live.model.steps import Mcp, Read, Run, Say
from tests.live.programs import COMMANDS
from tests.live.scenario import (
    CAUSE,
    FIX,
    LATER_TASK,
    SOURCE,
    TASK,
    TEST,
    assert_card,
    memories,
)
from tests.live.world import text_of

RULE = "Always keep prices in whole cents."
LOOK, ERRAND = "Have a look", "Run an errand"
WRONG_COMMAND = Run("pytest -q tests/test_pricing.py")
_UNASKED = ("--yolo", "--allow-all-tools")


def said(played):
    """For each request with tools, what codemem had told the model by then. Gemini escapes brackets."""
    return [memories(html.unescape(text_of(each))) for each in played.requests if each.get("tools")]


def settings(world, *folders):
    """The files that name codemem."""
    files = (path for folder in folders for path in Path(folder).rglob("*") if path.is_file())
    return [
        path
        for path in files
        if "tmp" not in path.parts[len(world.home.parts) :] and b"codemem" in path.read_bytes()
    ]


def speaks_at_each_moment(world, agent, delegate):
    """`delegate` gives the step that hands a prompt to a subagent. Returns the last session."""
    world.codemem("install", agent)
    assert f"ok {agent}" in " ".join(world.codemem("doctor").split())
    world.play(agent, TASK, [WRONG_COMMAND, *FIX])
    world.codemem("remember", "--always", RULE)

    search = Mcp("search", {"query": "Pricer.total"})
    asking = [word for word in COMMANDS[agent] if word not in _UNASKED]
    later = world.stage([*asking, LATER_TASK], {LATER_TASK: [search, Say("It is the shipping.")]})
    assert_card(said(later)[0])
    assert said(later)[0].count(RULE) == 1
    assert "Did not work" in json.dumps(_last_message(later)), "the search was not approved"

    world.run("git", "restore", SOURCE)
    steps = [Read(SOURCE), TEST, WRONG_COMMAND, delegate(ERRAND), Say("Seen.")]
    played = world.play(agent, LOOK, steps, scenes={ERRAND: [Say("Nothing to do.")]})
    start, read, failed, _, subagent, *_ = said(played)
    assert RULE in start and "round(" not in start
    assert f"earlier work on {SOURCE}" in read and "Past fix (" not in read
    assert "Past fix (" in failed and CAUSE in failed
    assert RULE in subagent and "round(" not in subagent

    stored = world.codemem("export")
    assert LOOK in stored
    for echo in ("codemem-memory", "hook_context", "Additional guidance", "codemem found"):
        assert echo not in stored
    return played


def keeps_a_subagents_fix(world, agent, delegate, ending=()):
    world.play(
        agent, LOOK, [delegate(TASK), Say("It is fixed.")], scenes={TASK: [*FIX[:-1], *(ending or FIX[-1:])]}
    )
    found = world.codemem("search", LATER_TASK)
    assert "Did not work" in found and "round(" in found, found


def goes_on_without_codemem(world, agent, folder):
    world.codemem("install", agent)
    program = world.run("which", "codemem").strip()
    for path in settings(world, folder):
        path.write_text(path.read_text().replace(program, "/gone/codemem"))
    assert "/gone/codemem" in world.codemem("doctor", status=1)
    played = world.play(agent, LOOK, [Run("echo $((6 * 7))th"), Say("Seen.")])
    assert "42th" in text_of(_last_message(played))


def _last_message(played):
    last = [each for each in played.requests if each.get("tools")][-1]
    return (last.get("messages") or last["contents"])[-1]
