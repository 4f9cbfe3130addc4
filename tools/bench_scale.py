"""Time Add, Search and briefings as one user's memory grows.

usage: python tools/bench_scale.py [--sizes 1000 10000 100000]

The store is filled directly, with invented episodes and synthetic vectors. At each size a new server with the
real model answers requests one at a time. The exit status is 1 if a target is missed.
"""

import argparse
import json
import sys
import tempfile
import time
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import count, pairwise
from pathlib import Path
from statistics import median
from typing import Any

import httpx
import numpy as np
from figures import Figure, report
from load_harness import MAX_MEGABYTES, Reply, Server, percentile, send_each, server_env, serving
from load_workload import Inventor, adds_of, search_body, user_id

from codemem.distill import DERIVATION
from codemem.embedding import Encoder, load_embedder
from codemem.index.fields import VECTORS, quantize
from codemem.model.digests import digest
from codemem.model.entries import Addition, Derived, EpisodeRow, Primary, episode_id
from codemem.model.episodes import Anchor, Episode, FileChange, Hunk, Verdict
from codemem.model.lessons import Command, Instruction, Pitfall
from codemem.model.record_codec import pack_records
from codemem.model.records import Message
from codemem.settings import Settings
from codemem.store.change import Change
from codemem.store.layout import Layout
from codemem.store.user_stores import UserStores

MAX_SEARCH_GROWTH = 2.0
"""From one size to the next."""
MAX_ADD_GROWTH = 1.25
"""From the first size to any other: level, but for noise."""
MIN_SHARE_FOUND = 0.9
BATCH = 250
TOPICS = 32
NOISE = 0.5
WARM_UP = 3
READS = 40
USER = 0


@dataclass(frozen=True)
class Timing:
    """Medians, in milliseconds."""

    size: int
    adds: dict[str, float]
    searches: dict[str, float]


class Filler:
    def __init__(self, home: Path, inventor: Inventor) -> None:
        self._home, self._inventor, self._rng = home, inventor, np.random.default_rng(0)
        embedder = load_embedder(Settings(home))
        self._model = embedder.name
        # Scattered around real vectors, so that cosines with real queries are of the usual size.
        self._topics = embedder.embed([inventor.task() for _ in range(TOPICS)])
        self.tasks: list[str] = []

    def fill(self, size: int) -> None:
        layout = Layout(self._home)
        stores = UserStores(layout, lambda: Encoder(None, layout.cache))
        while missing := min(BATCH, size - len(self.tasks)):
            additions, derived = zip(*(self.source() for _ in range(missing)), strict=True)
            change = Change(Primary(additions=additions), derived)
            stores.use(user_id(USER), lambda store, change=change: store.journal.commit(change))
        stores.use(user_id(USER), lambda store: store.tidy())
        stores.close()

    def source(self) -> tuple[Addition, Derived]:
        inventor, session = self._inventor, f"filled-{len(self.tasks)}"
        task, prose, key = inventor.task(), inventor.prose(80), digest("session", session)
        self.tasks.append(task)
        places = tuple(
            Anchor(inventor.paths.one(), inventor.symbols.one()) for _ in range(inventor.rng.randint(1, 2))
        )
        fix = tuple(FileChange(place.path, (self._hunk(place.symbol),)) for place in places)
        episode = Episode(
            0,
            2,
            task,
            fix,
            places,
            cause=inventor.prose(15),
            verdict=Verdict("passed", "pytest"),
            prose=prose,
            kind="fix",
            **self._lessons(),
        )
        code = "\n".join(line for change in fix for line in change.hunks[0].lines)
        records = [Message("user", task), Message("assistant", f"{prose}\n{code}")]
        width = self._topics.shape[1]
        vectors = self._rng.choice(self._topics) + self._rng.normal(0, NOISE / width**0.5, (VECTORS, width))
        row = EpisodeRow(episode_id(user_id(USER), key, 0), episode, quantize(vectors).tobytes(), self._model)
        return Addition(key, session, 0, len(records), pack_records(records)), Derived(
            key, (row,), True, DERIVATION
        )

    def _lessons(self) -> dict[str, Any]:
        """Every episode ran two commands, one in twenty met a pitfall, and one in a hundred gave a rule."""
        number, name = len(self.tasks), self._inventor.symbols.one()
        folder, time = f"part{number % TOPICS}", 1_700_000_000_000 + number * 600_000
        pitfall = Pitfall(name, f"{name}: command not found", f"uv run {name}", missing=name)
        return {
            "time": time,
            "commands": (
                Command("test", "pytest", "pytest", folder),
                Command("lint", "make lint", "make lint"),
            ),
            "pitfalls": () if number % 20 else (pitfall,),
            "instructions": () if number % 100 else (Instruction(f"Always {self._inventor.prose(6)}", 0),),
        }

    def _hunk(self, symbol: str) -> Hunk:
        lines = tuple(sign + line for sign, line in zip("  --+++ ", self._inventor.code(8), strict=True))
        return Hunk(1, 1, lines, f"def {symbol}():", (symbol,))


