"""A log line and metrics for each request. Neither holds a body, a key, or a path as the client wrote it."""

import json
import logging
import os
import time
from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram
from prometheus_client.core import CounterMetricFamily
from prometheus_client.registry import Collector
from starlette.datastructures import Headers
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from codemem.server.admission import Lane
from codemem.server.jobs import LOGGED_ID_CHARS, Workers

_BUCKETS = (0.002, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 60, 300)

log = logging.getLogger(__name__)


@dataclass(frozen=True, eq=False)
class _Restarts(Collector):
    workers: Workers

    def collect(self) -> list[CounterMetricFamily]:
        return [CounterMetricFamily("codemem_worker_restarts", "Dead or hung.", self.workers.restarts)]


class Metrics:
    def __init__(self, workers: Workers, lanes: Mapping[bool, Lane]) -> None:
        self.registry = registry = CollectorRegistry()
        self.requests = Counter("codemem_requests", "Replies sent.", ["route", "status"], registry=registry)
        self.seconds = Histogram(
            "codemem_request_seconds",
            "From headers to reply.",
            ["route"],
            registry=registry,
            buckets=_BUCKETS,
        )
        held = Gauge("codemem_requests_in_flight", "Admitted, not answered.", ["kind"], registry=registry)
        buffered = Gauge("codemem_buffered_bytes", "Room held by their bodies.", ["kind"], registry=registry)
        for writes, kind in ((False, "read"), (True, "write")):
            held.labels(kind).set_function(partial(getattr, lanes[writes], "requests"))
            buffered.labels(kind).set_function(partial(getattr, lanes[writes], "bytes"))
        ready = Gauge("codemem_workers_ready", "Up, and giving signs of life.", registry=registry)
        ready.set_function(workers.ready_count)
        registry.register(_Restarts(workers))


@dataclass(frozen=True)
class Monitoring:
    """A route may leave `route` and `request_id` in `request.state`."""

    app: ASGIApp
    metrics: Metrics

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self.app(scope, receive, send)
            return
        started, trace = time.perf_counter(), _trace_id(Headers(scope=scope))

        async def sending(message: Message) -> None:
            if message["type"] == "http.response.start":
                message["headers"] = [*message["headers"], (b"x-request-id", trace.encode())]
                self._record(scope, trace, message["status"], time.perf_counter() - started)
            await send(message)

        await self.app(scope, receive, sending)

    def _record(self, scope: Scope, trace: str, status: int, seconds: float) -> None:
        state = scope.get("state", {})
        route = state.get("route") or getattr(scope.get("route"), "path", "other")
        self.metrics.requests.labels(route, status).inc()
        self.metrics.seconds.labels(route).observe(seconds)
        add = "" if state.get("request_id") is None else f" request_id={json.dumps(state['request_id'])}"
        log.info("id=%s route=%s status=%d ms=%.1f%s", json.dumps(trace), route, status, seconds * 1000, add)


def _trace_id(headers: Headers) -> str:
    given = headers.get("x-request-id", "")[:LOGGED_ID_CHARS].strip()
    return given if given and given.isascii() and given.isprintable() else os.urandom(8).hex()
