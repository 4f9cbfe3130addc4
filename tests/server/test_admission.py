import json
from contextlib import ExitStack
from http.client import HTTPConnection

import pytest

from codemem.server import admission
from codemem.server.schemas import MAX_NESTING
from tests.server.uploads import begun, metric, until

ADD, SEARCH = {"user_id": "u"}, {"user_id": "u", "query": "a"}


def test_the_full_load_is_admitted_and_more_is_refused_until_it_leaves(local):
    client = local()
    port = client.base_url.port
    with ExitStack() as held:
        for route, size in [("/add", 5 << 20)] * 64 + [("/search", 100_000)] * 256:
            held.enter_context(begun(port, route, size))
        until(lambda: metric(client, "codemem_requests_in_flight") == 320)
        for _ in range(3):
            held.enter_context(begun(port, "/add", 64 << 20))
        until(lambda: metric(client, "codemem_buffered_bytes", kind="write") == admission.WRITE_BYTES)
        refused = client.post("/add", json=ADD)
        assert (refused.status_code, refused.headers["Retry-After"]) == (429, "2")
        assert client.post("/search", json=SEARCH).status_code == 200
    until(lambda: metric(client, "codemem_buffered_bytes") == 0)
    assert client.post("/add", json=ADD).status_code == 200


def test_a_stalled_upload_loses_its_place(local, monkeypatch):
    monkeypatch.setattr(admission, "WRITE_REQUESTS", 1)
    monkeypatch.setattr(admission, "STALL_SECONDS", 1.0)
    client = local()
    with begun(client.base_url.port, "/add", 100) as stalled:
        until(lambda: metric(client, "codemem_requests_in_flight"))
        assert client.post("/add", json=ADD).status_code == 429
        assert stalled.getresponse().status == 408
        assert client.post("/add", json=ADD).status_code == 200


@pytest.mark.parametrize("headers", [{}, {"Connection": "close"}])
@pytest.mark.parametrize("chunked", [False, True])
def test_a_client_that_sends_everything_first_reads_its_413(local, chunked, headers):
    client, chunks = local(max_body_bytes=1000), [b" " * (1 << 20)] * 20
    connection = HTTPConnection("127.0.0.1", client.base_url.port)
    connection.request("POST", "/add", iter(chunks) if chunked else b"".join(chunks), headers)
    reply = connection.getresponse()
    assert (reply.status, json.load(reply)["detail"]["reason"]) == (413, "body: Larger than 1000 bytes")


def test_the_limits_are_exact_and_413_does_not_wait_for_the_body(local):
    client = local(max_body_bytes=1000)
    assert client.post("/add", content=json.dumps(ADD).ljust(1000)).status_code == 200
    with begun(client.base_url.port, "/add", 1001) as upload:
        assert upload.getresponse().status == 413
    for depth, status in [(MAX_NESTING - 1, 200), (MAX_NESTING, 422)]:
        body = ADD | {"messages": [{"content": "[" * 200}], "x": json.loads("[" * depth + "]" * depth)}
        assert client.post("/add", json=body).status_code == status
