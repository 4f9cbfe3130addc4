"""Kill a server under writes, trace its fsyncs, fill its disk, damage its index, and ask it to stop.

usage: python tools/bench_faults.py [--kills 100] [--only PART...]

It needs Linux and strace. The full disk is a tmpfs; without the right to mount one, a limit on file size
stands in. The exit status is 1 if a target is missed.
"""

import argparse
import asyncio
import os
import random
import re
import resource
import shutil
import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from itertools import count
from pathlib import Path

from figures import Figure, report
from load_harness import (
    PATIENCE_SECONDS,
    Connection,
    Reply,
    Server,
    send_each,
    server_env,
    serving,
)
from load_workload import Add, Inventor, adds_of, audit, search_body, user_id

from codemem.store.layout import table_name

WRITERS, USERS = 8, 2  # Few users, so that each soon has enough fragments to compact.
MAX_RANDOM_SECONDS = 2.0
MAX_AIMING_SECONDS = 10.0
MAX_SECONDS_INTO_COMPACTION = 0.06
MIN_SHARE_IN_COMPACTION = 0.1
IN_FLIGHT = 16
TRACED = "trace=fsync,fdatasync,read,recvfrom,write,writev,sendto,sendmsg"

Env = dict[str, str]


class Lane:
    """One home, killed again and again. Each writer keeps its unacknowledged Adds for the next server."""

    def __init__(self, folder: Path, env: Env, seed: int) -> None:
        self._folder, self._flags, self._numbers = folder, folder / "flags", count()
        self._flags.mkdir(parents=True)
        probe = Path(__file__).resolve().with_name("compaction_probe")
        path = os.pathsep.join(filter(None, [str(probe), os.environ.get("PYTHONPATH")]))
        self._env = env | {"PYTHONPATH": path, "COMPACTION_FLAGS": str(self._flags)}
        self._rng, inventor = random.Random(), Inventor(seed)
        self._templates = [inventor.session(number % 3) for number in range(50)]
        self._waiting: list[list[Add]] = [[] for _ in range(WRITERS)]
        self._acknowledged: list[Add] = []
        self._tally: Counter[str] = Counter()
        self._statuses: Counter[int] = Counter()

    def run(self, kills: int) -> tuple[Counter[str], list[Figure]]:
        for number in range(kills):
            with serving(self._folder, self._env) as server:
                asyncio.run(self._round(server, aims=number % 2 == 0))
            flags = list(self._flags.iterdir())
            self._tally["in compaction"] += bool(flags)
            for flag in flags:
                flag.unlink()
        with serving(self._folder, self._env) as server:
            for waiting in self._waiting:
                asyncio.run(self._send(server, waiting))
        shutil.rmtree(self._folder / "home" / "cache")
        with serving(self._folder, self._env) as server:
            searchable = found(server, self._acknowledged)
        left = sum(map(len, self._waiting))
        statuses = f"statuses (0 is cut off): {dict(self._statuses)}; {left} Adds never got through"
        return self._tally, [
            Figure(statuses, set(self._statuses) <= {0, 200} and not left),
            audit(self._folder / "home", self._acknowledged),
            Figure(f"with the cache deleted, {searchable.text}", searchable.is_met),
        ]

    async def _round(self, server: Server, aims: bool) -> None:
        writers = [asyncio.create_task(self._write(server, waiting)) for waiting in self._waiting]
        end = time.monotonic() + MAX_AIMING_SECONDS
        while aims and time.monotonic() < end and not any(self._flags.iterdir()):
            await asyncio.sleep(0.003)
        await asyncio.sleep(self._rng.uniform(0, MAX_SECONDS_INTO_COMPACTION if aims else MAX_RANDOM_SECONDS))
        self._tally["in writes"] += not all(writer.done() for writer in writers)
        self._tally["died alone"] += server.process.poll() is not None
        server.kill()
        await asyncio.gather(*writers)

    async def _write(self, server: Server, waiting: list[Add]) -> None:
        while await self._send(server, waiting) and server.process.returncode is None:
            template = self._rng.choice(self._templates)
            waiting += adds_of(self._rng.randrange(USERS), self._numbers, template, self._rng.randint(1, 3))

    async def _send(self, server: Server, waiting: list[Add]) -> bool:
        with Connection(server) as connection:
            while waiting and server.process.returncode is None:
                reply = await connection.send("/add", waiting[0].body())
                self._statuses[reply.status] += 1
                if reply.status != 200:
                    break
                self._acknowledged.append(waiting.pop(0))
        return not waiting


