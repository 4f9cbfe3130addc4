"""The repository as a marketplace of Claude Code, with codemem as its plugin."""

import json
import os
import sysconfig

import pytest

from tests.live.model.steps import AwaitTools, Mcp, Read, Run
from tests.live.programs import ROOT
from tests.live.scenario import SOURCE, TASK, assert_card, remembers_a_fix
from tests.live.world import text_of

AGENT = "claude-code"
VERBOSE = ["--output-format", "stream-json", "--verbose"]


def plugin(world, *arguments):
    return world.stage(["claude", "plugin", *map(str, arguments)]).screen


@pytest.fixture
def plugged(world):
    plugin(world, "marketplace", "add", ROOT)
    plugin(world, "install", "codemem@codemem")
    return world


def test_claude_code_finds_the_files_valid(world):
    for folder in (ROOT, ROOT / "plugins/claude-code"):
        assert "Validation passed" in plugin(world, "validate", "--strict", folder)


def test_a_fix_reaches_the_next_session_once_even_if_codemem_is_installed_too(plugged):
    assert not list((plugged.home / ".claude/plugins/cache").rglob("*.py"))
    assert "set up by the plugin codemem@codemem" in plugged.codemem("doctor")
    remembers_a_fix(plugged, AGENT)
    plugged.codemem("install", AGENT)
    assert "set up twice" in plugged.codemem("doctor")
    played = plugged.play(AGENT, TASK, [Read(SOURCE)], options=VERBOSE)
    assert_card(heard := text_of(played.requests[-1]))
    assert heard.count("Past fix") == heard.count("Project knowledge") == 1
    assert played.screen.count("UserPromptSubmit says: codemem") == 1


def test_the_slash_commands_work_unasked_and_their_arguments_stay_text(plugged):
    text = "Run make protos first, not $(touch a) or `touch b`; touch c"
    steps = [AwaitTools(), Mcp("remember", {"text": text})]
    played = plugged.play(AGENT, f"/codemem:remember {text} !`touch d`", scenes={"Text: Run make": steps})
    assert f"Text: {text}" in played.heard and "Remembered as" in played.heard

    steps = [
        AwaitTools(),
        Mcp("search", {"query": "protos"}),
        Mcp("remember", {"text": "Zebras are striped."}),
    ]
    played = plugged.play(AGENT, "/codemem:search protos", scenes={"Query: protos": steps})
    results = [text_of(each) for each in played.requests[-1]["messages"] if "tool_result" in json.dumps(each)]
    assert "Run make protos first" in results[-2] and "Remembered as" not in results[-1]
    assert plugged.run("git", "status", "--short") == ""


def test_without_the_command_the_person_is_told_once(plugged):
    folders = plugged.env["PATH"].split(os.pathsep)
    plugged.env["PATH"] = os.pathsep.join(each for each in folders if each != sysconfig.get_path("scripts"))
    played = plugged.play(AGENT, "Have a look", [Read(SOURCE), Run("true"), Run("false")], options=VERBOSE)
    assert sum("uv tool install" in line for line in played.screen.splitlines()) == 1
    assert "not found" not in played.screen and len(played.requests) == 4
