"""Measure `codemem ingest` on real repositories, and a cold `codemem search` on what it stored.

usage: python tools/bench_ingest.py REPOSITORY... [--commits N] [--beside CHECKOUT | --first-minute]

Each run is a new process with a temporary home, and its time includes the start. It reads a clone with one
branch: once with all N commits, once with about the first tenth. The exit status is 1 if a target is missed.

--beside times only the whole ingest, by this code and by that of another checkout, and compares the memories.
--first-minute watches one ingest: when the newest commit is found, what is stored after 60 s, and how right
the time left was.
"""

import argparse
import json
import os
import re
import statistics
import subprocess
import sys
import tempfile
import time
from bisect import bisect_left
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from functools import partial
from pathlib import Path

from figures import Figure, report

from codemem import Memory
from codemem.settings import Settings

MIN_COMMITS_A_SECOND = 40
MIN_SPEED_UP = 2
MINUTE, POLL_SECONDS = 60, 0.25
MAX_MEGABYTES = 1000
MAX_GROWTH = 12
MAX_SEARCH_SHARE = 0.5
FULL_SIZE = 2000
"""The targets are set for this many commits, and for this many episodes."""
REPEATS = 5
QUERY = "crash when the path has a trailing slash"
RSS_UNITS_PER_MEGABYTE = 1e6 if sys.platform == "darwin" else 1e6 / 1024


@dataclass(frozen=True)
class Run:
    seconds: float
    megabytes: float
    """The peak of the largest process, be it codemem or a git that it started."""
    output: str
    cpu_seconds: float


def git(repository: Path, *arguments: str) -> str:
    command = ["git", "-C", str(repository), *arguments]
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout.strip()


def clone(repository: Path, commits: int, target: Path) -> int:
    """Make a clone whose only branch has that many commits, or the fewest above. Returns their number."""

    def count(sha: str) -> int:
        return int(git(repository, "rev-list", "--count", sha))

    line = git(repository, "rev-list", "--first-parent", "--reverse", "HEAD").split()
    tip = line[min(bisect_left(line, commits, key=count), len(line) - 1)]
    git(repository, "clone", "--quiet", "--bare", "--shared", ".", str(target))
    for branch in git(target, "for-each-ref", "--format=%(refname)", "refs/heads").split():
        git(target, "update-ref", "-d", branch)
    git(target, "update-ref", "refs/heads/main", tip)
    git(target, "symbolic-ref", "HEAD", "refs/heads/main")
    return count(tip)


def environment(home: Path, code: Path | None = None) -> dict[str, str]:
    kept = {name: value for name, value in os.environ.items() if not name.startswith("CODEMEM_")}
    return kept | {"CODEMEM_HOME": str(home)} | ({"PYTHONPATH": str(code.resolve())} if code else {})


def python(home: Path, *arguments: str, code: Path | None = None) -> Run:
    start = time.perf_counter()
    with subprocess.Popen(
        [sys.executable, *arguments],
        env=environment(home, code),
        cwd=home.parent,
        stdout=subprocess.PIPE,
        text=True,
    ) as process:
        output = process.stdout.read()
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"python {' '.join(arguments)} failed:\n{output}")
    megabytes = usage.ru_maxrss / RSS_UNITS_PER_MEGABYTE
    return Run(time.perf_counter() - start, megabytes, output, usage.ru_utime + usage.ru_stime)


def codemem(home: Path, *arguments: str, code: Path | None = None) -> Run:
    return python(home, "-m", "codemem", *arguments, "--user", "bench", "--json", code=code)


