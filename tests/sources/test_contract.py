import pytest
from hypothesis import given
from hypothesis import strategies as st

from codemem.model.record_codec import pack_records, unpack_records
from codemem.sources.cleaning import cleaned
from codemem.sources.contract import read_messages, read_time

ANY_TEXT = st.text(st.characters(categories=["L", "Cs", "Cc", "P"]))
ANY_JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | ANY_TEXT,
    lambda inner: st.lists(inner) | st.dictionaries(st.sampled_from(["type", "text", "content"]), inner),
    max_leaves=6,
)


@given(
    st.lists(
        st.dictionaries(st.sampled_from(["role", "content", "timestamp", "other"]), ANY_JSON), max_size=3
    )
)
def test_any_messages_can_be_stored_and_read_back(messages):
    records = cleaned(read_messages(messages))
    assert len(records) == len(messages)
    assert unpack_records(pack_records(records)) == records


@pytest.mark.parametrize(
    "stamp", [1772409600000, 1772409600, "1772409600000", "2026-03-02T00:00:00Z", "2026-03-02"]
)
def test_a_time_is_read_in_any_usual_form(stamp):
    assert read_time(stamp) == 1772409600000


@pytest.mark.parametrize("stamp", [None, True, -5, 0, 10**400, float("nan"), "soon", []])
def test_an_odd_time_is_unknown(stamp):
    assert read_time(stamp) is None
