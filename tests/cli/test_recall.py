"""search, history, show, remember and status."""

import os
import subprocess
import sys

import pytest

from tests.cli.driving import COMMAND, USER, answer, codemem, on_terminal
from tests.histories import RIGHT, TASK

NOTE = "Run make protos before the café tests"


@pytest.fixture
def ingested(repo):
    answer("ingest", ".")
    return repo


@pytest.mark.parametrize("command", ["search x", "history x", "show x", "remember x", "status", "ingest ."])
def test_outside_a_repository_a_user_is_needed(outside, command):
    result = codemem(*command.split())
    assert (result.exit_code, result.stdout) == (1, "")
    assert "--repo DIR or --user USER" in result.stderr


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["status", "--repo", "."], "not in a git repository"),
        (["status", "--user", " "], "must not be blank"),
        (["search", "-", "--user", "ann"], "QUERY is empty"),
        (["search", "x", "--min-score", "nan", "--user", "ann"], "--min-score"),
        (["remember", " ", "--user", "ann"], "TEXT is empty"),
        (["history", ":total", "--user", "ann"], "PATH is empty"),
        (["show", "ffff", "--user", "ann"], "ffff"),
    ],
)
def test_bad_input_is_refused_with_its_cause(outside, arguments, cause):
    result = codemem(*arguments)
    assert result.exit_code != 0
    assert cause in result.stderr


@pytest.mark.usefixtures("ingested")
def test_search_prints_each_card_whole_under_its_id():
    [item] = answer("search", TASK, "-k", 1)["data"]
    heading, card = codemem("search", *TASK.split(), "-k", 1).stdout.split("\n", 1)
    assert item["id"] in heading
    assert card == f"{item['content']}\n"
    assert f"+{RIGHT}\n" in card
    assert "\nSignals: " in codemem("search", TASK, "--explain").stdout


@pytest.mark.usefixtures("repo")
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-be", "utf-32", "cp1252"])
def test_standard_input_is_read_in_the_usual_encodings(encoding):
    stdin = f"{NOTE}\r\n".encode(encoding)
    item = answer("remember", "-", stdin=stdin)
    assert NOTE in item["content"]
    assert [found["id"] for found in answer("search", "-", stdin=stdin)["data"]] == [item["id"]]


@pytest.mark.usefixtures("repo")
def test_empty_results_say_what_to_do_next():
    for command in (["search", TASK], ["history", "a.py"], ["status"]):
        assert "`codemem ingest" in codemem(*command).stderr
    codemem("remember", NOTE)
    result = codemem("search", "thumbnails come out sideways")
    assert (result.exit_code, result.stdout, "--min-score" in result.stderr) == (0, "", True)
    assert answer("search", "thumbnails come out sideways") == {"data": []}


def test_history_takes_a_place_as_people_write_it(ingested, monkeypatch):
    monkeypatch.chdir(ingested / "cart")
    whole = answer("history", "cart/pricing.py")
    assert [TASK in item["content"] for item in whole["data"]].count(True) == 1
    for place in ("pricing.py", "./pricing.py", "cart\\pricing.py", ingested / "cart/pricing.py"):
        assert answer("history", place) == whole
    for place in ("pricing.py:Pricer.total", "pricing.py::Pricer::total"):
        assert any(TASK in item["content"] for item in answer("history", place)["data"])
    assert "Try the whole file" in codemem("history", "pricing.py:absent").stderr
    assert "Changes with:\n  cart/checkout.py (" in codemem("history", "pricing.py").stdout


@pytest.mark.usefixtures("repo")
def test_a_note_is_shown_by_the_start_of_its_id_to_its_user_only():
    printed = codemem("remember", *NOTE.split()).stdout
    [item] = answer("search", NOTE)["data"]
    assert printed == f"Remembered as {item['id']} for {USER}.\n"
    assert NOTE in codemem("show", item["id"][:6]).stdout
    assert answer("show", item["id"])["id"] == item["id"]
    assert codemem("show", item["id"], "--user", "bob").exit_code == 1


@pytest.mark.usefixtures("ingested")
def test_status_counts_what_is_stored():
    codemem("remember", NOTE)
    lines = codemem("status").stdout.split("\n")
    assert lines[:2] == [f"User      {USER}", "Sources   2 commits, 1 session or note"]
    assert lines[2].startswith("Episodes  3 (")


@pytest.mark.usefixtures("ingested")
def test_diffs_are_coloured_on_a_terminal_only():
    assert f"\x1b[32m+{RIGHT}\x1b[0m" in on_terminal("search", TASK, COLUMNS="20")
    assert "\x1b" not in on_terminal("search", TASK, NO_COLOR="1")
    assert "\x1b" not in codemem("search", TASK).stdout


@pytest.mark.usefixtures("repo")
def test_stored_text_cannot_steer_the_terminal():
    item = answer("remember", "Keep [bold]this[/bold] :smile: \x1b]0;title\x07 \x9b2J \u202e as text")
    output = on_terminal("show", item["id"], NO_COLOR="1")
    assert "[bold]this[/bold] :smile:" in output
    assert not set(output) & set("\x1b\x07\x9b\u202e")


@pytest.mark.usefixtures("ingested")
def test_a_closed_pipe_and_a_narrow_encoding_are_quiet():
    reader, writer = os.pipe()
    os.close(reader)
    closed = subprocess.run([*COMMAND, "search", TASK], stdout=writer, stderr=subprocess.PIPE)
    os.close(writer)
    env = {**os.environ, "PYTHONIOENCODING": "cp1252"}
    narrow = subprocess.run([*COMMAND, "search", TASK], capture_output=True, env=env)
    assert (closed.stderr, narrow.stderr, RIGHT.encode() in narrow.stdout) == (b"", b"", True)


@pytest.mark.usefixtures("ingested")
def test_search_leaves_the_heavy_packages_unloaded():
    command = [sys.executable, "-X", "importtime", *COMMAND[1:], "search", TASK]
    result = subprocess.run(command, capture_output=True, text=True, check=True)
    loaded = {line.rpartition("|")[2].strip() for line in result.stderr.split("\n")}
    assert RIGHT in result.stdout
    assert not loaded & {"lancedb", "pyarrow", "fastapi", "rich", "httpx", "codemem.local.ingest"}
    assert "stamina" not in loaded
