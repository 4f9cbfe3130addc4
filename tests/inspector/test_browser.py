"""The inspector in a real Chromium, served by `codemem serve` behind keys, and by `codemem ui`."""

import re
from urllib.parse import quote

import httpx
import pytest
from playwright.sync_api import expect

from codemem import Memory
from tests.checkout.repos import Repo
from tests.histories import (
    BUG,
    PRICING,
    RIGHT,
    TASK,
    add,
    assistant,
    edit,
    failed,
    patch,
    run,
    search,
    stock,
    user,
)
from tests.inspector.driving import inspecting, press, sign_in
from tests.servers import serving

pytestmark = pytest.mark.slow

MARKUP = '<img src=x onerror="window.hit=1"><script>window.hit=1</script></textarea></title>{{7*7}}\''
HOSTILE_USER = f"{MARKUP}&id=1#\ud800"
KEYS = '[[keys]]\nkey = "reader"\nusers = ["ann"]\nread_only = true\n'


def hostile_session():
    path = "<b>x/<svg onload=hit=1>.py"
    return [
        user(f"Totals break {MARKUP}"),
        *run(failed("test_a", f"AssertionError: {MARKUP}")),
        *edit(path, "a = 1", f"a = 2 # {MARKUP}"),
        *run(failed("test_b", f"ValueError: {MARKUP}")),
        {"role": MARKUP, "content": "..."},
        assistant(f"The root cause is that totals are rounded twice in {MARKUP}, so they differ."),
        *edit(path, f"a = 2 # {MARKUP}", f"a = 3 # {MARKUP}"),
    ]


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    home = tmp_path_factory.mktemp("inspected")
    with Memory(home) as memory:
        both = patch("cart/pricing.py", "a", "b") + patch("cart/tax.py", "c", "d")
        add(stock(memory), "both", [user("Add a reduced rate for books"), assistant(both)])
        stock(memory, "bob")
        add(memory, MARKUP, hostile_session(), HOSTILE_USER, repo={"name": MARKUP, "branch": MARKUP})
        memory.remember(user_id=HOSTILE_USER, text=f"Never {MARKUP}", path=f"**/{MARKUP}", author=MARKUP)
    (home / "keys.toml").write_text(KEYS)
    with serving(home, CODEMEM_API_KEY="main", CODEMEM_KEYS_FILE=str(home / "keys.toml")) as running:
        yield running


@pytest.fixture
def page(open_page, server):
    opened = open_page(server.client.base_url)
    sign_in(opened, "/ui", "main")
    return opened


def tab_to(page, text):
    for _ in range(40):
        page.keyboard.press("Tab")
        if text in page.evaluate("document.activeElement.innerText"):
            return
    pytest.fail(f"Tab does not reach {text}")


def test_by_keyboard_a_search_shows_the_agent_s_cards_and_an_episode_its_story(page, server):
    tab_to(page, "ann")
    press(page, "Enter")
    page.get_by_role("link", name="codemem").focus()
    page.keyboard.press("/")
    page.keyboard.type(TASK)
    press(page, "Control+Enter")
    items = server.post("/search", {"user_id": "ann", "query": TASK}, {"X-Api-Key": "main"}).json()["data"]
    page.goto(page.url)
    assert page.locator(".result pre").all_text_contents() == [item["content"] + "\n" for item in items]
    expect(page.locator(".why").first).to_contain_text("Near in meaning")
    tab_to(page, "1. Open episode")
    press(page, "Enter")
    steps = [
        "Task",
        "Symptom",
        "Attempt 1 did not work",
        "Root cause as it was stated",
        "Fix",
        "Outcome: passed",
    ]
    expect(page.locator(".story h2")).to_have_text(steps)
    expect(page.locator(".story > li").nth(4).locator(".added").first).to_contain_text(RIGHT.strip())
    for number, raw in enumerate(
        [TASK, "1099 != 1100", "501 != 500", "The root cause", f"+{RIGHT}", "2 passed"]
    ):
        claim = page.locator(".story > li").nth(number).locator(".raw")
        claim.locator("summary").press("Enter")
        assert raw in claim.inner_text()


def test_silence_shows_the_near_misses(page):
    page.goto("/ui/search?user=ann&q=kubernetes+ingress+drops+websockets")
    expect(page.get_by_role("heading", name="An agent would get nothing")).to_be_visible()
    assert page.locator(".miss .why").count() > 0


def test_going_back_from_a_card_shows_the_results_of_a_query_too_long_for_an_address(page):
    page.goto("/ui/search?user=ann")
    page.fill("#q", f"{TASK}\n" * 520)
    press(page, "Control+Enter")
    with page.expect_navigation():
        page.get_by_role("link", name="1. Open episode").click()
    page.go_back()
    expect(page.locator(".result").first).to_contain_text("Pricer.total")


def test_the_api_s_page_is_drawn_with_nothing_from_another_host(page):
    page.goto("/docs")
    expect(page.locator(".opblock-summary-path", has_text="/search")).to_be_visible(timeout=30_000)


def test_the_map_leads_from_folders_to_symbols_failures_and_companions(page):
    page.goto("/ui/map?user=ann")
    expect(page.locator(".map tbody tr").first.locator("td")).to_have_text(["cart/", "", "2", "1"])
    for name in ("cart/", "pricing.py"):
        page.locator(".map").get_by_role("link", name=name).click()
    expect(page.locator(".panel", has_text="Where attempts fail most")).to_contain_text("Pricer.total")
    expect(page.locator(".panel", has_text="What changes together")).to_contain_text("cart/tax.py")
    page.locator(".map").get_by_role("link", name="Pricer.total").click()
    expect(page.locator(".listing .name")).to_have_text([TASK])


