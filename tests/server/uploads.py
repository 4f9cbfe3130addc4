"""Requests whose body a test sends when it chooses."""

import time
from contextlib import closing
from http.client import HTTPConnection

from prometheus_client.parser import text_string_to_metric_families


def begun(port, route, size):
    """A connection that has announced `size` bytes and sent none."""
    connection = HTTPConnection("127.0.0.1", port, timeout=60)
    connection.request("POST", route, headers={"Content-Length": str(size)})
    return closing(connection)


def metric(client, name, **labels):
    families = text_string_to_metric_families(client.get("/metrics").text)
    return sum(
        s.value for f in families for s in f.samples if s.name == name and labels.items() <= s.labels.items()
    )


def until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)
