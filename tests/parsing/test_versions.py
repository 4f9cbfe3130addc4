import pytest
from hypothesis import given
from hypothesis import strategies as st

from codemem.model.episodes import Version
from codemem.parsing.versions import release_number, repo_name, stated_version, version_in_run


def test_stated_fields_are_read():
    text = "repo: shop/cart\nbase_commit: 4f1c2ab\nbranch: fix/total\nSeen in cart 2.1.3"
    assert stated_version(text) == Version("shop/cart", "4f1c2ab", "fix/total", "2.1.3")


@pytest.mark.parametrize(
    ("text", "release"),
    [
        ("Broken since v2.4", "2.4"),
        ("Python version: 3.12.1\nCart version: 2.4", "2.4"),
        ("Python 3.12.1, cart-2.4.0, pluggy-1.5", "2.4.0"),
        ("Numpy version: 1.26", ""),
        ("blas:\n    version: 0.3.1", ""),
        ("With MySQL server v8.0.1", ""),
        ("The total is 10.99", ""),
    ],
)
def test_only_the_project_s_own_release_counts(text, release):
    assert stated_version(f"repo: shop/cart\n{text}").release == release


@pytest.mark.parametrize(
    "url", ["git@example.com:shop/cart.git", "https://example.com/shop/cart/", "shop/cart"]
)
def test_every_spelling_of_a_remote_gives_one_name(url):
    assert repo_name(url) == "shop/cart"


def test_git_shows_the_checkout():
    assert version_in_run("git status", "On branch main\n").branch == "main"
    assert version_in_run("git reset --hard", "HEAD is now at 4f1c2ab Round").commit == "4f1c2ab"


def test_releases_compare_as_numbers():
    assert release_number("v1.10") > release_number("1.9.3") > release_number("nightly")


@given(
    st.lists(
        st.sampled_from(["repo: a/(", "repo: a/b", "version", " ", "v1", ".2", "\n"]) | st.text(max_size=4)
    )
)
def test_a_release_is_always_taken_from_the_text(pieces):
    assert stated_version("".join(pieces)).release in "".join(pieces)
