import pytest
from hypothesis import given
from hypothesis import strategies as st

from codemem.parsing.release_tags import comparable_numbers, release_in

NUMBERS = st.tuples(*[st.integers(0, 999)] * 3)


@pytest.mark.parametrize("tag", ["deployed", "2.1.x", "v2.1-before-rewrite", ""])
def test_some_tags_name_no_release(tag):
    assert release_in(tag) is None


@pytest.mark.parametrize(
    ("tag", "package"),
    [("v2.1", ""), ("release/2.1", ""), ("shop-2.1", ""), ("@acme/parser@2.1.0", "parser")],
)
def test_a_tag_is_the_projects_or_a_packages(tag, package):
    assert release_in(tag, ["shop"]).package == package


def test_releases_of_two_packages_are_not_compared():
    assert comparable_numbers("parser-2.1.0", "lexer-2.1.0") == []
    assert comparable_numbers("parser-2.1.0", "2.3.4") == [(2, 2), (1, 3), (0, 4)]


@given(NUMBERS)
def test_the_stages_of_a_release_sort_in_their_order(number):
    stages = ["-alpha.2", "-alpha.10", "b1", "-rc1", "", ".post1"]
    releases = [release_in("v{}.{}.{}".format(*number) + stage) for stage in stages]
    assert sorted(releases) == releases and {release.number for release in releases} == {number}


@given(st.text("v0123456789.-_/@+abrc", max_size=30))
def test_any_tag_gives_nothing_or_a_release_of_that_name(tag):
    release = release_in(tag)
    assert release is None or (release.tag == tag and release.number)
