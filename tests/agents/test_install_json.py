import json
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from codemem.agents.setup.json_text import parse, rewrite, strict
from codemem.agents.setup.part import Malformed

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


GAPS = st.sampled_from(["", " ", "\n  ", ' // "note{}", [\n', "/* note{} // */", "\n/* note{},\n] */\n"])


@st.composite
def commented(draw):
    """An object, and its text with comments between any two tokens and with trailing commas."""
    value, text, last = draw(OBJECTS), "", "{"
    for number, token in enumerate([*re.findall(r'"(?:[^"\\]|\\.)*"|\w+|\S', json.dumps(value)), ""]):
        if token in ("]", "}") and last not in ("[", "{") and draw(st.booleans()):
            text += ","
        text, last = text + draw(GAPS).format(f"<{number}>") + token, token
    return value, text


def notes(text):
    return re.findall(r"note<\d+>", text)


@given(commented(), OBJECTS)
def test_a_rewrite_among_comments_has_the_new_values(given, new):
    old, text = given
    assert parse(strict(text)) == old
    scalars = {key: json.dumps(value) for key, value in new.items()}
    found = parse(strict(rewrite(text, scalars)))
    assert {key: found[key] for key in scalars} == scalars
    assert all(isinstance(found[key], dict | list) for key in found.keys() - scalars.keys())


@given(commented(), VALUES, st.data())
def test_a_member_comes_and_goes_without_moving_a_comment(given, value, data):
    old, text = given
    new = json.loads(json.dumps(old))
    holder = data.draw(
        st.sampled_from([new, *(each for each in new.values() if isinstance(each, dict | list))])
    )
    was_empty = not holder
    holder.update(new=value) if isinstance(holder, dict) else holder.append("new")
    added = rewrite(text, new)
    assert parse(strict(added)) == new and notes(added) == notes(text)
    removed = rewrite(added, old)
    assert removed == text or (was_empty and "".join(removed.split()) == "".join(text.split()))


def test_a_comment_stays_on_the_line_that_it_is_about():
    added = rewrite('{\n  "a": 1 // about a\n}', {"a": 1, "b": 2})
    assert added == '{\n  "a": 1, // about a\n  "b": 2\n}'


def test_a_table_of_nothing_but_comments_outlives_its_last_member():
    text = '{\n  "mcp": {\n    // "old": {},\n  },\n}\n'
    assert rewrite(rewrite(text, {"mcp": {"codemem": {"a": 1}}}), {}) == text


def test_the_comments_around_a_member_outlive_it():
    text = '{"a": 1, // one\n "codemem": {/* ours */} /* two */, // three\n "b": 2}'
    assert rewrite(text, {"a": 1, "b": 2}) == '{"a": 1, // one\n /* two */ // three\n "b": 2}'


@pytest.mark.parametrize("text", ["{,}", '{"a": [1,,]}', '{"a": 1} /* open', '{"a": 1 // }'])
def test_what_is_no_json_even_with_comments_is_refused(text):
    with pytest.raises(Malformed, match="not valid JSON"):
        parse(strict(text))


def test_slashes_in_a_string_are_no_comment():
    assert parse(strict('{"a": "http://b/*c*/,}"}')) == {"a": "http://b/*c*/,}"}


@pytest.mark.parametrize("number", ["NaN", "-Infinity", "3E979"])
def test_a_number_that_could_not_be_written_back_is_refused(number):
    with pytest.raises(Malformed, match=number):
        parse(f'{{"limit": {number}}}')
