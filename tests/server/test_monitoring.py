import logging

from tests.server.uploads import metric


def test_a_request_is_one_line_with_its_ids_and_nothing_that_it_carried(local, caplog):
    caplog.set_level(logging.INFO, "codemem")
    client = local(api_key="private-key")
    body = {"user_id": "private", "request_id": "r\n" + "x" * 999, "messages": [{"content": "private"}]}
    headers = {"X-Api-Key": "private-key", "X-Request-Id": "trace-1"}
    assert client.post("/add?private", json=body, headers=headers).headers["X-Request-Id"] == "trace-1"
    made_up = client.get("/private").headers["X-Request-Id"]
    added, missed = [r.getMessage() for r in caplog.records if r.name == "codemem.server.monitoring"]
    assert added.startswith('id="trace-1" route=/add status=200 ms=')
    assert added.endswith(' request_id="r\\n' + "x" * 126 + '"')
    assert missed.startswith(f'id="{made_up}" route=other status=404 ms=')
    assert "private" not in added + missed


def test_metrics_count_by_route_and_make_no_label_from_a_path(local):
    client = local()
    for route in ("/search", "/v1/known", "/v1/known", "/v1/odd", "/odd"):
        client.post(route, json={"user_id": "u"})
    assert metric(client, "codemem_requests_total", route="/search", status="422") == 1
    assert metric(client, "codemem_request_seconds_count", route="/v1/known") == 2
    assert metric(client, "codemem_requests_total", status="404") == 2
    assert "odd" not in client.get("/metrics").text
