"""The rules that keep a memory tool from doing harm, each through the real commands."""

import json
import os
import subprocess
import sys

import pytest

from tests.cli.driving import COMMAND, FIXED, answer, codemem, git, transcript, write
from tests.histories import BUG, PRICING, RIGHT, TASK, assistant, edit, pricing_session, read, run, user
from tests.stores import home, stored_text

pytestmark = pytest.mark.slow

NO_NETWORK = """
import sys
def refuse(event, _):
    if event in ("socket.connect", "socket.getaddrinfo"):
        import os; os._exit(97)
sys.addaudithook(refuse)
from codemem.cli import main
main()
"""


def ingest(messages):
    return answer("ingest", "-", stdin=json.dumps(messages))


def test_no_process_outlives_a_command(repo):
    with subprocess.Popen([*COMMAND, "ingest", "."], start_new_session=True) as process:
        assert process.wait() == 0
    with pytest.raises(ProcessLookupError):
        os.killpg(process.pid, 0)


def test_remembering_and_recalling_call_no_llm_nor_any_other_host(repo, monkeypatch):
    monkeypatch.delenv("CODEMEM_EMBEDDER")
    answer("remember", "Fetch the model once")
    for arguments in (["ingest", "."], ["search", TASK]):
        done = subprocess.run([sys.executable, "-c", NO_NETWORK, *arguments], capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
    assert RIGHT in done.stdout and answer("status")["without_vectors"] == 0


def test_a_hook_exits_0_when_its_home_is_unusable(repo):
    event = {"hook_event_name": "UserPromptSubmit", "session_id": "s", "cwd": str(repo), "prompt": TASK}
    env = os.environ | {"CODEMEM_HOME": str(write(home() / "a-file", ""))}
    done = subprocess.run([*COMMAND, "hook"], input=json.dumps(event).encode(), env=env, capture_output=True)
    assert (done.returncode, done.stdout) == (0, b"")


def test_an_agent_s_claim_is_no_outcome(repo):
    claim = assistant("Fixed! All 12 tests pass.")
    ingest([user(TASK), *read("cart/pricing.py", PRICING), *edit("cart/pricing.py", BUG, RIGHT), claim])
    assert answer("search", TASK)["data"][0]["outcome"] == "unverified"


def test_a_stale_memory_says_so_and_can_be_forgotten(repo):
    ingest(pricing_session())
    write(repo / "cart/pricing.py", FIXED.partition("    def total")[0])
    [item] = answer("search", TASK)["data"]
    assert "gone since" in item["content"]
    answer("forget", item["id"])
    assert answer("search", TASK)["data"] == []


def test_nothing_is_written_in_the_repository(repo):
    def files():
        return {path: path.stat().st_mtime_ns for path in repo.rglob("*") if path.is_file()}

    before = files()
    for command in (["ingest", ".", "--agents"], ["search", TASK], ["remember", "Rest"], ["history", "cart"]):
        answer(*command)
    assert files() == before


def test_printed_cards_are_not_ingested_again(repo):
    ingest(pricing_session())
    printed = codemem("search", TASK).stdout
    ingest([user("What do we know of totals?"), *run(printed, "codemem search totals"), assistant("Little.")])
    found = answer("search", "AssertionError: 1099 != 1100")["data"]
    assert [item["outcome"] for item in found] == ["passed"]


def test_a_worktree_shares_the_repository_s_memory(repo, monkeypatch):
    ingest(pricing_session())
    git(repo, "worktree", "add", "../other")
    monkeypatch.chdir(repo.parent / "other")
    assert answer("search", TASK)["data"]


def test_skips_are_explained_and_exact_strings_are_found(repo):
    write(repo.parent / "logs/a.jsonl", transcript("a", "Deploying fails for build bld_7f3k9q2m"))
    write(repo.parent / "logs/b.csv", "a,b\n1,2\n")
    summary = answer("ingest", repo.parent / "logs")
    assert [name[-5:] for names in summary["skipped_by_reason"].values() for name in names] == ["b.csv"]
    assert answer("search", "bld_7f3k9q2m")["data"][0]["session_id"] == "a"


def test_a_credential_never_reaches_the_disk(repo):
    token = "ghp_" + "aB3dE5" * 6
    ingest([user("Pushing fails"), *run(f"remote: bad token {token}", "git push")])
    answer("remember", f"Push with {token}")
    assert "bad token" in stored_text() and token not in stored_text()
