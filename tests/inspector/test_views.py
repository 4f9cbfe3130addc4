"""Lists, the map and knowledge in a real Chromium, on a server without keys."""

import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from playwright.sync_api import expect

from codemem import Memory
from codemem.inspector.reasons import reasons
from codemem.local.recalls import Recall, record
from codemem.model.episodes import FileChange, Hunk
from codemem.search import weights
from tests.histories import BUG, TASK, WRONG, add, assistant, pricing_session, search, stock, user
from tests.inspector.driving import follow
from tests.lessons import CHANGELOG, brief, changed, on, store_commits, told, with_uv, work
from tests.servers import serving

pytestmark = pytest.mark.slow


def at(*symbols):
    return FileChange("cart/pricing.py", (Hunk(1, 1, ("-before", "+after"), symbols=symbols),))


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    return tmp_path_factory.mktemp("viewed")


@pytest.fixture(scope="module")
def server(home):
    with serving(home, CODEMEM_EMBEDDER="none", CODEMEM_MIN_SCORE="0.05") as running:
        yield running


@pytest.fixture
def memory(home, monkeypatch):
    monkeypatch.setenv("CODEMEM_EMBEDDER", "none")
    monkeypatch.setenv("CODEMEM_MIN_SCORE", "0.05")
    with Memory(home) as opened:
        yield opened


@pytest.fixture
def page(open_page, server):
    return open_page(server.client.base_url)


def titles(page):
    return page.locator(".listing .name").all_inner_texts()


def test_a_failed_attempt_cites_its_edit_as_a_diff_and_the_fix_does_not(page, memory):
    [item] = search(stock(memory, "edits"), TASK, "edits")
    page.goto(f"/ui/episode?user=edits&id={item['id']}")
    attempt, fix = (page.locator(".story > li").nth(number).locator(".raw") for number in (2, 4))
    assert [attempt.locator(kind).text_content() for kind in (".removed", ".added")] == [
        f"-{BUG}\n",
        f"+{WRONG}\n",
    ]
    assert fix.locator(".removed").all_text_contents() == [f"-{WRONG}\n"]


def test_a_decision_is_shown_with_its_message(page, memory):
    words = "No, don't round each line. Keep the amounts exact, and round only the total."
    steps = [assistant("I round each line now."), user(words), *work(path="cart/total.py")[1:]]
    add(memory, "s", [*work()[:-1], *steps], "decided")
    page.goto(f"/ui/episode?user=decided&id={search(memory, TASK, 'decided')[0]['id']}")
    decision = page.locator(".story > li", has_text="Decision")
    assert decision.locator("blockquote").inner_text() == words == decision.locator("pre").text_content()


def test_every_number_of_the_map_leads_to_that_many_episodes(page, memory):
    symbols = [f"Pricer.part{number}" for number in range(150)]
    commits = [("Add the parts", at(*symbols)), ("Rename", at("total")), ("Sort the imports", at())]
    store_commits(memory, *commits, *((f"Tune {n}", at("Pricer.total")) for n in range(24)), user_id="map")
    for number in range(30):
        add(memory, f"later {number}", work(task=f"Adjust the price of item {number}"), "map")
    add(memory, "old", [each | {"timestamp": 1_600_000_000_000} for each in pricing_session()], "map")
    page.goto("/ui/map?user=map")
    follow(page, "cart/pricing.py", within=page.locator(".panel", has_text="Where attempts fail most"))
    assert titles(page) == [TASK]
    follow(page, "Show all")
    assert len(titles(page)) == 50
    follow(page, "Older →")
    assert len(titles(page)) == 8 and titles(page)[-1] == TASK
    for symbol in ("Pricer.total", "total", "(outside any symbol)", "Pricer.part99"):
        link = page.locator(".map").get_by_role("link", name=symbol, exact=True)
        count = int(link.locator("xpath=../../td[3]").inner_text())
        follow(page, symbol, within=page.locator(".map"))
        assert len(titles(page)) == count
        expect(page.locator(".listing .name").first).to_be_in_viewport()


def test_the_map_takes_a_folder_without_its_slash_and_claims_nothing_of_docs(page, memory):
    store_commits(memory, ("Explain", "docs/a.md", "docs/b.md", changed("uv.lock")), user_id="docs")
    page.goto("/ui/map?user=docs&path=docs")
    expect(page.locator(".map tbody .place")).to_have_text(["a.md", "b.md"])
    expect(page.locator(".panel", has_text="What changes together")).to_contain_text("are not counted")


def test_the_list_has_the_filters_of_the_log(page, memory):
    store_commits(memory, *((f"Tune {n}", f"cart/{n % 2}.py") for n in range(1, 7)), user_id="log")
    add(memory, "s", on(9, pricing_session()), "log", metadata={"team": "shop", "run": "1"})
    for filters in (
        {"path": "cart/1.py", "since": "2026-03-02", "until": "2026-03-05"},
        {"outcome": "passed"},
        {"kind": "commit"},
        {"metadata": {"team": "shop", "run": "1"}},
        {"author": "nobody"},
        {"agent": "codex"},
    ):
        page.goto("/ui/episodes?user=log")
        for name, value in filters.items():
            field, text = page.locator(f"#{name}"), "team=shop\nrun=1" if name == "metadata" else value
            field.select_option(text) if name in ("outcome", "kind") else field.fill(text)
        follow(page, "Filter", "button")
        assert titles(page) == [each["title"] for each in memory.log(user_id="log", **filters)["data"]]
        assert len(titles(page)) < 7
    assert page.goto("/ui/episodes?user=log&since=soon").status == 422
    expect(page.get_by_role("alert")).to_contain_text("'soon' is neither a tag nor a time")
    assert page.input_value("#since") == "soon"


