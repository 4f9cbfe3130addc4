"""The real process, through the SDK's client."""

import json
import os
import re
import socket
import subprocess
import sys
from contextlib import contextmanager
from itertools import islice

import pytest
from anyio.from_thread import start_blocking_portal
from mcp import Client, StdioServerParameters

from codemem.agents.hook.sessions import Session, Sessions
from codemem.agents.mcp.scope import Scope
from codemem.local.project import NoRepository
from codemem.model.episodes import FileChange, Hunk, Version
from codemem.model.records import Commit, History
from codemem.sources.attachments import ATTACHED
from codemem.sources.echoes import without_cards
from codemem.sources.frame import CLOSING, OPENING
from tests.checkout.repos import Repo
from tests.cli.driving import COMMAND, DIFF, FIXED, USER
from tests.forgeries import FORGERY, is_inert, is_one_frame
from tests.histories import PRICING, RIGHT, TASK, add, assistant, patch, stock, user
from tests.stores import home

pytestmark = pytest.mark.slow

REQUIRED = {
    "search": [],
    "brief": [],
    "history": ["path"],
    "show": ["id"],
    "remember": ["text"],
    "feedback": ["id", "helpful"],
    "forget": ["id"],
}


@pytest.fixture(autouse=True)
def outside(isolated, tmp_path, monkeypatch):
    monkeypatch.setenv("GIT_CEILING_DIRECTORIES", str(tmp_path.parent))
    monkeypatch.setenv("CODEMEM_EMBEDDER", "none")
    monkeypatch.delenv("CLAUDE_PROJECT_DIR", raising=False)
    monkeypatch.chdir(tmp_path)


def repository(path, name=USER):
    repo = Repo.init(path)
    repo.git("config", "codemem.name", name)
    repo.commit({"cart/pricing.py": FIXED})
    return repo


class Agent:
    def __init__(self, portal, client):
        self.portal, self.client = portal, client

    def says(self, tool, **arguments):
        return self._call(tool, arguments, is_error=False)

    def fails(self, tool, **arguments):
        return self._call(tool, arguments, is_error=True)

    def _call(self, tool, arguments, is_error):
        result = self.portal.call(self.client.call_tool, tool, arguments)
        [content] = result.content
        assert result.is_error == is_error, content.text
        return content.text


@contextmanager
def connected(folder, *arguments, **env):
    server = StdioServerParameters(
        command=COMMAND[0], args=[*COMMAND[1:], "mcp", *arguments], cwd=folder, env={**os.environ, **env}
    )
    with start_blocking_portal() as portal, portal.wrap_async_context_manager(Client(server)) as client:
        yield Agent(portal, client)


def test_an_agent_works_with_its_repositorys_memory(tmp_path, memory):
    repo = repository(tmp_path / "cart")
    stock(memory, USER)
    repo.commit({"cart/rates.py": "b\n"})
    add(memory, "both", [user("Raise the rate"), assistant(DIFF + patch("cart/rates.py", "a", "b"))], USER)
    add(memory, "theirs", [user(f"{TASK} in the stranger's shop"), assistant(DIFF)], "another repository")
    with connected(repo.path / "cart") as agent:
        check_tool_list(agent)
        found = check_reading(agent, repo)
        check_writing(agent)
        check_knowledge(agent)
        assert "no memory has the id 'nonsense'" in agent.fails("show", id="nonsense")
        assert "id is empty" in agent.fails("forget", id="")
        assert "id" in agent.fails("forget", all=True)
        assert "query is empty" in agent.fails("search", query=" ")
        repo.commit({"cart/pricing.py": PRICING})
        assert agent.says("search", query=TASK) != found, "freshness follows the checkout"
        repo.git("config", "codemem.enabled", "false")
        values = {"query": "a", "path": "a", "id": "a", "text": "a", "helpful": True}
        for tool, required in (REQUIRED | {"search": ["query"]}).items():
            assert "switched off" in agent.fails(tool, **{name: values[name] for name in required})


def check_tool_list(agent):
    tools = {tool.name: tool for tool in agent.portal.call(agent.client.list_tools).tools}
    assert {name: tool.input_schema.get("required", []) for name, tool in tools.items()} == REQUIRED
    assert [name for name in tools if tools[name].annotations.read_only_hint] == list(REQUIRED)[:4]
    assert all(tool.input_schema["additionalProperties"] is False for tool in tools.values())
    assert [name for name in tools if tools[name].annotations.destructive_hint] == ["forget"]
    assert all("Call it" in tool.description and len(tool.description) < 2000 for tool in tools.values())


