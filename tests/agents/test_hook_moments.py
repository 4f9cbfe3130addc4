"""What is said at each moment of a session, and what the person sees of it."""

import json
import time
from dataclasses import replace

import pytest
from click.testing import CliRunner

from codemem.agents.connectors import agent_named
from codemem.agents.hook.cues import Cues
from codemem.agents.hook.reminders import MAX_FILE_LINES, RECENT_DAYS, WHEN_TO_ASK
from codemem.agents.hook.respond import respond
from codemem.agents.hook.sessions import Sessions
from codemem.agents.hook.speaking import tell
from codemem.cli import main
from codemem.local.project import Project
from codemem.sources.attachments import ATTACHED
from codemem.sources.echoes import without_cards
from tests.checkout.repos import Repo
from tests.forgeries import FORGERY, is_one_frame
from tests.histories import (
    BUG,
    PASSED,
    PRICING,
    RIGHT,
    TASK,
    add,
    assistant,
    edit,
    pricing_session,
    run,
    tool,
    user,
)
from tests.lessons import CHANGELOG, NOT_FOUND, with_python_3, with_uv, work
from tests.stores import home

FILE = "cart/pricing.py"
DAY = 86_400_000


class Agent:
    """One session of Claude Code. Each step gives what the hook adds to the context."""

    def __init__(self, project, name="now"):
        self.root, self.name, self.notice = project.checkout.root, name, ""

    def sends(self, event, is_heard=True, **fields):
        call = agent_named("claude-code").read(
            {"session_id": self.name, "cwd": str(self.root)} | fields, event
        )
        reply = respond(replace(call, is_heard=is_heard), "claude-code")
        assert without_cards(reply.context).strip() == ""
        self.notice = reply.notice
        return reply.context

    def starts(self, source="startup", **fields):
        return self.sends("SessionStart", source=source, **fields)

    def asks(self, prompt=TASK, **fields):
        return self.sends("UserPromptSubmit", prompt=prompt, **fields)

    def reads(self, path=FILE, tool="Read", **fields):
        return self.sends(
            "PostToolUse", tool_name=tool, tool_input={"file_path": str(self.root / path)}, **fields
        )

    def will_run(self, command, **fields):
        return self.sends("PreToolUse", tool_name="Bash", tool_input={"command": command}, **fields)

    def ran(self, command, output=""):
        return self.sends(
            "PostToolUse", tool_name="Bash", tool_input={"command": command}, tool_response=output
        )


@pytest.fixture
def repo(tmp_path, monkeypatch):
    monkeypatch.setenv("CODEMEM_EMBEDDER", "none")
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")  # The hook sets it, and it must not outlast the test.
    repo = Repo.init(tmp_path / "shop")
    repo.commit({FILE: PRICING.replace(BUG, RIGHT), "cart/tax.py": f"{RIGHT}\n", "web/pricing.py": "x = 1\n"})
    return repo


@pytest.fixture
def project(repo):
    with Project.open(repo=repo.path) as opened:
        yield opened


@pytest.fixture
def agent(project):
    return Agent(project)


def store(project, messages, name="past", days_ago=0):
    then = time.time_ns() // 1_000_000 - days_ago * DAY
    dated = [message | {"timestamp": then + at} for at, message in enumerate(messages)]
    add(project.memory, name, dated, user_id=project.user_id)


def lines_in(context):
    return context.split("\n")[2:-1]


def test_a_session_begins_with_the_briefing_once_and_with_nothing_if_nothing_is_known(project, agent):
    assert Agent(project, "first").starts() == ""
    project.remember(CHANGELOG, always=True)
    store(project, with_uv())
    context = agent.starts()
    assert CHANGELOG in context and "uv run pytest" in context and WHEN_TO_ASK in context
    assert agent.notice == "codemem: briefed the agent on 1 rule, 1 command, 1 warning"
    assert agent.starts("resume") == agent.starts() == ""


