"""Repositories that git will not open."""

import os

import pytest

from codemem.agents.mcp.scope import Scope
from codemem.checkout import Checkout
from codemem.errors import InvalidInput
from codemem.local.project import Project
from tests.checkout.repos import Repo
from tests.cli.driving import codemem


@pytest.fixture
def repo(tmp_path):
    made = Repo.init(tmp_path / "shop")
    made.commit({"cart/pricing.py": "RATE = 1\n"})
    return made


@pytest.mark.parametrize(
    ("name", "text", "words"),
    [
        ("cart/.git", "nonsense", "invalid gitfile format"),
        ("cart/.git", "gitdir: ../moved", "not a git repository: "),
        (".git/config", "[core", "bad config line"),
        (".git/config", "[core]\nrepositoryformatversion = 99", "found 99"),
        (".git/config", "[core]\nrepositoryformatversion = 1\n[extensions]\nwarp = 1", "found: warp"),
    ],
)
def test_gits_reason_reaches_every_front_end(repo, memory, monkeypatch, name, text, words):
    repo.write({name: text})
    monkeypatch.chdir(repo.path / "cart")
    monkeypatch.setenv("CLAUDE_PROJECT_DIR", str(Repo.init(repo.path.with_name("other")).path))
    assert Checkout.at(".") is None
    with pytest.raises(InvalidInput, match=words):
        memory.search(user_id="team", query="rate", checkout=".")
    with pytest.raises(InvalidInput, match=words):
        Scope(None, None).project()
    assert words in codemem("status").stderr
    assert Project.open("team", memory=memory).checkout is None


@pytest.mark.skipif(
    not hasattr(os, "geteuid") or os.geteuid() != 0, reason="Only root can give a folder away."
)
def test_another_users_repository_is_refused_with_a_remedy_that_works(repo, monkeypatch):
    os.chown(repo.path, 12345, 12345)
    monkeypatch.setenv("GIT_CONFIG_NOSYSTEM", "1")
    remedy = f"git config --global --add safe.directory {repo.path}"
    for command in (["status", "--repo", repo.path], ["replay", "history", repo.path]):
        complaint = codemem(*command).stderr
        assert "dubious ownership" in complaint and complaint.endswith(f"{remedy}\n")
    repo.git(*remedy.split()[1:])
    assert Checkout.open(repo.path).root == repo.path


def test_no_repository_is_no_refusal_in_any_language(tmp_path, monkeypatch):
    monkeypatch.setenv("LC_ALL", "C.UTF-8")
    monkeypatch.setenv("LANGUAGE", "de")
    assert Checkout.open(tmp_path) is None
    assert Checkout.open(tmp_path / "missing") is None