def found(server: Server, adds: list[Add]) -> Figure:
    firsts = [add for add in adds if add.marker == add.session]
    replies = send_each(server, "/search", (search_body(add.user, add.marker) for add in firsts))
    hits = sum(add.session in reply.sessions() for add, reply in zip(firsts, replies, strict=True))
    statuses = dict(Counter(reply.status for reply in replies))
    return Figure(
        f"searches find {hits} of {len(firsts)} sessions; statuses {statuses}", 0 < hits == len(firsts)
    )


def sessions(number: int, reads: int = 2, users: int = 1) -> list[Add]:
    inventor, numbers = Inventor(), count()
    return [adds_of(index % users, numbers, inventor.session(reads))[0] for index in range(number)]


def add_each(server: Server, adds: list[Add]) -> list[Reply]:
    return send_each(server, "/add", (add.body() for add in adds))


def kills(folder: Path, env: Env, total: int, lanes: int) -> Iterator[Figure]:
    def run(lane: int) -> tuple[Counter[str], list[Figure]]:
        return Lane(folder / str(lane), env, lane).run(len(range(lane, total, lanes)))

    with ThreadPoolExecutor(lanes) as pool:
        results = list(pool.map(run, range(min(lanes, total))))
    tally = sum((tally for tally, _ in results), Counter())
    yield Figure(
        f"{total} kills: {tally['in writes']} with Adds in flight, "
        f"{tally['in compaction']} inside a compaction; "
        f"{tally['died alone']} servers died first",
        tally["in compaction"] >= MIN_SHARE_IN_COMPACTION * total and not tally["died alone"],
    )
    for lane, (_, figures) in enumerate(results, 1):
        yield from (Figure(f"lane {lane}: {figure.text}", figure.is_met) for figure in figures)


def fsync(folder: Path, env: Env) -> Iterator[Figure]:
    if not shutil.which("strace"):
        yield Figure("strace is not installed", False)
        return
    trace = folder / "trace"
    # With -z a call is printed when it has succeeded, so an fsync that has only begun does not count.
    with serving(folder, env, ["strace", "-fyz", "--seccomp-bpf", "-e", TRACED, "-o", str(trace)]) as server:
        add_each(server, sessions(2))
        send_each(server, "/search", [search_body(0, "so that the last reply is in the trace")])
    spans = re.findall(r'"POST /add (.*?)"HTTP/1\.1 (\d+)', trace.read_text(errors="replace"), re.DOTALL)
    yield Figure(
        f"traced replies: {[status for _, status in spans]}", [s for _, s in spans] == ["200", "200"]
    )
    for name, (span, _) in zip(("a user's first Add", "the next Add"), spans, strict=False):
        synced = "\n".join(re.findall(r"f(?:data)?sync\(\d+<(.*?)>", span))
        files = {"data file": r"\.lance/data/.", "manifest": r"/_versions/."}
        folders = {
            "data": r"/data$",
            "_versions": r"/_versions$",
            "table": r"/u\w+\.lance$",
            "store": r"/store$",
        }
        for kind, patterns in (("files", files), ("directories", folders)):
            seen = {
                what: bool(re.search(pattern, synced, re.MULTILINE)) for what, pattern in patterns.items()
            }
            answers = ", ".join(f"{what} {'yes' if is_seen else 'no'}" for what, is_seen in seen.items())
            yield Figure(
                f"{name}, {kind} synced: {answers}", all(seen.values()) if patterns is files else None
            )


@contextmanager
def small_disk(home: Path) -> Iterator[bool]:
    home.mkdir()
    command = ["mount", "-t", "tmpfs", "-o", "size=32m", "tmpfs", str(home)]
    is_mounted = subprocess.run(command, capture_output=True).returncode == 0
    try:
        yield is_mounted
    finally:
        if is_mounted:
            subprocess.run(["umount", "--lazy", str(home)], check=True)


@contextmanager
def filled(server: Server, home: Path, is_mounted: bool) -> Iterator[None]:
    if is_mounted:
        with suppress(OSError), (home / "ballast").open("wb", buffering=0) as ballast:
            while ballast.write(bytes(4096)):
                pass
        yield
        (home / "ballast").unlink()
        return
    limits, tree = resource.getrlimit(resource.RLIMIT_FSIZE), server.tree()
    for process in tree:
        process.rlimit(resource.RLIMIT_FSIZE, (0, limits[1]))
    yield
    for process in tree:
        process.rlimit(resource.RLIMIT_FSIZE, limits)


