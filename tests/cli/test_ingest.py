import gzip
import json
import os
import re
import signal
import subprocess
import threading
from pathlib import Path

import pytest

from codemem.cli.progress import showing_progress
from codemem.local.ingest import Progress
from tests.cli.driving import COMMAND, DIFF, LOG, USER, answer, codemem, commit, git, transcript, write
from tests.histories import TASK, patch
from tests.servers import serving
from tests.sessions import claude_row, jsonl

QUESTION = "Why does the invoice service fail to import its messages?"
BROKEN = '{\n  "trajectory_format": "mini-swe-agent-1",\n  "messages": [\n    {"role": "user", "content": "Fi'


def counts(*arguments, stdin=None):
    summary = answer("ingest", *arguments, stdin=stdin)
    return summary["stored"], summary["known"], summary["skipped"]


def test_a_repository_gives_its_commits_and_then_only_new_ones(repo):
    write(repo / "fix.diff", DIFF)
    first = codemem("ingest", ".")
    assert first.stdout == f"{USER}: 2 stored (2 episodes), 0 already known, 0 skipped.\n"
    assert first.stderr.startswith("Reading . (")
    (repo / "fix.diff").unlink()
    commit(repo, "Fix the rate of checkouts", {"cart/checkout.py": "RATE = 3\n"})
    assert counts(".") == (1, 2, 0)


def test_a_reverted_commit_is_counted_once(repo):
    git(repo, "revert", "--no-edit", "HEAD")
    assert [counts("."), counts(".")] == [(2, 0, 1), (0, 2, 1)]


def test_since_and_limit_choose_the_newest_commits(repo):
    git(repo, "tag", "v1", "HEAD~")
    commit(repo, "Fix the rate of checkouts", {"cart/checkout.py": "RATE = 3\n"})
    assert counts(".", "--since", "2999-01-01") == (0, 0, 0)
    assert counts(".", "--since", "v1", "--limit", 1) == (1, 0, 0)
    assert answer("log")["data"][0]["title"] == "Fix the rate of checkouts"
    assert counts(".", "--since", "v1") == (1, 1, 0)
    assert counts(".", "--since", "2 weeks ago") == (1, 2, 0)


@pytest.mark.usefixtures("repo")
@pytest.mark.parametrize(
    ("arguments", "complaint"),
    [
        ((".", "--since", "v9"), "neither a tag nor a time"),
        ((".", "--since", ""), "not blank"),
        ((".", "--limit", 0), "--limit"),
        (("--agents", "--limit", 5), "no PATH is a repository"),
    ],
)
def test_a_since_or_limit_that_cannot_hold_is_an_error(arguments, complaint):
    result = codemem("ingest", *arguments)
    assert (bool(result.exit_code), complaint in result.stderr) == (True, True)
    assert answer("status")["episodes"] == 0


@pytest.mark.parametrize(("seconds", "said"), [(0.0, "5 s"), (41.0, "45 s"), (130.0, "3 min")])
def test_the_time_left_is_rounded_up(capsys, seconds, said):
    with showing_progress() as show:
        show(Progress(".", 1200, 5000, "commits", seconds))
    assert capsys.readouterr().err == f"Reading . (1,200/5,000 commits, about {said} left)\n"


def test_clones_worktrees_and_subfolders_share_a_memory(repo, outside, monkeypatch):
    codemem("ingest", ".")
    git(repo, "worktree", "add", outside / "tree")
    git(outside, "clone", "--bare", "cart", "bare.git")
    assert counts("--repo", outside / "tree", outside / "bare.git") == (0, 2, 0)
    monkeypatch.chdir(repo / "cart")
    assert answer("status")["commits"] == 2


def test_from_outside_the_ingested_repository_is_the_user(repo, outside, monkeypatch):
    monkeypatch.chdir(outside)
    assert f"Using the memory of {USER}" in codemem("ingest", "cart").stderr
    assert answer("status", "--user", USER)["commits"] == 2


def test_an_empty_repository_is_no_error(outside):
    git(outside, "init", "new")
    assert counts("new", "--user", "ann") == (0, 0, 0)


def test_a_subfolder_of_a_repository_points_to_its_root(repo):
    assert f"`codemem ingest {repo}`" in codemem("ingest", "cart").stderr


