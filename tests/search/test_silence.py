from dataclasses import replace

from codemem.model.episodes import Episode, FileChange, Standing, StoredEpisode, Verdict
from codemem.search.hits import Hit
from codemem.search.silence import once_checked, worth_showing
from tests.histories import TASK, add, pricing_session, search, sessions, stock


def hit(confidence, outcome="passed", is_commit=False, episodes=1):
    episode = Episode(0, 1, TASK, (FileChange("cart.py"),), verdict=Verdict(outcome), is_commit=is_commit)
    return Hit(
        StoredEpisode(episode, 0, f"{confidence}{outcome}", "", "", 0),
        {"episodes": episodes},
        confidence=confidence,
    )


def shown(*hits, **more):
    return [each.confidence for each in worth_showing(hits, None, **more)]


def test_weak_matches_come_only_beside_a_likelier_one():
    weak = [hit(each, episodes=9) for each in (0.1, 0.03, 0.01)]
    assert shown(*weak) == []
    assert shown(hit(0.4, episodes=9), *weak) == [0.4, 0.1, 0.03]


def test_a_commit_needs_more_confidence_than_a_session():
    assert shown(hit(0.08)) == [0.08]
    assert shown(hit(0.08, is_commit=True)) == []


def test_a_near_miss_comes_only_if_it_was_verified_and_the_checkout_lacks_it():
    assert shown(hit(0.04)) == shown(hit(0.04, "unverified"), has_checkout=True) == []
    [near] = worth_showing([hit(0.04)], None, has_checkout=True)
    assert once_checked([near]) == []
    [lacked] = once_checked([replace(near, standing=Standing("changed", is_missing=True))])
    assert lacked.confidence > near.confidence


def test_min_score_alone_decides_when_it_is_given(memory):
    stock(memory)
    assert search(memory, "recipe for banana bread") == []
    weak = search(memory, "recipe for banana bread", min_score=0)
    assert weak and all(each["confidence"] < 0.05 for each in weak)
    assert "\nTask: " in weak[0]["content"] and "related" not in weak[0]["content"]
    [best] = search(memory, TASK)
    assert sessions(search(memory, TASK, min_score=best["score"] - 0.01)) == ["pricing"]
    assert search(memory, TASK, min_score=best["score"] + 0.01) == []


def test_another_request_in_the_same_repository_gets_nothing(memory):
    add(memory, "pricing", pricing_session(), repo="shop/cart")
    request = (
        "Customers in Quebec want the shop in French. Please add gettext, mark the strings of the templates "
        "for translation, pick the language from the Accept-Language header, and let a signed-in person "
        "choose another one on the profile page."
    )
    assert search(memory, request, repo="shop/cart") == []