def disk(folder: Path, env: Env) -> Iterator[Figure]:
    adds, home = sessions(5, users=3), folder / "home"
    before, refused = adds[:2], adds[2:]  # The refused ones include a new user's first.
    with small_disk(home) as is_mounted:
        yield Figure("on a tmpfs" if is_mounted else "mounting was refused: RLIMIT_FSIZE stands in")
        with serving(folder, env) as server:
            add_each(server, before)
            stop(server)  # A kill would leave SQLite's side files, which a search may need room to make.
        with serving(folder, env) as server:
            found(server, before[:1])
            with filled(server, home, is_mounted):
                answers = [(reply.status, reply.retry_after) for reply in add_each(server, refused)]
                is_retryable = all(status == 503 and wait.isdigit() for status, wait in answers)
                yield Figure(f"full: Adds get (status, Retry-After) {answers}", is_retryable)
                for add, state in zip(before, ("open", "not yet open"), strict=True):
                    figure = found(server, [add])
                    yield Figure(f"full, the user's index {state}: {figure.text}", figure.is_met)
            statuses = [reply.status for reply in add_each(server, refused * 2)]
            yield Figure(f"freed: the same Adds, sent twice, get {statuses}", set(statuses) == {200})
            yield found(server, adds)
        yield audit(home, adds)


def index(folder: Path, env: Env) -> Iterator[Figure]:
    damages: dict[str, Callable[[bytes], bytes]] = {
        "overwritten": lambda data: random.randbytes(len(data)),
        "cut in half": lambda data: data[: len(data) // 2],
        "emptied": lambda data: b"",
        "overwritten after its first page": lambda data: data[:4096] + random.randbytes(len(data) - 4096),
    }
    adds = sessions(3 * len(damages), users=len(damages))
    with serving(folder, env) as server:
        add_each(server, adds)
        stop(server)
    for user, damage in enumerate(damages.values()):
        (path,) = folder.glob(f"home/cache/*/{table_name(user_id(user))}.sqlite")
        path.write_bytes(damage(path.read_bytes()))
        Path(f"{path}-wal").unlink(missing_ok=True)  # Its pages would hide the damage.
    with serving(folder, env) as server:
        for user, name in enumerate(damages):
            figure = found(server, [add for add in adds if add.user == user])
            yield Figure(f"{name}: {figure.text}", figure.is_met)
        add_each(server, adds)  # The rebuilt index must know these requests.
    yield audit(folder / "home", adds)


def stop(server: Server) -> bool:
    server.process.terminate()
    with suppress(subprocess.TimeoutExpired):
        server.process.wait(PATIENCE_SECONDS)
    return server.process.returncode is not None


def sigterm(folder: Path, env: Env) -> Iterator[Figure]:
    adds = sessions(IN_FLIGHT, reads=60, users=USERS)

    async def interrupt(server: Server) -> tuple[int, bool, list[Reply]]:
        async def send(add: Add) -> Reply:
            with Connection(server) as connection:
                return await connection.send("/add", add.body())

        tasks = [asyncio.create_task(send(add)) for add in adds]
        _, pending = await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
        return len(pending), await asyncio.to_thread(stop, server), await asyncio.gather(*tasks)

    with serving(folder, env) as server:
        tree = server.tree()
        pending, has_ended, replies = asyncio.run(interrupt(server))
        time.sleep(1)
        left = [process for process in tree if process.is_running() and process.status() != "zombie"]
        for process in left:
            process.kill()
    statuses = dict(Counter(reply.status for reply in replies))
    yield Figure(
        f"{pending} of {len(adds)} Adds in flight; statuses {statuses}",
        pending > 0 and set(statuses) == {200},
    )
    yield Figure(
        f"exit status {server.process.returncode}; {len(left)} processes left", has_ended and not left
    )
    yield audit(folder / "home", adds)


def main() -> int:
    parts: dict[str, Callable[[Path, Env], Iterator[Figure]]] = {
        "fsync": fsync,
        "disk": disk,
        "index": index,
        "sigterm": sigterm,
        "kills": lambda folder, env: kills(folder, env, options.kills, options.lanes),
    }
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--kills", type=int, default=100, help="every second one waits for a compaction")
    parser.add_argument("--lanes", type=int, default=2, help="homes that share the kills, side by side")
    parser.add_argument("--only", nargs="+", choices=parts, default=list(parts))
    parser.add_argument("--workers", type=int, help="the server's CODEMEM_WORKERS")
    parser.add_argument("--embedder", help="the server's CODEMEM_EMBEDDER; `none` is fastest")
    options = parser.parse_args()
    missed = False
    for name in options.only:
        with tempfile.TemporaryDirectory() as folder:
            missed |= report(name, parts[name](Path(folder), server_env(options.workers, options.embedder)))
    return int(missed)


if __name__ == "__main__":
    sys.exit(main())
