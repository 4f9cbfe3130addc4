import pytest
from hypothesis import given
from hypothesis import strategies as st

from codemem.distill.linear_model import features_in, model

TOKENS = st.lists(st.sampled_from(["the", "is", "not", "because", "CODE", "^", "因", "为", "zzyzx"]))
BAGS = st.dictionaries(st.sampled_from(["says", "after", "led by", ""]), st.tuples(TOKENS, st.floats(0.1, 2)))


@given(st.lists(BAGS, max_size=4))
def test_examples_scored_together_get_the_chances_of_the_features_that_training_sees(drawn):
    examples = [[(prefix, *rest) for prefix, rest in bags.items()] for bags in drawn]
    wording = model("cause_wording")
    alone = [wording.probability(features_in(bags)) for bags in examples]
    assert wording.probabilities(examples) == pytest.approx(alone, abs=2e-6)
