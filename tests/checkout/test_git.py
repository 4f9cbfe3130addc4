import os
import time

import pytest

from codemem.plumbing.git import Git, GitError
from codemem.replay.tasks.repository import git


def test_a_command_that_takes_too_long_is_stopped(tmp_path):
    os.mkfifo(tmp_path / "never-written")
    start = time.monotonic()
    with pytest.raises(GitError, match="timed out"):
        Git(tmp_path).run("config", "--file", "never-written", "--list", timeout=0.2)
    assert time.monotonic() - start < 30


def test_a_missing_git_is_a_git_error(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(GitError, match="git version failed"):
        Git(tmp_path).run("version")


def test_settings_in_the_environment_reach_a_checkout_but_not_replay(tmp_path, monkeypatch):
    monkeypatch.setenv("GIT_CONFIG_COUNT", "1")
    monkeypatch.setenv("GIT_CONFIG_KEY_0", "mine.first")
    monkeypatch.setenv("GIT_CONFIG_VALUE_0", "1")
    monkeypatch.setenv("GIT_CONFIG_PARAMETERS", "'mine.second=2'")
    assert Git(tmp_path).lines("config", "--get-regexp", "^mine") == ["mine.first 1", "mine.second 2"]
    assert "mine." not in git(tmp_path, "config", "--list")
