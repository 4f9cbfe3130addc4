import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from codemem.distill.citations import citations
from codemem.distill.distiller import distill
from codemem.model.records import Prompt, Prose, ToolCall, ToolResult, text_of
from codemem.sources.contract import read_messages
from tests.histories import BUG, PASSED, RIGHT, TASK, WRONG, assistant, failed, pricing_session, user

PATH = "/work/cart/pricing.py"
TESTS = ("Bash", {"command": "pytest tests/test_pricing.py"})
BESIDE = [
    (("Read", {"file_path": "/work/cart/tax.py"}), "     1→RATE = 5"),
    (("Bash", {"command": "git status"}), "On branch main"),
]


def edit(old, new):
    call = "Edit", {"file_path": PATH, "old_string": old, "new_string": new}
    return call, f"The file {PATH} has been updated."


STEPS = [
    [(TESTS, failed("test_discount", "AssertionError: 1099 != 1100"))],
    [edit(BUG, WRONG), (TESTS, failed("test_refund", "AssertionError: 501 != 500"))],
    [edit(WRONG, RIGHT), (TESTS, PASSED)],
]


def cited(records):
    [episode] = distill(records)
    return {
        claim: [text_of(part) for _, part in parts] for claim, parts in citations(episode, records).items()
    }


def texts(exchanges):
    return [text for (_, arguments), result in exchanges for text in ("\n".join(arguments.values()), result)]


def assert_each_claim_has_its_own(found):
    assert found["task"] == [TASK]
    assert found["symptom"] == texts(STEPS[0]) and found["attempt 0"] == texts(STEPS[1])
    assert found["fix"] == texts(STEPS[2][:1]) and found["outcome"] == texts(STEPS[2][1:])


@given(st.randoms(use_true_random=False))
def test_calls_in_parallel_are_cited_with_their_own_results_in_whatever_order_they_come(random):
    records = [Prompt(TASK)]
    for turn, step in enumerate(STEPS):
        exchanges = list(step)
        for other in BESIDE:
            exchanges.insert(random.randint(0, len(exchanges)), other)
        named = [(f"{turn}.{number}", *each) for number, each in enumerate(exchanges)]
        records += [ToolCall(*call, name) for name, call, _ in named]
        records += [ToolResult(result, name) for name, _, result in random.sample(named, len(named))]
        records.append(Prose("Let me go on."))
    assert_each_claim_has_its_own(cited(records))
    [episode] = distill(records)
    assert all(records[at].id == part.id for at, part in citations(episode, records)["attempt 0"])


def test_of_a_chat_message_with_several_calls_only_the_claim_s_own_is_cited():
    messages = [user(TASK)]
    for step in STEPS:
        exchanges = [BESIDE[0], *step]
        messages.append(assistant("\n".join(f"[tool_use {n}] {json.dumps(a)}" for (n, a), _ in exchanges)))
        messages.append(user("\n".join(f"[tool_result] {result}" for _, result in exchanges)))
    found = cited(read_messages(messages))
    assert_each_claim_has_its_own({claim: [text.strip() for text in said] for claim, said in found.items()})


def test_a_run_in_the_background_is_cited_with_the_call_that_began_it():
    (name, arguments), _ = edit(BUG, RIGHT)
    records = [
        Prompt(TASK),
        *(ToolCall(name, arguments, "1"), ToolResult("The file has been updated.", "1")),
        *(ToolCall(*TESTS, "2"), ToolResult("Command running in background with ID: b1", "2")),
        ToolCall("BashOutput", {"bash_id": "b1"}, "3"),
        ToolResult(
            f"<status>completed</status>\n<exit_code>0</exit_code>\n<stdout>\n{PASSED}\n</stdout>", "3"
        ),
    ]
    command, poll, output = cited(records)["outcome"]
    assert (command, poll) == ("pytest tests/test_pricing.py", "b1") and PASSED in output


@pytest.mark.parametrize("before", [0, 2])
def test_a_fenced_command_is_cited_at_the_message_that_holds_it(before):
    def step(command, output):
        reply = f"<returncode>0</returncode>\n<output>\n{output}\n</output>"
        return [assistant(f"THOUGHT: Next.\n\n```bash\n{command}\n```"), user(reply)]

    messages = [user(TASK), *step("ls", "cart")[:before], *step("sed -i 's/round/ceil/' cart/pricing.py", "")]
    records = read_messages([*messages, *step("pytest", PASSED)])
    [episode] = distill(records)
    found = {claim: [at - before for at, _ in parts] for claim, parts in citations(episode, records).items()}
    assert (found["fix"], found["outcome"]) == ([1, 2], [3, 4])


def test_a_failed_edit_that_the_fix_s_line_begins_with_is_not_cited_for_the_fix():
    steps = [(edit(BUG, WRONG), STEPS[1][1]), (edit(WRONG, f"{WRONG} - 1"), (TESTS, PASSED))]
    pairs = (pair for step in steps for pair in step)
    records = [record for call, result in pairs for record in (ToolCall(*call), ToolResult(result))]
    found = cited([Prompt(TASK), *records])
    assert (found["attempt 0"], found["fix"]) == (texts(steps[0]), texts(steps[1][:1]))


def test_the_cause_is_cited_where_it_was_said():
    [said] = cited(read_messages(pricing_session()))["cause"]
    assert said.startswith("The root cause is that each line is rounded")
