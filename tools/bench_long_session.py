"""Measure what storing one more task costs the hooks' background process, in a session 20 times as long.

usage: python tools/bench_long_session.py [--transcript FILE] [--tasks 8] [--repeats 5]

The short session has --tasks invented bug fixes of 110 kB. With --transcript it is that file, in any format
with one row a line; it is made longer by repeating its rows with other ids and times, and the task that is
added is the next repeat's start. The exit status is 1 if the target is missed.
"""

import argparse
import json
import os
import re
import subprocess
import sys
import tempfile
import uuid
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from itertools import count, islice
from pathlib import Path
from statistics import median

from figures import Figure, report
from load_workload import Inventor

from codemem.agents.hook.log import recent_errors
from codemem.agents.hook.sessions import Session, Sessions
from codemem.checkout import Checkout
from codemem.local.ingest import ingest
from codemem.local.project import Project
from codemem.memory import Memory
from codemem.sources.transcripts.document import Document

MAX_GROWTH = 1.3
TIMES = 20
READS = 40
TASK_BYTES = 110_000
ID = re.compile(r'("(?:uuid|parentUuid|id|call_id|tool_use_id|toolCallId)": ?"[^"]+)"')
YEAR = re.compile(r'("timestamp": ?")(\d{4})')


def invented(root: Path) -> Iterator[str]:
    """Claude Code's rows, a task at a time."""
    inventor, numbers, session = Inventor(), count(), str(uuid.uuid4())

    def row(role: str, text: str) -> str:
        number, content = next(numbers), text
        tag, _, rest = text.removesuffix("\n@MARK@").partition("] ")
        if tag.startswith("[tool_use"):
            content = [{"type": "tool_use", "id": f"t{number}", "name": tag[10:], "input": json.loads(rest)}]
        elif tag == "[tool_result":
            content = [{"type": "tool_result", "tool_use_id": f"t{number - 1}", "content": rest}]
        time = datetime(2025, 1, 1, tzinfo=UTC) + timedelta(seconds=5 * number)
        fields = {"type": role, "sessionId": session, "uuid": f"u{number}", "timestamp": time.isoformat()}
        return json.dumps(fields | {"cwd": str(root), "message": {"role": role, "content": content}}) + "\n"

    while True:
        yield "".join(row(each["role"], each["content"]) for each in map(json.loads, inventor.session(READS)))


def repeated(path: Path) -> Iterator[str]:
    """The file's lines without end."""
    lines = [f"{line}\n" for line in Document(path).lines()]
    yield from lines
    for number in count(1):
        for line in lines[1:]:
            line = YEAR.sub(lambda found, by=number: f"{found[1]}{int(found[2]) + by}", line)
            yield ID.sub(rf'\1-{number}"', line)


def up_to(size: int, lines: Iterator[str]) -> str:
    taken = []
    while size > 0:
        taken.append(next(lines))
        size -= len(taken[-1])
    return "".join(taken)


class Sitting:
    """A session with a home and a repository of its own."""

    def __init__(self, folder: Path, times: int, options: argparse.Namespace) -> None:
        self.home, self.root, self.file = folder / "home", folder / "repository", folder / "session.jsonl"
        subprocess.run(["git", "init", "-q", self.root], check=True)
        subprocess.run(["git", "-C", self.root, "config", "codemem.name", "bench"], check=True)
        if options.transcript:
            lines, size = repeated(options.transcript), sum(1 for _ in Document(options.transcript).lines())
            self.file.write_text("".join(islice(lines, size + (times - 1) * (size - 1))), "utf-8")
            self._tasks = (up_to(TASK_BYTES, lines) for _ in count())
        else:
            tasks = invented(self.root)
            self._tasks = iter(list(islice(tasks, options.repeats)))
            self.file.write_text("".join(islice(tasks, times * options.tasks)), "utf-8")
        self.checkout = Checkout.at(self.root)
        session = Session("bench", self.checkout.user_id, str(self.root), transcripts=(str(self.file),))
        Sessions(self.home).update(session, lambda same: same)
        self.megabytes = self.file.stat().st_size / 1e6
        self.stored()

    def stored(self) -> float:
        """The seconds of CPU that the process takes."""
        command = [sys.executable, "-P", "-m", "codemem.agents.hook.worker", self.root]
        with subprocess.Popen(command, env=os.environ | {"CODEMEM_HOME": str(self.home)}) as process:
            _, status, usage = os.wait4(process.pid, 0)
        if status or recent_errors(self.home):
            sys.exit(f"the process failed: {recent_errors(self.home)}")
        return usage.ru_utime + usage.ru_stime

    def one_more(self) -> float:
        with self.file.open("a", encoding="utf-8") as file:
            file.write(next(self._tasks))
        return self.stored()

    def is_known(self) -> bool:
        with Project(Memory(self.home), self.checkout.user_id, self.checkout) as project:
            return ingest(project, [self.file]).known == 1


def costs(folder: Path, options: argparse.Namespace) -> Iterator[Figure]:
    """The two take turns, so that a busy moment slows both."""
    sittings = [Sitting(folder / str(times), times, options) for times in (1, TIMES)]
    rounds = [[each.one_more() for each in sittings] for _ in range(options.repeats)]
    for sitting, seconds in zip(sittings, zip(*rounds, strict=True), strict=True):
        yield Figure(f"after {sitting.megabytes:.1f} MB: {median(seconds):.2f} s of CPU")
    ratio = median(long / short for short, long in rounds)
    yield Figure(f"{ratio:.2f} times, limit {MAX_GROWTH}, median of {len(rounds)}", ratio <= MAX_GROWTH)
    yield Figure("an ingest of each file finds it known", all(each.is_known() for each in sittings))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--transcript", type=Path, metavar="FILE")
    parser.add_argument("--tasks", type=int, default=8, metavar="N")
    parser.add_argument("--repeats", type=int, default=5, metavar="N")
    options = parser.parse_args()
    for name in [name for name in os.environ if name.startswith("CODEMEM_")]:
        del os.environ[name]
    with tempfile.TemporaryDirectory() as folder:
        return int(report("one more task", costs(Path(folder).resolve(), options)))


if __name__ == "__main__":
    sys.exit(main())