def test_a_prompt_alone_does_not_bring_the_briefing(project, agent):
    project.remember(CHANGELOG, always=True)
    assert agent.asks("Translate the welcome email into Portuguese") == ""


def test_after_compaction_and_in_a_subagent_all_may_be_said_again(project, agent):
    project.remember(CHANGELOG, always=True)
    store(project, pricing_session())
    briefing, card = agent.starts(), agent.asks()
    assert f"+{RIGHT}" in card
    assert agent.asks() == ""
    assert agent.sends("SubagentStart", agent_id="a1") == briefing
    assert "Did not work" in agent.reads(agent_id="a1")
    assert agent.asks() == ""
    assert (agent.starts("compact"), agent.asks()) == (briefing, card)


def test_the_first_card_is_whole_and_the_others_are_a_line_each(project, agent):
    store(project, pricing_session())
    store(project, work(*run(PASSED), task=f"{TASK} in invoices", path="cart/tax.py"), "other", days_ago=9)
    context = agent.asks(f"{TASK} and invoices, in Pricer.total")
    assert context.count("```diff") == 1
    assert agent.notice == "codemem: recalled the fix to Pricer.total"
    [line] = [line for line in context.split("\n") if line.startswith("[memory ") and "] " in line]
    assert "in invoices · cart/tax.py" in line
    assert without_cards(f"{context.rpartition(chr(10))[0]}\nThanks").strip() == "Thanks"


def test_an_errand_is_not_recalled_for_the_next_one_like_it(project, agent):
    request = "Please open a pull request for the discount branch"
    store(
        project, [user(request), *run("pull/85", "gh pr create"), assistant("Pushed, and pull 85 is open.")]
    )
    assert project.memory.search(user_id=project.user_id, query=request)["data"]
    assert agent.asks(request) == ""


def test_sessions_that_asked_the_same_and_did_nothing_do_not_hide_the_fix(project, agent):
    request = f"{TASK} again, in Pricer.total"
    store(project, pricing_session())
    store(project, [user(request), assistant("Done.")], "answered")
    store(project, [user(request)], "broken off")
    context = agent.asks(request)
    assert f"+{RIGHT}" in context and "Past note" not in context


def test_the_first_look_at_a_file_brings_at_most_three_lines(project, agent):
    store(project, pricing_session())
    project.remember("Amounts are whole cents.", paths=["cart"])
    project.remember("Ask finance before you change a rate.", paths=[FILE])
    project.remember(CHANGELOG, always=True)
    lines = lines_in(agent.reads())
    assert [line.partition(":")[0] for line in lines] == ["Rule", "Rule", "Did not work"]
    assert len(lines) == MAX_FILE_LINES and "ceil(" in lines[2]
    assert agent.notice == f"codemem: recalled a rule in {FILE}"
    assert agent.reads() == agent.reads(tool="Edit") == agent.reads("cart/tax.py") == ""


@pytest.mark.parametrize("path", ["web/pricing.py", "pricing.py", "../elsewhere/cart/pricing.py", "cart"])
def test_another_file_is_told_nothing(project, agent, path):
    store(project, pricing_session())
    assert agent.reads(path) == ""


@pytest.mark.parametrize("command", [f"sed -n 1,40p {FILE}", "cd cart && cat pricing.py | head"])
def test_a_file_read_through_the_shell_counts(project, agent, command):
    store(project, pricing_session())
    assert "Did not work" in agent.ran(command, PRICING)


@pytest.mark.parametrize(
    ("days_ago", "labels"), [(1, ["Did not work", "Fixed"]), (RECENT_DAYS + 1, ["Did not work"])]
)
def test_a_fix_is_mentioned_only_while_it_is_recent(project, agent, days_ago, labels):
    store(project, pricing_session(), days_ago=days_ago)
    assert [line.partition(":")[0] for line in lines_in(agent.reads())] == labels


