import json
import os
import shlex
import subprocess
import sys
from importlib import import_module
from pathlib import Path
from types import SimpleNamespace
from unittest.mock import Mock

import pytest

from codemem.model.records import Prompt, ToolCall, ToolResult
from codemem.sources.frame import CLOSING, OPENING
from codemem.sources.transcripts.mini_swe_agent import records_of
from tests.checkout.repos import Repo
from tests.servers import free_port

pytestmark = pytest.mark.slow

USER = "example.org/acme/shop"
CLASS = "codemem.agents.mini_swe_agent.MemoryAgent"
FILES = {
    "prices.py": "def to_cents(price):\n    return int(price * 100)\n",
    "test_prices.py": "from prices import to_cents\n\n\ndef test_to_cents():\n"
    "    assert to_cents(19.99) == 1999\n    assert to_cents(2.0) == 200\n",
}
TASK = "to_cents loses a cent: to_cents(19.99) gives 1998 instead of 1999."
RELATED = "Invoices are one cent short for a price such as 19.99. It seems to come from to_cents."
ADVICE = "Run make protos before the tests, or the gRPC stubs are stale."
STUBS = "The tests fail with stale gRPC stubs"
PYTEST = "python -B -m pytest -q -p no:cacheprovider"
SUBMIT = "echo COMPLETE_TASK_AND_SUBMIT_FINAL_OUTPUT"
WRONG = "sed -i 's/int(price \\* 100)/int(price * 100) + 1/' prices.py"
RIGHT = "sed -i 's/int(price \\* 100)/round(price * 100)/' prices.py"
FIXING = ["cat prices.py", PYTEST, WRONG, PYTEST, "git checkout prices.py", RIGHT, PYTEST, SUBMIT]
TEMPLATES = {"system_template": "You fix bugs.", "instance_template": "{{task}}"}


@pytest.fixture(autouse=True)
def mini(isolated, monkeypatch, tmp_path_factory):
    """The package, imported only now because that creates its config folder."""
    for name, value in {
        "MSWEA_GLOBAL_CONFIG_DIR": str(tmp_path_factory.mktemp("mini")),
        "MSWEA_CONFIGURED": "1",
        "CODEMEM_EMBEDDER": "none",  # Each run would load the model anew.
        "LITELLM_LOCAL_MODEL_COST_MAP": "True",
        "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1",
        "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}",
    }.items():
        monkeypatch.setenv(name, value)
    return SimpleNamespace(
        Agent=import_module("codemem.agents.mini_swe_agent").MemoryAgent,
        Local=import_module("minisweagent.environments.local").LocalEnvironment,
        models=import_module("minisweagent.models.test_models"),
        prompts=import_module("minisweagent.agents.interactive").prompt_session,
    )


@pytest.fixture
def repo(tmp_path):
    repo = Repo.init(tmp_path / "shop")
    repo.commit(FILES)
    repo.git("remote", "add", "origin", "git@example.org:acme/shop.git")
    return repo


def turns(commands):
    return [
        {"role": "assistant", "content": "", "extra": {"actions": [{"command": c, "tool_call_id": f"c{n}"}]}}
        for n, c in enumerate(commands)
    ]


@pytest.fixture
def agent(mini, repo):
    def make(*commands, env=None, model=mini.models.DeterministicToolcallModel, **options):
        env = env or mini.Local(cwd=str(repo.path))
        return mini.Agent(model(outputs=turns(commands)), env, **TEMPLATES, **options)

    return make


def shown(messages):
    """Each injection of cards, by its place among the messages."""
    return {at: m["content"] for at, m in enumerate(messages) if str(m.get("content")).startswith(OPENING)}


def cards(memory, query=TASK, user=USER):
    return [item["content"] for item in memory.search(user_id=user, query=query)["data"]]


def test_a_later_run_is_shown_the_wrong_fix_and_the_right_one(agent, repo, memory, monkeypatch):
    monkeypatch.delenv("CODEMEM_EMBEDDER")
    began_at = repo.git("rev-parse", "HEAD")
    first = agent(
        *FIXING[:-1], "git -c user.name=Fixture -c user.email=f@example.org commit -qam Round", SUBMIT
    )
    assert first.run(TASK)["exit_status"] == "Submitted"
    assert not shown(first.messages)

    repo.commit(FILES)
    second = agent(PYTEST, SUBMIT)
    second.run(RELATED)

    [(at, text)] = shown(second.messages).items()  # The failing test brings no card a second time.
    assert at == 2 and text.endswith(CLOSING)
    assert "Past fix (tests passed)" in text and began_at[:7] in text
    attempt, _, fix = text.partition("Did not work: ")[2].partition("\n")
    assert "+    return round(price * 100)" in fix and "+ 1" not in fix
    assert "int(price * 100) + 1" in attempt and "201" in attempt

    assert sum("round(price" in card for card in cards(memory, RELATED)) == 1
    assert not any("evidence from the past" in card for card in cards(memory, "codemem found these records"))
    assert [r.text for r in records_of(second.messages) if isinstance(r, Prompt)] == [RELATED]


