"""The manual's examples, taken from its pages and run."""

import json
import os
import re
import shlex
import shutil
import subprocess
import sys
from importlib import import_module
from pathlib import Path

import pytest

from codemem import Memory
from codemem.server.keys import Scope, load_keys
from codemem.settings import Settings
from tests.cli.driving import FIXED, LOG, MESSAGE, USER, answer, codemem, commit, git, transcript, write
from tests.histories import PRICING, TASK, add, failed, pricing_session, search
from tests.manual import PAGES, blocks, example, listed, prose, spans
from tests.servers import serving

pytestmark = pytest.mark.slow

ADVICE = "Run make protos"
FAILING_TEST = """from cart.pricing import Pricer

def test_totals_are_not_off_by_one_cent_for_discounted_items():
    assert Pricer().total([], 0.9) == 1
"""


def play(script):
    """What each command printed. codemem runs in this process, which saves seconds a command."""
    printed = []
    for pipeline in re.split(r"\n| && ", script.strip()):
        output = ""
        for stage in pipeline.split(" | "):
            output = run_stage(stage, output)
        printed.append(output)
    return printed


def run_stage(stage, stdin):
    match shlex.split(stage, comments=True):
        case ["codemem", *arguments]:
            result = codemem(*arguments, stdin=stdin)
            assert result.exit_code == 0, f"{stage}\n{result.output}"
            return result.stdout
        case ["cd", folder]:
            os.chdir(folder)
            return ""
        case ["git" | "printf" | "pytest" as program, *_]:
            done = subprocess.run(["sh", "-c", stage], input=stdin, capture_output=True, text=True)
            assert done.returncode == (program == "pytest"), done.stdout + done.stderr  # Its test fails.
            return done.stdout
    pytest.fail(f"cannot play: {stage}")


@pytest.fixture
def repo(tmp_path, monkeypatch):
    """`your-repository`, with a fix and an agent's session. The test stands in it."""
    for name, value in {
        "CODEMEM_EMBEDDER": "none",
        "GIT_CEILING_DIRECTORIES": str(tmp_path.parent),
        "GIT_CONFIG_GLOBAL": str(tmp_path / "gitconfig"),
        "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1",
        "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}",
    }.items():
        monkeypatch.setenv(name, value)
    root = tmp_path / "your-repository"
    git(tmp_path, "init", "-q", "-b", "main", root)
    git(root, "remote", "add", "origin", "git@git.example:shop/cart.git")
    commit(root, "Price a cart", {"cart/pricing.py": PRICING})
    commit(root, MESSAGE, {"cart/pricing.py": FIXED})
    folder = Path(os.environ["CLAUDE_CONFIG_DIR"], "projects", re.sub(r"\W|_", "-", str(root)))
    write(folder / "s1.jsonl", transcript("s1", "Why are the gRPC stubs stale in the tests?", cwd=root))
    monkeypatch.chdir(root)
    return root


def found(query):
    return answer("search", query)["data"]


# Shell examples


def test_the_readme_connects_an_agent_and_learns_a_repository(repo):
    installing, _, rest = example("README", "codemem").partition("\n")
    assert installing.startswith("uv tool install ")  # tests/test_wheel.py installs the package.
    os.chdir(repo.parent)
    play(rest)
    assert " hook" in Path(os.environ["CLAUDE_CONFIG_DIR"], "settings.json").read_text()
    assert TASK in found(TASK)[0]["content"]
    assert ADVICE in found("stale gRPC stubs")[0]["content"]


def test_getting_started_prints_what_it_shows(repo, monkeypatch):
    def steady(text):
        return re.sub(r"\b[0-9a-f]{7,16}\b|\d{4}-\d\d-\d\d|0\.\d\d|\d\d%", "…", text)

    monkeypatch.delenv("CODEMEM_EMBEDDER")
    os.chdir(repo.parent)
    making, asking, shown = (b.text for b in blocks("getting-started") if b.heading == "Recall a fix")
    play(making)
    assert steady("".join(play(asking))) == steady(shown)


