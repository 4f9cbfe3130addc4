import pytest

from codemem.backend.messages import OPERATIONS
from codemem.errors import InvalidInput
from codemem.server.keys import load_keys
from codemem.settings import Settings

KEYS = """
[[keys]]
key = "team"
users = ["ours", "7"]
[[keys]]
key = "reader"
read_only = true
[[keys]]
key = "writer"
read_only = false
"""
# Enough for every route, so that only the key can be at fault.
FIELDS = {"query": "", "id": "x", "helpful": True, "prefix": "x", "session_id": "s", "request_id": "r"}
FIELDS |= {"text": "a", "version": {}, "count": 1, "path": "a", "symbol": "", "limit": 1, "skip": 0}
FIELDS |= {name: [] for name in ("messages", "pieces", "keys", "sources", "requests", "positions", "found")}
FIELDS |= {"repo": "", "line": {"path": "a", "text": "b"}, "filters": {}, "tag": "v1", "fixed_since": 0}
# These refuse the fields of the others.
OWN_FIELDS = {
    "/remember": ["text"],
    "/notes": [],
    "/brief": [],
    "/history": ["path"],
    "/log": [],
    "/show": ["id"],
}
WRITES = [
    "/add",
    "/feedback",
    "/forget",
    "/remember",
    *(f"/v1/{name}" for name, each in OPERATIONS.items() if each.writes),
]
READS = [
    *("/search", "/notes", "/brief", "/history", "/log", "/show"),
    *(f"/v1/{name}" for name, each in OPERATIONS.items() if not each.writes and name != "users"),
]


@pytest.fixture
def client(local, tmp_path):
    (tmp_path / "keys.toml").write_text(KEYS)
    return local(keys_file=tmp_path / "keys.toml")


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_the_file_may_be_saved_as_windows_saves_it(tmp_path, encoding):
    text = KEYS.replace("ours", "José").replace("\n", "\r\n")
    (tmp_path / "keys.toml").write_bytes(text.encode(encoding))
    scopes = load_keys(Settings(tmp_path, keys_file=tmp_path / "keys.toml")).values()
    assert [scope.users for scope in scopes] == [{"José", "7"}, None, None]


def post(client, key, route, user):
    fields = FIELDS | {"user_id": user} | ({"id": None, "prefix": None} if route.endswith("/forget") else {})
    if route in OWN_FIELDS:
        fields = {name: fields[name] for name in ("user_id", *OWN_FIELDS[route])}
    return client.post(route, json=fields, headers={"X-Api-Key": key})


def test_every_route_keeps_a_key_to_its_scope(client):
    for route in WRITES + READS:
        assert post(client, "", route, "ours").status_code == 401, route
        assert post(client, "team", route, "ours").status_code in (200, 404), route
        refused = post(client, "team", route, "ours2")
        assert (refused.status_code, "other users" in refused.text) == (403, True), route
        reply = post(client, "reader", route, "any")
        assert (reply.status_code == 403) == ("read-only" in reply.text) == (route in WRITES), route


def test_the_user_that_counts_is_the_one_that_the_work_uses(client):
    for body, status in [
        ('{"user_id": "ours", "user_id": "theirs"}', 403),
        ('{"user_id": "ours", "user_\\u0069d": "theirs"}', 403),
        ('{"user_id": "theirs", "user_id": "ours"}', 200),
        ('{"user_id": 7}', 200),
        ('{"user_id": 8}', 403),
    ]:
        headers = {"X-Api-Key": "team", "Content-Type": "text/plain"}
        assert client.post("/add", content=body, headers=headers).status_code == status, body


def test_what_concerns_all_users_needs_an_unscoped_key(client):
    for key, status in [("", 401), ("team", 403), ("reader", 403), ("writer", 200)]:
        assert client.get("/metrics", headers={"X-Api-Key": key}).status_code == status
        for name in ("reindex", "purge", "repair", "verify"):
            assert post(client, key, f"/v1/{name}", None).status_code == status, name
        assert post(client, key, "/v1/users", None).status_code == (200 if key == "reader" else status)
    assert post(client, "team", "/v1/users", "ours").status_code == 403


@pytest.mark.parametrize(
    "text",
    [
        "",
        "[[keys]]\nkey = hidden",
        '[[keys]]\nkey = "hidden"',
        '[[keys]]\nkey = "hidden"\nread_only = false\nuser = ["a"]',
        '[[keys]]\nkey = "hidden"\nusers = "a"',
        '[[keys]]\nkey = "hidden"\nread_only = "yes"',
        '[[keys]]\nkey = ""\nread_only = true',
        '[[keys]]\nkey = "main"\nread_only = true',
        pytest.param("hidden = " + "[" * 5000, id="nested too deeply"),
    ],
)
def test_a_faulty_file_is_refused_without_quoting_it(tmp_path, text):
    (tmp_path / "keys.toml").write_text(text)
    with pytest.raises(InvalidInput, match="CODEMEM_KEYS_FILE") as raised:
        load_keys(Settings(api_key="main", keys_file=tmp_path / "keys.toml"))
    assert "hidden" not in str(raised.value)
