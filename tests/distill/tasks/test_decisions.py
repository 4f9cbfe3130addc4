"""Through the card, since what counts is what a later agent reads."""

import pytest

from codemem.distill.distiller import distill
from codemem.model.episodes import StoredEpisode
from codemem.model.records import Message
from codemem.search.cards import full_card
from codemem.search.hits import Hit
from tests.histories import BUG, PASSED, PRICING, RIGHT, TASK, WRONG, assistant, edit, read, run, tool, user

LOOKED = [user(TASK), *read("cart/pricing.py", PRICING)]
PROPOSAL = "I'll round each line up with ceil, so that the totals are never too low."
CORRECTION = "No, never round lines up. Finance requires that totals are rounded once, after the discount."
RULE = "Totals are now rounded once, after the discount, and lines are never rounded."
MENDED = [*edit("cart/pricing.py", BUG, RIGHT), *run(PASSED)]


def card(*messages):
    (episode,) = distill([Message(each["role"], each["content"]) for each in messages])
    return full_card(Hit(StoredEpisode(episode, 1, "id", "source", "session", 0)), 4_000)


def in_order(text, *parts):
    places = [text.find(part) for part in parts]
    return -1 not in places and places == sorted(places)


def test_a_correction_stands_verbatim_between_the_rejected_proposal_and_the_final_rule():
    text = card(*LOOKED, assistant(PROPOSAL), user(CORRECTION), *MENDED, assistant(RULE))
    lines = f'Rejected: the agent\'s "{PROPOSAL}"', f'Person decided: "{CORRECTION}"', f'Final rule: "{RULE}"'
    assert in_order(text, *lines, "```diff"), text


def test_a_discussion_with_no_diff_leads_with_its_final_rule():
    text = card(user(TASK), assistant(PROPOSAL), user(CORRECTION), assistant(RULE))
    assert in_order(text, f'Final rule: "{RULE}"', CORRECTION) and "Answer" not in text


def test_a_proposal_that_was_turned_down_last_is_not_the_answer():
    text = card(user(TASK), assistant(PROPOSAL), user(CORRECTION))
    assert "Final rule" not in text and "\nAnswer: " not in text and "Rejected: " in text


def test_a_diff_that_was_objected_to_and_left_is_marked():
    wrong = [*LOOKED, *edit("cart/pricing.py", BUG, WRONG), assistant("I changed `total` to round lines up.")]
    assert "Caution: " in card(*wrong, user(CORRECTION))
    assert "Caution: " not in card(*wrong, user(CORRECTION), *edit("cart/pricing.py", WRONG, RIGHT))


def test_the_reason_for_refusing_an_edit_is_a_decision():
    refusal = (
        "The user doesn't want to proceed with this tool use. To tell you how to proceed, the user said:\n"
        "keep it in whole cents"
    )
    refused = tool("Edit", refusal, file_path="/testbed/cart/pricing.py", old_string=BUG, new_string=WRONG)
    text = card(*LOOKED, *refused, *MENDED)
    assert (
        in_order(text, "Rejected: an edit to pricing.py", '"keep it in whole cents"') and "ceil" not in text
    )


def test_an_answer_through_a_tool_comes_with_its_question():
    answer = 'User has answered your questions: "Which rounding?"="half to even". You can now continue.'
    text = card(*LOOKED, *tool("AskUserQuestion", answer, questions=[]), *MENDED)
    assert 'Person decided: "half to even" (asked "Which rounding?")' in text


def test_a_picked_option_is_spelled_out_even_after_a_side_question():
    options = assistant("There are two ways.\n\n1. Round once at the end.\n2. Switch to Decimal.")
    aside = [user("Is Decimal slower?"), assistant("A little.")]
    assert "Round once at the end." in card(
        *LOOKED, options, *aside, user("ok let's go with option 1"), *MENDED
    )


@pytest.mark.parametrize(
    "nudge", ["yes, go on", "thanks!", "commit it", "add a test for that", "why is that?"]
)
def test_moving_the_work_along_decides_nothing(nudge):
    assert "Person " not in card(*LOOKED, assistant(PROPOSAL), user(nudge), *MENDED)


def test_a_proposal_that_was_carried_out_and_then_turned_down_is_marked():
    wrong = [assistant(PROPOSAL), *edit("cart/pricing.py", BUG, WRONG), assistant("Done.")]
    text = card(*LOOKED, *wrong, user(CORRECTION), *edit("cart/pricing.py", WRONG, RIGHT), assistant(RULE))
    assert f'Rejected: the agent\'s "{PROPOSAL}"' in text


def test_a_proposal_that_the_person_went_back_to_is_not_marked():
    back = "Actually no, I was wrong: round each line up with ceil after all, totals must never be too low."
    turned_down = [*LOOKED, assistant(PROPOSAL), user(CORRECTION), *MENDED, assistant(RULE)]
    text = card(*turned_down, user(back), *edit("cart/pricing.py", RIGHT, WRONG), assistant("Done."))
    assert in_order(text, CORRECTION, back) and "Rejected" not in text and RULE not in text


def test_a_few_words_are_no_final_rule():
    assert "Final rule" not in card(
        *LOOKED, assistant(PROPOSAL), user(CORRECTION), *MENDED, assistant("Totals rounded.")
    )
