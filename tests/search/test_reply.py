import pytest
from hypothesis import given
from hypothesis import strategies as st

from codemem.agents.framing import framed
from codemem.model.episodes import Anchor, Episode, FileChange, Hunk, StoredEpisode, Version
from codemem.search.hits import Hit
from codemem.search.reply import items_for
from codemem.sources.echoes import without_cards


def hit(confidence, lines=3, is_commit=False):
    change = FileChange("cart.py", (Hunk(1, 1, tuple(f"+line {n} of the fix" for n in range(lines))),))
    episode = Episode(
        0,
        1,
        "Mend the cart",
        (change,),
        (Anchor("cart.py"),),
        version=Version(commit="4f1c2ab"),
        is_commit=is_commit,
    )
    return Hit(StoredEpisode(episode, 0, "id", "", "", 0), confidence=confidence, reaches_min_score=False)


def cards(*hits, max_chars=12_000):
    return [item["content"] for item in items_for(hits, max_chars)]


def test_a_card_says_how_sure_it_is_and_an_unlikely_match_gets_two_lines():
    sure, likely, possible = cards(hit(0.9), hit(0.3), hit(0.03))
    assert "related" not in sure and "```diff" in sure
    assert likely.partition("\n")[0].endswith("30% likely to be related") and "```diff" in likely
    assert possible == "Past fix (unverified), possibly related: Mend the cart\nWhere: cart.py"


def test_a_long_diff_needs_more_confidence_than_a_short_one():
    assert ["```diff" in card for card in cards(hit(0.9), hit(0.05, 150), hit(0.05))] == [True, False, True]


def test_a_confident_card_is_whole_if_it_can_be_and_short_if_it_cannot():
    [whole], [cut] = cards(hit(0.9, 300)), cards(hit(0.9, 3_000))
    assert "+line 299 " in whole and "Cut to fit" in cut and len(cut) < len(whole)
    assert "+line 2999 " in cards(hit(0.9, 3_000), max_chars=200_000)[0]


def test_a_reply_lists_few_results():
    assert len(cards(*[hit(0.9)] * 20)) == 5


def test_a_commit_is_not_called_unverified():
    full, short = cards(hit(0.9, is_commit=True), hit(0.03, is_commit=True))
    assert full.startswith("Past commit · 4f1c2ab\n")
    assert short.startswith("Past commit (4f1c2ab), possibly related: Mend the cart")


@pytest.mark.parametrize("is_commit", [False, True])
@pytest.mark.parametrize("confidence", [0.9, 0.3, 0.03])
def test_no_kind_of_card_is_remembered_again(confidence, is_commit):
    [item] = items_for([hit(confidence, is_commit=is_commit)], 12_000)
    assert without_cards(item["content"]) == without_cards(framed([item])) == ""


@given(
    st.lists(st.tuples(st.floats(0.02, 1), st.integers(1, 600)), min_size=1, max_size=8),
    st.integers(1, 15_000),
)
def test_any_reply_keeps_to_its_budget_and_has_the_best_match(sizes, max_chars):
    items = items_for([hit(*each) for each in sizes], max_chars)
    assert items[0]["confidence"] == round(sizes[0][0], 3)
    assert all(item["content"] for item in items)
    assert sum(len(item["content"]) for item in items) <= max_chars