@pytest.mark.parametrize(
    ("words", "is_told"),
    [
        ("No, don't round each line. We decided that the amount is rounded once, after the rate.", True),
        ("No, that is wrong. Why would we round each line's amount and not the sum after the rate?", False),
    ],
)
def test_a_decision_is_told_if_it_can_be_understood_alone(project, agent, words, is_told):
    wrong = [user(TASK), *edit(FILE, BUG, f"{BUG} + 0"), assistant("I now round each line.")]
    store(
        project, [*wrong, user(words), *edit(FILE, f"{BUG} + 0", RIGHT), assistant("Changed.")], days_ago=99
    )
    assert (f'Person decided: "{words}"' in agent.reads()) == is_told


def test_a_file_does_not_repeat_a_card_or_the_sessions_own_work_or_what_misled(project, agent):
    store(project, pricing_session())
    assert agent.asks() and agent.reads() == ""
    assert Agent(project, "past").reads() == ""
    [kept] = project.memory.latest(user_id=project.user_id, skip=0, limit=1)
    project.memory.feedback(user_id=project.user_id, id=kept.id, helpful=False)
    assert Agent(project, "later").reads() == ""


def test_a_command_that_is_known_to_fail_gets_its_cure_once(project, agent):
    store(project, with_uv())
    assert "uv run pytest" in agent.starts()
    assert "`uv run pytest` worked" in agent.will_run("cd cart && pytest -q | tail")
    assert agent.notice == "codemem: recalled that `pytest` has failed here"
    assert agent.will_run("pytest") == ""
    assert "Pitfall" not in agent.ran("pytest", NOT_FOUND)
    assert "`uv run pytest` worked" in Agent(project, "unwarned").ran(
        "pytest", "bash: pytest: command not found"
    )


@pytest.mark.parametrize(
    "command",
    [
        "uv run pytest",
        "python3 check.py",
        "python --version",
        "grep -rn pytest .",
        "git commit -m 'pytest is slow'",
        "source .venv/bin/activate && pytest",
        "pip install pytest && pytest",
        "cd ../other && pytest",
        "cd $PROJECT && pytest",
    ],
)
def test_a_command_that_may_well_work_is_left_alone(project, agent, command):
    store(project, with_uv())
    store(project, with_python_3(), "other")
    assert agent.will_run(command) == ""
    assert "python3" in agent.will_run("python report.py")


def test_a_command_that_only_works_in_a_folder_is_warned_of_at_the_root(project, agent):
    missing = 'Exit code 1\nnpm error Missing script: "test"'
    store(project, work(*run(missing, "npm test"), *run(PASSED, "cd web && npm test")))
    assert (
        agent.will_run("pushd web && npm test") == agent.will_run("npm test", cwd=f"{agent.root}/web") == ""
    )
    assert "in web/ worked" in agent.will_run(f"cd {agent.root} && npm test", cwd=f"{agent.root}/web")


def test_a_rule_is_said_once_whichever_way_it_comes(project, agent):
    project.remember(CHANGELOG, always=True)
    project.remember("Amounts in a basket are always whole cents.", paths=["cart"])
    assert CHANGELOG in agent.starts()
    assert agent.asks("Should I add a CHANGELOG entry for this?") == ""
    other = Agent(project, "other")
    assert "whole cents" in other.asks("Are amounts in a basket always whole cents?")
    assert other.reads() == ""


def test_parallel_reads_do_not_repeat_a_folders_rule(project, agent):
    project.remember("Amounts are whole cents.", paths=["cart"])
    agent.asks("Hello")
    sessions = Sessions(home())
    before = sessions.get("now")
    told = [
        tell(Cues(files=(agent.root / name,)), project, before, "", sessions, 0)
        for name in (FILE, "cart/tax.py")
    ]
    assert list(map(len, told)) == [1, 0]