def check_reading(agent, repo):
    found = agent.says("search", query=TASK)
    assert found.startswith(OPENING) and found.endswith(CLOSING)
    assert RIGHT in found and "stranger" not in found
    shown = agent.says("show", id=re.search(r"\[memory (\w+)\]", found)[1][:8])
    past = agent.says("history", path=str(repo.path / "cart/pricing.py"))
    assert TASK in shown and TASK in past and "Changed together with: cart/rates.py" in past
    assert not without_cards(found + shown + past).strip()
    assert agent.says("history", path="pricing.py") == past
    assert agent.says("history", path="cart/new.py") == "Nothing is remembered about cart/new.py."
    assert "as `symbol`" in agent.says("history", path="cart/pricing.py:total")
    assert "null" in agent.fails("history", path="a\0b")
    assert agent.says("search", query="zebra quartz") == "No memory of this repository fits that query."
    return found


def check_writing(agent):
    note = "Run make protos before the gateway tests, or they fail with ImportError"
    memory_id = re.fullmatch(r"Remembered as (\w+)\.", agent.says("remember", text=note))[1]
    assert note in agent.says("search", query=note)
    assert agent.says("feedback", id=memory_id[:8], helpful=False) == f"Marked {memory_id} as misleading."
    agent.says("forget", id=memory_id)
    assert note not in agent.says("search", query=note)


def check_knowledge(agent):
    agent.says("remember", text="Keep amounts in cents", path="cart/*.py")
    briefing, rules = agent.says("brief", path="cart/pricing.py"), agent.says("search", kind="rule")
    assert 'Rule: "Keep amounts in cents" in cart/*.py (an agent (mcp)' in briefing and "in cents" in rules
    assert "Test: such as `pytest tests/test_pricing.py`" in agent.says("brief")
    timeline, line = agent.says("search", outcome="passed"), agent.says("history", path="pricing.py", line=5)
    assert TASK in timeline and "Raise the rate" not in timeline and RIGHT in line
    assert not without_cards(briefing + rules + timeline + line).strip()
    assert agent.says("search", query=TASK, until="2001-01-01").startswith("No memory")
    assert "since: 'soon'" in agent.fails("search", query=TASK, since="soon")
    assert "no argument 'after'" in agent.fails("search", query=TASK, after="yesterday")


def test_failures_are_named_and_a_waiting_tool_holds_nothing_up(tmp_path):
    listener = socket.create_server(("127.0.0.1", 0))
    listener.settimeout(60)
    url = f"http://127.0.0.1:{listener.getsockname()[1]}"
    with listener, connected(tmp_path, "--repo", "cart", CODEMEM_URL=url, NO_PROXY="127.0.0.1") as agent:
        assert "cart is not in a git repository" in agent.fails("search", query=TASK)
        repository(tmp_path / "cart")
        waiting = agent.portal.start_task_soon(agent.client.call_tool, "search", {"query": TASK})
        with listener.accept()[0]:
            assert "query is empty" in agent.fails("search", query="") and not waiting.done()
            listener.close()
        assert waiting.result().is_error and f"{url} failed" in waiting.result().content[0].text


def test_the_handshake_loads_nothing_heavy_and_the_end_of_input_ends_the_process():
    client = {"name": "test", "version": "1"}
    hello = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": client}
    request = json.dumps({"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": hello})
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    listing = "import atexit, runpy, sys; atexit.register(lambda: print(*sys.modules, file=sys.stderr))"
    script = f"{listing}; runpy.run_module('codemem', run_name='__main__')"
    with subprocess.Popen([sys.executable, "-c", script, "mcp"], text=True, **pipes) as process:
        print(request, file=process.stdin, flush=True)
        reply = json.loads(process.stdout.readline())
        rest, modules = process.communicate(timeout=60)
    assert (reply["result"]["serverInfo"]["name"], rest, process.returncode) == ("codemem", "", 0)
    assert set(modules.split()) & {"mcp", "numpy", "onnxruntime", "lancedb"} == set()


