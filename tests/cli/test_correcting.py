"""feedback and forget, a repository's settings, and a team's server."""

import pytest

from tests.cli.driving import DIFF, FIXED, USER, answer, codemem, commit, git, transcript, write
from tests.histories import TASK, patch
from tests.servers import free_port, serving
from tests.stores import home, stored_text


def test_feedback_moves_the_score_and_forget_outlasts_another_ingest(repo):
    answer("ingest", ".")
    before = answer("search", TASK)["data"][0]
    assert "Marked" in codemem("feedback", before["id"][:8], "misleading").stdout
    assert answer("search", TASK)["data"][0]["score"] < before["score"]
    assert answer("forget", before["id"]) == {"success": True, "forgotten": 1}
    answer("ingest", ".")
    assert before["id"] not in [item["id"] for item in answer("search", TASK, "--min-score", 0)["data"]]
    assert answer("forget", "--all")["forgotten"] == 1
    assert answer("status")["episodes"] == 0


@pytest.mark.parametrize("arguments", [[], ["abc", "--all"], ["--session", ""]])
def test_forget_needs_exactly_one_target(repo, arguments):
    assert codemem("forget", *arguments).exit_code == 2


@pytest.mark.parametrize("command", [["ingest", "."], ["ingest", "-"], ["remember", "Deploy on Tuesdays"]])
def test_a_repository_that_is_switched_off_stores_nothing(repo, command):
    git(repo, "config", "codemem.enabled", "no")
    result = codemem(*command, stdin=DIFF)
    assert (result.exit_code, "switched off" in result.stderr) == (1, True)
    assert list(home().iterdir()) == []


def test_an_excluded_path_reaches_the_disk_from_no_source(repo):
    git(repo, "config", "--add", "codemem.exclude", "vault/")
    commit(repo, "Raise the margin", {"vault/rates.py": "MARGIN = 'fortyone'\n"})
    commit(repo, "Use the margin", {"vault/rates.py": "MARGIN = 'fortytwo'\n", "cart/tax.py": "VAT = 20\n"})
    diff = write(repo.parent / "a.diff", patch("vault/rates.py", "a", "fortythree") + DIFF)
    session = write(
        repo.parent / "s.jsonl", transcript("s", "Explain this line:\nvault/rates.py:1:fortyfour")
    )
    answer("ingest", ".", diff, session)
    answer("remember", "The margin is private.\nvault/rates.py has fortyfive")
    text = stored_text()
    assert "forty" not in text and "Raise the margin" not in text
    assert "VAT = 20" in text and "Explain this line" in text
    assert len(answer("history", "cart/pricing.py")["data"]) == 2


def test_with_a_url_the_server_stores_and_freshness_is_local(repo, tmp_path, monkeypatch):
    with serving(tmp_path / "team", CODEMEM_API_KEY="k") as server:
        monkeypatch.setenv("CODEMEM_URL", str(server.client.base_url))
        assert "401" in codemem("status").stderr
        monkeypatch.setenv("CODEMEM_API_KEY", "k")
        assert answer("ingest", ".")["stored"] == answer("ingest", ".")["known"] == 2
        assert answer("search", TASK)["data"][0]["freshness"] == "current"
        write(repo / "cart/pricing.py", FIXED.replace("round(", "int("))
        assert answer("search", TASK)["data"][0]["freshness"] == "changed"
        assert server.post("/search", {"user_id": USER, "query": TASK}, {"X-Api-Key": "k"}).json()["data"]
    assert list(home().iterdir()) == []


def test_a_server_that_is_down_is_named(repo, monkeypatch):
    monkeypatch.setenv("CODEMEM_URL", url := f"http://127.0.0.1:{free_port()}")
    result = codemem("search", TASK)
    assert (result.exit_code, url in result.stderr) == (1, True)


def test_a_commit_is_forgotten_by_the_short_hash_that_its_card_shows(repo):
    answer("ingest", ".")
    shown = codemem("search", TASK).stdout.splitlines()[0].split()[-1]
    too_short = codemem("forget", "--session", shown[:-1])
    assert (too_short.stdout, "has no memories of" in too_short.stderr) == ("Forgot 0 episodes.\n", True)
    result = codemem("forget", "--session", shown)
    assert (result.stdout, "codemem purge" in result.stderr) == ("Forgot 1 episode.\n", True)
    assert answer("status")["episodes"] == 1


def test_a_session_is_forgotten_by_its_whole_name_only(repo):
    answer("ingest", "-", stdin=transcript("release-week", "The gRPC stubs are stale, why?"))
    name = answer("search", "stale gRPC stubs", "--min-score", 0)["data"][0]["session_id"]
    assert answer("forget", "--session", name[:-1])["forgotten"] == 0
    assert answer("forget", "--session", name)["forgotten"] == 1
