import pytest

from codemem.errors import InvalidInput, NotFound
from codemem.knowledge.stances import clash_of, stance_of
from tests.histories import RIGHT, TASK, add, assistant, edit, search, user
from tests.lessons import CHANGELOG, brief, notes, on, remember, store_commits, told, work
from tests.stores import stored_text

NOT_NPM = "no, use pnpm not npm"


def test_a_rule_from_a_session_is_marked_cited_and_answers_before_old_commits(memory):
    store_commits(memory, *((f"Update the changelog for 1.{n}", "CHANGELOG.md") for n in range(5)))
    add(memory, "s", on(9, told(CHANGELOG)))
    [rule] = notes(memory)
    assert (rule["text"], rule["kind"], rule["derived"]) == (CHANGELOG, "rule", True)
    assert f'Derived rule: "{CHANGELOG}" (2026-03-09) [{rule["episodes"][0][:8]}]' in brief(memory)
    assert CHANGELOG in memory.get(user_id="ann", id=rule["id"])["content"]
    for query in ("changelog", "Do I need to update the changelog?", "what are the conventions here"):
        items = search(memory, query)
        assert CHANGELOG in items[0]["content"] and len({item["id"] for item in items}) == len(items)
        assert [item["score"] for item in items] == sorted((item["score"] for item in items), reverse=True)
    assert search(memory, "zebra crossing") == []


def test_a_retired_rule_leaves_briefings_and_searches_and_its_episode_stays(memory):
    add(memory, "s", on(9, told(CHANGELOG)))
    [rule] = notes(memory)
    for _ in range(2):
        memory.retire(user_id="ann", id=rule["id"], checkout=None)
    retirement, rule = notes(memory)
    assert rule["replaced_by"] == retirement["id"] and CHANGELOG not in retirement["text"]
    assert "CHANGELOG entry" not in brief(memory) and "Retired" not in brief(memory) + brief(memory, "cart")
    assert search(memory, "what are the conventions here") == search(memory, "Retired the rule") == []
    assert TASK in search(memory, TASK)[0]["content"]
    memory.forget(user_id="ann", id=retirement["id"])
    assert CHANGELOG in brief(memory)
    memory.retire(user_id="ann", id=rule["id"], checkout=None)
    assert CHANGELOG not in brief(memory)


def test_a_rule_is_retired_wherever_it_was_said_and_stays_so_when_one_of_those_is_forgotten(memory):
    rule = "Always use pnpm, never npm."
    for number, words in enumerate((rule, "Always use pnpm instead of npm."), 1):
        add(memory, f"s{number}", on(number, [user(words), assistant("Understood.")]))
    [said] = notes(memory)
    assert len(said["episodes"]) == 2 and search(memory, "use pnpm or npm")
    memory.retire(user_id="ann", id=said["id"], checkout=None)
    assert search(memory, "use pnpm or npm") == []
    memory.forget(user_id="ann", session_id="s2")
    assert search(memory, "use pnpm or npm") == [] and "pnpm" not in brief(memory)


def test_a_decision_that_was_a_rule_leaves_its_file_s_briefing_and_is_marked_on_its_card_once_retired(memory):
    words = "No, never round each line of the total, round the sum once. Always add a CHANGELOG entry."
    steps = [assistant("I round each line."), user(words), *edit("cart/pricing.py", RIGHT, f"{RIGHT} + 0")]
    add(memory, "s", on(9, work(*steps)))
    assert "Person decided" in brief(memory, "cart/pricing.py") and notes(memory)
    for rule in notes(memory):
        memory.retire(user_id="ann", id=rule["id"], checkout=None)
    assert "Person decided" not in brief(memory, "cart/pricing.py")
    assert "Retired the rule" in search(memory, TASK)[0]["content"]


def test_a_retired_note_is_not_found_nor_what_it_replaced_until_it_is_given_again(memory):
    first = remember(memory, "The staging database is on port 5433")
    second = remember(memory, text := "The staging database is on port 6000", replaces=first["id"])
    memory.retire(user_id="ann", id=second["id"], checkout=None)
    assert search(memory, "staging database port") == []
    again = remember(memory, text)
    assert [item["id"] for item in search(memory, "staging database port")] == [again["id"]]


def test_a_commit_message_gives_no_rule(memory):
    store_commits(memory, (CHANGELOG, "cart.py"))
    assert notes(memory) == []


