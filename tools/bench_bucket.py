"""Measure an Add on S3 as one user's memory grows: its time, and its requests to a SeaweedFS on loopback.

usage: python tools/bench_bucket.py [--sizes 1000 10000] [--repeats 128] [--shortcut]

Each size is a user who has sent that many Adds, one at a time. With --shortcut their log has as many entries,
committed 256 at once. Then the users take turns, so that a busy moment slows all. There is no embedder, whose
time would hide the store's. The exit status is 1 if the target is missed.
"""

import argparse
import asyncio
import json
import os
import sys
import tempfile
import threading
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import ExitStack, suppress
from itertools import count
from pathlib import Path
from statistics import mean, median

from bench_scale import MAX_ADD_GROWTH, Filler
from figures import Figure, report
from load_workload import Inventor, adds_of, user_id

from codemem import Memory
from codemem.embedding import Encoder
from codemem.model.entries import Entry, Primary
from codemem.store.journal import now
from codemem.store.layout import Layout
from codemem.store.user_store import UserStore
from codemem.store.user_stores import UserStores

READS = 2
AT_ONCE = 256
WARM_UP = 8


class Meter:
    """Another port for the bucket, which counts the requests and the bytes that pass."""

    def __init__(self, port: int) -> None:
        self._port, self.counts = port, Counter[str]()
        loop = asyncio.new_event_loop()
        self._server = loop.run_until_complete(asyncio.start_server(self._serve, "127.0.0.1", 0))
        self.url = f"http://127.0.0.1:{self._server.sockets[0].getsockname()[1]}"
        threading.Thread(target=loop.run_forever, daemon=True).start()

    async def _serve(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        replies, requests = await asyncio.open_connection("127.0.0.1", self._port)
        await asyncio.gather(self._pass(reader, requests), self._pass(replies, writer))

    async def _pass(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        with suppress(OSError):
            while data := await reader.read(2**20):
                self.counts.update(requests=data.count(b" HTTP/1.1\r\n"), bytes=len(data))
                writer.write(data)
        writer.close()


class User:
    def __init__(self, folder: Path, size: int) -> None:
        self.home, self.size, self._inventor, self._numbers = folder / str(size), size, Inventor(), count()

    def add(self, memory: Memory) -> float:
        """The seconds that it takes."""
        body = json.loads(adds_of(self.size, self._numbers, self._inventor.session(READS))[0].body())
        start = time.perf_counter()
        memory.add(**body)
        return time.perf_counter() - start

    def grow(self) -> Iterator[Figure]:
        with Memory(self.home) as memory:
            for done in range(0, self.size, 1000):
                seconds = [self.add(memory) for _ in range(min(1000, self.size - done))]
                yield Figure(f"up to {done + len(seconds)} Adds: p50 {median(seconds) * 1000:.0f} ms")

    def fill(self, filler: Filler) -> None:
        def fill(store: UserStore) -> None:
            for done in range(0, self.size, AT_ONCE):
                sources = {seq + 1: filler.source() for seq in range(done, min(done + AT_ONCE, self.size))}
                entries = (
                    Entry(seq, now(), Primary(additions=(addition,)), (derived,))
                    for seq, (addition, derived) in sources.items()
                )
                store.journal.log.append(*entries)
                store.journal.log.merge_fragments()
            store.journal.advance()
            store.tidy()

        layout = Layout(self.home, os.environ["CODEMEM_STORE"])
        UserStores(layout, lambda: Encoder(None, layout.cache)).use(user_id(self.size), fill)


def costs(users: list[User], port: int, repeats: int) -> Iterator[Figure]:
    """Upkeep runs between the Adds, as it would in a pause, so that its requests can be told from theirs."""
    meter = Meter(port)
    os.environ["AWS_ENDPOINT"] = meter.url
    adds: dict[User, list[dict[str, float]]] = {user: [] for user in users}
    with ExitStack() as stack:
        memories = {user: stack.enter_context(Memory(user.home)) for user in users}
        for memory in memories.values():
            memory._backend._upkeep.stop()
        for _ in range(WARM_UP + repeats):
            for user, memory in memories.items():
                before = meter.counts.copy()
                seconds = user.add(memory)
                own = meter.counts - before
                memory._backend._tend(user_id(user.size))
                both = meter.counts - before
                adds[user].append(
                    {"ms": seconds * 1000, "requests": own["requests"], "kB": own["bytes"] / 1000}
                    | {"requests with upkeep": both["requests"], "kB with upkeep": both["bytes"] / 1000}
                )
    times = {user: median(add["ms"] for add in adds[user][WARM_UP:]) for user in users}
    for user, rows in adds.items():
        means = (f"{mean(add[name] for add in rows[WARM_UP:]):.0f} {name}" for name in list(rows[0])[1:])
        yield Figure(f"{user.size} episodes: p50 {times[user]:.0f} ms; on average {', '.join(means)}")
    for user in users[1:]:
        ratio = times[user] / times[users[0]]
        text = f"{users[0].size} to {user.size}: {ratio:.2f} times, limit {MAX_ADD_GROWTH}"
        yield Figure(text, ratio <= MAX_ADD_GROWTH)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--sizes", type=int, nargs="+", default=[1000, 10_000], metavar="N")
    parser.add_argument("--repeats", type=int, default=128, metavar="N", help="Adds behind each figure")
    parser.add_argument("--shortcut", action="store_true")
    options = parser.parse_args()
    sys.path.append(str(Path(__file__).parent.parent))
    from tests.buckets import seaweed

    for name in [name for name in os.environ if name.startswith(("CODEMEM_", "AWS_"))]:
        del os.environ[name]
    with tempfile.TemporaryDirectory() as folder, seaweed(Path(folder)) as variables:
        filler = Filler(Path(folder), Inventor()) if options.shortcut else None
        os.environ.update(variables, CODEMEM_EMBEDDER="none")
        users = [User(Path(folder), size) for size in sorted(set(options.sizes))]
        for user in users:
            if filler:
                user.fill(filler)
            else:
                report(f"growing to {user.size}", user.grow())
        port = int(variables["AWS_ENDPOINT"].rpartition(":")[2])
        return int(report(f"{options.repeats} more Adds each", costs(users, port, options.repeats)))


if __name__ == "__main__":
    sys.exit(main())