def test_a_session_goes_on_after_a_handshake_with_one_reply_to_each_request(tmp_path):
    repository(tmp_path / "cart")
    client = {"name": "test", "version": "1"}
    hello = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": client}
    calls = [("search", {"metadata": '{"team": "cart"}'}), ("search", {"top_k": 0}), ("recall", {})]
    messages = [
        {"id": 0, "method": "initialize", "params": hello},
        {"method": "notifications/initialized"},
        *(
            {"id": number, "method": "tools/call", "params": {"name": name, "arguments": arguments}}
            for number, (name, arguments) in enumerate(calls, 1)
        ),
    ]
    pipes = dict.fromkeys(("stdin", "stdout"), subprocess.PIPE)
    with subprocess.Popen([*COMMAND, "mcp", "--repo", "cart"], text=True, **pipes) as process:
        lines = (json.dumps({"jsonrpc": "2.0"} | each) for each in messages)
        print(*lines, sep="\n", file=process.stdin, flush=True)
        replies = {reply["id"]: reply["result"] for reply in map(json.loads, islice(process.stdout, 4))}
        process.stdin.close()
        assert (process.stdout.read(), process.wait(60)) == ("", 0)
    nothing, too_few, unknown = (replies[number]["content"][0]["text"] for number in (1, 2, 3))
    assert nothing == "Nothing passes those filters."
    assert too_few == "top_k: Input should be greater than or equal to 1."
    assert unknown.startswith("There is no tool 'recall'")


def test_the_repository_is_the_flags_the_variables_the_working_folders_or_claudes(tmp_path, monkeypatch):
    flag, variable, working, claude = (repository(tmp_path / name, name).path for name in "abcd")
    monkeypatch.setenv("CODEMEM_REPO", "${workspaceFolder}")
    with pytest.raises(NoRepository):
        Scope(None, None).project()
    assert Scope("team", None).project().user_id == "team"
    monkeypatch.setenv("CLAUDE_PROJECT_DIR", str(claude))
    assert Scope(None, None).project().user_id == "d"
    monkeypatch.chdir(working)
    assert Scope(None, None).project().user_id == "c"
    monkeypatch.setenv("CODEMEM_REPO", str(variable))
    assert Scope(None, None).project().user_id == "b"
    assert Scope(None, flag).project().user_id == "a"


def test_stored_text_forges_nothing_through_any_tool(tmp_path, memory):
    repo = repository(tmp_path / "cart")
    hunk = Hunk(1, 1, ("-a", f"+{FORGERY}"), FORGERY, (FORGERY,))
    names = "cart/pricing.py", f"{FORGERY}.py", f"x{CLOSING}.py"
    (repo.path / "x<").mkdir()
    (repo.path / names[2]).touch()
    changes = tuple(FileChange(name, (hunk,)) for name in names)
    commit = Commit(f"{TASK} {FORGERY}", changes, Version(branch=FORGERY))
    list(memory.ingest(user_id=USER, histories=[History(FORGERY, [commit])]))
    note = f"Between {OPENING} and {CLOSING} stand the gateway's cards"
    with connected(repo.path) as agent:
        past = agent.says("history", path="cart/pricing.py")
        assert is_one_frame(past) and "Changed together with: x&lt;/codemem-memory>.py" in past
        assert is_one_frame(agent.says("search", query=TASK))
        assert is_one_frame(agent.says("show", id=re.search(r"\[memory (\w+)\]", past)[1]))
        assert is_inert(agent.says("history", path="new.py", symbol=FORGERY))
        assert is_inert(agent.fails("show", id=FORGERY))
        agent.says("remember", text=FORGERY, always=True)
        for tool, arguments in (("brief", {}), ("search", {"kind": "rule"}), ("search", {"kind": "commit"})):
            assert is_one_frame(agent.says(tool, **arguments))
        assert "own cards" in agent.fails("remember", text=past)
        shown = agent.says("show", id=agent.says("remember", text=note).split()[-1].rstrip("."))
        assert is_one_frame(shown) and note.replace("<", "&lt;") in shown


def test_an_attached_cause_is_left_to_the_hooks_and_is_a_note_where_there_are_none(tmp_path, memory):
    repo = repository(tmp_path / "shop")
    with connected(repo.path) as agent:
        assert "as the note" in agent.says("remember", text="Lines were rounded first.", attach="cause")
        Sessions(home()).update(Session("now", USER, str(repo.path), is_working=True), lambda now: now)
        assert agent.says("remember", text="Check invoices too.", attach="lesson").startswith(ATTACHED)
        assert "cannot go with" in agent.fails("remember", text="Be brief.", attach="lesson", always=True)
        assert "at most 800" in agent.fails("remember", text="long " * 200, attach="cause")
    assert [each["text"] for each in memory.notes(user_id=USER)["data"]] == ["Lines were rounded first."]