def test_a_task_that_is_set_twice_or_a_session_that_is_sent_twice_gives_no_rule(memory):
    for number in (1, 2):
        add(memory, f"task {number}", on(number, work(task="Use the logger instead of print")))
        add(memory, f"copy {number}", told(NOT_NPM))
    assert notes(memory) == []


def test_a_correction_is_a_rule_once_it_is_said_twice_and_until_one_is_forgotten(memory):
    add(memory, "first", on(1, told(NOT_NPM)))
    add(memory, "a copy", on(1, told(NOT_NPM)))
    assert notes(memory) == []
    memory.forget(user_id="ann", session_id="a copy")
    add(memory, "second", on(2, told("Use pnpm instead of npm.", task="Sort the invoices by date")))
    add(memory, "third", on(3, told(NOT_NPM, task="Cache the exchange rates")))
    [rule] = notes(memory)
    assert rule["kind"] == "rule" and len(rule["episodes"]) > 1
    for name in rule["episodes"][1:]:
        memory.forget(user_id="ann", id=name)
    assert notes(memory) == []


@pytest.mark.parametrize(
    "words",
    [
        "We dropped the changelog, stop adding CHANGELOG entries.",
        "Forget what I said about CHANGELOG entries.",
    ],
)
def test_a_rule_is_withdrawn_by_saying_so_once(memory, words):
    add(memory, "later", on(2, told(words, task="Sort the invoices")))
    assert notes(memory) == []
    add(memory, "first", on(1, told(CHANGELOG)))
    assert [(each["text"], bool(each["replaced_by"])) for each in notes(memory)] == [
        (words, False),
        (CHANGELOG, True),
    ]


def test_a_rule_goes_with_its_episode_and_from_the_disk_with_a_purge(memory):
    add(memory, "s", told("Never commit the zanzibar fixtures."))
    [rule] = notes(memory)
    assert notes(memory, "bob") == [] and brief(memory, user_id="bob") == ""
    memory.feedback(user_id="ann", id=rule["id"], helpful=False)
    assert notes(memory) == []
    memory.forget(user_id="ann", id=rule["id"])
    memory.purge()
    assert "zanzibar" not in stored_text() and brief(memory) == ""


@pytest.mark.parametrize("correction", ["Correction: use bun", "use bun", "We use bun now, not yarn"])
def test_a_later_note_comes_first_and_names_what_it_replaces(memory, correction):
    old, new = remember(memory, "use yarn", always=True), remember(memory, correction)
    later, earlier = notes(memory)
    assert (later["replaces"], earlier["replaced_by"]) == ([old["id"]], new["id"])
    first, second = search(memory, "use yarn", min_score=0)
    assert first["id"] == new["id"] and f'Replaces: {old["id"][:8]} "use yarn"' in first["content"]
    assert f"Replaced by: {new['id'][:8]}" in second["content"]
    assert [line.partition(" (")[0] for line in brief(memory).split("\n")[1:]] == [f'Rule: "{correction}"']


def test_notes_that_came_as_adds_replace_each_other_too(memory):
    add(memory, "1", [user("use yarn")])
    add(memory, "2", [user("Correction: use bun")])
    assert "Correction: use bun" in search(memory, "yarn")[0]["content"]


def test_forgetting_the_correction_or_saying_the_first_again_brings_it_back(memory):
    remember(memory, "use yarn")
    memory.forget(user_id="ann", id=remember(memory, "Correction: use bun")["id"])
    assert [each["replaced_by"] for each in notes(memory)] == [""]
    remember(memory, "use pnpm")
    again = remember(memory, "use yarn")
    assert [each["id"] for each in notes(memory) if not each["replaced_by"]] == [again["id"]]
    assert remember(memory, "use yarn")["id"] == again["id"]


def test_teammates_disagree_until_one_replaces_the_other(memory):
    tabs = remember(memory, "Indent with tabs", author="Ann <ann@example.org>", always=True)
    spaces = remember(memory, "Indent with spaces", author="Bob", always=True)
    assert [each["disagrees_with"] for each in notes(memory)] == [[tabs["id"]], [spaces["id"]]]
    assert "disagrees with" in brief(memory) and "(Ann, " in brief(memory) and "(Bob, " in brief(memory)
    assert all("Disagrees with: " in item["content"] for item in search(memory, "indent with tabs"))
    remember(memory, "Let the formatter decide", author="Bob", replaces=tabs["id"][:6])
    assert "disagrees" not in brief(memory) and not any(each["disagrees_with"] for each in notes(memory))


