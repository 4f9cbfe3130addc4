import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from codemem.agents.setup.agent import Malformed
from codemem.agents.setup.json_text import rewrite

TEXT = st.text('ab"\\,]}é\n', max_size=2)
VALUES = st.recursive(
    st.none() | st.integers(2, 4) | TEXT,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(TEXT, inner, max_size=3),
    max_leaves=8,
)
OBJECTS = st.dictionaries(st.sampled_from("abc"), VALUES)
STYLES = st.sampled_from([{}, {"indent": 2}, {"indent": "\t"}, {"separators": (" , ", " : ")}])


@given(OBJECTS, OBJECTS, STYLES)
def test_any_rewrite_means_the_new_value(old, new, style):
    assert json.loads(rewrite(json.dumps(old, **style), new)) == new


@given(OBJECTS, VALUES, STYLES)
def test_a_key_comes_and_goes_without_a_trace(old, value, style):
    text = json.dumps(old, **style)
    assert rewrite(rewrite(text, old | {"new": value}), old) == text


def test_new_members_are_indented_like_their_neighbours():
    new = {"a": {"b": [1], "c": {"d": [2]}}}
    assert rewrite(json.dumps({"a": {"b": [1]}}, indent=4), new) == json.dumps(new, indent=4)


def test_numbers_and_escapes_keep_their_spelling():
    assert rewrite(r'{"a": 1.50E3, "b": "\u00e9\/"}', {"a": 1500, "b": "é/", "c": 1}) == (
        r'{"a": 1.50E3, "b": "\u00e9\/", "c": 1}'
    )


def test_a_repeated_key_is_not_dropped():
    with pytest.raises(Malformed, match="twice"):
        rewrite('{"a": 1, "a": 2}', {"a": 2, "b": 3})
