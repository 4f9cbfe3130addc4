import pytest

from codemem.sources.attachments import ATTACHED
from tests.histories import PASSED, TASK, add, failed, run, search, tool
from tests.lessons import episodes_of, work
from tests.sessions import ANSWER, codex_newest, episodes_in, event, write

CAUSE = "Each line was rounded before the rate was applied."
LESSON = "Invoices use the same rounding, so check them too."


def attach(kind, text, name="mcp__codemem__remember", answer=ATTACHED):
    return tool(name, answer, text=text, attach=kind)


def test_the_card_has_the_agents_cause_and_lesson_as_its_own_words(memory):
    add(
        memory,
        "s1",
        work(*attach("cause", "A guess."), *run(PASSED), *attach("cause", CAUSE), *attach("lesson", LESSON)),
    )
    for query in (TASK, "invoices rounding"):
        [item] = search(memory, query, min_score=0)
        assert (
            f'Root cause: "{CAUSE}" (the agent\'s words)\nLesson: "{LESSON}" (the agent\'s words)'
            in item["content"]
        )
        assert "A guess" not in item["content"]


@pytest.mark.parametrize(
    ("runs", "outcome"), [([], "unverified"), (run(failed("test_a", "1 != 2")), "failed")]
)
def test_it_never_sets_an_outcome(runs, outcome):
    [episode] = episodes_of(work(*runs, *attach("cause", f"Fixed, and all tests pass.\n{PASSED}")))
    assert (episode.verdict.outcome, len(episode.agent_notes)) == (outcome, 1)


@pytest.mark.parametrize(
    "name",
    ["mcp__plugin_codemem_codemem__remember", "mcp_codemem_remember", "codemem_remember", "codemem-remember"],
)
def test_each_agents_spelling_of_the_tool_counts(name):
    assert episodes_of(work(*attach("cause", CAUSE, name)))[0].cause == CAUSE


@pytest.mark.parametrize(
    "call",
    [
        attach("cause", CAUSE, answer="The user doesn't want to proceed with this tool use."),
        attach("cause", CAUSE, name="mcp__diary__remember"),
        attach("outcome", CAUSE),
        attach(["cause"], CAUSE),
    ],
)
def test_a_denied_call_or_another_servers_attaches_nothing(call):
    assert episodes_of(work(*call))[0].agent_notes == ()


def test_a_call_from_one_of_codexs_scripts_counts(tmp_path):
    call = {"type": "McpToolCall", "id": "m", "server": "codemem", "tool": "remember"}
    call |= {"arguments": {"text": CAUSE, "attach": "cause"}, "result": {"content": [{"text": ATTACHED}]}}
    *rows, last = codex_newest()
    [episode] = episodes_in(write(tmp_path / "s.jsonl", [*rows, event("item_completed", item=call), last]))
    assert (episode.cause, episode.answer) == (CAUSE, ANSWER)