def test_notes_and_rules_are_kept_and_briefed(repo):
    *_, notes = play(example("asking", "Keep a note or a rule"))
    [briefing] = play(example("asking", "Get a briefing"))
    assert len(notes.splitlines()) == 3 and "yarn" in briefing and "5433" not in briefing
    assert "yarn" in play(example("asking", "List what was done"))[0]


def test_the_doctor_finds_the_connected_agent_well(repo):
    play(example("ingesting", "Ingesting history") + example("agents", "Connecting an agent"))
    checks = {check["name"]: check["status"] for check in answer("doctor")["checks"]}
    assert checks["claude-code"] == checks["repository"] == "ok"


def test_the_tour_of_the_commands_finds_the_fix_three_ways(repo):
    write(repo / "test_pricing.py", FAILING_TEST)
    play(example("ingesting", "Ingesting history"))
    by_words, by_failure, by_place = play(example("asking", "Find a fix"))
    assert all(TASK in printed for printed in (by_words, by_failure, by_place))


def test_a_diff_between_two_logs_is_one_verified_fix(repo):
    commit(repo, "Go back", {"cart/pricing.py": PRICING})
    write(repo / "cart/pricing.py", FIXED)
    write(repo / "before.log", failed("test_discount", "AssertionError: 1099 != 1100"))
    write(repo / "after.log", LOG)
    play(example("ingesting", "Diffs and test logs"))
    [item] = found(TASK)
    assert item["outcome"] == "passed" and "1099 != 1100" in item["content"]


def test_a_repository_is_switched_off_and_paths_are_kept_out(repo):
    commit(repo, "Rotate the signing key", {"vault/key.txt": "one\n"})
    play(example("data", "Keeping things out"))
    codemem("ingest", ".")
    assert answer("status")["episodes"] == 0
    git(repo, "config", "codemem.enabled", "true")
    assert answer("ingest", ".")["stored"] == 2  # The third commit has nothing else.


def test_a_memory_is_voted_on_and_forgotten(repo):
    note = answer("remember", f"{ADVICE} when the gRPC stubs are stale.")
    voting, forgetting = example("asking", "Correct a memory").replace("3f9a", note["id"]).splitlines()
    [before] = found("stale gRPC stubs")
    play(voting)
    assert found("stale gRPC stubs")[0]["score"] == pytest.approx(1.1 * before["score"], abs=0.001)
    play(forgetting)
    assert found("stale gRPC stubs") == []


def test_a_session_is_erased(repo):
    note = answer("remember", f"{ADVICE} when the gRPC stubs are stale.")
    _, purged = play(example("data", "Erasing").replace("SESSION_ID", note["session_id"]))
    assert "from 1 source" in purged and answer("status")["episodes"] == 0


def test_an_export_carries_the_memory_to_another_home(repo, tmp_path, monkeypatch):
    answer("ingest", ".")
    before = found(TASK)
    exporting, importing = example("data", "Export and import").splitlines()
    play(exporting)
    monkeypatch.setenv("CODEMEM_HOME", str(tmp_path / "another"))
    play(importing)
    assert found(TASK) == before != []


def test_a_history_is_replayed(repo):
    commit(repo, "Fix totals that are off by one cent again", {"cart/pricing.py": PRICING})
    [table] = play(example("replay", "Replay your history"))
    assert "bm25" in table and "off by one cent again" in (repo / "replay.html").read_text()


def test_the_json_of_the_commands_has_the_documented_keys(repo):
    rows = dict(re.findall(r"^- `([\w ]+)`: `\{(.+)\}`", prose("cli"), re.M))
    calls = {
        "ingest": ["."],
        "status": [],
        "import": ["memory.jsonl"],
        "purge": [],
        "repair": [],
        "doctor": [],
        "replay history": [],
    }
    assert rows.keys() == calls.keys()
    codemem("export", "memory.jsonl")
    for name, arguments in calls.items():
        top_level = re.sub(r"\[.*?\]", "", rows[name])
        assert set(answer(*name.split(), *arguments)) == set(re.findall(r"\w+", top_level)), name
    assert set(found(TASK)[0]) | {"signals"} == set(listed("api", "An item"))