def measure(repository: Path, limit: int, folder: Path) -> Iterator[Figure]:
    whole, tenth, home = folder / "whole.git", folder / "tenth.git", folder / "home"
    commits = clone(repository, limit, whole)
    few = clone(repository, commits // 10, tenth)
    codemem(folder / "warm-up", "remember", QUERY)  # So that the model's download is not timed.
    small = codemem(folder / "small", "ingest", str(tenth))
    full = codemem(home, "ingest", str(whole))

    def judged(is_met: bool) -> bool | None:
        return is_met if commits >= FULL_SIZE else None

    rate = commits / full.seconds
    growth = full.seconds / small.seconds * (10 * few / commits)
    yield Figure(
        f"{commits} commits in {full.seconds:.1f} s: {rate:.0f} a second",
        judged(rate >= MIN_COMMITS_A_SECOND),
    )
    yield Figure(f"peak memory {full.megabytes:.0f} MB", judged(full.megabytes < MAX_MEGABYTES))
    yield Figure(
        f"{few} commits in {small.seconds:.1f} s: ten times the commits take {growth:.1f} times as long",
        judged(growth <= MAX_GROWTH),
    )
    yield Figure(f"second run {codemem(home, 'ingest', str(whole)).seconds:.1f} s")
    yield cold_search(home, json.loads(full.output)["episodes"])


def cold_search(home: Path, episodes: int) -> Figure:
    """The two take turns, so that a busy moment slows both."""
    pairs = [
        (codemem(home, "search", QUERY).seconds, python(home, "-c", "import lancedb").seconds)
        for _ in range(REPEATS)
    ]
    search, baseline = map(statistics.median, zip(*pairs, strict=True))
    share = search / baseline
    return Figure(
        f"cold search on {episodes} episodes {search:.2f} s, import lancedb {baseline:.2f} s: {share:.0%}",
        share < MAX_SEARCH_SHARE if episodes >= FULL_SIZE else None,
    )


def compare(repository: Path, limit: int, folder: Path, other: Path) -> Iterator[Figure]:
    whole = folder / "whole.git"
    commits = clone(repository, limit, whole)
    runs = {}
    for name, code in (("other", other), ("this", None)):
        codemem(folder / f"warm-{name}", "remember", QUERY, code=code)
        runs[name] = run = codemem(folder / name, "ingest", str(whole), code=code)
        yield Figure(
            f"{name} code: {commits} commits in {run.seconds:.1f} s, {commits / run.seconds:.0f} a second, "
            f"{run.cpu_seconds:.1f} s of CPU, peak {run.megabytes:.0f} MB"
        )
    ratio = runs["other"].seconds / runs["this"].seconds
    yield Figure(f"{ratio:.2f} times as fast", ratio >= MIN_SPEED_UP if commits >= FULL_SIZE else None)
    theirs, ours = memories(folder / "other"), memories(folder / "this")
    differing = sorted(sha for sha in theirs.keys() | ours.keys() if theirs.get(sha) != ours.get(sha))
    yield Figure(
        f"{len(differing)} of {len(theirs)} memories differ {' '.join(differing[:5])}", not differing
    )
    again = codemem(folder / "other", "ingest", str(whole))
    stored = json.loads(again.output)["stored"]
    yield Figure(f"this code on the other's store: {stored} stored in {again.seconds:.1f} s", not stored)


def memories(home: Path) -> dict[str, object]:
    """By commit. Its time counts to the second, as git's does."""
    found: dict[str, object] = {}
    with Memory(settings=Settings(home=home)) as memory:
        while page := memory.latest(user_id="bench", skip=len(found), limit=100):
            for kept in page:
                found[kept.session_id] = kept.id, replace(kept.episode, time=kept.time // 1000)
    return found


def first_minute(repository: Path, limit: int, folder: Path) -> Iterator[Figure]:
    whole, home = folder / "whole.git", folder / "home"
    commits = clone(repository, limit, whole)
    codemem(folder / "warm-up", "remember", QUERY)
    command = [sys.executable, "-m", "codemem", "ingest", str(whole), "--user", "bench"]
    start = time.perf_counter()
    with (
        subprocess.Popen(
            command, env=environment(home), cwd=folder, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE
        ) as process,
        ThreadPoolExecutor(1) as listener,
        Memory(settings=Settings(home=home)) as memory,
    ):
        said = listener.submit(lambda: [(time.perf_counter() - start, line) for line in process.stderr])
        while not (first := memory.latest(user_id="bench", skip=0, limit=1)) and process.poll() is None:
            time.sleep(POLL_SECONDS)
        for kept in first:
            landed = time.perf_counter() - start
            found = memory.search(user_id="bench", query=kept.episode.title)["data"]
            yield Figure(
                f"{kept.session_id[:7]} stored after {landed:.1f} s, and a search for its subject answered "
                f"after {time.perf_counter() - start:.1f} s",
                kept.id in [item["id"] for item in found],
            )
        with suppress(subprocess.TimeoutExpired):
            process.wait(MINUTE - (time.perf_counter() - start))
        count = memory.status(user_id="bench")["commits"]
        for oldest in memory.latest(user_id="bench", skip=count - 1, limit=1):
            day = datetime.fromtimestamp(oldest.time / 1000, UTC).date()
            yield Figure(f"after {time.perf_counter() - start:.0f} s: {count} commits stored, back to {day}")
        status, seconds = process.wait(), time.perf_counter() - start
        yield Figure(f"{commits} commits in {seconds:.1f} s: {commits / seconds:.0f} a second", not status)
        for kept in memory.latest(user_id="bench", skip=0, limit=1):
            yield Figure(f"the newest of all is {kept.session_id[:7]}", kept.id == first[0].id)
        yield from time_left(said.result(), seconds)


def time_left(lines: list[tuple[float, bytes]], end: float) -> Iterator[Figure]:
    guesses = [(at, found[0]) for at, line in lines if (found := re.search(rb"about .* left", line))]
    for at, guess in guesses[:: max(1, len(guesses) // 4)]:
        yield Figure(f"after {at:.0f} s it said {guess.decode()}, and {end - at:.0f} s were")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("repositories", metavar="REPOSITORY", nargs="+", type=Path)
    parser.add_argument("--commits", type=int, default=sys.maxsize, metavar="N", help="only the first N")
    mode = parser.add_mutually_exclusive_group()
    mode.add_argument("--beside", type=Path, metavar="CHECKOUT", help="of an older codemem")
    mode.add_argument("--first-minute", action="store_true")
    options = parser.parse_args()
    figures = first_minute if options.first_minute else measure
    if options.beside:
        figures = partial(compare, other=options.beside)
    missed = False
    for repository in options.repositories:
        with tempfile.TemporaryDirectory() as folder:
            missed |= report(str(repository), figures(repository, options.commits, Path(folder)))
    return int(missed)


if __name__ == "__main__":
    sys.exit(main())