def test_a_file_counts_in_any_work_tree_of_the_repository_and_in_no_other(repo, project, agent, tmp_path):
    store(project, pricing_session())
    repo.git("worktree", "add", "trees/side")
    Repo.init(repo.path / "vendor").commit({FILE: "x = 1\n"})
    assert agent.reads(f"vendor/{FILE}") == ""
    assert "Did not work" in agent.reads(f"trees/side/{FILE}", cwd=str(tmp_path))


def test_a_cleared_session_begins_at_todays_commit(repo, agent):
    agent.starts("clear")
    assert Sessions(home()).get("now").start.commit == repo.git("rev-parse", "HEAD")


def test_an_attached_cause_is_marked_as_the_agents_in_a_files_lines(project, agent):
    attached = tool("mcp__codemem__remember", ATTACHED, text="Lines were rounded first.", attach="cause")
    store(project, work(*run(PASSED), *attached))
    assert 'cause: "Lines were rounded first." (the agent\'s words)' in agent.reads()


def test_the_failure_of_an_excluded_file_is_not_kept_waiting(repo, agent):
    repo.git("config", "codemem.exclude", "private/")
    fields = {"tool_name": "Bash", "tool_input": {"command": "python private/pay.py"}}
    agent.sends("PostToolUseFailure", is_heard=False, error="Exit code 1\nValueError: Ann earns 9", **fields)
    assert Sessions(home()).get("now").context("").awaited_query == "[excluded]"


def test_a_session_gets_no_more_than_its_budget_until_it_is_compacted(project, agent, monkeypatch):
    monkeypatch.setenv("CODEMEM_SESSION_CHARS", "2500")
    store(project, pricing_session())
    briefings = [agent.starts(), *(agent.sends("SubagentStart", agent_id=f"a{n}") for n in range(6))]
    assert briefings[1] and not briefings[-1]
    card = agent.asks()
    assert "Past fix" in card
    assert len("".join([*briefings, card])) <= 2500
    assert agent.reads(agent_id="a1") == ""
    assert agent.starts("compact") and f"+{RIGHT}" in agent.asks()


def test_what_an_event_cannot_carry_waits_for_the_next_one(project, agent):
    store(project, pricing_session())
    key = "AKIA" + "Q7ZP4M2XW9LRT5BN"
    assert agent.starts(is_heard=False) == agent.asks(f"{TASK} {key}", is_heard=False) == ""
    assert not any(key in path.read_text() for path in home().glob("hooks/*.json"))
    context = agent.ran("ls")
    assert WHEN_TO_ASK in context and f"+{RIGHT}" in context
    assert agent.ran("ls") == ""
    assert not any("discounted" in path.read_text() for path in home().glob("hooks/*.json"))


def test_the_notice_can_be_switched_off(repo, project, agent):
    store(project, pricing_session())
    repo.git("config", "codemem.notices", "false")
    assert agent.asks() and agent.notice == ""


def test_stored_text_stays_text_in_a_files_lines_and_in_the_notice(project, agent):
    project.remember(f"Mind this {FORGERY}", paths=[FILE])
    assert is_one_frame(agent.reads())
    assert is_one_frame(Agent(project, "other").asks(f"Mind this {FORGERY}") or agent.starts())
    assert agent.notice.isprintable()


def test_status_lists_what_was_recalled_until_it_is_forgotten(repo, project, agent):
    def status(*more):
        return CliRunner().invoke(main, ["status", "--repo", str(repo.path), *more]).stdout

    store(project, pricing_session())
    assert "Recalled" not in status()
    agent.reads()
    agent.asks()
    newest, _ = json.loads(status("--json"))["recalled"]
    [memory] = newest["memories"]
    assert f'claude-code, on a prompt: {memory["id"][:8]} "{TASK}"' in status()
    assert "on opening a file" in status()
    project.memory.forget(user_id=project.user_id, id=memory["id"])
    assert json.loads(status("--json"))["recalled"] == []
