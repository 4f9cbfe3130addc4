from dataclasses import replace

from codemem.model.episodes import Episode, StoredEpisode, Verdict, Version
from codemem.search.hits import Hit
from codemem.search.query import read_query
from codemem.search.silence import allowance, default_threshold, fitting
from codemem.search.weights import MIN_SCORE
from tests.checkout.repos import Repo
from tests.histories import BUG, PRICING, RIGHT, TASK, WRONG, add, pricing_session, search

EPISODE = Episode(0, 1, TASK, version=Version("shop/cart"))
ISSUE = " ".join(f"word{number}" for number in range(40))


def hit(match, outcome="passed"):
    return Hit(StoredEpisode(replace(EPISODE, verdict=Verdict(outcome)), 0, "id", "", "", 0), match=match)


def test_the_threshold_grows_with_the_store_up_to_a_limit():
    assert default_threshold(0) == default_threshold(1) < default_threshold(5) < default_threshold(10**5)
    assert default_threshold(10**5) == MIN_SCORE


def test_only_a_whole_issue_about_the_same_repository_gets_an_allowance():
    assert allowance(read_query(ISSUE, Version("fork/cart")), EPISODE) > 0
    assert allowance(read_query(ISSUE, Version("shop/blog")), EPISODE) == 0
    assert allowance(read_query(ISSUE), EPISODE) == 0
    assert allowance(read_query("a few words", Version("shop/cart")), EPISODE) == 0
    assert allowance(read_query(ISSUE, Version("shop/cart")), replace(EPISODE, is_commit=True)) == 0


def test_a_near_miss_is_offered_only_if_it_was_verified():
    found = fitting([hit(0.25), hit(0.25, "unverified"), hit(0.1)], 0.3)
    assert [(each.match, each.only_if_missing) for each in found] == [(0.25, True)]


def test_a_near_miss_is_returned_only_where_the_code_is_as_before_the_fix(memory, tmp_path):
    add(memory, "pricing", pricing_session())
    bar = search(memory, TASK)[0]["score"] + 0.05
    repo = Repo.init(tmp_path / "cart")

    def found(line):
        repo.commit({"cart/pricing.py": PRICING.replace(BUG, line)})
        return search(memory, TASK, min_score=bar, checkout=repo.path)

    assert search(memory, TASK, min_score=bar) == found(RIGHT) == found(WRONG) == []
    [item] = found(BUG)
    assert item["freshness"] == "changed" and "the fix is not" in item["content"]