class Bench:
    def __init__(self, folder: Path, options: argparse.Namespace) -> None:
        self._folder, self._options, self._numbers = folder, options, count()
        self._inventor = Inventor()
        self._filler = Filler(folder / "home", self._inventor)
        self.timings: list[Timing] = []

    def measure(self, size: int) -> Iterator[Figure]:
        start, repeats = time.monotonic(), self._options.repeats
        self._filler.fill(size)
        yield Figure(f"filled in {time.monotonic() - start:.0f} s")
        wanted = [self._inventor.rng.randrange(size) for _ in range(WARM_UP + 2 * repeats)]
        queries = [search_body(USER, self._filler.tasks[number]) for number in wanted]
        bodies = [adds_of(USER, self._numbers, self._inventor.session(READS))[0].body() for _ in wanted]
        split = WARM_UP + repeats
        with serving(self._folder, server_env(self._options.workers)) as server:
            searches = send_each(server, "/search", queries[:split])
            adds = send_each(server, "/add", bodies[:split])
            for body, query in zip(bodies[split:], queries[split:], strict=True):
                adds += send_each(server, "/add", [body])
                searches += send_each(server, "/search", [query])
            pages = page_times(server, item := json.loads(searches[-1].body)["data"][0])
            briefings = briefing_times(server, item["locations"][0]["path"], repeats)
        yield Figure(f"inspector, p50 in ms: {pages}")
        timing = Timing(size, medians(adds, split), medians(searches, split))
        self.timings.append(timing)
        yield Figure(f"first search after the start {searches[0].seconds * 1000:.0f} ms")
        for way in timing.adds:
            yield Figure(
                f"{way}: Add p50 {timing.adds[way]:.1f} ms, search p50 {timing.searches[way]:.1f} ms"
            )
        for place, milliseconds in briefings.items():
            text = f"briefing on {place} p50 {milliseconds:.1f} ms, limit that of a search"
            yield Figure(text, milliseconds <= timing.searches["in a row"])
        failed = sum(reply.status != 200 for reply in adds + searches)
        hits = sum(f"filled-{n}" in reply.sessions() for n, reply in zip(wanted, searches, strict=True))
        yield Figure(
            f"{failed} requests failed; {hits} of {len(wanted)} searches found their episode",
            not failed and hits >= MIN_SHARE_FOUND * len(wanted),
        )
        yield Figure(
            f"peak memory {server.peak:.0f} MB, limit {MAX_MEGABYTES}", 0 < server.peak < MAX_MEGABYTES
        )


def briefing_times(server: Server, file: str, repeats: int) -> dict[str, float]:
    places = {"the repository": "", "a file": file, "a top folder": file.partition("/")[0]}
    with httpx.Client(base_url=f"http://127.0.0.1:{server.port}", trust_env=False, timeout=60) as client:

        def milliseconds(path: str) -> float:
            reply = client.post("/brief", json={"user_id": user_id(USER), "path": path}).raise_for_status()
            if not reply.json()["content"]:
                raise RuntimeError(f"The briefing on {path!r} is empty.")
            return reply.elapsed.total_seconds() * 1000

        return {name: median(milliseconds(path) for _ in range(repeats)) for name, path in places.items()}


def page_times(server: Server, item: dict[str, Any]) -> dict[str, int]:
    views = {
        "search": ("search", {"q": item["content"].split("\n")[1]}),
        "episodes": ("episodes", {}),
        "episode": ("episode", {"id": item["id"]}),
        "whole map": ("map", {}),
        "a file's map": ("map", {"path": item["locations"][0]["path"]}),
    }
    with httpx.Client(base_url=f"http://127.0.0.1:{server.port}/ui", trust_env=False, timeout=60) as client:

        def milliseconds(view: str, fields: dict[str, str]) -> float:
            reply = client.get(view, params={"user": user_id(USER), **fields}).raise_for_status()
            return reply.elapsed.total_seconds() * 1000

        return {name: round(median(milliseconds(*view) for _ in range(5))) for name, view in views.items()}


def medians(replies: list[Reply], split: int) -> dict[str, float]:
    ways = {"in a row": replies[WARM_UP:split], "alternating": replies[split:]}
    return {way: percentile([reply.seconds for reply in part], 0.5) for way, part in ways.items()}


def growth(timings: list[Timing]) -> Iterator[Figure]:
    first = timings[0]
    for smaller, larger in pairwise(timings):
        for way in larger.adds:
            ratio = larger.adds[way] / first.adds[way]
            text = f"Add {way}, {first.size} to {larger.size}: {ratio:.2f} times, limit {MAX_ADD_GROWTH}"
            yield Figure(text, ratio <= MAX_ADD_GROWTH)
            ratio = larger.searches[way] / smaller.searches[way]
            text = (
                f"search {way}, {smaller.size} to {larger.size}: {ratio:.2f} times, limit {MAX_SEARCH_GROWTH}"
            )
            yield Figure(text, ratio <= MAX_SEARCH_GROWTH)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--sizes", type=int, nargs="+", default=[1000, 10_000, 100_000], metavar="N")
    parser.add_argument("--repeats", type=int, default=50, metavar="N", help="requests behind each median")
    parser.add_argument("--workers", type=int, help="the server's CODEMEM_WORKERS")
    options = parser.parse_args()
    missed = False
    with tempfile.TemporaryDirectory() as folder:
        bench = Bench(Path(folder), options)
        for size in sorted(options.sizes):
            missed |= report(f"{size} episodes", bench.measure(size))
    return int(report("growth", growth(bench.timings)) or missed)


if __name__ == "__main__":
    sys.exit(main())
