"""Real hook processes, as an agent starts them."""

import json
import os
import re
import shutil
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

import pytest

from codemem.agents.connectors import agent_named
from codemem.agents.framing import PAST_WORK, framed
from codemem.agents.hook import worker
from codemem.agents.hook.log import recent_errors
from codemem.agents.hook.recall import worth_saying
from codemem.agents.hook.sessions import KEPT_SECONDS, Session, Sessions
from codemem.agents.hook.speaking import REPLY_BYTES
from codemem.agents.hook.telling import Listener
from codemem.errors import StoreError
from codemem.local.ingest import ingest
from codemem.local.project import Project
from tests.checkout.repos import Repo
from tests.servers import serving
from tests.sessions import (
    FAILED,
    NEW,
    PASSED,
    SOURCE,
    TASK,
    claude_code,
    claude_row,
    codex_middle,
    write,
)
from tests.stores import home, stored_text

pytestmark = pytest.mark.slow

RELATED = "Discounted baskets have a total that is a cent too high again"


@pytest.fixture
def repo(tmp_path):
    repo = Repo.init(tmp_path / "shop")
    repo.commit({"cart/pricing.py": SOURCE})
    return repo


@pytest.fixture
def project(repo):
    with Project.open(repo=repo.path) as opened:
        yield opened


@pytest.fixture
def team(tmp_path, monkeypatch):
    with serving(tmp_path / "server") as server:
        monkeypatch.setenv("CODEMEM_URL", str(server.client.base_url))
        yield


@pytest.fixture
def past(repo, project):
    """The session `s1` has fixed the totals."""
    ingest(project, [transcript(repo, "s1")])


def transcript(repo, session, *more):
    rows = [row | {"sessionId": session} for row in [*claude_code(str(repo.path)), *more]]
    return write(repo.path.parent / f"{session}.jsonl", rows)


def process(stdin, *arguments, python=(), **env):
    command = [sys.executable, *python, "-m", "codemem", "hook", *arguments]
    done = subprocess.run(command, input=stdin, capture_output=True, env=os.environ | env, timeout=60)
    assert done.returncode == 0, done.stderr
    return done


def payload(repo, event, session="s2", **fields):
    path = str(repo.path.parent / f"{session}.jsonl")
    common = {"hook_event_name": event, "session_id": session, "cwd": str(repo.path), "transcript_path": path}
    return json.dumps(common | fields).encode()


def hook(repo, event, session="s2", env=None, **fields):
    """The context that the hook adds."""
    done = process(payload(repo, event, session, **fields), **env or {})
    assert done.stderr == b""
    if not done.stdout:
        return ""
    reply = json.loads(done.stdout)["hookSpecificOutput"]
    assert reply["hookEventName"] == event
    return reply["additionalContext"]


def ask(repo, session="s2", prompt=RELATED, **env):
    return hook(repo, "UserPromptSubmit", session, env, prompt=prompt)


def shell(command, **fields):
    return {"tool_name": "Bash", "tool_input": {"command": command}, **fields}


def recalled(project, query, session):
    hits = worth_saying(query, False, project, Listener(Session(session, "", "")))
    return [hit.kept.session_id for hit in hits]


def workers(repo):
    found = []
    for path in Path("/proc").glob("[0-9]*/cmdline"):
        with suppress(OSError):
            if f"{worker.__name__}\0{repo.path}\0".encode() in path.read_bytes():
                found.append(path)
    return found


