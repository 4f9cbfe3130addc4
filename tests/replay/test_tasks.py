import json
import os
import shlex
import subprocess
import sys
import time
from pathlib import Path

import pytest

from codemem.replay.rates import Rate
from codemem.replay.tasks.fixtures import read_fixtures
from codemem.replay.tasks.leftovers import end_descendants
from codemem.replay.tasks.repository import Repository
from codemem.replay.tasks.sandbox import Subprocess
from tests.cli.driving import COMMAND, answer, codemem, write
from tests.engines import IMAGE
from tests.servers import serving
from tests.stores import home

pytestmark = pytest.mark.slow

ROOT = Path(__file__).parents[2]
ISSUE = "The greeting in greet.py says helo instead of hello"
HEAD = "diff --git a/greet.py b/greet.py\n--- a/greet.py\n+++ b/greet.py\n@@ -1,2 +1,2 @@\n def greeting():\n"
PYTHON = f"{shlex.quote(sys.executable)} -S -B"


def change(old, new):
    return f'{HEAD}-    return "{old}"\n+    return "{new}"\n'


def session(day, word, summary):
    turns = [
        ("user", ISSUE),
        ("assistant", change("helo", word)),
        ("assistant", '[tool_use Bash] {"command": "pytest"}'),
        ("user", f"[tool_result] {summary}"),
    ]
    messages = [{"role": role, "content": text} for role, text in turns]
    return json.dumps({"base": "1-start", "date": day, "messages": messages})


@pytest.fixture
def project(tmp_path, monkeypatch):
    monkeypatch.setenv("CODEMEM_EMBEDDER", "none")
    files = {
        "project.toml": f'name = "acme/greet"\ntest = "{PYTHON} check.py"\ntoolchain = "{PYTHON} -V"\n',
        "tree/greet.py": 'def greeting():\n    return "helo"\n',
        "history/1-start.patch": "Date: 2025-01-01\nTag: v1.0\n\nStart\n",
        "history/2-later.patch": f"Date: 2025-09-01\nTag: v2.0\n\nThe future\n\n{change('helo', 'hello')}",
        "sessions/right.json": session("2025-02-01", "hello", "== 1 passed in 0.1s =="),
        "sessions/wrong.json": session(
            "2025-03-01", "hallo", "FAILED t.py::t - assert 0\n== 1 failed in 0.1s =="
        ),
        "sessions/future.json": session("2025-08-01", "hullo", "== 1 passed in 0.1s =="),
        "tasks/typo/task.toml": 'kind = "place"\nbase = "1-start"\ndate = 2025-06-01\nrelevant = ["right"]\n'
        'evidence = ["greeting()"]\ncarries_over = true\n',
        "tasks/typo/issue.md": ISSUE,
        "tasks/typo/solution.patch": change("helo", "hello"),
        "tasks/typo/hidden/check.py": 'import greet\nassert greet.greeting() == "hello"\n',
    }
    for name, text in files.items():
        write(tmp_path / "greet" / name, text)
    return tmp_path / "greet"


def solved(report):
    return {name: (scores["solved"], scores["total"]) for name, scores in report["conditions"].items()}


def test_memory_solves_a_task_the_same_way_each_time_and_sees_no_future(project):
    report = answer("replay", "tasks", project.parent)
    assert solved(report) == {"none": (0, 1), "relevant": (1, 1), "noisy": (1, 1)}
    assert [report["conditions"][name]["evidence"]["delivered"] for name in ("none", "noisy")] == [0, 1]
    noisy = report["tasks"][0]["conditions"]["noisy"]
    assert noisy["sessions"] == 2 and "hallo" in str(noisy["cards"]) and "hullo" not in str(noisy["cards"])
    assert answer("replay", "tasks", project.parent) == report
    assert list(home().iterdir()) == []


def test_the_table_and_the_page_show_the_result(project, tmp_path):
    printed = codemem("replay", "tasks", project, "--report", tmp_path / "r.html").stdout
    assert "1/1 100% [21%–100%]" in printed and "nothing about an LLM" in printed
    assert "greet/typo" in (tmp_path / "r.html").read_text()


def test_a_real_agent_gets_the_issue_and_the_cards_but_not_the_tests_or_the_future(project):
    blind = 'test ! -e check.py && test "$(git log --all --format=%s)$(git tag)" = Startv1.0'
    told = 'grep -q helo "$CODEMEM_ISSUE_FILE" && grep -q "Past fix"'
    agent = f"{blind} && {told} && sed -i s/helo/hello/ greet.py"
    report = answer("replay", "tasks", project, "--agent", agent)
    assert solved(report) == {"none": (0, 1), "relevant": (1, 1), "noisy": (1, 1)}


def test_an_agent_cannot_pass_by_writing_the_tests(project, tmp_path):
    outside = write(tmp_path / "outside", "mine")
    report = answer("replay", "tasks", project, "--agent", f"ln -s {outside} check.py")
    assert (solved(report)["none"], outside.read_text()) == ((0, 1), "mine")


def test_an_agent_that_is_missing_is_an_error(project):
    result = codemem("replay", "tasks", project, "--agent", "no-such-agent")
    assert (result.exit_code, "the agent cannot be run" in result.stderr) == (1, True)


