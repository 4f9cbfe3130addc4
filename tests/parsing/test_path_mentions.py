import pytest
from hypothesis import given
from hypothesis import strategies as st

from codemem.parsing.path_mentions import (
    checkouts_made,
    file_names,
    paths_from_root,
    relative_paths,
    uncommitted_files,
)


def test_relative_paths_are_told_from_absolute_ones_hosts_and_prose():
    text = "See cart/tax.py:3, ./cmd/shop and/or /etc/a/b.conf at example.org/a/b.html."
    assert relative_paths(text) == ["cart/tax.py", "cmd/shop/"]


def test_git_prints_some_paths_from_the_root():
    output = " cart/tax.py | 2 +-\n .../long/name.py | 1 +\n create mode 100644 cart/new.py\n"
    assert paths_from_root("git commit -m Tax", output) == ["cart/new.py", "cart/tax.py"]


@pytest.mark.parametrize("status", ["\tmodified:   cart/a.py\n\tcart/b.py\n", " M cart/a.py\n?? cart/b.py\n"])
def test_a_status_lists_changed_files_but_not_untracked_ones(status):
    assert uncommitted_files(status) == ["cart/a.py"]


def test_clones_and_worktrees_are_named_by_their_folders():
    command = "git clone --depth 1 https://git.example/shop.git && git worktree add -b fix ../shop-fix"
    assert checkouts_made(command) == [("shop", False), ("../shop-fix", True)]


@given(st.text("ab./ \n:-M", max_size=60))
def test_whatever_is_found_stands_in_the_text(text):
    assert all(path.rstrip("/") in text for path in relative_paths(text))
    assert all(name in text and "/" not in name for name in file_names(text))
    assert all(path in text for path in uncommitted_files(text))
