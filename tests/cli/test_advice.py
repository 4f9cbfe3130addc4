"""What a new user is told after a natural mistake."""

import os
import pty
import subprocess

import pytest

from codemem.cli import main
from tests.cli.driving import COMMAND, USER, answer, codemem
from tests.histories import TASK


@pytest.mark.parametrize("group", [[], ["replay"]])
def test_no_summary_of_a_command_is_cut_short(group):
    summaries = codemem(*group, "-h").stdout.split("Commands:")[1]
    assert "history" in summaries and "..." not in summaries


@pytest.mark.parametrize("name", main.commands)
def test_every_command_has_help_under_both_flags(name):
    assert codemem(name, "-h").stdout == codemem(name, "--help").stdout != ""


def test_a_word_like_an_option_is_refused_with_a_way_that_works(repo):
    words = ("Run", "tox", "-e", "style")
    refused = codemem("remember", *words)
    assert (refused.exit_code, "remember -- " in refused.stderr) == (2, True)
    assert "search -- " in codemem("search", *words).stderr
    assert answer("status")["episodes"] == 0
    codemem("remember", "--", *words)
    assert "Run tox -e style" in codemem("search", "--min-score", 0, "--", *words).stdout


@pytest.mark.parametrize("command", [["forget"], ["feedback", "helpful"]])
def test_a_commit_given_for_an_id_is_explained(repo, command):
    answer("ingest", ".")
    result = codemem(command[0], answer("search", TASK)["data"][0]["session_id"], *command[1:])
    assert (result.exit_code, "not a commit's hash" in result.stderr) == (1, True)


@pytest.mark.parametrize("url", ["https://git.example/shop/cart", "git@git.example:shop/cart.git"])
def test_a_url_is_to_be_cloned_first(repo, url):
    result = codemem("ingest", url)
    assert (result.exit_code, "Clone the repository" in result.stderr) == (2, True)


def test_an_export_names_its_file_whether_it_is_written_or_not(repo):
    answer("remember", "Deploy on Tuesdays")
    assert codemem("export", "m.jsonl").stderr == f"Wrote 1 episode of {USER} to m.jsonl.\n"
    assert "cannot write the export to lost/m.jsonl: " in codemem("export", "lost/m.jsonl").stderr


def test_import_does_not_wait_for_a_file_to_be_typed(outside):
    ends = pty.openpty()
    try:
        result = subprocess.run([*COMMAND, "import"], stdin=ends[1], capture_output=True, timeout=30)
    finally:
        for end in ends:
            os.close(end)
    assert (result.returncode, b"Give a FILE" in result.stderr) == (2, True)


def test_history_is_replayed_in_the_repository_you_stand_in(repo, monkeypatch):
    named = answer("replay", "history", repo)
    monkeypatch.chdir(repo / "cart")
    assert answer("replay", "history") == named


def test_a_missing_git_is_named(repo, monkeypatch):
    monkeypatch.setenv("PATH", str(repo))
    assert "git is not on the PATH" in codemem("status").stderr
