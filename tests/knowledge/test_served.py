"""The same over HTTP, and through `Client`."""

import pytest

from codemem import Client
from codemem.errors import InvalidInput
from tests.embedding.endpoints import running_endpoint
from tests.histories import RIGHT, TASK, add, pricing_session, search, sessions
from tests.lessons import CHANGELOG, notes, on, remember, store_commits, told, with_uv

pytestmark = pytest.mark.slow

LINE = {"path": "cart/pricing.py", "code": RIGHT}


def fill(memory, user_id):
    store_commits(memory, ("Start the shop", "shop/app.py"), user_id=user_id)
    add(memory, "pricing", on(2, pricing_session()), user_id, metadata={"team": "cart"})
    add(memory, "uv", on(3, with_uv(task="Mail is sent twice", path="mail/send.py")), user_id)
    add(memory, "rule", on(4, told(CHANGELOG, task="Sort the invoices")), user_id)


def test_a_client_and_the_routes_give_what_memory_gives(memory, client, server):
    fill(memory, "ann")
    fill(client, "ann")
    for route, method, arguments in [
        ("brief", "brief", {}),
        ("brief", "brief", {"path": "cart/pricing.py"}),
        ("notes", "notes", {}),
        ("log", "log", {"since": "2026-03-02", "kind": "session"}),
        ("history", "history", {"path": "cart/pricing.py"}),
        ("history", "history", LINE),
        ("show", "get", {"id": "1cccccc"}),
        ("search", "search", {"query": "How do I run the tests"}),
        ("search", "search", {"query": TASK, "metadata": {"team": "cart"}}),
    ]:
        arguments["user_id"] = "ann"
        expected = getattr(memory, method)(**arguments)
        assert expected.get("data", True), arguments
        assert getattr(client, method)(**arguments) == expected == server.post(f"/{route}", arguments).json()


def test_a_note_is_kept_and_replaced_over_http(client, server):
    old = server.post(
        "/remember", {"user_id": 7, "text": "Deploy by hand", "always": True, "author": "Ann"}
    ).json()
    remember(client, "The pipeline ships it", "7", replaces=old["id"], path="deploy/")
    assert [(each["author"], each["paths"], each["replaces"]) for each in notes(client, "7")] == [
        ("", ["deploy/"], [old["id"]]),
        ("Ann", [], []),
    ]


@pytest.mark.parametrize(
    ("route", "fields", "name"),
    [
        ("/search", {"query": "a", "since": "soon"}, "since"),
        ("/search", {"query": "a", "outcome": "green"}, "outcome"),
        ("/log", {"after": "yesterday"}, "after"),
        ("/log", {"metadata": {"a": 1}}, "metadata"),
        ("/history", {"path": "a.py", "line": 3}, "code"),
        ("/remember", {"text": "a", "path": "!b"}, "path"),
    ],
)
def test_a_bad_field_is_named(server, route, fields, name):
    reply = server.post(route, {"user_id": "nobody", **fields})
    assert (reply.status_code, name in reply.json()["detail"]["reason"]) == (422, True)


@pytest.mark.parametrize("metadata", [{"run": {"id": 4}, "gone": None}, "anything", [1]])
def test_an_add_is_not_refused_for_its_metadata(server, client, metadata):
    body = {
        "user_id": "odd",
        "session_id": str(metadata),
        "messages": pricing_session(),
        "metadata": metadata,
    }
    assert server.post("/add", body).status_code == 200
    found = sessions(client.log(user_id="odd", metadata={"run": '{"id": 4}'})["data"])
    assert (str(metadata) in found) == isinstance(metadata, dict)


def test_an_older_server_is_searched_but_never_left_to_drop_a_filter_or_a_rule():
    absent = (404, '{"detail": {"reason": "Not Found"}}', {})
    with running_endpoint() as fake:
        fake.script += [(200, "[]", {}), *[absent] * 4]
        client = Client(fake.url)
        assert search(client, TASK) == []
        for call in (
            lambda: search(client, TASK, kind="note"),
            lambda: remember(client, TASK, always=True),
            lambda: add(client, "s", pricing_session(), metadata={"a": "b"}),
        ):
            with pytest.raises(InvalidInput, match="older codemem"):
                call()
