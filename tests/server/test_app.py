"""The contract, through a real server process."""

import json
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.servers import serving

ADVICE = "Run make protos before the tests, or the generated gRPC stubs are stale."
ODD_IDS = ["nul\0", "lone\ud800", "  用户 é ", "' OR 1=1 --", "../..", "x" * 5000, 7]


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with serving(tmp_path_factory.mktemp("home"), CODEMEM_WORKERS="2") as running:
        yield running


@pytest.fixture
def user(request):
    return request.node.name


def addition(user, content=ADVICE, **fields):
    messages = [{"role": "user", "content": content}]
    return {"request_id": "r", "user_id": user, "session_id": "s", "messages": messages, **fields}


def found(server, user, query=ADVICE, **fields):
    reply = server.post("/search", {"query": query, "user_id": user, **fields})
    assert reply.status_code == 200, reply.text
    return reply.json()["data"]


def test_what_was_added_is_found_by_its_user_alone(server, user):
    reply = server.post("/add", addition(user))
    assert reply.json() == {"success": True, "request_id": "r", "user_id": user, "session_id": "s"}
    (item,) = found(server, user)
    assert "make protos" in item["content"]
    assert found(server, "someone else") == []


def test_the_openapi_document_describes_requests_and_real_replies(server, user):
    server.post("/add", addition(user))
    document = server.client.get("/openapi.json").json()
    body = document["paths"]["/search"]["post"]["requestBody"]["content"]["application/json"]["schema"]
    assert body["required"] == ["query", "user_id"]
    (item,) = found(server, user, explain=True)
    assert set(item) == set(document["components"]["schemas"]["Item"]["properties"])
    assert server.client.get("/docs").status_code == 200


def test_health_reports_the_model(server):
    assert server.client.get("/health").json() == {"status": "ok", "embedding": "ok"}


@pytest.mark.parametrize("odd", ODD_IDS, ids=range(len(ODD_IDS)))
def test_ids_come_back_as_they_were_sent(server, odd):
    ids = {"request_id": odd, "user_id": odd, "session_id": odd}
    assert server.post("/add", addition(odd, **ids)).json() == {"success": True, **ids}
    assert len(found(server, odd)) == 1
    assert server.post("/add", addition(odd, "Another body", **ids)).status_code == 409


@pytest.mark.parametrize(
    "fields",
    [
        {},
        {"messages": None, "session_id": None, "request_id": None},
        {"messages": [], "session_id": "", "unknown\ud800": 1},
        {"messages": [{}, {"role": None, "content": None}, {"role": 3, "content": " ", "\ud800": 1}]},
        {"messages": [{"content": "a\0\udfff", "timestamp": stamp} for stamp in ("now", -1, 1e300, 10**30)]},
        {"messages": [{"content": [{"type": "text", "text": "a"}, {"type": "image_url"}]}]},
    ],
)
def test_odd_adds_are_accepted(server, user, fields):
    assert server.post("/add", {"user_id": user, **fields}).status_code == 200


@pytest.mark.parametrize(
    ("fields", "count"),
    [
        ({"top_k": None, "options": None}, 1),
        ({"top_k": 10**9, "unknown": 1}, 1),
        ({"top_k": "5", "options": ["make protos", 2]}, 1),
        ({"query": ADVICE + "\0\ud800"}, 1),
        ({"top_k": 0}, 0),
        ({"query": " "}, 0),
        ({"query": None}, 0),
        ({"min_score": 1000}, 0),
    ],
)
def test_odd_searches_are_answered(server, fields, count):
    server.post("/add", addition("searcher"))
    assert len(found(server, "searcher", **fields)) == count


@pytest.mark.parametrize(
    ("route", "fields", "field"),
    [
        ("/add", {"user_id": None}, "user_id"),
        ("/add", {"session_id": ["private\ud800"]}, "session_id"),
        ("/add", {"messages": "private\ud800"}, "messages"),
        ("/add", {"messages": [{"content": ADVICE}, "private"]}, "messages.1"),
        ("/feedback", {"id": "", "helpful": True}, "id"),
        ("/search", {}, "query"),
        ("/search", {"query": "a", "top_k": "private\ud800"}, "top_k"),
        ("/search", {"query": "a", "top_k": -1}, "top_k"),
        ("/search", {"query": "a", "max_chars": 0}, "max_chars"),
        ("/search", {"query": "a", "min_score": float("nan")}, "min_score"),
    ],
)
def test_a_refusal_names_the_field_and_neither_stores_nor_quotes_the_body(server, user, route, fields, field):
    reply = server.post(route, addition(user) | fields)
    assert reply.status_code == 422
    assert reply.json()["detail"]["reason"].startswith(f"{field}: ")
    assert "private" not in reply.text + server.log()
    assert found(server, user) == []


@pytest.mark.parametrize("body", [b"", b"{", b"[]", b'"\xff"', b"[" * 100_000, b"9" * 5000], ids=range(6))
def test_a_body_that_is_no_json_object_is_refused(server, body):
    reply = server.client.post("/add", content=body)
    assert (reply.status_code, reply.json()["detail"]["reason"][:5]) == (422, "body:")


def test_json_needs_no_content_type(server, user):
    assert server.client.post("/add", content=json.dumps(addition(user))).status_code == 200


def test_unknown_routes_and_methods_have_the_same_error_shape(server):
    assert server.client.get("/nowhere").json() == {"detail": {"reason": "Not Found"}}
    assert server.client.get("/add").json() == {"detail": {"reason": "Method Not Allowed"}}


def test_the_same_request_at_the_same_moment_is_stored_once(server, user):
    with ThreadPoolExecutor(8) as pool:
        statuses = list(pool.map(lambda _: server.post("/add", addition(user)).status_code, range(8)))
    server.post("/add", addition(user + " once"))
    assert statuses == [200] * 8
    assert [i["score"] for i in found(server, user)] == [i["score"] for i in found(server, user + " once")]


def test_of_different_bodies_under_one_id_at_the_same_moment_one_wins(server, user):
    bodies = [addition(user, session_id=str(n)) for n in range(8)]
    with ThreadPoolExecutor(8) as pool:
        statuses = list(pool.map(lambda body: server.post("/add", body).status_code, bodies))
    assert sorted(statuses) == [200] + [409] * 7
    assert [item["session_id"] for item in found(server, user)] == [str(statuses.index(200))]


def test_an_add_and_its_id_outlive_a_killed_server(serve, user):
    first = serve()
    first.post("/add", addition(user))
    before = found(first, user)
    first.kill()
    second = serve()
    assert second.post("/add", addition(user)).status_code == 200
    assert second.post("/add", addition(user, "Another body")).status_code == 409
    assert found(second, user) == before != []


def test_a_missing_model_is_reported_and_the_service_goes_on(serve, user, tmp_path):
    server = serve(CODEMEM_EMBEDDER=f"onnx:{tmp_path}")
    assert server.post("/add", addition(user)).status_code == 200
    assert len(found(server, user)) == 1
    assert server.client.get("/health").json() == {"status": "ok", "embedding": "failing"}
    assert server.log().count("has no onnx/") == 1
    assert "protos" not in server.log()