# HTTP examples


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    if not shutil.which("curl"):
        pytest.skip("needs curl")
    with serving(tmp_path_factory.mktemp("served")) as started:
        yield started


def curl_replies(script, server):
    address = f"127.0.0.1:{server.client.base_url.port}"
    script = re.sub(r"localhost:8000|https://memory\.example\.com", f"http://{address}", script)
    # Whatever host a page comes to name, curl connects to this server alone.
    pinned = f"curl() {{ command curl -q --noproxy '*' --connect-to ::{address} -w '\\n' \"$@\"; }}\n"
    done = subprocess.run(["sh", "-ec", pinned + script], capture_output=True, text=True, check=True)
    return [json.loads(line) for line in done.stdout.splitlines()]


def test_curl_adds_and_finds(server):
    added, reply = curl_replies(example("api", "API"), server)
    assert added == {"success": True, "request_id": "r1", "user_id": "me", "session_id": "s1"}
    assert ADVICE in reply["data"][0]["content"]


def test_the_smoke_test_passes(server):
    added, reply, health = curl_replies(f"KEY=unchecked\n{example('deployment', 'Smoke test')}", server)
    assert added["success"] and ADVICE in reply["data"][0]["content"] and health["embedding"] == "ok"


def test_every_route_is_documented(server):
    for route, methods in server.client.get("/openapi.json").json()["paths"].items():
        assert all(f"{method.upper()} {route}" in spans("api") for method in methods)


def test_the_keys_file_loads(tmp_path):
    keys = load_keys(Settings(keys_file=write(tmp_path / "keys.toml", example("deployment", "Keys", "toml"))))
    assert list(keys.values()) == [Scope(frozenset({"shop/cart", "shop/api"})), Scope(read_only=True)]


# Python examples


def test_python_adds_and_finds(capsys):
    exec(example("api", "Python", "python"), {})
    assert ADVICE in capsys.readouterr().out


def test_lancedb_reads_the_episodes(capsys):
    exec(example("data", "Episodes as a table", "python"), {})
    assert ADVICE in capsys.readouterr().out


def test_a_sound_store_is_checked_and_redacted_again(repo):
    answer("remember", f"{ADVICE} when the gRPC stubs are stale.")
    assert "No table is damaged" in play(example("data", "Damage and repair"))[-1]
    assert "Rebuilt 1 episode" in play(example("data", "Secrets"))[0]


def test_the_agent_class_runs_and_remembers(repo, tmp_path, monkeypatch):
    monkeypatch.setenv("MSWEA_GLOBAL_CONFIG_DIR", str(tmp_path / "mini"))  # The import creates it.
    monkeypatch.setenv("LITELLM_LOCAL_MODEL_COST_MAP", "True")
    commands = ["sed -i 's/amount .. 5/amount * 0.2/' cart/pricing.py"]
    commands.append("echo COMPLETE_TASK_AND_SUBMIT_FINAL_OUTPUT")
    turns = [{"role": "assistant", "content": "", "extra": {"actions": [{"command": c}]}} for c in commands]
    model = import_module("minisweagent.models.test_models").DeterministicModel(outputs=turns)
    env = import_module("minisweagent.environments.local").LocalEnvironment(cwd=str(repo))
    exec(example("agents", "mini-swe-agent", "python"), {"model": model, "env": env})
    with Memory() as memory:
        assert "amount * 0.2" in search(memory, "to_cents(19.99) gives 1998", USER)[0]["content"]


def test_no_python_or_curl_example_is_left_out():
    examples = [(page, block) for page in PAGES for block in blocks(page)]
    assert [(p, b.heading) for p, b in examples if b.language == "python" or "curl " in b.text] == [
        ("agents", "mini-swe-agent"),
        ("api", "API"),
        ("api", "Python"),
        ("data", "Episodes as a table"),
        ("deployment", "Smoke test"),
    ]


def test_the_readme_shows_a_real_card(memory):
    add(memory, "pricing", pricing_session(), repo={"name": "shop/cart", "commit": "4f1c2ab"})
    assert f"{search(memory, TASK)[0]['content']}\n" == example("README", "codemem", "")
