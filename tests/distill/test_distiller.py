import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from codemem.distill.distiller import Distiller, distill
from codemem.model.episodes import Anchor, Version
from codemem.model.records import Message

PASSED = "== 4 passed in 0.1s =="
FAILED = "FAILED tests/test_cart.py::test_refund - AssertionError: 5 != 6\n== 1 failed, 3 passed in 0.1s =="
TASK = Message("user", "repo: acme/shop\nTotals are off by one cent", 1_700_000_000_000)


def call(tool, result, **arguments):
    return [
        Message("assistant", f"[tool_use {tool}] {json.dumps(arguments)}"),
        Message("user", f"[tool_result] {result}"),
    ]


def edit(old, new):
    path = "/srv/shop/cart/pricing.py"
    return call("Edit", f"The file {path} has been updated.", file_path=path, old_string=old, new_string=new)


def run(output):
    return call("Bash", output, command="cd /srv/shop && pytest /srv/shop/tests/test_cart.py")


def say(text):
    return Message("assistant", text)


READ = call(
    "Read", "     1\tdef total(lines):\n     2\t    return sum(lines)", file_path="/srv/shop/cart/pricing.py"
)
SESSION = [
    TASK,
    *run(PASSED),
    *READ,
    say("The problem is probably that `total` never rounds up."),
    *edit("sum(lines)", "ceil(sum(lines))"),
    *run(FAILED),
    say("The real problem is that `total` drops fractions of a cent."),
    *edit("ceil(", "round("),
    *run(PASSED),
    Message("user", "How do I build the stubs?"),
    say("Run `make gen` first."),
]


def test_a_session_gives_every_part_of_its_episodes():
    fix, advice = distill(SESSION)
    assert (fix.task, fix.version, fix.time) == (
        "Totals are off by one cent",
        Version("acme/shop"),
        TASK.time,
    )
    assert fix.locations == (Anchor("cart/pricing.py", "total"),)
    assert fix.fix[0].hunks[0].added == ["    return round(sum(lines))"]
    assert fix.cause == "The real problem is that `total` drops fractions of a cent."
    assert [attempt.failure.error for attempt in fix.attempts] == ["AssertionError: 5 != 6"]
    assert (fix.verdict.outcome, fix.verdict.command) == ("passed", "pytest tests/test_cart.py")
    assert (advice.answer, advice.fix, advice.version) == ("Run `make gen` first.", (), fix.version)


@given(st.sets(st.integers(1, len(SESSION) - 1)))
def test_a_session_cut_anywhere_gives_the_same_episodes(cuts):
    distiller, episodes, bounds = Distiller(), {}, sorted(cuts)
    for start, end in zip([0, *bounds], [*bounds, len(SESSION)], strict=True):
        episodes |= {episode.start: episode for episode in distiller.extend(SESSION[start:end])}
    assert list(episodes.values()) == distill(SESSION)


@given(st.lists(st.sampled_from(SESSION), min_size=1, max_size=25))
def test_messages_in_any_order_give_the_same_episodes_one_by_one(messages):
    distiller = Distiller()
    episodes = {episode.start: episode for message in messages for episode in distiller.extend([message])}
    assert list(episodes.values()) == distill(messages)


@pytest.mark.parametrize(
    ("before", "remark", "outcome"),
    [
        ([], "All tests pass now.", "failed"),
        ([], "That failure is unrelated to my change.", "unverified"),
        (run(PASSED), "That failure is unrelated to my change.", "failed"),
    ],
)
def test_the_agent_s_word_can_only_put_a_failure_in_doubt(before, remark, outcome):
    (episode,) = distill(
        [TASK, *before, *READ, *edit("sum(lines)", "ceil(lines)"), *run(FAILED), say(remark)]
    )
    assert (episode.verdict.outcome, episode.verdict.failure.error) == (outcome, "AssertionError: 5 != 6")


def test_a_message_that_nothing_understands_is_kept():
    assert [episode.task for episode in distill([Message("system", "zq 17 ~~")])] == ["zq 17 ~~"]