def test_an_agents_note_is_labelled_and_does_not_overrule_the_person(memory):
    remember(memory, "use yarn", author="Ann")
    card = remember(memory, "use bun", author="Ann", agent="codex")["content"]
    assert "Noted by: an agent (codex) for Ann" in card and "Disagrees with: " in card


def test_one_of_several_rules_of_an_episode_is_replaced_by_its_number(memory):
    add(memory, "s", told(f"{CHANGELOG} Never push straight to master."))
    push, changelog = notes(memory)
    with pytest.raises(InvalidInput, match="more than one"):
        remember(memory, "Releases write the log", replaces=push["episodes"][0])
    with pytest.raises(NotFound):
        remember(memory, "Releases write the log", replaces="ffff")
    with pytest.raises(InvalidInput, match="one rule of the episode"):
        memory.forget(user_id="ann", id=push["id"])
    remember(memory, "Releases write the log", replaces=changelog["id"])
    memory.reindex()
    assert [bool(each["replaced_by"]) for each in notes(memory)] == [False, False, True]


def test_a_rule_in_two_wordings_is_replaced_by_a_note_that_outlives_it(memory):
    add(memory, "first", on(1, told("Always use pnpm, never npm.")))
    add(memory, "second", on(5, told(NOT_NPM, task="Sort the invoices")))
    [rule] = notes(memory)
    assert len(rule["episodes"]) == 2
    remember(memory, "Any package manager is fine", replaces=rule["id"])
    assert "Derived rule" not in brief(memory)
    for name in rule["episodes"]:
        memory.forget(user_id="ann", id=name)
    assert 'Rule: "Any package manager is fine"' in brief(memory)


def test_a_persons_note_is_kept_though_an_agent_has_said_the_same(memory):
    for text, agent in (("use yarn", "codex"), ("use yarn", ""), ("use bun", "codex")):
        remember(memory, text, agent=agent, always=True)
    assert ("use yarn", "") in [
        (each["text"], each["agent"]) for each in notes(memory) if not each["replaced_by"]
    ]
    assert notes(memory, path="a\ud800.py")


def test_a_rule_for_some_files_comes_with_them_alone(memory):
    remember(memory, "Amounts are whole cents", path=["cart/*.py"])
    add(memory, "s", told("thanks"))
    assert "whole cents" in brief(memory, "cart/pricing.py") and "whole cents" in brief(memory, "cart")
    assert brief(memory, "auth/login.py") == "" and notes(memory, path="auth/login.py") == []
    assert 'Rule: "Amounts are whole cents" in cart/*.py' in search(memory, TASK)[0]["content"]
    with pytest.raises(InvalidInput, match="path"):
        remember(memory, "Anything", path="../other")


@pytest.mark.parametrize(
    ("earlier", "later", "clash"),
    [
        ("Use yarn to install dependencies", "Install packages with pnpm", "certain"),
        ("Always squash commits", "Never squash commits", "certain"),
        ("Use moment for dates", "Don't use moment", "certain"),
        ("The line length is 100", "The line length is now 120", "certain"),
        ("Use structlog for logging", "Use loguru for logging", "likely"),
        ("Use npm", "Use pnpm in the frontend", "likely"),
        ("Prefer rebase over merge", "Prefer merge over rebase", "certain"),
        ("Use jest", "We migrated from jest to vitest", "certain"),
        ("Use Node 18", "Use Node 20", "likely"),
        ("Use npm to publish", "Use pnpm to install", None),
        ("Never edit migration 0012", "Never edit migration 0015", None),
        ("Issue 12 is a flaky test", "Issue 15 is a flaky test", None),
        ("Use poetry", "The CI image has pip 23 installed", None),
        ("Use tabs in Makefiles", "Use spaces", "likely"),
        ("Never commit to main", "Always commit to main on Fridays", "likely"),
        ("Always rebase before merging", "Always squash before merging", None),
        ("Use npm in the docs", "Use pnpm in the frontend", None),
        ("Never commit secrets", "Never commit binaries", None),
        ("Always run the tests before you commit", "Never commit without running the tests", None),
        ("Always rebase on main", "Never push to main", None),
        ("Use mocks in unit tests", "Don't use mocks in integration tests", None),
        ("Use pnpm, not npm", "Never use npm", None),
        ("Use pytest", "Never use pytest fixtures in the benchmarks", None),
    ],
)
def test_advice_clashes_only_on_one_point(earlier, later, clash):
    assert clash_of(stance_of(earlier), stance_of(later)) == clash