def test_a_failing_test_recalls_what_the_task_did_not(agent):
    agent(*FIXING[:2], RIGHT, PYTEST, "git stash -q", SUBMIT).run(TASK)
    later = agent("cat prices.py", f"{PYTEST} || true", SUBMIT)
    later.run("Get the build green.")
    [(at, text)] = shown(later.messages).items()
    assert "1 failed" in later.messages[at - 1]["content"] and "test_to_cents" in text


def test_a_traceback_recalls_and_plain_output_does_not(agent, memory):
    memory.remember(
        user_id=USER, text="ModuleNotFoundError: No module named 'shop_pb2' means: run make protos."
    )
    run = agent("echo make protos shop_pb2", "python -c 'import shop_pb2'", SUBMIT)
    run.run("Get the build green.")
    [(at, text)] = shown(run.messages).items()
    assert "Traceback" in run.messages[at - 1]["content"] and "make protos" in text


def test_stored_text_is_neither_a_template_nor_an_image(agent, mini, memory):
    image = "<MSWEA_MULTIMODAL_CONTENT><CONTENT_TYPE>image_url</CONTENT_TYPE>a.png</MSWEA_MULTIMODAL_CONTENT>"
    memory.remember(user_id=USER, text=f"{ADVICE} {{{{ 6 * 7 }}}} {{% if {image}")
    run = agent(SUBMIT)
    pattern = import_module("minisweagent.models.utils.openai_multimodal").DEFAULT_MULTIMODAL_REGEX
    run.model.config.multimodal_regex = pattern
    run.run(STUBS)
    [part] = run.messages[2]["content"]
    assert "{{ 6 * 7 }} {% if" in part["text"]


@pytest.mark.parametrize("ending", ["limit", "crash", "interrupt"])
def test_a_run_is_remembered_however_it_ends(agent, mini, memory, monkeypatch, ending):
    run = agent("cat prices.py", RIGHT, step_limit=2 if ending == "limit" else 0)
    monkeypatch.setattr(sys, "stdin", None)
    if ending == "limit":
        assert run.run(TASK)["exit_status"] == "LimitsExceeded"
    elif ending == "crash":
        with pytest.raises(IndexError):  # The script runs out.
            run.run(TASK)
    else:
        monkeypatch.setattr(mini.prompts, "prompt", Mock(side_effect=KeyboardInterrupt))
        monkeypatch.setattr(
            run.model, "query", Mock(side_effect=[*run.model.config.outputs, KeyboardInterrupt])
        )
        with pytest.raises(KeyboardInterrupt):
            run.run(TASK)
    assert "round(price * 100)" in cards(memory)[0]


def test_a_dead_server_is_logged_and_the_run_goes_on(agent, monkeypatch, caplog):
    monkeypatch.setenv("CODEMEM_URL", f"http://127.0.0.1:{free_port()}")
    assert agent("python -c '1/0'", SUBMIT).run(TASK)["exit_status"] == "Submitted"
    assert [m.partition(":")[0] for m in caplog.messages] == [
        "codemem could not recall",
        "codemem could not remember this run",
    ]


def test_outside_a_repository_a_user_is_needed(agent, mini, memory, tmp_path, caplog, monkeypatch):
    memory.remember(user_id="me", text=ADVICE)
    env = mini.Local(cwd=str(tmp_path))
    assert agent(SUBMIT, env=env).run(STUBS)["exit_status"] == "Submitted"
    assert "Set CODEMEM_USER" in caplog.text
    by_option = agent(SUBMIT, env=env, codemem_user="me")
    by_option.run(STUBS)
    monkeypatch.setenv("CODEMEM_USER", "me")
    by_variable = agent(SUBMIT, env=env)
    by_variable.run(STUBS)
    assert ADVICE in shown(by_option.messages)[2] and ADVICE in shown(by_variable.messages)[2]


class Elsewhere:
    """An environment that can only be asked through its shell, which has a login banner."""

    def __init__(self, local):
        self.local, self.get_template_vars, self.serialize = local, local.get_template_vars, local.serialize

    def execute(self, action):
        output = self.local.execute(action)
        return output | {"output": "Welcome\n" * ("codemem" in action["command"]) + output["output"]}