def test_any_service_can_be_tested(project, tmp_path, monkeypatch):
    with serving(tmp_path / "service", CODEMEM_API_KEY="k") as server:
        monkeypatch.setenv("CODEMEM_API_KEY", "k")
        report = answer("replay", "tasks", project, "--url", server.client.base_url)
    assert solved(report) == {"none": (0, 1), "relevant": (1, 1), "noisy": (1, 1)}


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        (
            "project.toml",
            'name = "a"\ntest = "no-cc x"\ntoolchain = "no-cc -V"',
            "missing toolchain: `no-cc -V`",
        ),
        ("tasks/typo/hidden/check.py", "", "pass without any change"),
        ("tasks/typo/solution.patch", change("helo", "hi"), "fail with solution.patch"),
        ("tasks/typo/solution.patch", change("x", "y"), "does not apply"),
    ],
)
def test_a_task_that_cannot_be_judged_is_never_counted_as_unsolved(project, name, text, cause):
    write(project / name, text)
    result = codemem("replay", "tasks", project, "--json")
    report = json.loads(result.stdout)
    assert (result.exit_code, solved(report)["none"]) == (1, (0, 0))
    assert cause in report["not_run"][0]["cause"] and "greet/typo" in result.stderr


@pytest.mark.parametrize(
    ("name", "old", "new", "cause"),
    [
        ("tasks/typo/task.toml", "place", "plaice", "plaice"),
        ("tasks/typo/task.toml", "kind =", "kind", "line 1"),
        ("tasks/typo/task.toml", '"right"', '"future"', "not from before the task"),
        ("tasks/typo/task.toml", "greeting()", "farewell()", "no relevant session holds"),
        ("tasks/typo/task.toml", "1-start", "0-none", "0-none.patch"),
        ("tasks/typo/issue.md", ISSUE, "", "issue.md is empty"),
        ("history/2-later.patch", "helo", "other", "2-later.patch"),
        ("history/2-later.patch", "Tag:", "Branch:", "needs a Parent"),
    ],
)
def test_a_malformed_fixture_is_named_with_its_cause(project, name, old, new, cause):
    write(project / name, (project / name).read_text().replace(old, new))
    result = codemem("replay", "tasks", project)
    assert result.exit_code == 1 and cause in result.stderr and Path(name).parent.name in result.stderr


def is_running(pid):
    return subprocess.run(["ps", "-o", "state=", "-p", pid], capture_output=True).stdout.strip() not in (
        b"",
        b"Z",
    )


def test_the_time_limit_ends_a_command_and_its_children(tmp_path):
    run = Subprocess().run("sleep 60 & echo $!; wait", tmp_path, 0.3)
    assert run.exit_code is None and not is_running(run.output.strip())


def test_descendants_are_ended_without_a_process_group_as_on_windows():
    began, pipe = time.time(), subprocess.PIPE
    with subprocess.Popen(["sleep", "60"]) as bystander:
        with subprocess.Popen("sh -c 'sleep 60 & echo $!; wait' & wait", shell=True, stdout=pipe) as shell:
            grandchild = shell.stdout.readline().strip()
            end_descendants(shell.pid, began)
            assert shell.stdout.read() == b"" and shell.wait() != 0
        assert grandchild.isdigit() and bystander.poll() is None
        bystander.kill()


def test_a_terminated_replay_leaves_no_process_and_no_folder(project, tmp_path):
    (spool := tmp_path / "spool").mkdir()
    agent = f"echo $$ > {tmp_path}/new && mv {tmp_path}/new {tmp_path}/pid && sleep 60"
    env = os.environ | {"TMPDIR": str(spool)}
    with subprocess.Popen([*COMMAND, "replay", "tasks", project, "--agent", agent], env=env) as process:
        while not (tmp_path / "pid").exists() and process.poll() is None:
            time.sleep(0.05)
        process.terminate()
    assert not is_running((tmp_path / "pid").read_text().strip()) and list(spool.iterdir()) == []


def test_the_interval_is_wilson_s():
    assert Rate(8, 10).interval == pytest.approx((0.4902, 0.9433), abs=1e-4)
    assert Rate(0, 5).interval == pytest.approx((0, 0.4345), abs=1e-4)


def test_the_shipped_fixtures_build_and_have_enough_tasks_and_noise(tmp_path):
    fixtures = read_fixtures(ROOT / "fixtures/repos")
    days = [session.date for fixture in fixtures for session in fixture.sessions.values()]
    tasks = [task.spec for fixture in fixtures for task in fixture.tasks]
    assert len(tasks) >= 24 and len({task.kind for task in tasks}) == 8
    assert all(sum(day < task.date for day in days) >= 11 * len(task.relevant) for task in tasks)
    for fixture in fixtures:
        built = Repository.build(fixture.folder, fixture.spec.name, tmp_path / fixture.folder.name)
        assert len({version.branch for version in built.versions.values()}) > 1


def test_in_a_container_a_task_is_judged_or_its_toolchain_reported_missing(project, engine):
    assert "missing toolchain" in codemem("replay", "tasks", project, "--docker", IMAGE).stderr
    check = "while read line; do case $line in *hello*) exit 0;; esac; done < greet.py; exit 1"
    write(project / "project.toml", f"name = 'a'\ntoolchain = ':'\ntest = '{check}'")
    report = answer("replay", "tasks", project, "--docker", IMAGE)
    assert solved(report) == {"none": (0, 1), "relevant": (1, 1), "noisy": (1, 1)}
