import pytest

from codemem.distill.distiller import Distiller, distill
from tests.distill.outcome.steps import BUG, RIGHT, WRONG, edit, edit_test, episode, fail, records, run, say

REASON = "It fails because adding 1 also raises a sum that needed no rounding."
TEST_FIRST = (
    fail(),
    edit(BUG, WRONG),
    fail(),
    say(
        f"Still red. {REASON} Maybe the rate is wrong because of the sum and its type. Let me multiply first."
    ),
    edit(WRONG, RIGHT),
    say("The rate and the sum are safe because both are whole numbers."),
    run(),
)
INSTALLED = """Traceback (most recent call last):
  File "/home/ada/shop/tests/test_total.py", line 3, in test_sum
    total()
  File "/opt/env/lib/python3.12/site-packages/cart/total.py", line 2, in total
    return sum(lines) - 1
TypeError: cannot add a coupon
"""


def test_the_wrong_edit_of_test_first_work_is_kept_with_the_agent_s_reason():
    (attempt,) = episode(*TEST_FIRST).attempts
    assert (attempt.tried, attempt.failure.test, attempt.reason) == (
        (f"+{WRONG.strip()}",),
        "TestSum",
        REASON,
    )


def test_any_cut_gives_the_same_attempts():
    whole = records(*TEST_FIRST)
    for cut in range(2, len(whole)):
        distiller = Distiller()
        distiller.extend(whole[:cut])
        assert distiller.extend(whole[cut:]) == distill(whole)


def test_an_attempt_outlasts_later_work_on_the_tests():
    assert len(episode(*TEST_FIRST, edit_test(), run()).attempts) == 1


@pytest.mark.parametrize(
    ("old", "new", "attempts"),
    [
        ("// end", "func TestTax(t *testing.T) {\n\tcheck(t)\n}\n\n// end", 1),
        ("#[test]\nfn sum() {", "#[test]\nfn tax() {\n    check();\n}\n\n#[test]\nfn sum() {", 1),
        ("// end", "it('adds tax', () => {\n  check()\n})\n// end", 1),
        ("\twant := 8", "\tt.Skip()\n\twant := 8", 0),
        ("// end", "func TestMain(m *testing.M) {\n\tsetUp()\n}\n\n// end", 0),
        ("func TestSum(t *testing.T) {", "func TestTotal(t *testing.T) {", 0),
    ],
)
def test_a_new_test_beside_the_failing_one_does_not_excuse_the_edit(old, new, attempts):
    steps = edit(BUG, WRONG), fail(), edit(WRONG, RIGHT), edit_test(old, new), run()
    assert len(episode(*steps).attempts) == attempts


def test_a_test_of_the_agent_s_own_that_it_then_rewrote_blames_no_edit():
    written = edit_test("// end", "func TestSum(t *testing.T) {\n\twant := 8\n}\n\n// end")
    assert episode(written, edit(BUG, WRONG), fail(), edit(WRONG, RIGHT), edit_test(), run()).attempts == ()


def test_lines_that_the_cure_kept_are_not_blamed():
    first, last = "\trate = clamp(rate)", "\trate = bound(rate)"
    steps = edit(BUG, f"{first}\n{WRONG}"), fail(), edit(WRONG, RIGHT), run(), edit(first, last), run()
    assert [attempt.tried for attempt in episode(*steps).attempts] == [(f"+{WRONG.strip()}",)]


@pytest.mark.parametrize(
    "steps",
    [
        [
            run(
                "# shop/cart\ncart/total.go:4:9: undefined: rate\nFAIL\tshop/cart [build failed]\n",
                exit_code=1,
            )
        ],
        [run("cart/total.go:4:9: magic number (mnd)", "task lint && task test", 1)],
        [fail(), edit_test()],
        [fail(), edit_test(), run()],
        [run(), edit_test("// end", "func TestSum(t *testing.T) {}"), fail()],
    ],
    ids=["compile slip", "lint", "test edited too", "test updated", "new requirement"],
)
def test_what_says_nothing_against_an_edit(steps):
    assert episode(edit(BUG, WRONG), *steps, edit(WRONG, RIGHT), run()).attempts == ()


def test_a_step_that_cures_some_tests_is_unfinished_work():
    steps = fail("TestSum", "TestTax"), edit(BUG, WRONG), fail("TestTax"), edit(WRONG, RIGHT), run()
    assert episode(*steps).attempts == ()


def test_an_edit_to_a_copy_that_did_not_run_is_not_blamed():
    copy = "old/cart2/total.go"
    assert episode(edit(BUG, WRONG, copy), fail(), edit(WRONG, BUG, copy), edit(), run()).attempts == ()


def test_an_edit_is_not_blamed_when_the_installed_package_ran():
    wrong, right = edit("a = 1", "a = 2", "cart/total.py"), edit("a = 2", "a = 3", "cart/total.py")
    log = f"ERROR: test_sum (tests.Total)\n{'-' * 70}\n{INSTALLED}\nRan 1 test in 0.1s\n\nFAILED (errors=1)"
    local = log.replace("/opt/env/lib/python3.12/site-packages", "/home/ada/shop")
    passed = run("Ran 1 test in 0.1s\n\nOK", "python -m unittest")
    found = [
        episode(wrong, run(text, "python -m unittest", 1), right, passed).attempts for text in (log, local)
    ]
    assert list(map(len, found)) == [0, 1]
