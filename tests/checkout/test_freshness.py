import os
from dataclasses import replace

import pytest

from codemem.checkout import Checkout
from codemem.model.episodes import Anchor, Episode, Standing, Verdict, Version
from tests.checkout.repos import Repo, as_session

PATH = "shop/cart.py"
HEAD = """import math


class Cart:
    def count(self):
        return len(self.lines)
"""
TOTAL = """
    def total(self, discount):
        amounts = [line.price * line.quantity for line in self.lines]
        subtotal = sum(amounts) * (1 - discount)
        return round(subtotal)
"""
TAIL = """

def label(cart):
    return f"{cart.count()} items for {cart.owner.name}"
"""
FIXED = HEAD + TOTAL + TAIL
BROKEN = FIXED.replace("round(", "math.floor(")


@pytest.fixture
def repo(tmp_path):
    made = Repo.init(tmp_path / "shop")
    made.commit({PATH: BROKEN})
    return made


@pytest.fixture
def fix(repo):
    return repo.fix({PATH: FIXED})


def both(repo, episode):
    """The standing as a commit and as a session, which must agree."""
    commit, session = repo.checkout.freshness([episode, as_session(episode)])
    assert (commit.freshness, commit.moved_to) == (session.freshness, session.moved_to)
    return commit.freshness, *commit.moved_to


@pytest.mark.parametrize(
    ("text", "freshness"),
    [
        (FIXED, "current"),
        ("\n\n# Carts\n" + FIXED.replace("len(", "sum("), "current"),
        ("\ufeff" + FIXED.replace("    ", "\t").replace("\n", "\r\n"), "current"),
        (FIXED.replace("round(subtotal)", "round(\n            subtotal\n        )"), "current"),
        (BROKEN, "changed"),
        (BROKEN + "\n\ndef other(subtotal):\n    return round(subtotal)\n", "changed"),
        (FIXED.replace("round(subtotal)", "round(subtotal) + 1"), "changed"),
        (FIXED.replace("        return round(subtotal)\n", ""), "changed"),
        (HEAD + TAIL, "gone"),
        (None, "gone"),
    ],
)
def test_uncommitted_edits_decide_the_freshness(repo, fix, text, freshness):
    repo.write({PATH: text})
    assert both(repo, fix) == (freshness,)


def test_a_commit_is_changed_by_any_edit_to_its_symbol(repo, fix):
    repo.write({PATH: FIXED.replace("line.price", "line.net")})
    assert repo.standing(fix).freshness == "changed"
    assert repo.standing(as_session(fix)).freshness == "current"


def test_a_removed_line_that_is_back_is_a_change(repo, fix):
    removal = repo.fix({PATH: FIXED.replace("        subtotal = sum(amounts) * (1 - discount)\n", "")})
    assert both(repo, removal) == ("current",)
    repo.write({PATH: FIXED})
    assert both(repo, removal) == ("changed",)


def test_renames_are_followed_through_commits_and_the_index(repo, fix):
    repo.commit({PATH: None, "src/basket.py": FIXED})
    repo.commit({"src/basket.py": "class Cart:\n    def total(self):\n        return self.cached\n"})
    repo.git("mv", "src/basket.py", "src/b [1].py")
    assert both(repo, fix) == ("moved", Anchor("src/b [1].py", "Cart.total"))
    repo.commit({})
    assert both(repo, fix) == ("moved", Anchor("src/b [1].py", "Cart.total"))


@pytest.mark.parametrize(
    ("files", "place"),
    [
        ({PATH: FIXED.replace("Cart", "Basket")}, Anchor(PATH, "Basket.total")),
        ({PATH: FIXED.replace("def total", "def amount")}, Anchor(PATH, "Cart.amount")),
        ({PATH: HEAD + TAIL, "bill.py": "class Bill:" + TOTAL}, Anchor("bill.py", "Bill.total")),
        ({PATH: None, "new/cart.py": FIXED}, Anchor("new/cart.py", "Cart.total")),
    ],
)
def test_a_symbol_is_found_again_by_its_body(repo, fix, files, place):
    repo.write(files)
    assert both(repo, fix) == ("moved", place)
    commit = repo.commit({})
    assert repo.checkout.as_of(commit).freshness([fix])[0].moved_to == (place,)


def test_a_namesake_with_another_body_is_no_move(repo, fix):
    repo.write({PATH: HEAD + TAIL, "poll.py": "def total(self, discount):\n    return len(self.votes)\n"})
    assert both(repo, fix) == ("gone",)


def test_a_twin_that_was_always_there_is_no_move(repo):
    repo.commit({"bill.py": "class Bill:" + TOTAL})
    fix = repo.fix({PATH: FIXED})
    repo.write({PATH: HEAD + TAIL})
    assert repo.standing(fix).freshness == "gone"


@pytest.mark.parametrize("symbol", ["total", ""])
def test_a_symbol_may_lack_its_class_or_be_empty(repo, fix, symbol):
    fix = replace(fix, locations=(Anchor(PATH, symbol),))
    repo.write({PATH: FIXED + "\nVAT = 2\n"})
    assert both(repo, fix) == ("current",)
    repo.write({PATH: BROKEN})
    assert both(repo, fix) == ("changed",)


