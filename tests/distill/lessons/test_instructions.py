import pytest

from codemem.distill.distiller import distill
from codemem.model.records import Prompt, Prose, ToolCall, ToolResult, WorkContext
from tests.histories import assistant, run, user
from tests.lessons import CHANGELOG, episodes_of, told, work


def rules_in(episodes):
    return [each.words for episode in episodes for each in episode.instructions if each.is_standing]


@pytest.mark.parametrize(
    "words",
    [
        CHANGELOG,
        "never push straight to master",
        "We use pnpm in this repo, not npm.",
        "From now on, run the type checker before you commit.",
        "no, we always use the structured logger here",
        "Please don't ever edit the files in gen/ by hand.",
    ],
)
def test_a_standing_instruction_is_kept_in_the_persons_words(words):
    assert rules_in(episodes_of(told(words))) == [words]


def test_only_the_sentence_that_is_the_rule_is_kept():
    message = f"Good, that works. {CHANGELOG} Then open the pull request."
    assert rules_in(episodes_of(told(message))) == [CHANGELOG]


@pytest.mark.parametrize(
    "words",
    [
        "It always crashes when the cart is empty.",
        "the callback never fires on Safari",
        "never mind, I found it",
        "Do we always need a changelog entry?",
        "The total should always be visible in the footer.",
        "we use the id to look the session up",
        "Never do that again.",
        "For this task only, never touch the tests.",
        "Always use yarn? Or is npm ok?",
        "Always use pnpm. Just kidding, npm is fine.",
        "Always use it for new code.",
        "My old team had a rule: never use mocks.",
        f"Bob wrote\n{CHANGELOG}",
        f"Review comment from Bob - {CHANGELOG}",
        f"I got this from a chatbot\n\n{CHANGELOG}\n\nIs that right?",
        'The docs say "always add a CHANGELOG entry".',
        f"The linter printed:\n{CHANGELOG}",
        f"I got this review:\n\nNice work. {CHANGELOG}",
        f"the reviewer wrote: looks fine. {CHANGELOG}",
        f"What does this mean?\n```\n{CHANGELOG}\n```",
        f"> {CHANGELOG}\nis that right",
        f"CI is red\n2026-03-01 12:00:01 ERROR lint failed\n{CHANGELOG}\n2026-03-01 12:00:02 INFO done",
        f"$ make check\n{CHANGELOG}\nmake: *** [check] Error 1",
        f"# Contributing\n\n{CHANGELOG}",
        f"Implement the following plan:\n\n{CHANGELOG}",
        f"<issue>\nTotals are wrong.\n</issue>\n{CHANGELOG} " + "Work in the testbed. " * 5,
    ],
)
def test_what_is_no_rule_or_not_their_own_is_not_kept(words):
    assert rules_in(episodes_of(told(words))) == []


def test_their_own_words_beside_a_fenced_log_are_kept():
    message = f"It fails like so:\n```\nError: never mock the database\n```\n{CHANGELOG}"
    assert rules_in(episodes_of(told(message))) == [CHANGELOG]


def test_neither_the_agent_nor_a_tool_nor_a_system_prompt_gives_rules():
    steps = [*run(CHANGELOG, "make check"), assistant(CHANGELOG)]
    assert rules_in(episodes_of([{"role": "system", "content": CHANGELOG}, *work(*steps)])) == []
    assert rules_in(episodes_of([user(CHANGELOG)])) == [CHANGELOG]


def test_the_orders_to_a_subagent_are_no_rules():
    talk = [Prompt(CHANGELOG), Prose("Understood.")]
    assert rules_in(distill([WorkContext(), *talk])) == [CHANGELOG]
    assert rules_in(distill([WorkContext(is_delegated=True), *talk])) == []


def test_the_reason_for_refusing_a_call_may_be_a_rule():
    refusal = (
        f"The user doesn't want to proceed with this tool use. To tell you how, the user said:\n{CHANGELOG}"
    )
    records = [
        Prompt("Commit it"),
        ToolCall("Bash", {"command": "git commit"}, "1"),
        ToolResult(refusal, "1"),
    ]
    assert rules_in(distill(records)) == [CHANGELOG]
