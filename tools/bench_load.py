"""Load a server with writers and searchers over many users, and then overload it.

usage: python tools/bench_load.py [--seconds 600] [--suite FILE...]

Each client sends its next request when the last is answered. Some sessions come in pieces, and some Adds come
twice. Then a few searchers run alone and beside the writers, in turns. At the end the server is killed and
its tables are read. The exit status is 1 if a target is missed.
"""

import argparse
import asyncio
import json
import random
import resource
import sys
import tempfile
import time
from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import count
from pathlib import Path

from figures import Figure, report
from load_harness import (
    MAX_MEGABYTES,
    Connection,
    Reply,
    Server,
    percentile,
    server_env,
    serving,
)
from load_workload import MARKED_USER, Add, Inventor, adds_of, audit, read_suite, search_body, user_id

MAX_HEALTH_MILLISECONDS = 1000
MAX_SLOWDOWN, FEW_SEARCHERS, TURNS = 5, 16, 2
SHARE_IN_PIECES = 0.25
REPEAT_EVERY = 10
TEMPLATES, QUERIES = 100, 500
RETRIES = 5
HEALTH_PAUSE_SECONDS = 0.2
FLOOD_MEGABYTES = (1, 1, 1, 8)


class Load:
    def __init__(self, options: argparse.Namespace) -> None:
        self._options, self._rng, self._numbers = options, random.Random(0), count()
        if suites := list(map(read_suite, options.suite)):
            self._templates = [template for templates, _ in suites for template in templates]
            self._queries = [query for _, queries in suites for query in queries]
        else:
            inventor = Inventor()
            self._templates = [inventor.session(self._rng.randint(10, 70)) for _ in range(TEMPLATES)]
            tasks = [json.loads(messages[0])["content"] for messages in self._templates]
            self._queries = tasks + [inventor.task() for _ in range(QUERIES - TEMPLATES)]
        self.acknowledged: list[Add] = []
        self.seconds: dict[str, list[float]] = defaultdict(list)
        self.statuses: Counter[int] = Counter()
        self.tally: Counter[str] = Counter()

    async def run(self, server: Server, seconds: float, writers: int, searchers: int) -> None:
        """The times and statuses are then those of this run alone."""
        self.seconds.clear()
        self.statuses.clear()
        end = time.monotonic() + seconds
        health = asyncio.create_task(self._probe(server, "health"))
        await asyncio.gather(
            *(self._write(server, end) for _ in range(writers)),
            *(self._search(server, end) for _ in range(searchers)),
        )
        health.cancel()

    async def flood(self, server: Server) -> list[Reply]:
        """Large Adds all at once, for other users. It ends early if memory passes its bound."""
        messages = [message for template in self._templates for message in template]
        mean = sum(map(len, messages)) / len(messages)
        bodies = [b",".join(messages[: int(size * 1e6 / mean)]) for size in FLOOD_MEGABYTES]

        async def add(number: int) -> Reply:
            user = user_id(self._options.users + number % self._options.users)
            head = f'{{"user_id": "{user}", "session_id": "flood-{number}", "messages": ['
            with Connection(server) as connection:
                return await connection.send("/add", head.encode(), bodies[number % len(bodies)], b"]}")

        health = asyncio.create_task(self._probe(server, "flooded health"))
        tasks = [asyncio.create_task(add(number)) for number in range(self._options.flood)]
        end = time.monotonic() + self._options.flood_seconds
        while time.monotonic() < end and server.peak < MAX_MEGABYTES and not all(t.done() for t in tasks):
            await asyncio.sleep(0.2)
        health.cancel()
        return [task.result() for task in tasks if task.done()]

    async def _write(self, server: Server, end: float) -> None:
        rng = self._rng
        with Connection(server) as connection:
            while time.monotonic() < end:
                pieces = rng.randint(2, 6) if rng.random() < SHARE_IN_PIECES else 1
                user = rng.randrange(self._options.users)
                for add in adds_of(user, self._numbers, rng.choice(self._templates), pieces):
                    if time.monotonic() >= end or not await self._add(connection, add):
                        break

    async def _add(self, connection: Connection, add: Add) -> bool:
        body = add.body()
        for _ in range(RETRIES):
            reply = self._noted("add", await connection.send("/add", body))
            if reply.status == 200:
                self.acknowledged.append(add)
                self.tally["bytes"] += len(body)
                self.tally["foreign"] += json.loads(reply.body)["request_id"] != add.marker
                if len(self.acknowledged) % REPEAT_EVERY == 1:
                    self._noted("repeated add", await connection.send("/add", body))
                return True
            await asyncio.sleep(float(reply.retry_after or 1))
        return False

    async def _search(self, server: Server, end: float) -> None:
        with Connection(server) as connection:
            while time.monotonic() < end:
                user = self._rng.randrange(self._options.users)
                query = f"{self._rng.choice(self._queries)} n{next(self._numbers)}"
                reply = self._noted("search", await connection.send("/search", search_body(user, query)))
                users = set(map(int, MARKED_USER.findall(reply.body)))  # Session ids are markers too.
                self.tally["marked"] += bool(users)
                self.tally["foreign"] += bool(users - {user})
                if reply.status != 200:
                    await asyncio.sleep(float(reply.retry_after or 1))

    async def _probe(self, server: Server, kind: str) -> None:
        """A new connection each time, as a load balancer's check makes."""
        while True:
            start, reply = time.perf_counter(), None
            try:
                with Connection(server) as connection:
                    reply = await connection.send("/health")
            finally:  # A check that is still waiting at the end counts too.
                failed = reply is not None and reply.status != 200
                self.seconds[kind].append(float("inf") if failed else time.perf_counter() - start)
            await asyncio.sleep(HEALTH_PAUSE_SECONDS)

    def _noted(self, kind: str, reply: Reply) -> Reply:
        self.statuses[reply.status] += 1
        if reply.status == 200:
            self.seconds[kind].append(reply.seconds)
        return reply


