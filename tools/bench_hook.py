"""Measure `codemem hook`: how often it speaks and is right, and what it costs the agent.

usage: python tools/bench_hook.py [--suite SUITE.jsonl.xz] [--repository DIR [--home DIR] [--repeats N]]

A suite is JSON Lines of `add` and `search` operations; a search has `groups` and the `relevant` sessions.
The repository should have 2,000 commits. They are ingested into a temporary home, or into --home, which
can then be used again. The costs are measured on Linux only. The exit status is 1 if a target is missed.
"""

import argparse
import json
import lzma
import os
import statistics
import subprocess
import sys
import tempfile
import time
import uuid
from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from bench_ingest import FULL_SIZE, RSS_UNITS_PER_MEGABYTE, git
from figures import Figure, report

from codemem import Memory
from codemem.agents.hook.call import Fields
from codemem.agents.hook.cues import task_in
from codemem.agents.hook.log import recent_errors
from codemem.agents.hook.recall import worth_saying
from codemem.agents.hook.sessions import Session
from codemem.agents.hook.telling import Listener
from codemem.agents.setup.program import own_program
from codemem.local.project import Project
from codemem.search.weights import WORTH_INTERRUPTING

MIN_RIGHT, MIN_SPOKEN = 0.8, 0.1
SILENT, REMINDING, RECALLING = 2, 4, 14  # Times bare Python.
MAX_MEGABYTES = 300
THRESHOLDS = (0.3, 0.5, 0.6, 0.7)
STOPS = 3
BARE_PYTHON = "import json, sqlite3, pathlib"
LOAD_THE_MODEL = "from codemem.embedding.onnx import OnnxEmbedder; OnnxEmbedder().embed(['a test'])"


class Run(NamedTuple):
    seconds: float
    cpu: float
    megabytes: float
    output: str


def precision(suite: Path, home: Path) -> Iterator[Figure]:
    """The hook's own choice is judged. The curve comes from a search with no threshold."""
    said: dict[str, list[bool | None]] = {"issues": [], "their first lines": [], "foreign issues": []}
    curve: list[tuple[float, bool]] = []
    with Project(Memory(home), "bench", None) as project, lzma.open(suite, "rt") as lines:
        for op in map(json.loads, lines):
            if op["op"] == "add":
                project.memory.add(user_id="bench", session_id=op["session_id"], messages=op["messages"])
            elif {"issue", "prompt", "unrelated"} & set(op["groups"]):
                said["issues"].append(is_right(project, op["query"], op["relevant"]))
                title = op["query"].strip().partition("\n")[0]
                said["their first lines"].append(is_right(project, title, op["relevant"]))
                found = project.memory.search(query=op["query"], user_id="bench", top_k=1, min_score=0)
                curve += [
                    (item["confidence"], item["session_id"] in op["relevant"]) for item in found["data"]
                ]
            elif "foreign" in op["groups"]:
                said["foreign issues"].append(is_right(project, op["query"], []))
    for threshold in THRESHOLDS:
        spoken = [right for confidence, right in curve if confidence >= threshold]
        yield Figure(f"at {threshold}: {shares(spoken, len(said['issues']))}")
    for name, verdicts in said.items():
        spoken = [right for right in verdicts if right is not None]
        is_met = len(spoken) >= MIN_SPOKEN * len(verdicts) and sum(spoken) >= MIN_RIGHT * len(spoken)
        text = f"the hook, at {WORTH_INTERRUPTING}, on {name}: {shares(spoken, len(verdicts))}"
        yield Figure(text, is_met if name == "issues" else None)


def is_right(project: Project, prompt: str, relevant: list[str]) -> bool | None:
    """None if the hook is silent."""
    task = task_in(prompt)
    hits = worth_saying(task, False, project, Listener(Session("now", "", ""))) if task else []
    return hits[0].kept.session_id in relevant if hits else None


def shares(spoken: list[bool], asked: int) -> str:
    right = sum(spoken) / max(1, len(spoken))
    return f"speaks on {len(spoken)} of {asked} ({len(spoken) / max(1, asked):.0%}), right {right:.0%}"


def run(*command: str, stdin: str = "") -> Run:
    """Until it has exited and closed its output."""
    start = time.perf_counter()
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    with subprocess.Popen(command, text=True, **pipes) as process:
        process.stdin.write(stdin)
        process.stdin.close()
        output = process.stdout.read()
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"{' '.join(command)} failed:\n{output}")
    cpu, megabytes = usage.ru_utime + usage.ru_stime, usage.ru_maxrss / RSS_UNITS_PER_MEGABYTE
    return Run(time.perf_counter() - start, cpu, megabytes, output)


def codemem(*arguments: str, stdin: str = "") -> Run:
    """By the command that `codemem install` writes."""
    return run(*own_program(), *arguments, stdin=stdin)


def busiest_file(repository: Path) -> str:
    changed = Counter(git(repository, "log", "--format=", "--name-only").splitlines())
    return next(name for name, _ in changed.most_common() if (repository / name).is_file())


