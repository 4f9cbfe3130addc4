from datetime import date

import pytest

from codemem.errors import InvalidInput
from tests.histories import OTHER_WORK, TASK, add, pricing_session, search, sessions, user
from tests.lessons import CHANGELOG, notes, on, remember, store_commits, told, with_uv, work


@pytest.fixture
def stocked(memory):
    store_commits(memory, ("Start the shop", "shop/app.py"))
    add(
        memory,
        "pricing",
        on(3, pricing_session()),
        metadata={"team": "cart", "agent": "codex", "author": "Zoë"},
    )
    add(memory, "login", on(5, OTHER_WORK["login"]), metadata={"team": "auth", "sprint": 7})
    return memory


def logged(memory, user_id="ann", **filters):
    return [name[:7] for name in sessions(memory.log(user_id=user_id, **filters)["data"])]


@pytest.mark.parametrize(
    ("filters", "expected"),
    [
        ({}, ["login", "pricing", "1cccccc"]),
        ({"limit": 1}, ["login"]),
        ({"path": "cart"}, ["pricing"]),
        ({"path": "**/s*.py"}, ["login"]),
        ({"path": "nowhere.py"}, []),
        ({"since": "2026-03-02", "until": date(2026, 3, 4)}, ["pricing"]),
        ({"until": "2026-03-01T12:00:00Z"}, ["1cccccc"]),
        ({"outcome": "passed"}, ["pricing"]),
        ({"kind": "commit"}, ["1cccccc"]),
        ({"agent": "Codex", "author": "zoe"}, ["pricing"]),
        ({"author": "%"}, []),
        ({"metadata": {"team": "auth", "sprint": "7"}}, ["login"]),
        ({"metadata": {"team": "cart", "sprint": "7"}}, []),
        ({"metadata": {"team' or '1": 'x"\0\ud800'}}, []),
    ],
    ids=ascii,
)
def test_a_timeline_is_filtered(stocked, filters, expected):
    assert logged(stocked, **filters) == expected


def test_filters_apply_before_the_ranking(memory):
    add(memory, "wanted", on(1, work(task="Totals look odd")), metadata={"team": "cart"})
    store_commits(memory, *((TASK, f"cart/file{n}.py") for n in range(28)))
    assert "wanted" not in sessions(search(memory, TASK, top_k=3, min_score=0))
    for filters in ({"kind": "session"}, {"metadata": {"team": "cart"}}, {"path": "cart/pricing.py"}):
        assert sessions(search(memory, TASK, top_k=1, min_score=0, **filters)) == ["wanted"]
    assert search(memory, TASK, min_score=0, since="2030-01-01") == []


def test_an_answer_from_knowledge_keeps_to_the_filters(memory):
    add(memory, "s", on(1, told(CHANGELOG)))
    assert search(memory, "changelog", kind="rule") and not search(memory, "changelog", kind="commit")


@pytest.mark.parametrize(
    "filters",
    [
        {"since": "the other day"},
        {"until": 5},
        {"since": "2026-03-02", "until": "2026-02-01"},
        {"outcome": "green"},
        {"kind": "bug"},
        {"author": " "},
        {"path": "src/[z-a]*.py"},
        {"metadata": {"team": ["a"]}},
    ],
    ids=str,
)
def test_a_bad_filter_is_named_even_for_an_empty_memory(memory, filters):
    for call in (lambda: search(memory, "", **filters), lambda: logged(memory, **filters)):
        with pytest.raises(InvalidInput, match=next(iter(filters))):
            call()


def test_metadata_lasts_for_the_session(memory):
    add(memory, "s", work(), metadata={"team": "cart", "ticket": "A"})
    add(memory, "s", work(task="New task: sort the invoices", path="bills/sort.py"), metadata={"ticket": "B"})
    later, earlier = (each["metadata"] for each in memory.log(user_id="ann")["data"])
    assert (earlier, later) == ({"team": "cart", "ticket": "A"}, {"team": "cart", "ticket": "B"})


def test_an_add_that_was_stored_without_its_metadata_may_be_retried(memory):
    add(memory, "s", work(), request_id="r")
    assert add(memory, "s", work(), metadata={"team": "auth"}, request_id="r")["success"]


def test_commands_come_from_the_episodes_that_pass_alone(memory):
    for number, team in enumerate(("cart", "auth"), 1):
        add(memory, team, on(number, with_uv()), metadata={"team": team})
    [item] = search(memory, "how do I run the tests", metadata={"team": "cart"}, top_k=1)
    assert f"(last worked 2026-03-01) [{item['id'][:8]}]" in item["content"]


def test_a_secret_in_metadata_is_not_stored(memory):
    token = "ghp_" + "a1B2" * 9
    add(memory, "s", [user(TASK)], metadata={"ci": token})
    assert token not in "".join(memory.export(user_id="ann"))


def test_an_export_carries_all_of_it(stocked):
    add(stocked, "rule", on(6, told(CHANGELOG)))
    remember(stocked, "Releases write the log", replaces=notes(stocked)[0]["id"], author="Ann", path="docs/")
    stocked.import_lines(list(stocked.export(user_id="ann")), user_id="copy")
    for read in (stocked.notes, stocked.brief, stocked.log):
        assert read(user_id="copy") == read(user_id="ann")
    assert logged(stocked, "copy", metadata={"team": "auth"}) == ["login"]


@pytest.mark.parametrize("path", [".", "app.py", "shop"])
def test_a_trailing_slash_does_not_change_the_history_of_a_path(stocked, path):
    plain, slashed = (stocked.history(user_id="ann", path=each)["data"] for each in (path, f"{path}/"))
    assert plain and sessions(slashed) == sessions(plain)
