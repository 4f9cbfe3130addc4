import pytest
from hypothesis import given
from hypothesis import strategies as st

from codemem.parsing.requests import task_of


@pytest.mark.parametrize(
    "request_text",
    [
        "Totals are wrong",
        "<issue>\nTotals are wrong\n</issue>\nWork step by step.",
        "<instructions>Be brief.</instructions>\r\nTotals are wrong",
        "repo: shop/cart\nproblem_statement: Totals are wrong",
        "### Describe the bug\n<!-- Be precise. -->\nTotals are wrong\n- [x] I searched for duplicates",
    ],
)
def test_boilerplate_is_dropped(request_text):
    assert task_of(request_text) == "Totals are wrong"


def test_a_tag_quoted_in_a_sentence_stays():
    assert task_of("Parsing <task>a</task> fails") == "Parsing <task>a</task> fails"


@given(st.lists(st.sampled_from(["<task>", "</task>", "<!--", "-->", "\n", "Summary", "ISSUE:", "x"])))
def test_a_request_is_never_emptied(pieces):
    text = "".join(pieces)
    assert bool(task_of(text)) == bool(text.strip())
