"""Measure `codemem ingest` on real repositories, and a cold `codemem search` on what it stored.

usage: python tools/bench_ingest.py REPOSITORY... [--commits N]

Each run is a new process with a temporary home, and its time includes the start. It reads a clone with one
branch: once with all N commits, once with about the first tenth. The exit status is 1 if a target is missed.
"""

import argparse
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from bisect import bisect_left
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from figures import Figure, report

MIN_COMMITS_A_SECOND = 40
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


def python(home: Path, *arguments: str) -> Run:
    environment = {name: value for name, value in os.environ.items() if not name.startswith("CODEMEM_")}
    start = time.perf_counter()
    with subprocess.Popen(
        [sys.executable, *arguments],
        env=environment | {"CODEMEM_HOME": str(home)},
        cwd=home.parent,
        stdout=subprocess.PIPE,
        text=True,
    ) as process:
        output = process.stdout.read()
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"python {' '.join(arguments)} failed:\n{output}")
    return Run(time.perf_counter() - start, usage.ru_maxrss / RSS_UNITS_PER_MEGABYTE, output)


def codemem(home: Path, *arguments: str) -> Run:
    return python(home, "-m", "codemem", *arguments, "--user", "bench", "--json")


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


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("repositories", metavar="REPOSITORY", nargs="+", type=Path)
    parser.add_argument("--commits", type=int, default=sys.maxsize, metavar="N", help="only the first N")
    options = parser.parse_args()
    missed = False
    for repository in options.repositories:
        with tempfile.TemporaryDirectory() as folder:
            missed |= report(str(repository), measure(repository, options.commits, Path(folder)))
    return int(missed)


if __name__ == "__main__":
    sys.exit(main())
