"""A quick check that stands before a slow pattern must let through all that the pattern matches."""

import string

import pytest
from hypothesis import given
from hypothesis import strategies as st

from codemem.distill.outcome.attempts import _ANNOUNCES_LINTING
from codemem.distill.outcome.runs import _DENIED, _MAY_COMPLAIN, _SAYS_FAILED

LETTERS = string.printable + "✗❌✘"


@pytest.mark.parametrize("pattern", [_SAYS_FAILED, _DENIED], ids=["failed", "denied"])
@given(data=st.data())
def test_every_complaint_passes_the_quick_check(pattern, data):
    assert _MAY_COMPLAIN.search(data.draw(st.from_regex(pattern, fullmatch=True, alphabet=LETTERS)).lower())


@given(st.from_regex(_ANNOUNCES_LINTING, fullmatch=True, alphabet=LETTERS))
def test_every_announcement_of_linting_holds_the_word(prose):
    assert "lint" in prose.lower()