@pytest.mark.parametrize("text", [HEAD + TAIL, None])
def test_what_the_fix_deleted_is_current_until_it_is_back(repo, text):
    fix = repo.fix({PATH: text})
    repo.write({PATH: text + "\nVAT = 2\n"} if text else {})
    assert both(repo, fix) == ("current",)
    repo.write({PATH: BROKEN})
    assert both(repo, fix) == ("changed",)


@pytest.mark.parametrize("failure", [{"verdict": Verdict("failed")}, {"reverted_by": "abc1234"}])
def test_a_failed_attempt_is_judged_by_its_places(repo, failure):
    attempt = replace(
        repo.fix({PATH: FIXED + "\n\ndef extra():\n    pass\n", "new.py": "A = 1\n"}), **failure
    )
    repo.write({PATH: BROKEN, "new.py": None})
    assert both(repo, attempt) == ("current",)
    repo.write({PATH: None})
    assert both(repo, replace(attempt, locations=(Anchor(PATH, "Cart.total"),))) == ("gone",)


def test_an_episode_is_gone_only_if_all_its_places_are(repo):
    fix = repo.fix({PATH: FIXED, "notes.txt": "Round half up.\n"})
    repo.write({PATH: None})
    assert both(repo, fix) == ("changed",)
    repo.write({"notes.txt": None})
    assert both(repo, fix) == ("gone",)


def test_an_episode_without_places_or_from_another_repository_is_unknown(repo, fix):
    repo.git("remote", "add", "origin", "https://example.org/acme/shop")
    foreign, fork = (replace(as_session(fix), version=Version(name)) for name in ("acme/blog", "me/Shop"))
    assert repo.checkout.freshness([Episode(0, 1, "Why?"), foreign, fork]) == [
        Standing(),
        Standing(),
        Standing("current"),
    ]


def test_a_branch_is_merged_once_its_commit_or_its_lines_are_here(repo):
    repo.git("switch", "-c", "side")
    fix = repo.fix({PATH: FIXED})
    assert repo.standing(fix) == Standing("current", merged=True)
    repo.git("switch", "main")
    assert repo.standing(fix) == Standing("changed", merged=False, is_missing=True)
    repo.commit({PATH: FIXED, "squashed.txt": "Too\n"})
    assert repo.standing(fix) == Standing("current", merged=True)
    assert repo.standing(replace(fix, version=Version(commit="f" * 40))).merged is None


def test_as_of_and_a_bare_clone_see_neither_later_commits_nor_the_work_tree(repo, fix, tmp_path):
    repo.git("clone", "--bare", ".", "../bare.git")
    repo.commit({PATH: None, "later.py": FIXED})
    assert repo.checkout.as_of("HEAD~1").freshness([fix]) == [Standing("current", merged=True)]
    assert repo.checkout.as_of("HEAD~2").freshness([fix]) == [Standing("changed", is_missing=True)]
    assert Checkout.at(tmp_path / "bare.git").freshness([fix]) == [Standing("current", merged=True)]


def test_an_empty_repository_is_judged_by_its_files(fix, tmp_path):
    empty = Repo.init(tmp_path / "empty")
    assert both(empty, fix) == ("gone",)
    empty.write({PATH: FIXED})
    assert both(empty, fix) == ("current",)


def test_files_outside_huge_or_special_are_not_read(repo, fix, tmp_path):
    (tmp_path / "out.py").write_text(FIXED)
    (repo.path / "link.py").symlink_to(tmp_path / "out.py")
    (repo.path / "up").symlink_to(tmp_path)
    os.mkfifo(repo.path / "pipe.py")
    repo.write({"huge.py": FIXED + "#" * 2_000_000, "binary.py": FIXED + "\0"})
    outside = ["../out.py", f"{tmp_path}/out.py", "link.py", "up/out.py", ".git/config"]
    paths = [*outside, "pipe.py", "huge.py", "binary.py", "shop", "", "a\nb.py", "a\0.py", "x" * 300]
    episodes = [replace(fix, locations=(Anchor(path, "Cart.total"),)) for path in paths]
    found = repo.checkout.freshness([fix, *episodes])
    assert [each.freshness for each in found] == ["current", *["unknown"] * len(paths)]


@pytest.mark.parametrize("text", ["--output=made", ":(top)*", "*", "HEAD"])
def test_stored_text_means_nothing_to_git(repo, fix, text):
    repo.commit({PATH: None, "basket.py": FIXED})
    odd = Episode(0, 1, "Odd", locations=(Anchor(text, text),), version=Version(commit=text))
    assert repo.standing(odd) == Standing("gone", deleted=(text,))
    assert repo.git("status", "--porcelain") == ""


def test_a_move_is_reported_beside_a_change(repo):
    fix = repo.fix({"a.txt": "Round half up.\n", PATH: FIXED})
    repo.write({"a.txt": "Round down.\n", PATH: FIXED.replace("Cart", "Basket")})
    assert both(repo, fix) == ("moved", Anchor(PATH, "Basket.total"))
