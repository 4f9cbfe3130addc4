import pytest

from codemem.server.access import is_loopback
from tests.servers import serving

KEY = "open-sesame"


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with serving(tmp_path_factory.mktemp("home"), CODEMEM_API_KEY=KEY, CODEMEM_EMBEDDER="none") as running:
        yield running


@pytest.mark.parametrize(
    "headers",
    [
        {"Authorization": f"Bearer {KEY}"},
        {"Authorization": f"token {KEY}"},
        {"X-Api-Key": KEY},
        {"X-Api-Key": KEY, "Authorization": "Basic of-a-proxy", "Origin": "https://page.invalid"},
    ],
)
def test_each_form_of_the_key_is_accepted(server, headers):
    assert server.post("/search", {"query": "a", "user_id": "u"}, headers).json() == {"data": []}


@pytest.mark.parametrize("route", ["/add", "/search"])
@pytest.mark.parametrize(
    "headers",
    [
        {},
        {"Authorization": KEY},
        {"Authorization": "Bearer"},
        {"Authorization": f"Basic {KEY}"},
        {"Authorization": f"Bearer {KEY}x"},
        {"X-Api-Key": KEY.upper()},
        {"X-Api-Key": b"cl\xe9"},
    ],
)
def test_anything_else_gets_401_before_the_body_is_read(server, route, headers):
    reply = server.client.post(route, content="not JSON", headers=headers)
    assert reply.status_code == 401
    assert "X-Api-Key" in reply.json()["detail"]["reason"]
    assert KEY not in reply.text + server.log()


def test_health_needs_no_key(server):
    assert server.client.get("/health").json() == {"status": "ok", "embedding": "off"}


def test_only_loopback_addresses_count_as_loopback():
    local = ["127.0.0.1", "127.1.2.3", "::1", "localhost"]
    assert list(filter(is_loopback, [*local, "", "0.0.0.0", "::", "192.0.2.1", "localhost.invalid"])) == local


def test_without_a_key_web_pages_are_kept_out(local):
    client = local()
    for headers, status in [
        ({"Host": "page.invalid"}, 403),
        ({"Host": "page.invalid:80", "Origin": "http://page.invalid:80"}, 403),
        ({"Host": "localhost:80@page.invalid"}, 403),
        ({"Origin": "https://page.invalid"}, 403),
        ({"Origin": "http://127.0.0.1:1"}, 403),
        ({"Origin": "null"}, 403),
        ({"Content-Type": "Text/Plain; x=application/json"}, 415),
        ({"Content-Type": "application/x-www-form-urlencoded"}, 415),
        ({"Content-Type": "multipart/form-data; boundary=x"}, 415),
        ({"Host": "[::1]:80", "Origin": "http://[::1]:80"}, 200),
        ({"Host": "LocalHost"}, 200),
    ]:
        assert client.post("/add", json={"user_id": "u"}, headers=headers).status_code == status, headers
        assert client.get("/metrics", headers=headers).status_code == status, headers