def test_a_folder_is_walked_and_each_skip_has_its_reason(repo, outside):
    write(outside / "old/deep/one.jsonl", transcript("one", QUESTION))
    write(outside / "old/.cache/two.jsonl", transcript("two", QUESTION))
    write(outside / "old/node_modules/three.jsonl", transcript("three", QUESTION))
    write(outside / "old/notes.txt", "Buy milk.\n")
    git(outside, "clone", "cart", "old/clone")
    (outside / "old/loop").symlink_to(outside / "old")
    write(outside / "old/blank", "")
    (outside / "old/logo.png").write_bytes(bytes(range(256)))
    os.mkfifo(outside / "old/pipe")
    summary = answer("ingest", outside / "old")
    assert summary["stored"] == 3
    assert {Path(name).name: reason for reason, [name] in summary["skipped_by_reason"].items()} == {
        ".cache": "hidden folder",
        "loop": "link to a folder",
        "node_modules": "folder of dependencies",
        "notes.txt": "not a transcript, a diff or a test log"
        " (if it is a log, its runner may be unknown: try JUnit XML)",
        "blank": "an empty file",
        "logo.png": "a binary file",
        "pipe": "not a regular file",
    }
    assert "1 skipped, hidden folder: " in codemem("ingest", outside / "old").stdout


def test_bad_files_are_named_and_the_others_are_stored(outside):
    write(outside / "notes.txt", "Buy milk.\n")
    write(outside / "runs/cut.traj.json", BROKEN)
    write(outside / "runs/good.jsonl", transcript("good", QUESTION))
    result = codemem("ingest", "missing.jsonl", "notes.txt", "runs", "--user", "ann", "--json")
    summary = json.loads(result.stdout)
    assert (result.exit_code, summary["stored"]) == (1, 1)
    assert [error["name"] for error in summary["errors"]] == [
        "missing.jsonl",
        "notes.txt",
        "runs/cut.traj.json",
    ]
    assert "Error: missing.jsonl: No such file" in result.stderr
    assert "Error: runs/cut.traj.json: broken JSON" in result.stderr


def test_a_transcript_that_breaks_halfway_is_an_error_and_can_be_mended(repo, outside):
    text = transcript("s", *(f"{QUESTION} Take {number}." for number in range(200))).encode()
    packed = gzip.compress(text)
    path = outside / "s.jsonl.gz"
    path.write_bytes(packed[:-8] + bytes(8))  # Only the checksum, at the very end, is wrong.
    result = codemem("ingest", path, ".")
    assert (result.exit_code, result.stderr.count(f"Error: {path}: broken compressed data")) == (1, 1)
    path.write_bytes(packed)
    codemem("ingest", path)
    assert counts(path, ".") == (0, 3, 0)


def test_a_pipe_is_read_like_a_file(repo, outside):
    os.mkfifo(outside / "pipe")
    threading.Thread(target=write, args=(outside / "pipe", DIFF), daemon=True).start()
    assert counts(outside / "pipe") == (1, 0, 0)


def test_a_grown_transcript_adds_only_its_new_part(repo, outside):
    path = write(outside / "s.jsonl", transcript("s", QUESTION))
    assert [counts(path), counts(path)] == [(1, 0, 0), (0, 1, 0)]
    write(path, transcript("s", QUESTION, "Thumbnails of portrait photos come out sideways, please look"))
    assert counts(path) == (1, 0, 0)
    assert answer("status")["sources"] == 1
    assert answer("search", "thumbnails of portrait photos come out sideways")["data"]


@pytest.mark.usefixtures("repo")
def test_standard_input_is_a_file_in_any_encoding():
    text = transcript("s", QUESTION)
    assert counts("-", stdin=text) == (1, 0, 0)
    assert counts("-", stdin=text.replace("\n", "\r\n").encode("utf-16")) == (0, 1, 0)
    assert "Error: standard input: " in codemem("ingest", "-", stdin="").stderr


def test_a_diff_and_a_log_named_together_are_one_episode(repo, outside):
    log = write(outside / "after.log", LOG)
    assert counts("-", log, "--task", TASK, stdin=DIFF) == (1, 0, 0)
    assert counts("-", log, "--task", TASK, stdin=DIFF) == (0, 1, 0)
    [item] = answer("search", TASK)["data"]
    assert (item["outcome"], item["locations"][0]["path"]) == ("passed", "cart/pricing.py")