def test_feedback_counts_and_forgetting_asks_first(page, server):
    def found():
        return server.post("/search", {"user_id": "bob", "query": TASK}, {"X-Api-Key": "main"}).json()["data"]

    [before] = found()
    page.goto(f"/ui/episode?user=bob&id={before['id']}")
    page.get_by_role("button", name="Misleading").click()
    expect(page.get_by_role("status")).to_have_text("Marked as misleading.")
    assert found()[0]["score"] < before["score"]
    page.get_by_role("link", name="Forget…").click()
    page.get_by_role("link", name="Keep it").click()
    page.get_by_role("link", name="Forget…").click()
    assert found()
    page.get_by_role("button", name="Forget it").click()
    expect(page.get_by_role("status")).to_contain_text("Forgotten")
    assert found() == [] and page.goto(f"/ui/episode?user=bob&id={before['id']}").status == 404


def test_a_memory_full_of_markup_stays_text_in_every_view(page):
    def check():
        assert page.locator("main img, main script, main svg:not(.bar), header img, [onerror]").count() == 0
        assert page.evaluate("window.hit") is None and "<img src=x" in page.locator("body").inner_text()

    check()
    page.locator(".listing a", has_text="<img").click()
    page.fill("#q", f"Totals break {MARKUP}")
    press(page, "Control+Enter")
    assert page.input_value("#q") == f"Totals break {MARKUP}"
    check()
    with page.expect_navigation():
        page.locator(".result", has_text="Task: Totals break").get_by_role("link").click()
    links = [
        "Read the source",
        "Totals break",
        "Forget…",
        "Knowledge",
        "Replace…",
        "Episodes",
        "Code map",
        "<b>x/",
        "<svg",
    ]
    for name in links:
        check()
        with page.expect_navigation() as loaded:
            page.get_by_role("link", name=name).first.click()
        assert loaded.value.status == 200
    check()
    assert page.goto(f"/ui/episode?user=ann&id={quote(MARKUP)}").status == 404
    check()


def test_the_policy_stops_a_script_that_got_in(browser, server):
    with browser.new_context(extra_http_headers={"X-Api-Key": "main"}) as context:
        page = context.new_page()
        page.goto(f"{server.client.base_url}/ui")
        page.evaluate(
            "document.body.append(Object.assign(document.createElement('script'), {text: 'hit=1'}))"
        )
        assert page.evaluate("window.hit") is None


@pytest.mark.parametrize("view", ["search", "episodes", "shown", "map"])
def test_an_empty_view_says_what_to_do(page, view):
    page.goto(f"/ui/{view}?user=nobody")
    expect(page.locator(".empty")).to_contain_text("codemem ingest")


def test_it_follows_light_and_dark_and_fits_a_phone(page):
    page.set_viewport_size({"width": 380, "height": 700})
    page.goto(f"/ui/search?user=ann&q={TASK}")
    shades = []
    for scheme in ("light", "dark"):
        page.emulate_media(color_scheme=scheme)
        shades.append(
            int(re.findall(r"\d+", page.evaluate("getComputedStyle(document.body).backgroundColor"))[0])
        )
    assert shades[0] > 200 > 50 > shades[1] and page.evaluate("document.documentElement.scrollWidth") <= 380


def test_a_scoped_key_sees_only_its_users_and_corrects_nothing(page, server):
    sign_in(page, "/ui/episodes?user=ann", "wrong")
    expect(page.get_by_role("alert")).to_contain_text("not accepted")
    sign_in(page, "/ui/episodes?user=ann", "reader")
    page.get_by_role("link", name=TASK).click()
    expect(page.get_by_role("button", name="Helpful")).to_have_count(0)
    assert page.request.post(page.url.replace("/episode", "/forget")).status == 403
    views = ("search", "episodes", "knowledge", "shown", "map")
    assert {page.goto(f"/ui/{view}?user=bob").status for view in views} == {403}
    page.goto("/ui")
    expect(page.locator(".listing a")).to_have_text(["ann"])
    assert page.request.post("/search", data={"user_id": "ann", "query": TASK}).status == 401
    page.get_by_role("button", name="Sign out").click()
    expect(page.get_by_label("Key")).to_be_visible()


def test_another_site_s_form_is_refused(page):
    page.goto("/ui/episodes?user=ann")
    page.get_by_role("link", name=TASK).click()
    forget = page.url.replace("/episode", "/forget")
    assert page.request.post(forget, headers={"Origin": "http://127.0.0.1:1"}).status == 403
    assert page.reload().status == 200


def test_the_key_form_is_bounded_and_leads_only_to_the_inspector(server):
    assert server.client.post("/ui/key", content=iter([b"key=" + b"x" * 50_000])).status_code == 413
    reply = httpx.post(
        f"{server.client.base_url}/ui/key", data={"key": "main", "back": "//a.example"}, trust_env=False
    )
    assert reply.headers["location"] == "/ui" and "main" not in reply.headers["set-cookie"]


def test_codemem_ui_opens_the_repository_s_memory_with_its_freshness(memory, tmp_path, monkeypatch):
    repo = Repo.init(tmp_path / "cart")
    repo.commit({"cart/pricing.py": PRICING.replace(BUG, RIGHT)})
    repo.git("config", "codemem.name", "ann")
    [item] = search(stock(memory), TASK)
    monkeypatch.setenv("BROWSER", "echo opened %s")
    with (
        inspecting(repo.path) as address,
        httpx.Client(base_url=address, follow_redirects=True, trust_env=False, timeout=60) as client,
    ):
        assert client.get("").url.params["user"] == "ann"
        assert 'class="badge current"' in client.get(f"episode?user=ann&id={item['id']}").text
        assert client.get("", headers={"Host": "rebound.example"}).status_code == 403
        assert client.post(address.replace("/ui", "/add"), json={}).status_code == 404
