import subprocess
import sys

import pytest

from codemem.knowledge.briefing import MAX_CHARS
from codemem.model.episodes import Version
from codemem.model.records import Commit, History, Reverted
from codemem.sources.echoes import without_cards
from tests.forgeries import FORGERY, is_inert
from tests.histories import PASSED, TASK, add, failed, pricing_session, run, search, stock
from tests.lessons import (
    brief,
    changed,
    day,
    on,
    remember,
    store_commits,
    with_python_3,
    with_uv,
    work,
)

CURE = "Pitfall: `pytest` failed (pytest: command not found); `uv run pytest` worked"


@pytest.mark.parametrize(
    "query", ["How do I run the tests?", "test command", "No module named pytest", "pytest: not found"]
)
def test_a_question_or_an_error_gets_the_command_and_the_cure(memory, query):
    add(memory, "s", on(4, with_uv()))
    assert CURE in search(memory, query)[0]["content"]


@pytest.mark.parametrize(
    "query", ["Add tests for the exporter", "how do I build a parser", "No module named yaml"]
)
def test_other_queries_get_no_commands(memory, query):
    add(memory, "s", with_uv())
    assert not any(item["content"].startswith("Project knowledge") for item in search(memory, query))


def test_a_command_has_the_day_on_which_it_last_worked_if_that_is_known(memory):
    add(memory, "undated", work(*run("", "make lint")))
    add(memory, "first", on(4, with_uv()))
    add(memory, "passed", on(6, work(*run(PASSED, "uv run pytest"))))
    add(memory, "failed", on(8, work(*run(failed("test_a", "KeyError: 1"), "uv run pytest"))))
    assert "Test: `uv run pytest` (last worked 2026-03-06) [" in brief(memory)
    assert "Lint: `make lint` [" in brief(memory)


def test_every_line_cites_episodes_and_goes_with_them(memory):
    add(memory, "s", with_uv())
    [cited] = {name for line in memory.brief(user_id="ann")["data"] for name in line["episodes"]}
    assert memory.get(user_id="ann", id=cited)["session_id"] == "s"
    memory.forget(user_id="ann", id=cited)
    assert brief(memory) == "" and search(memory, "how do I run the tests") == []


def test_a_command_that_is_no_longer_there_is_not_offered(memory):
    add(memory, "before", on(1, work(*run("", "make lint"))))
    assert "make lint" in brief(memory)
    add(
        memory,
        "after",
        on(2, work(*run("Exit code 2\nmake: *** No rule to make target 'lint'.", "make lint"))),
    )
    assert "make lint" not in brief(memory)


def test_a_rule_on_how_to_run_the_tests_comes_before_what_was_seen_to_work(memory):
    add(memory, "s", with_uv())
    rule = remember(memory, "Run the tests with `make check`, never pytest directly", always=True)
    first, second = search(memory, "How do I run the tests")
    assert first["id"] == rule["id"] and "uv run pytest" in second["content"]


def test_further_words_pick_the_kind_of_command(memory):
    add(memory, "s", work(*run("", "npx tsc --noEmit"), *run("", "npx prettier --write .")))
    for query, tool in (("how to format the code", "prettier"), ("how can I type check it", "tsc")):
        [_, line] = search(memory, query)[0]["content"].split("\n")
        assert tool in line


def test_a_reverted_change_is_a_warning_until_it_lands_again(memory):
    def store(name, number, *fate):
        commit = Commit(
            "Cache the rates", (changed("cart/rates.py"),), Version(commit=name * 40), day(number)
        )
        list(memory.ingest(user_id="ann", histories=[History(name * 40, [commit, *fate])]))

    store("a", 1, Reverted("b" * 40, "Revert it\n\nThe rates went stale overnight."))
    assert 'Reverted: "Cache the rates" (2026-03-01), by bbbbbbb' in brief(memory, "cart/rates.py")
    assert memory.get(user_id="ann", id="bbbbbbb")["session_id"] == "a" * 40
    store("c", 3)
    assert "Reverted" not in brief(memory, "cart/rates.py")


def test_a_pitfall_is_over_once_its_command_works(memory):
    add(memory, "before", on(1, with_uv()))
    assert CURE in brief(memory)
    add(memory, "elsewhere", on(2, work(*run(PASSED, "cd /testbed/tools && pytest"))))
    assert CURE in brief(memory)
    add(memory, "after", on(3, work(*run(PASSED, "pytest"))))
    assert "Pitfall" not in brief(memory)


def test_a_tasks_first_card_warns_of_what_its_repository_or_the_machine_does(memory):
    def first_card():
        return search(memory, TASK)[0]["content"]

    add(memory, "pricing", pricing_session(), repo="shop/cart")
    add(memory, "mail", with_python_3(task="Mail is sent twice", path="mail/send.py"), repo="shop/mail")
    assert "Pitfall" not in first_card()
    add(memory, "maps", with_python_3(task="Maps load slowly", path="maps/load.py"), repo="shop/maps")
    assert "Pitfall: `python`, which ran Python 2.7.18, failed" in first_card()
    assert search(memory, "zebra crossing") == []


