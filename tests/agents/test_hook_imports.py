"""What each kind of hook leaves unloaded. An agent waits for every import, several times in a step."""

import re
import sys
import threading

import pytest

from codemem.agents.connectors import NAMES
from codemem.agents.hook.locking import locked
from codemem.agents.hook.log import recent_errors
from codemem.local.ingest import ingest
from codemem.local.project import Project
from tests.agents.test_hook import RELATED, payload, process, shell, transcript
from tests.checkout.repos import Repo
from tests.sessions import PASSED, SOURCE
from tests.stores import home

NEVER = {"click", "lancedb", "pyarrow", "pydantic", "httpx", "codemem.agents.setup"}
NEVER |= set() if sys.platform == "win32" else {"filelock"}
FOR_A_SEARCH = {"numpy", "onnxruntime", "tokenizers", "tree_sitter", "codemem.search.pipeline"}
FOR_RECORDS = {"codemem.model.records", "codemem.model.entries", "codemem.parsing.secrets"}
FOR_MEMORY = {"sqlite3", "msgspec", "logging", "codemem.memory", "codemem.model.episodes"}


@pytest.fixture
def repo(tmp_path):
    repo = Repo.init(tmp_path / "shop")
    repo.commit({"cart/pricing.py": SOURCE})
    with Project.open(repo=repo.path) as project:
        ingest(project, [transcript(repo, "s1")])
        project.remember("Amounts are whole cents", paths=["cart"])
        project.remember("Never edit these by hand", paths=["generated/**"])
    return repo


def run(stdin, *arguments):
    """What the hook prints, and the modules that it loads."""
    done = process(stdin, *arguments, python=["-v"])
    modules = set(re.findall(r"^import '([\w.]+)'", done.stderr.decode(), re.MULTILINE))
    assert "codemem.agents.hook.run" in modules
    assert recent_errors(home()) == []
    return done.stdout.decode(), modules


def read(repo):
    return payload(repo, "PostToolUse", tool_name="Read", tool_input={"file_path": "cart/pricing.py"})


def test_a_hook_with_nothing_to_say_loads_neither_memory_nor_git(repo):
    run(read(repo))
    for call in (
        read(repo),
        payload(repo, "PreToolUse", **shell("pytest")),
        payload(repo, "PostToolUse", **shell("pytest", tool_response=PASSED)),
    ):
        said, modules = run(call)
        assert not said
        assert not modules & (NEVER | FOR_A_SEARCH | FOR_RECORDS | FOR_MEMORY | {"subprocess"})


@pytest.mark.parametrize("agent", NAMES)
def test_no_agents_hook_loads_the_code_for_its_settings(agent):
    _, modules = run(b"{}", "--agent", agent, "--event", "unknown")
    assert f"codemem.agents.connectors.{agent.replace('-', '_')}" in modules
    assert not modules & (NEVER | FOR_MEMORY)


def test_a_briefing_and_the_lines_on_a_file_load_nothing_of_a_search(repo):
    for call in (read(repo), payload(repo, "SessionStart", "s3", source="startup")):
        said, modules = run(call)
        assert "whole cents" in said
        assert not modules & (NEVER | FOR_A_SEARCH | FOR_RECORDS | {"pathspec"})


def test_a_recall_loads_the_model_and_nothing_for_writing(repo):
    said, modules = run(payload(repo, "UserPromptSubmit", prompt=RELATED))
    assert "return sum(items)" in said
    assert "onnxruntime" in modules
    assert not modules & (NEVER | {"numpy.ma", "huggingface_hub", "codemem.store.writing"})


def test_a_bad_embedder_setting_is_logged_though_a_briefing_loads_no_embedder(repo):
    assert not process(payload(repo, "SessionStart"), CODEMEM_EMBEDDER="nonsense").stdout
    assert "CODEMEM_EMBEDDER must be" in recent_errors(home())[-1]


def test_the_lock_between_hooks_has_one_holder_at_a_time(tmp_path):
    def enter():
        try:
            with locked(tmp_path / "lock", 0.05):
                outcomes.append("entered")
        except TimeoutError:
            outcomes.append("gave up")

    outcomes = []
    with locked(tmp_path / "lock", 1):
        (other := threading.Thread(target=enter)).start()
        other.join(30)
    enter()
    assert outcomes == ["gave up", "entered"]
