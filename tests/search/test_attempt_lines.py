import pytest

from codemem.model.episodes import Attempt, Episode, Failure, FileChange
from codemem.search.attempt_lines import attempt_lines

CHANGES = (FileChange("cart.py"),)
FAILURE = Failure("501 != 500", "test_refund")
REASON = "Refunds fail because ceil rounds a negative total towards zero."
LONG = ("+a()", "+b()", "+c()", "+d()")


def told(tried, failure=FAILURE, reason="", cause=""):
    attempt = Attempt(CHANGES, failure, tried=tried, reason=reason)
    return attempt_lines(Episode(0, 1, "Totals", fix=CHANGES, attempts=(attempt,), cause=cause))


def test_a_line_says_what_was_tried_how_it_failed_and_why():
    assert told(("-return cents", "+return ceil(cents)"), reason=REASON) == [
        f'`return ceil(cents)` in cart.py; then 501 != 500 in test_refund. Why: "{REASON}"'
    ]


def test_a_removal_is_named_and_a_test_without_an_error_just_failed():
    assert told(("-check()",), Failure(test="test_refund")) == [
        "removing `check()` in cart.py; then test_refund failed"
    ]


def test_a_reason_that_is_the_root_cause_is_not_repeated():
    assert told(("+a()",), reason=REASON, cause=REASON) == [
        "`a()` in cart.py; then 501 != 500 in test_refund"
    ]


@pytest.mark.parametrize(("tried", "failure"), [(LONG, FAILURE), (("+a()",), Failure("2 failed"))])
def test_a_cryptic_attempt_is_shown_only_with_a_reason(tried, failure):
    assert (len(told(tried, failure)), len(told(tried, failure, REASON))) == (0, 1)
