import pytest
from hypothesis import given
from hypothesis import strategies as st

from codemem.parsing.commit_messages import revert_reason, without_trailers

SENTENCES = st.lists(st.sampled_from(["prices", "went", "stale", "after", "noon"]), min_size=1, max_size=12)


@pytest.mark.parametrize(
    "subject",
    ['Revert "Cache" (#13)', 'fix: revert "Cache"', "fix(shop): revert PR #12 (#15)", "Revert c0ffee1"],
)
@given(words=SENTENCES)
def test_a_subject_that_only_names_the_target_is_no_reason(subject, words):
    assert revert_reason(subject) == ""
    assert revert_reason(f"{subject}\n\n{' '.join(words)}\n\nSigned-off-by: Ann") == " ".join(words)


@given(
    st.lists(st.sampled_from(["", "Words", "Reviewed-by: Ann", "Build-Id: 0123456789ab", "  code"])).map(
        "\n".join
    )
)
def test_trailers_go_and_all_else_stays(body):
    kept = without_trailers(f"Subject\n{body}")
    assert kept.split() == ["Subject", *(word for word in body.split() if word in ("Words", "code"))]