def test_a_search_shows_no_more_cards_than_an_agent_gets(page, memory):
    for number in range(8):
        add(memory, f"s{number}", work(task=f"{TASK} {number}", path=f"cart/p{number}.py"), "many")
    assert len(search(memory, TASK, "many")) > 5
    page.goto(f"/ui/search?user=many&q={TASK}")
    cards = [f"{item['content']}\n" for item in search(memory, TASK, "many", top_k=5)]
    assert page.locator(".result pre").all_text_contents() == cards and len(cards) == 5


def test_every_part_of_a_score_has_words():
    names = {*weights.WEIGHTS, *weights.FACTORS, "knowledge", "reranker", "version"}
    assert names.isdisjoint(words for words, _ in reasons(dict.fromkeys(names, 1.0)))


def test_rules_are_added_replaced_retired_and_brought_back(page, memory):
    add(memory, "s", on(9, told(CHANGELOG)), "rules")
    add(memory, "t", on(10, with_uv(task="Sort the invoices")), "rules")
    page.goto("/ui/knowledge?user=rules")
    expect(page.locator(".briefing")).to_contain_text("uv run pytest")
    follow(page, "Add one")
    page.fill("#text", "Never edit the generated stubs")
    page.fill("#paths", "../gen")
    follow(page, "Save", "button")
    expect(page.get_by_role("alert")).to_contain_text("is no pattern")
    page.fill("#paths", "gen/**\nstubs/**")
    follow(page, "Save", "button")
    assert 'Rule: "Never edit the generated stubs" in gen/**, stubs/**' in brief(memory, user_id="rules")
    follow(page, "Replace…", within=page.locator(".advice li", has_text="Never edit"))
    page.fill("#text", "Run make stubs after a change of the schema")
    follow(page, "Save", "button")
    assert 'Rule: "Run make stubs after a change of the schema" in gen/**' in brief(memory, user_id="rules")
    expect(page.locator(".spent .prose")).to_have_text(["Never edit the generated stubs"])
    derived = page.locator(".advice li", has_text=CHANGELOG)
    follow(page, "Retire", "button", derived)
    assert CHANGELOG not in brief(memory, user_id="rules") + page.locator(".briefing").inner_text()
    follow(page, "Bring back", "button", derived)
    assert CHANGELOG in brief(memory, user_id="rules")
    derived.locator(".facts a").click()
    expect(page.locator(".panel", has_text="Rules and notes from here")).to_contain_text(CHANGELOG)


def test_what_agents_were_shown_is_listed_with_a_vote_beside_each(page, memory, home):
    [item] = search(stock(memory, "shown"), TASK, "shown")
    record(home, "shown", Recall(int(time.time() * 1000), "codex", "prompt", [item["id"], "f" * 16], 900))
    page.goto("/ui/shown?user=shown")
    expect(page.get_by_role("heading", level=2)).to_contain_text("codex, on a prompt")
    follow(page, "Misleading", "button")
    assert titles(page) == [TASK] and memory.episode(user_id="shown", id=item["id"]).votes == -1
    expect(page.locator(".listing")).to_contain_text("marked misleading")


@pytest.mark.parametrize("has_script", [True, False])
def test_a_double_click_counts_once(open_page, server, memory, has_script):
    page, name = open_page(server.client.base_url, java_script_enabled=has_script), f"twice {has_script}"
    [item] = search(stock(memory, name), TASK, name)
    page.goto(f"/ui/episode?user={name}&id={item['id']}")
    page.get_by_role("button", name="Misleading").dblclick(delay=15)
    expect(page.get_by_role("status")).to_have_text("Marked as misleading.")
    assert memory.episode(user_id=name, id=item["id"]).votes == -1
    follow(page, "Forget…")
    page.get_by_role("button", name="Forget it").dblclick(delay=15)
    expect(page.get_by_role("status")).to_contain_text("Forgotten")


def test_the_second_half_of_a_slow_double_click_does_nothing_on_the_next_page(page, memory):
    [item] = search(stock(memory, "slow"), TASK, "slow")
    page.goto(f"/ui/episode?user=slow&id={item['id']}")
    follow(page, "Helpful", "button")
    page.get_by_role("button", name="Helpful").hover()
    page.evaluate("addEventListener('submit', (event) => { event.preventDefault(); window.sent = true })")
    for count in (2, 1):
        page.mouse.down(click_count=count)
        page.mouse.up(click_count=count)
        assert bool(page.evaluate("window.sent")) == (count == 1)


def test_a_form_that_is_sent_several_times_at_once_gets_one_answer(page, server, memory):
    [item] = search(stock(memory, "raced"), TASK, "raced")

    def send(view, form):
        page.goto(f"/ui/{view}?user=raced&id={item['id']}")
        action = page.locator("form.actions").get_attribute("action")
        with ThreadPoolExecutor(3) as threads:
            return set(threads.map(lambda _: server.client.post(action, data=form).status_code, range(3)))

    for votes in (1, 2):
        assert send("episode", {"verdict": "helpful"}) == {303}
        assert memory.episode(user_id="raced", id=item["id"]).votes == votes
    assert send("forget", {}) == {303}