def steady(load: Load, server: Server, options: argparse.Namespace) -> Iterator[Figure]:
    start, cpu = time.monotonic(), time.process_time()
    asyncio.run(load.run(server, options.seconds, options.writers, options.searchers))
    elapsed = time.monotonic() - start
    for kind in ("add", "repeated add", "search"):
        times = load.seconds[kind]
        spread = ", ".join(f"p{share * 100:.0f} {percentile(times, share):.0f}" for share in (0.5, 0.95, 1))
        yield Figure(f"{kind}: {len(times)}, {len(times) / elapsed:.1f} a second; {spread} ms")
    share = (time.process_time() - cpu) / elapsed
    yield Figure(
        f"{load.tally['bytes'] / 1e6:.0f} MB added in {elapsed:.0f} s; the clients took {share:.0%} of a core"
    )
    yield Figure(f"statuses (0 is no reply): {dict(load.statuses)}", set(load.statuses) == {200})
    marked, foreign = load.tally["marked"], load.tally["foreign"]
    yield Figure(
        f"{marked} searches returned markers; {foreign} replies had another's", marked > 0 and not foreign
    )
    slowest = percentile(load.seconds["health"], 1)
    yield Figure(
        f"slowest /health {slowest:.0f} ms, limit {MAX_HEALTH_MILLISECONDS}",
        slowest < MAX_HEALTH_MILLISECONDS,
    )
    yield memory(server)


def beside_adds(load: Load, server: Server, options: argparse.Namespace) -> Iterator[Figure]:
    searches: dict[int, list[float]] = {0: [], options.writers: []}
    adds, statuses = 0, Counter[int]()
    for writers in [*searches] * TURNS:
        asyncio.run(load.run(server, options.turn_seconds, writers, FEW_SEARCHERS))
        searches[writers] += load.seconds["search"]
        adds, statuses = adds + len(load.seconds["add"]), statuses + load.statuses
    for writers, times in searches.items():
        p50, p95 = (percentile(times, share) for share in (0.5, 0.95))
        yield Figure(f"{len(times)} searches beside {writers} writers: p50 {p50:.0f}, p95 {p95:.0f} ms")
    yield Figure(f"{adds} Adds; statuses: {dict(statuses)}", set(statuses) == {200})
    alone, beside = (percentile(times, 0.95) for times in searches.values())
    yield Figure(
        f"p95 grows {beside / alone:.1f} times, limit {MAX_SLOWDOWN}", beside / alone <= MAX_SLOWDOWN
    )


def overload(load: Load, server: Server, requests: int) -> Iterator[Figure]:
    replies = asyncio.run(load.flood(server))
    statuses = Counter(reply.status for reply in replies)
    yield Figure(
        f"statuses (0 is no reply): {dict(statuses)}; {requests - len(replies)} still waiting at the end",
        set(statuses) <= {200, 429} and server.process.poll() is None,
    )
    advised = sum(reply.status == 429 and reply.retry_after.isdigit() for reply in replies)
    yield Figure(
        f"{advised} of {statuses[429]} refusals with 429 have Retry-After", 0 < advised == statuses[429]
    )
    yield Figure(f"slowest /health {percentile(load.seconds['flooded health'], 1):.0f} ms")
    yield memory(server)


def memory(server: Server) -> Figure:
    return Figure(f"peak memory {server.peak:.0f} MB, limit {MAX_MEGABYTES}", 0 < server.peak < MAX_MEGABYTES)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--seconds", type=float, default=600)
    parser.add_argument(
        "--suite", type=Path, nargs="+", default=[], metavar="FILE", help="rows of `messages` or a `query`"
    )
    parser.add_argument("--turn-seconds", type=float, default=20, help="of the few searchers; 0 skips them")
    parser.add_argument("--writers", type=int, default=64)
    parser.add_argument("--searchers", type=int, default=256)
    parser.add_argument("--users", type=int, default=300)
    parser.add_argument(
        "--flood", type=int, default=3000, metavar="N", help="requests of the overload; 0 skips it"
    )
    parser.add_argument("--flood-seconds", type=float, default=60)
    parser.add_argument("--workers", type=int, help="the server's CODEMEM_WORKERS")
    options = parser.parse_args()
    load = Load(options)
    with tempfile.TemporaryDirectory() as folder:
        with serving(Path(folder), server_env(options.workers)) as server:
            # Only now, so that the server keeps the limit that it would have had.
            most = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
            resource.setrlimit(resource.RLIMIT_NOFILE, (min(most, 65_536), most))
            title = f"{options.writers} writers and {options.searchers} searchers over {options.users} users"
            missed = report(title, steady(load, server, options))
            if options.turn_seconds and options.writers:
                missed |= report(f"{FEW_SEARCHERS} searchers", beside_adds(load, server, options))
            if options.flood:
                title = f"{options.flood} Adds of {min(FLOOD_MEGABYTES)} to {max(FLOOD_MEGABYTES)} MB at once"
                missed |= report(title, overload(load, server, options.flood))
        missed |= report("the store", [audit(Path(folder, "home"), load.acknowledged)])
    return int(missed)


if __name__ == "__main__":
    sys.exit(main())
