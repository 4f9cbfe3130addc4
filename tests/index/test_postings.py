import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from codemem.index.postings import Postings, postings_of

TERMS = [0, 1, 7, 2**31, 2**32 - 1]


def put(postings, episode, terms):
    postings.add(postings_of(np.array(sorted(terms), np.uint32), episode % 4, episode, 0.25), {episode})


@given(st.lists(st.tuples(st.integers(0, 9), st.sets(st.sampled_from(TERMS)))))
def test_any_order_of_writes_finds_what_a_dictionary_would(writes):
    postings, expected = Postings(), {}
    for episode, terms in writes:
        postings.remove([episode])
        put(postings, episode, terms)
        expected[episode] = terms
    found = postings.find(np.array(TERMS, np.uint64), 1000)
    rows = zip(found.term, found.field, found.episode, strict=True)
    assert sorted((TERMS[term], field, episode) for term, field, episode in rows) == sorted(
        (term, episode % 4, episode) for episode, terms in expected.items() for term in terms
    )
    assert np.allclose(found.weight, 0.25, atol=0.005)


def test_the_commonest_terms_are_skipped_past_the_budget():
    postings = Postings()
    for episode in range(20):
        put(postings, episode, {1, 7} if episode < 3 else {1})
    found = postings.find(np.array([1, 7], np.uint64), 10)
    assert found.skipped.tolist() == [True, False]
    assert sorted(found.episode) == [0, 1, 2]
