"""The walk in a process of its own, which reads ahead on one core while the other embeds and stores.

It is no `multiprocessing` child, as that would run the caller's main script again.
"""

import io
import os
import pickle
import subprocess
import sys
from collections import deque
from collections.abc import Generator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import closing, suppress
from typing import IO, cast

from codemem.model.records import History, Skipped
from codemem.sources.git.walk import Commits

WORTH_A_PROCESS = 150  # Fewer commits are read while LanceDB loads.
_AHEAD = 1_000
_SECONDS_TO_END = 2
# Without -P, a module in the working folder could stand in for one of ours.
_ARGUMENTS = ("-P", "-c", f"from {__name__} import send_walk; send_walk()")

Walk = Generator[History | Skipped, None, None]


def read_ahead(commits: Commits, chosen: Sequence[str]) -> Walk:
    """What `commits.newest_first(chosen)` gives. If the process fails, this one reads the rest."""
    seen: set[str] = set()
    if sum(map(commits.takes_reading, chosen)) >= WORTH_A_PROCESS and sys.executable:
        # An error that is the repository's comes again below, with its own message.
        with suppress(Exception), closing(_received(commits, chosen)) as items:
            for item in items:
                seen.add(sha_of(item))
                yield item
            return
    # The oldest stays in, so that the walk passes every revert and goes on to its stored targets.
    with closing(commits.newest_first([*(sha for sha in chosen if sha not in seen), *chosen[-1:]])) as items:
        yield from (item for item in items if sha_of(item) not in seen)


def sha_of(item: History | Skipped) -> str:
    return item.id if isinstance(item, History) else item.name


def _received(commits: Commits, chosen: Sequence[str]) -> Walk:
    process = subprocess.Popen(
        [sys.executable, *_ARGUMENTS],
        env={**os.environ, "PYTHONPATH": os.pathsep.join(str(each) or "." for each in sys.path)},
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
    )
    order, items = cast(tuple[IO[bytes], IO[bytes]], (process.stdin, process.stdout))
    try:
        with items:
            with order:
                pickle.dump((commits, chosen), order)
            yield from iter(lambda: pickle.load(items), None)
    finally:
        # With its output closed, it ends by itself and sees its gits out.
        with suppress(subprocess.TimeoutExpired):
            process.wait(_SECONDS_TO_END)
        process.kill()
        process.wait()


def send_walk() -> None:
    """The process's main function. A pipe holds only a few commits, so a thread does the waiting."""
    # Under PYTHONUNBUFFERED, `sys.stdout.buffer` writes only a part when a signal comes.
    output = io.BufferedWriter(io.FileIO(sys.stdout.fileno(), "w", closefd=False))

    def send(data: bytes) -> None:
        output.write(data)
        output.flush()

    commits, chosen = pickle.load(sys.stdin.buffer)
    waiting: deque[Future[None]] = deque()
    with ThreadPoolExecutor(1) as sender, closing(commits.newest_first(chosen)) as items:
        for item in items:
            waiting.append(sender.submit(send, pickle.dumps(item)))
            while waiting and (waiting[0].done() or len(waiting) > _AHEAD):
                waiting.popleft().result()
    send(pickle.dumps(None))
