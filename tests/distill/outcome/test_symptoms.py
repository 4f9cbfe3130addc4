import pytest

from tests.distill.outcome.steps import BUG, edit, edit_test, episode, fail, run

ERROR = "ValueError: a rate cannot be negative"
HELP = "usage: total.py [-h] [--strict]\n\noptions:\n  --strict  FAIL on the first line that has no price\n"
UNDEFINED = "# shop/cart\ncart/total_test.go:4:9: undefined: strings\nFAIL\tshop/cart [build failed]\n"


@pytest.mark.parametrize(
    ("lead_in", "is_symptom"),
    [
        ("It crashes with:", True),
        ("You should get this error:", True),
        ("It should raise:", False),
        ("Expected behaviour:", False),
        ("Raises:", False),
    ],
)
def test_an_error_that_the_task_asks_for_is_no_symptom(lead_in, is_symptom):
    assert bool(episode(edit(), task=f"Check the rate\n{lead_in}\n```\n{ERROR}\n```").symptom) is is_symptom


def test_an_error_whose_message_is_new_with_the_fix_is_no_symptom():
    fix = edit(BUG, '    raise ValueError("a rate cannot be negative")', "cart/total.py")
    assert episode(fix, task=f"Check the rate, like this:\n{ERROR}").symptom is None


@pytest.mark.parametrize(
    "steps",
    [
        [run(HELP, "python tools/total.py", 2), edit()],
        [run("error: unrecognized subcommand 'go'", "wrap go test ./...", 2), run()],
        [edit_test(), run(UNDEFINED, exit_code=1), edit(), run()],
        [edit_test(), fail(), edit_test("\twant := 7", "\twant := 6"), run(), edit(), run()],
    ],
    ids=["help", "mistyped", "own test does not compile", "own test was wrong"],
)
def test_help_and_the_agent_s_slips_are_no_symptom(steps):
    assert episode(*steps).symptom is None


def test_a_new_test_that_the_fix_cures_is_the_symptom():
    assert episode(edit_test(), fail(), edit(), run()).symptom.error == "got 7, want 8"