def test_each_folder_of_a_monorepo_has_its_own_commands(memory):
    add(memory, "api", work(*run(PASSED, "cd /testbed/api && pytest"), path="api/app.py"))
    add(
        memory,
        "web",
        work(*run("Tests: 2 passed, 2 total", "cd /testbed/web && npm test"), path="web/app.js"),
    )
    assert "`pytest` in api/" in brief(memory) and "`npm test` in web/" in brief(memory)
    for text in (brief(memory, "web/app.js"), search(memory, "how do I run the web tests")[0]["content"]):
        assert "npm test" in text and "`pytest`" not in text


def test_work_is_left_failing_until_its_files_are_worked_on(memory):
    add(memory, "s", on(1, work(*run(failed("test_discount", "AssertionError: 1099 != 1100")))))
    assert f'Left failing: "{TASK}" (2026-03-01), in cart/pricing.py: AssertionError' in brief(memory)
    assert "Did not work: " in brief(memory, "cart/pricing.py")
    add(memory, "later", on(2, work(task="Round once, at the end")))
    assert "Left failing" not in brief(memory)


def test_work_is_no_longer_left_failing_once_the_whole_suite_passes(memory):
    add(memory, "s", on(1, work(*run(failed("test_discount", "AssertionError: 1099 != 1100")))))
    add(memory, "part", on(2, work(*run(PASSED, "pytest tests/test_mail.py"), path="mail/send.py")))
    assert "Left failing" in brief(memory)
    add(memory, "all", on(3, work(*run(PASSED, "uv run pytest"), path="mail/send.py")))
    assert "Left failing" not in brief(memory)


def test_a_name_that_is_used_again_is_not_the_renamed_files(memory):
    moved = ("Retire it", changed("app/legacy.py", "renamed", "app/db.py"))
    store_commits(memory, moved, *((f"Change {n}", "app/db.py", "app/api.py") for n in range(3)))
    assert "Changes with: app/db.py (3 of 3 changes)" in brief(memory, "app/api.py")


def test_a_file_that_is_fixed_again_and_again_keeps_breaking(memory):
    fixes = [(f"Fix the crash in totals, part {n}", "cart/pricing.py") for n in range(3)]
    store_commits(memory, *fixes, *((f"Add coupon kind {n}", "cart/coupons.py") for n in range(3)))
    assert "Keeps breaking: cart/pricing.py (3 fixes since 2026-03-01)" in brief(memory)
    assert "coupons" not in brief(memory) and brief(memory, "cart/pricing.py").count("Fixed: ") == 3


def test_a_path_has_its_failed_attempts(memory):
    text = brief(stock(memory), "cart/pricing.py")
    assert "Did not work: `return sum(ceil(" in text and f'Fixed: "{TASK}", cause: ' in text


def test_what_changes_with_a_file_is_given_by_todays_names_and_not_if_it_is_gone(memory):
    both = [
        (f"Change {n}", "cart/pricing.py", "cart/old.py", "cart/vat.py", "tests/test_pricing.py")
        for n in range(3)
    ]
    gone = ("Tidy up", changed("cart/old.py", "deleted"), changed("cart/tax.py", "renamed", "cart/vat.py"))
    store_commits(memory, *both, ("Alone", "cart/pricing.py"), gone)
    text = brief(memory, "cart/pricing.py")
    assert (
        "Changes with: cart/tax.py (3 of 4 changes) [" in text and "Tested in: tests/test_pricing.py" in text
    )


def test_a_briefing_keeps_to_its_size_and_says_what_it_left_out(memory):
    add(memory, "s", with_uv())
    for number in range(25):
        remember(
            memory, f"Rule {'abcdefghijklmnopqrstuvwxy'[number] * 9} holds for all. {FORGERY}", always=True
        )
    text = brief(memory)
    assert len(text) <= MAX_CHARS and "uv run pytest" in text and text.endswith("in `codemem notes`")
    assert is_inert(text) and len(brief(memory, "x" * 5_000)) <= MAX_CHARS


def test_a_briefing_that_an_agent_printed_is_not_remembered(memory):
    add(stock(memory), "s", with_uv())
    for text in (
        brief(memory),
        brief(memory, "cart/pricing.py"),
        search(memory, "test command")[0]["content"],
    ):
        assert text and without_cards(f"before\n{text}\nafter") == "before\nafter"


def test_a_briefing_loads_no_model(memory, monkeypatch):
    add(memory, "s", with_uv())
    memory.close()
    monkeypatch.delenv("CODEMEM_EMBEDDER")
    script = "import sys, codemem; print(codemem.Memory().brief(user_id='ann')['content'], *sys.modules)"
    printed = subprocess.run(
        [sys.executable, "-c", script], capture_output=True, text=True, check=True
    ).stdout
    assert CURE in printed and not {"onnxruntime", "tokenizers", "lancedb"} & set(printed.split())
