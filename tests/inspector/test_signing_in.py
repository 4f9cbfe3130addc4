"""Keys in a real Chromium: behind a proxy, with two replicas, and through `codemem ui`."""

import httpx
import pytest
from playwright.sync_api import expect

from codemem import Client
from tests.histories import TASK, search, stock
from tests.inspector.driving import follow, inspecting, sign_in
from tests.inspector.proxy import proxying
from tests.servers import serving

pytestmark = pytest.mark.slow

KEYS = '[[keys]]\nkey = "reader"\nread_only = true\n\n[[keys]]\nkey = "of ann"\nusers = ["ann"]\n'


@pytest.fixture(scope="module")
def replicas(tmp_path_factory):
    home = tmp_path_factory.mktemp("replicas")
    (home / "keys.toml").write_text(KEYS)
    env = {
        "CODEMEM_API_KEY": "main",
        "CODEMEM_KEYS_FILE": str(home / "keys.toml"),
        "CODEMEM_EMBEDDER": "none",
    }
    with serving(home, **env) as one, serving(home, **env) as other:
        with Client(str(one.client.base_url), "main") as client:
            stock(stock(client), "bob").remember(user_id="ann", text="Keep the tables sorted", always=True)
        yield one, other


@pytest.fixture
def client(replicas):
    with Client(str(replicas[0].client.base_url), "main") as opened:
        yield opened


@pytest.mark.parametrize("count", [1, 2])
@pytest.mark.parametrize("keeps_host", [True, False])
def test_signing_in_voting_and_signing_out_work_through_a_proxy(
    open_page, replicas, client, count, keeps_host
):
    ports = [each.client.base_url.port for each in replicas[:count]]
    [item] = search(stock(client, name := f"proxied {count} {keeps_host}"), TASK, name)
    with proxying(ports, keeps_host) as (address, served):
        page = open_page(address)
        sign_in(page, f"/ui/episodes?user={name}", "main")
        follow(page, TASK)
        page.get_by_role("button", name="Helpful").dblclick(delay=15)
        expect(page.get_by_role("status")).to_have_text("Marked as helpful.")
        assert client.episode(user_id=name, id=item["id"]).votes == 1
        assert {page.reload().status for _ in ports} == {200}
        follow(page, "Sign out", "button")
        assert {page.goto("/ui").status for _ in ports} == {401}
    assert set(served) == set(ports)


def test_behind_tls_the_cookie_is_secure_and_another_site_s_form_is_still_refused(replicas):
    def sent(origin, **more):
        headers = {"Origin": origin, "X-Forwarded-Host": "memory.example"} | more
        return httpx.post(
            f"{replicas[0].client.base_url}/ui/key", data={"key": "main"}, headers=headers, trust_env=False
        )

    assert "; Secure" in sent("https://memory.example").headers["set-cookie"]
    assert sent("https://other.example", **{"Sec-Fetch-Site": "same-site"}).status_code == 403


def assert_reads_all_and_offers_nothing(page, client):
    page.goto("/ui/users")
    assert {"ann", "bob"} <= set(page.locator(".listing a").all_inner_texts())
    [item] = search(client, TASK)
    for view in ("knowledge", f"episode&id={item['id']}"):
        assert page.goto("/ui/" + f"{view}&".replace("&", "?user=ann&", 1)).status == 200
        expect(page.locator("main form[method=post], main .button")).to_have_count(0)
    for view in ("forget", "note"):
        assert page.goto(f"/ui/{view}?user=ann&id={item['id']}").status == 403
        expect(page.locator("main button")).to_have_count(0)


def test_a_read_only_key_for_all_users_lists_them_and_gets_no_buttons(open_page, replicas, client):
    page = open_page(replicas[0].client.base_url)
    sign_in(page, "/ui", "reader")
    assert_reads_all_and_offers_nothing(page, client)


@pytest.fixture
def with_url(replicas, monkeypatch):
    monkeypatch.setenv("CODEMEM_URL", str(replicas[0].client.base_url))
    monkeypatch.setenv("BROWSER", "echo opened %s")


def test_codemem_ui_knows_that_its_key_to_the_team_s_server_is_read_only(
    open_page, client, with_url, tmp_path, monkeypatch
):
    monkeypatch.setenv("CODEMEM_API_KEY", "reader")
    with inspecting(tmp_path) as address:
        page = open_page(address)
        sign_in(page, "/ui", "reader")
        assert_reads_all_and_offers_nothing(page, client)


def test_codemem_ui_lists_the_users_of_its_key_and_shows_their_evidence(
    open_page, with_url, tmp_path, monkeypatch
):
    monkeypatch.setenv("CODEMEM_API_KEY", "of ann")
    with inspecting(tmp_path) as address:
        page = open_page(address)
        sign_in(page, "/ui", "of ann")
        expect(page.locator(".listing a")).to_have_text(["ann"])
        page.goto("/ui/map?user=ann&path=cart/pricing.py&failed=1")
        follow(page, TASK)
        expect(page.locator(".story .raw")).to_have_count(6)
        expect(page.get_by_role("button", name="Helpful")).to_be_visible()