def wait_until(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def work(repo, pause=lambda _: None):
    problems = []
    worker.work(repo.checkout, problems.append, pause)
    return problems


needs_proc = pytest.mark.skipif(not Path("/proc/self").exists(), reason="finds processes in /proc")


@needs_proc
def test_two_agents_stop_at_once_and_all_their_work_reaches_the_teams_server(team, repo, project):
    start = repo.git("rev-parse", "HEAD")
    assert hook(repo, "SessionStart", "a", source="startup") == hook(repo, "SessionStart", "crashed") == ""
    repo.commit({"notes.txt": "HEAD has moved on"})
    paths = [
        transcript(repo, "a"),
        transcript(repo, "crashed"),
        write(repo.path.parent / "s1.jsonl", codex_middle(str(repo.path))),
    ]
    with ThreadPoolExecutor() as pool:
        assert not any(pool.map(lambda session: hook(repo, "Stop", session), ["a", "s1", "a"]))
    assert workers(repo)  # The hooks have returned, so it holds none of their pipes.
    wait_until(lambda: not workers(repo))

    assert ingest(project, paths).known == 3
    found = project.memory.search(query=TASK, user_id=project.user_id)["data"]
    [own] = [item for item in found if item["session_id"] == "a" and item["outcome"] == "passed"]
    assert start[:7] in project.memory.get(user_id=project.user_id, id=own["id"])["content"]
    assert f"+{NEW}" in ask(repo)
    assert not (home() / "store").exists()
    assert repo.git("status", "--porcelain", "--ignored") == ""
    assert recent_errors(home()) == []


def test_rows_that_come_after_the_stop_are_stored_but_not_the_cards_in_them(repo):
    echo = framed([{"id": "ab12", "content": "Past note\nNote: zebrafish"}])
    late = claude_row("user", f"{echo}\nAdd a flag for gift wrapping", str(repo.path), uuid="late")
    hook(repo, "SessionStart")
    transcript(repo, "s2")
    assert work(repo, pause=lambda _: transcript(repo, "s2", late)) == []
    assert "gift wrapping" in stored_text()
    assert "zebrafish" not in stored_text()


def test_a_task_brings_its_past_fix_once_even_from_parallel_hooks(repo, past):
    with ThreadPoolExecutor() as pool:
        [context] = filter(None, pool.map(lambda _: ask(repo), range(2)))
    assert PAST_WORK in context
    assert f"+{NEW}" in context
    assert ask(repo) == ""
    assert ask(repo, "s3") == context


@pytest.mark.parametrize(
    ("event", "fields"),
    [
        ("PostToolUseFailure", shell("pytest", error=f"Exit code 1\n{FAILED}")),
        ("PostToolUse", shell("pytest | tail", tool_response={"stdout": FAILED, "stderr": ""})),
        ("PostToolUse", shell("pytest", tool_response=FAILED, turn_id="t1", transcript_path=None)),
    ],
)
def test_a_failing_test_brings_its_past_fix(repo, past, event, fields):
    assert f"+{NEW}" in hook(repo, event, **fields)


def test_a_command_without_a_failure_loads_nothing_heavy(repo):
    for fields in (shell("pytest", tool_response=PASSED), shell("cat a.py", tool_response="raise KeyError")):
        done = process(payload(repo, "PostToolUse", **fields), python=("-X", "importtime"))
        loaded = set(re.findall(r"[\w.]+$", done.stderr.decode(), re.MULTILINE))
        assert "codemem.agents.hook.cues" in loaded
        assert not loaded & {"numpy", "codemem.checkout", "codemem.distill.outcome.runs"}
        assert "charset_normalizer" not in loaded
        assert done.stdout == b""
    assert list(home().iterdir()) == []


def test_an_unrelated_prompt_does_not_load_the_detector_of_encodings(repo, past):
    stdin = payload(repo, "UserPromptSubmit", prompt="Translate the welcome email into Portuguese, please")
    done = process(stdin, python=("-X", "importtime"))
    assert (done.stdout, b"charset_normalizer" in done.stderr) == (b"", False)


def test_it_is_more_reluctant_than_a_search(project, past):
    query = "Show the currency in baskets"
    assert project.memory.search(query=query, user_id=project.user_id)["data"]
    assert recalled(project, query, "s2") == []


def test_a_session_is_not_told_of_its_own_work(repo, project, past):
    assert recalled(project, RELATED, "s1") == []
    ingest(project, [transcript(repo, name) for name in ("s2", "s2-agent-7", "s2-agent-8")])
    assert recalled(project, RELATED, "s2") == ["s1"]


def test_a_reply_fits_every_agents_cap_in_any_script(repo, project):
    for number in range(5):
        project.remember(f"{TASK}, case {number}. " + "折扣之后再取整，" * 600)
    context = ask(repo, prompt=TASK)
    assert 1 <= context.count("[memory ") <= 3
    assert len(context.encode()) <= REPLY_BYTES


@pytest.mark.parametrize(
    ("stdin", "arguments", "cause"),
    [
        (b"\xff{secret", (), "not JSON"),
        (b'["secret"]', (), "no hook_event_name"),
        (b'{"hook_event_name": "Stop", "session_id": 7}', (), "no session_id"),
        (b"", ("--nonsense", "secret"), "no arguments"),
        (b"{}", ("--agent", "secret"), "--agent must be one of claude-code"),
    ],
)
def test_bad_input_is_logged_and_not_quoted(stdin, arguments, cause):
    assert process(stdin, *arguments).stdout == b""
    [line] = recent_errors(home())
    assert cause in line
    assert "secret" not in line


def test_an_unknown_event_and_an_interrupted_command_are_passed_over(repo):
    read = agent_named("claude-code").read
    assert read(json.loads(payload(repo, "Notification")), "Notification") is None
    interrupted = payload(repo, "PostToolUseFailure", **shell("pytest", error=FAILED, is_interrupt=True))
    assert read(json.loads(interrupted), "PostToolUseFailure").output == ""


def test_cursor_is_never_left_without_an_answer():
    assert process(b'{"cursor_version": "2", "hook_event_name": "preToolUse"}').stdout == b"{}\n"


def test_gits_own_reason_for_refusing_a_repository_is_logged(repo):
    assert ask(repo, GIT_CONFIG_COUNT="many") == ""
    assert "bogus count" in recent_errors(home())[-1]


def test_a_broken_store_is_logged_and_its_sessions_are_caught_up_on_later(repo, project):
    (home() / "format.json").write_text("{")
    assert ask(repo) == ""
    assert "UserPromptSubmit cannot read the store's format" in recent_errors(home())[-1]
    path = transcript(repo, "s2")
    with pytest.raises(StoreError):
        work(repo)
    (home() / "format.json").unlink()
    assert work(repo) == []
    assert ingest(project, [path]).known == 1


def test_a_bad_setting_or_home_blocks_nothing(repo):
    assert ask(repo, CODEMEM_MAX_CHARS="many") == ""
    assert "CODEMEM_MAX_CHARS must be" in recent_errors(home())[-1]
    assert ask(repo, CODEMEM_HOME=str(write(home() / "file", []))) == ""


def test_without_the_model_it_logs_that_and_goes_by_words(repo, past, tmp_path):
    assert f"+{NEW}" in ask(repo, HF_HOME=str(tmp_path / "empty"))
    assert "without embeddings" in recent_errors(home())[-1]
    assert not list(tmp_path.glob("empty/**/*.onnx"))


def test_a_hook_that_hangs_gives_up():
    script = "from codemem.agents.hook import run; run.DEADLINE_SECONDS = 0.1; run.run()"
    with subprocess.Popen([sys.executable, "-c", script], stdin=subprocess.PIPE) as waiting_for_input:
        assert waiting_for_input.wait(60) == 0
    assert "gave up after 0.1 seconds" in recent_errors(home())[-1]


def test_where_it_is_switched_off_or_outside_a_repository_nothing_happens(repo, tmp_path):
    transcript(repo, "s2")
    repo.git("config", "codemem.enabled", "false")
    assert ask(repo) == hook(repo, "Stop") == hook(repo, "Stop", cwd=str(tmp_path)) == ""
    assert list(home().iterdir()) == workers(repo) == []


def test_work_done_while_switched_off_is_not_caught_up_on(repo, project):
    hook(repo, "SessionStart")
    transcript(repo, "s2")
    repo.git("config", "codemem.enabled", "false")
    hook(repo, "Stop")
    repo.git("config", "codemem.enabled", "true")
    work(repo)
    assert project.memory.known(user_id=project.user_id) == {}


def test_subagents_and_removed_worktrees_are_ingested_without_excluded_paths(repo, project, tmp_path):
    repo.git("config", "codemem.exclude", "cart/")
    repo.git("worktree", "add", tmp_path / "side")
    hook(Repo(tmp_path / "side"), "SessionStart")
    shutil.rmtree(tmp_path / "side")
    transcript(repo, "s2")
    aside = [row | {"sessionId": "s2", "isSidechain": True} for row in claude_code(str(repo.path))]
    write(tmp_path / "s2" / "subagents" / "agent-7.jsonl", aside)
    assert work(repo) == []
    assert set(project.memory.known(user_id=project.user_id)) == {"s2", "s2-agent-7"}
    assert NEW not in stored_text()


def test_a_subagents_transcript_is_kept_beside_its_parents(repo, project):
    rows = codex_middle(str(repo.path))
    rows[0]["payload"]["id"] = "child"
    aside = write(repo.path.parent / "rollout-child.jsonl", rows)
    hook(repo, "SessionStart")
    quiet = shell("ls", tool_response="cart", turn_id="t1", agent_id="child", transcript_path=str(aside))
    hook(repo, "PostToolUse", **quiet)
    transcript(repo, "s2")
    hook(repo, "UserPromptSubmit", prompt="Thanks")
    assert work(repo) == []
    assert set(project.memory.known(user_id=project.user_id)) == {"s2", "child"}
    assert ask(repo) == ""


def test_a_session_that_the_first_release_noted_is_still_stored(repo, project):
    sessions, path = Sessions(home()), transcript(repo, "s2")
    sessions.update(Session("s2", "", ""), lambda session: session)
    [file] = home().glob("hooks/*.json")
    start = {"repo": "", "commit": "", "branch": "", "release": ""}
    old = {"id": "s2", "user_id": project.user_id, "root": str(repo.path), "start": start, "ingested": ""}
    file.write_text(json.dumps(old | {"transcript": str(path), "shown": ["ab12"]}))
    assert work(repo) == []
    assert set(project.memory.known(user_id=project.user_id)) == {"s2"}


def test_session_files_have_safe_names_and_old_ones_are_pruned():
    sessions = Sessions(home())
    sessions.update(Session("../old", "", ""), lambda session: session)
    [path] = home().glob("hooks/*.json")
    os.utime(path, (0, time.time() - KEPT_SECONDS - 1))
    sessions.update(Session("new", "", ""), lambda session: session)
    sessions.prune()
    assert sessions.get("../old") is None
    assert sessions.get("new")