@pytest.mark.parametrize(("task", "stored"), [("", 2), (TASK, 1)])
def test_diffs_in_a_folder_stand_alone_unless_a_task_joins_them(repo, outside, task, stored):
    write(outside / "diffs/a.diff", DIFF)
    write(outside / "diffs/b.diff", patch("auth/login.py", "    tries = 1", "    tries = 3"))
    assert counts(outside / "diffs", "--task", task) == (stored, 0, 0)


@pytest.mark.usefixtures("repo")
def test_a_task_without_a_diff_or_log_is_an_error():
    result = codemem("ingest", ".", "--task", TASK)
    assert (result.exit_code, "Error: --task: no diff or test log" in result.stderr) == (1, True)


def test_a_folder_of_openhands_events_is_one_session(repo, outside):
    for number in range(12):
        source, text = ("agent", f"Looked at proto {number}.") if number else ("user", QUESTION)
        event = {"id": number, "source": source, "action": "message", "args": {"content": text}}
        write(outside / f"sessions/abc/events/{number}.json", json.dumps(event))
    assert [counts(outside / "sessions"), counts(outside / "sessions")] == [(1, 0, 0), (0, 1, 0)]
    assert "Looked at proto 11." in answer("search", QUESTION)["data"][0]["content"]


def test_agents_finds_this_repositorys_transcripts_only(repo, outside):
    for name, cwd in {"ours": repo, "theirs": outside / "other"}.items():
        folder = Path(os.environ["CLAUDE_CONFIG_DIR"], "projects", re.sub(r"[^A-Za-z0-9]", "-", str(cwd)))
        write(folder / f"{name}.jsonl", transcript(name, QUESTION, cwd=cwd))
    assert counts("--agents") == (1, 0, 0)
    assert "ours" in answer("search", QUESTION)["data"][0]["session_id"]


@pytest.mark.usefixtures("outside")
def test_ingest_needs_a_path_and_agents_needs_a_repository():
    assert codemem("ingest", "--user", "ann").exit_code == 2
    assert "--repo DIR" in codemem("ingest", "--agents", "--user", "ann").stderr


@pytest.mark.usefixtures("repo")
def test_ctrl_c_is_quiet():
    pipes = {"stdin": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen([*COMMAND, "ingest", "-"], **pipes) as process:
        assert process.stderr.readline().startswith(b"Reading standard input")
        process.send_signal(signal.SIGINT)
        # Python sees a signal that comes just before a read only when that read ends, so the input is closed.
        assert (process.communicate(timeout=60)[1], process.returncode) == (b"", 130)


@pytest.mark.usefixtures("repo")
def test_a_running_server_and_the_commands_see_each_others_writes():
    with serving(os.environ["CODEMEM_HOME"]) as server:
        messages = [{"role": "user", "content": "Run make protos before the tests."}]
        server.post("/add", {"user_id": USER, "session_id": "s", "request_id": "r", "messages": messages})
        codemem("ingest", ".")
        for query in (TASK, "make protos before the tests"):
            served = server.post("/search", {"user_id": USER, "query": query, "top_k": 10}).json()
            printed = answer("search", query)
            assert printed["data"][0]["id"] == served["data"][0]["id"]
            assert (printed.keys(), printed["data"][0].keys()) == (served.keys(), served["data"][0].keys())


def test_code_and_manuals_that_quote_a_log_count_only_when_named(repo, outside):
    write(outside / "found" / "test_report.py", f'SAMPLE = """\n{LOG}"""\n')
    manual = write(outside / "found" / "guide.md", f"You will see:\n\n{LOG}")
    write(outside / "found" / "run.txt", LOG)
    assert counts(outside / "found") == (1, 0, 2)
    assert counts(manual) == (1, 0, 0)


def test_a_session_of_greetings_is_skipped_until_it_has_a_task(repo, outside):
    rows = [claude_row("user", "Hi, how are you doing?"), claude_row("assistant", "Well. What shall we do?")]
    path = write(outside / "talk.jsonl", jsonl(rows))
    assert answer("ingest", path)["skipped_by_reason"] == {"nothing to remember": ["s1"]}
    write(path, jsonl([*rows, claude_row("user", f"Hi, {TASK}")]))
    assert counts(path) == (1, 0, 0)