def calls(repository: Path, file: str, task: str) -> Iterator[tuple[str, float | None, bool | None, Fields]]:
    """One session's, each with its name, its target, and whether it speaks, if that is certain."""
    session = {"session_id": uuid.uuid4().hex, "cwd": str(repository)}
    prompt = session | {"hook_event_name": "UserPromptSubmit"}
    after = session | {"hook_event_name": "PostToolUse"}
    shell = after | {"tool_name": "Bash", "tool_input": {"command": "pytest"}}
    read = after | {"tool_name": "Read", "tool_input": {"file_path": str(repository / file)}}
    read |= {"agent_id": "reader"}  # A subagent, since the session's briefing has had the file's rule.
    failed = f"FAILED tests/test_it.py::test_it - {' '.join(task.split()[:20])}\n=== 1 failed in 0.02s ==="
    yield "briefing", REMINDING, True, session | {"hook_event_name": "SessionStart", "source": "startup"}
    yield "recall on a file", REMINDING, True, read
    yield "recall on a prompt", RECALLING, True, prompt | {"prompt": task}
    yield "nothing to say, before a command", SILENT, False, shell | {"hook_event_name": "PreToolUse"}
    yield "nothing to say, after a command", SILENT, False, shell | {"tool_response": "3 passed in 0.02s"}
    yield "nothing to say, on a file read again", SILENT, False, read
    yield "a prompt without a task", None, False, prompt | {"prompt": "Yes, go on"}
    yield "search on a failure", None, None, shell | {"tool_response": failed}


def stop(repository: Path, folder: Path) -> Fields:
    """It has a new session to ingest."""
    transcript = folder / f"{uuid.uuid4()}.jsonl"
    message = {"role": "user", "content": "Describe the layout of the zebra folder"}
    transcript.write_text(json.dumps({"type": "user", "sessionId": transcript.stem, "message": message}))
    session = {"session_id": transcript.stem, "cwd": str(repository), "transcript_path": str(transcript)}
    return session | {"hook_event_name": "Stop"}


def workers(repository: Path) -> int:
    count = 0
    for path in Path("/proc").glob("[0-9]*/cmdline"):
        with suppress(OSError):
            count += f".hook.worker\0{repository}\0".encode() in path.read_bytes()
    return count


def costs(repository: Path, home: Path, folder: Path, repeats: int) -> Iterator[Figure]:
    """Each call takes turns with bare Python, so that a busy moment slows both."""
    os.environ["CODEMEM_HOME"] = str(home)
    here, file = ("--repo", str(repository)), busiest_file(repository)
    task = git(repository, "log", "-1", "--no-merges", "-i", "--grep=fix", "--format=%B")
    codemem("ingest", str(repository), *here)
    codemem("remember", "Keep the entries of this file in order", "--path", str(repository / file), *here)
    codemem("remember", "Never edit generated code by hand", "--path", "generated/**", *here)
    codemem("remember", "Run the formatter before each commit", "--always", *here)

    def episodes() -> int:
        return json.loads(codemem("status", "--json", *here).output)["episodes"]

    before, errors = episodes(), recent_errors(home)
    runs: dict[tuple[str, float | None], list[Run]] = defaultdict(list)
    bare, lives = [], []

    def hook(name: str, target: float | None, speaks: bool | None, call: Fields) -> None:
        bare.append(run(sys.executable, "-c", BARE_PYTHON))
        done = codemem("hook", "--agent", "claude-code", stdin=json.dumps(call))
        if speaks not in (None, bool(done.output)) or recent_errors(home) != errors:
            sys.exit(f"{name} did not do its work: {done.output!r} {recent_errors(home, 1)}")
        runs[name, target].append(done)

    for _ in range(repeats):
        for each in calls(repository, file, task):
            hook(*each)
        runs["loading the model alone", None].append(run(sys.executable, "-c", LOAD_THE_MODEL))
        runs["codemem search", None].append(codemem("search", task, *here))
    for _ in range(STOPS):
        hook("stop", None, False, stop(repository, folder))
        stopped = time.perf_counter()
        while workers(repository) and time.perf_counter() - stopped < 60:
            time.sleep(0.1)
        lives.append(time.perf_counter() - stopped)
    base = typical(bare)
    yield Figure(f"{before} episodes; bare Python {base.seconds * 1000:.0f} ms")
    for (name, target), measured in runs.items():
        cost = typical(measured)
        times = cost.seconds / base.seconds
        text = f"{name}: {cost.seconds * 1000:.0f} ms, {times:.1f} times bare Python"
        text += f" (target {target})" if target else ""
        text += f", {cost.cpu / base.cpu:.1f} times its CPU, {cost.megabytes:.0f} MB"
        is_met = target and times <= target and cost.megabytes < MAX_MEGABYTES
        yield Figure(text, is_met if before >= FULL_SIZE else None)
    stored, left = episodes() - before, workers(repository)
    yield Figure(
        f"{stored} of {STOPS} stops stored, in {statistics.median(lives):.1f} s; {left} processes left",
        stored == STOPS and not left,
    )


def typical(runs: list[Run]) -> Run:
    seconds, cpu, megabytes, _ = zip(*runs, strict=True)
    return Run(statistics.median(seconds), statistics.median(cpu), max(megabytes), "")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    for name in ("--suite", "--repository", "--home"):
        parser.add_argument(name, type=lambda text: Path(text).resolve())
    parser.add_argument("--repeats", type=int, default=15)
    options = parser.parse_args()
    if not (options.suite or options.repository):
        parser.error("give --suite, --repository or both")
    for name in [name for name in os.environ if name.startswith("CODEMEM_")]:
        del os.environ[name]
    with tempfile.TemporaryDirectory() as name:
        folder, figures = Path(name), []
        # Costs first: a child's peak memory counts from its parent's size, which the suite would raise.
        if options.repository:
            figures += costs(options.repository, options.home or folder / "home", folder, options.repeats)
        if options.suite:
            figures += precision(options.suite, folder / "suite")
    return int(report("hook", figures))


if __name__ == "__main__":
    sys.exit(main())