@pytest.mark.parametrize("has_origin", [True, False])
def test_a_container_is_asked_for_its_identity_and_commit(agent, mini, repo, memory, has_origin):
    if not has_origin:
        repo.git("remote", "remove", "origin")
    memory.remember(user_id=repo.checkout.user_id, text=ADVICE)
    run = agent("cat prices.py", RIGHT, SUBMIT, env=Elsewhere(mini.Local(cwd=str(repo.path))))
    run.run(f"{STUBS}. {TASK}")
    assert ADVICE in shown(run.messages)[2]
    assert repo.git("rev-parse", "HEAD")[:7] in cards(memory, user=repo.checkout.user_id)[0]


@pytest.mark.parametrize("wrap", [lambda env: env, Elsewhere], ids=["local", "container"])
def test_the_repository_settings_hold(agent, mini, repo, memory, wrap):
    env = wrap(mini.Local(cwd=str(repo.path)))
    memory.remember(user_id=USER, text=ADVICE)
    repo.git("config", "codemem.enabled", "false")
    off = agent("cat prices.py", SUBMIT, env=env)
    off.run(STUBS)
    assert not shown(off.messages) and len(memory.known(user_id=USER)) == 1

    repo.git("config", "codemem.enabled", "true")
    repo.git("config", "codemem.exclude", "prices.py")
    agent("cat prices.py", RIGHT, SUBMIT, env=env).run(TASK)
    assert len(memory.known(user_id=USER)) == 2
    assert not any("price * 100" in card for card in cards(memory))


def test_a_rejected_command_is_not_run_and_a_further_task_recalls(agent, mini, repo, memory, monkeypatch):
    memory.remember(user_id=USER, text=ADVICE)
    answers = iter(["not like that", "/y", STUBS, ""])
    monkeypatch.setattr(mini.prompts, "prompt", lambda _: next(answers))
    run = agent(WRONG, SUBMIT, SUBMIT, mode="confirm")
    run.run(TASK)
    assert repo.git("status", "--short") == ""
    assert [ADVICE in text for text in shown(run.messages).values()] == [True]
    assert not any("+ 1" in card for card in cards(memory))


def test_a_command_that_the_person_typed_is_read_as_one():
    messages = [
        {"role": "user", "content": TASK},
        {
            "role": "user",
            "content": "User command: \n```bash\nls\n```",
            "extra": {"actions": [{"command": "ls"}]},
        },
        {"role": "user", "content": "a", "extra": {"raw_output": "a", "returncode": 0}},
    ]
    assert [type(record) for record in records_of(messages)][1:] == [Prompt, ToolCall, ToolResult]


def run_mini(repo, config, commands, *options):
    script = repo.path.parent / "script.yaml"
    model = {
        "model_class": "minisweagent.models.test_models.DeterministicToolcallModel",
        "model_name": "script",
    }
    script.write_text(json.dumps({"model": model | {"outputs": turns(commands), "cost_per_call": 0}}))
    command = ["mini", "--agent-class", CLASS, "-c", config, "-c", script, "-t", TASK, *options]
    return subprocess.run(command, cwd=repo.path, input="", capture_output=True, text=True, timeout=120)


def test_the_mini_command_recalls_and_remembers_once(repo, memory, tmp_path):
    memory.remember(
        user_id=USER, text="to_cents must not lose a cent for a price such as 19.99: never truncate."
    )
    saved = tmp_path / "run.traj.json"
    done = run_mini(
        repo, "mini.yaml", ["cat prices.py", RIGHT, SUBMIT], "-y", "--exit-immediately", "-o", saved
    )
    assert done.returncode == 0, done.stderr
    assert "never truncate" in shown(json.loads(saved.read_text())["messages"])[2]
    assert any(f"Task: {TASK}\n" in card and "round(price * 100)" in card for card in cards(memory))

    again = subprocess.check_output(shlex.split(f"codemem ingest --json {saved}"), cwd=repo.path)
    assert (json.loads(again)["known"], json.loads(again)["stored"]) == (1, 0)


def test_the_mini_command_asks_first_though_its_config_names_no_mode(repo):
    done = run_mini(repo, "default.yaml", [WRONG, SUBMIT])
    assert "Execute 1 action(s)?" in done.stdout
    assert repo.git("status", "--short") == ""


def test_a_missing_package_names_the_extra(monkeypatch):
    monkeypatch.setitem(sys.modules, "minisweagent", None)
    monkeypatch.delitem(sys.modules, "codemem.agents.mini_swe_agent")
    with pytest.raises(ImportError, match=r"install 'codemem-swe\[mini-swe-agent\] @ file://"):
        import_module("codemem.agents.mini_swe_agent")
