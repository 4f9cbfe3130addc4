import pytest

from codemem.errors import InvalidInput
from codemem.model.episodes import Version
from codemem.model.records import Commit, History, Reverted
from codemem.parsing.diffs import parse_diffs
from tests.histories import (
    BUG,
    PASSED,
    RIGHT,
    TASK,
    WRONG,
    add,
    patch,
    patch_session,
    pricing_session,
    search,
    sessions,
)

SHA = "c0ffee12" * 5


def fix(new, output=PASSED, task=TASK):
    return patch_session(task, "cart/pricing.py", BUG, new, "def total(self, lines, rate):", output)


def commit(memory, *later):
    changes = parse_diffs(patch("cart/pricing.py", BUG, RIGHT))
    record = Commit("Round the discounted total once", changes, Version(commit=SHA))
    list(memory.ingest(user_id="ann", histories=[History(SHA, [record, *later])]))


def test_a_newer_verified_fix_ranks_first_and_names_the_older(memory):
    add(memory, "old", fix(WRONG))
    add(memory, "new", fix(RIGHT))
    new, old = search(memory, f"{TASK} ceil")
    assert sessions([new, old]) == ["new", "old"]
    assert f"Supersedes: {old['id']}" in new["content"]
    assert f"Superseded by: {new['id']}" in old["content"]


@pytest.mark.parametrize(
    "newer", [fix(RIGHT, None), fix(RIGHT, task="Totals of discounted items ignore the tax")]
)
def test_an_unverified_fix_or_one_of_another_failure_supersedes_nothing(memory, newer):
    add(memory, "old", fix(WRONG))
    add(memory, "new", newer)
    items = search(memory, TASK, min_score=0)
    assert sessions(items) == ["old", "new"]
    assert not any("Supersede" in item["content"] for item in items)


@pytest.mark.parametrize(("field", "old", "new"), [("release", "1.4", "3.0"), ("branch", "stable", "next")])
def test_the_askers_own_line_wins_over_a_newer_fix_on_another(memory, field, old, new):
    add(memory, "old", fix(WRONG), repo={field: old})
    add(memory, "new", fix(RIGHT), repo={field: new})
    assert sessions(search(memory, TASK, repo={field: old}))[0] == "old"
    assert sessions(search(memory, TASK, repo={field: new}))[0] == "new"


def test_a_fix_seen_in_a_session_and_in_a_commit_is_one_result(memory):
    add(memory, "s", pricing_session())
    commit(memory)
    [item] = search(memory, "round the discounted total once")
    assert (item["session_id"], item["outcome"]) == ("s", "passed")
    assert "Committed as: c0ffee1" in item["content"]


def test_a_revert_of_that_commit_fails_the_session_too(memory):
    add(memory, "s", pricing_session())
    commit(memory, Reverted("deadbeef" * 5, "Revert\n\nIt broke refunds."))
    [item] = search(memory, "round the discounted total once")
    assert item["outcome"] == "failed"
    assert "reverted in deadbee" in item["content"]


def test_a_bad_repo_is_named(memory):
    with pytest.raises(InvalidInput, match=r"repo\.commit"):
        add(memory, "s", fix(RIGHT), repo={"commit": ["a"]})
