"""Measure `codemem hook`: how often it speaks and is right, and what it costs the agent.

usage: python tools/bench_hook.py [--suite SUITE.jsonl.xz] [--repository DIR [--home DIR]]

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
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from bench_ingest import FULL_SIZE, RSS_UNITS_PER_MEGABYTE, git
from figures import Figure, report

from codemem import Memory
from codemem.agents.hook.cues import task_in
from codemem.agents.hook.log import recent_errors
from codemem.agents.hook.recall import worth_saying
from codemem.agents.hook.sessions import Session
from codemem.agents.hook.telling import Listener
from codemem.local.project import Project
from codemem.search.weights import WORTH_INTERRUPTING

MIN_RIGHT, MIN_SPOKEN = 0.8, 0.1
MAX_SHARE, MAX_MEGABYTES = 0.5, 300
THRESHOLDS = (0.3, 0.5, 0.6, 0.7)
REPEATS = 5
HOOK = ("-m", "codemem", "hook")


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


def python(*arguments: str, stdin: str = "") -> tuple[float, float, str]:
    """Seconds until it has exited and closed its output, peak megabytes, and the output."""
    start = time.perf_counter()
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    with subprocess.Popen([sys.executable, *arguments], text=True, **pipes) as process:
        process.stdin.write(stdin)
        process.stdin.close()
        output = process.stdout.read()
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"python {' '.join(arguments)} failed:\n{output}")
    return time.perf_counter() - start, usage.ru_maxrss / RSS_UNITS_PER_MEGABYTE, output


def calls(repository: Path, folder: Path) -> Iterator[tuple[str, bool, dict[str, object]]]:
    """Each with its name, and whether it must speak. The stop has a new session to ingest."""
    task = git(repository, "log", "-1", "--no-merges", "-i", "--grep=fix", "--format=%B")
    failed = f"FAILED tests/test_it.py::test_it - {' '.join(task.split()[:20])}\n=== 1 failed in 0.02s ==="
    shell = {"hook_event_name": "PostToolUse", "tool_name": "Bash", "tool_input": {"command": "pytest"}}
    yield "recall on a prompt", True, {"hook_event_name": "UserPromptSubmit", "prompt": task}
    yield "recall on a failure", True, shell | {"tool_response": failed}
    yield "command without a failure", False, shell | {"tool_response": "=== 3 passed in 0.02s ==="}
    transcript = folder / f"{uuid.uuid4()}.jsonl"
    message = {"role": "user", "content": "Describe the layout of the zebra folder"}
    transcript.write_text(json.dumps({"type": "user", "sessionId": transcript.stem, "message": message}))
    yield "stop", False, {"hook_event_name": "Stop", "transcript_path": str(transcript)}


def workers(repository: Path) -> int:
    count = 0
    for path in Path("/proc").glob("[0-9]*/cmdline"):
        with suppress(OSError):
            count += f".hook.worker\0{repository}\0".encode() in path.read_bytes()
    return count


def costs(repository: Path, home: Path, folder: Path) -> Iterator[Figure]:
    """The calls take turns with `import lancedb`, so that a busy moment slows both."""
    os.environ["CODEMEM_HOME"] = str(home)
    python("-m", "codemem", "ingest", str(repository), "--repo", str(repository))

    def episodes() -> int:
        status = python("-m", "codemem", "status", "--json", "--repo", str(repository))[2]
        return json.loads(status)["episodes"]

    before, errors = episodes(), recent_errors(home)
    runs: dict[str, list[tuple[float, float]]] = {}
    baselines, lives = [], []
    for _ in range(REPEATS):
        baselines.append(python("-c", "import lancedb")[0])
        for name, speaks, fields in calls(repository, folder):
            call = fields | {"session_id": uuid.uuid4().hex, "cwd": str(repository)}
            seconds, megabytes, output = python(*HOOK, stdin=json.dumps(call))
            if bool(output) != speaks or recent_errors(home) != errors:
                sys.exit(f"{name} did not do its work: {output!r} {recent_errors(home, 1)}")
            runs.setdefault(name, []).append((seconds, megabytes))
        stopped = time.perf_counter()
        while workers(repository) and time.perf_counter() - stopped < 60:
            time.sleep(0.1)
        lives.append(time.perf_counter() - stopped)
    baseline = statistics.median(baselines)
    yield Figure(f"{before} episodes; import lancedb {baseline:.2f} s")
    for name, measured in runs.items():
        seconds, megabytes = statistics.median(run[0] for run in measured), max(run[1] for run in measured)
        is_met = seconds < MAX_SHARE * baseline and megabytes < MAX_MEGABYTES
        text = f"{name}: {seconds:.2f} s ({seconds / baseline:.0%}), {megabytes:.0f} MB"
        yield Figure(text, is_met if before >= FULL_SIZE else None)
    stored, left = episodes() - before, workers(repository)
    yield Figure(
        f"{stored} of {REPEATS} stops stored, in {statistics.median(lives):.1f} s; {left} processes left",
        stored == REPEATS and not left,
    )


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    for name in ("--suite", "--repository", "--home"):
        parser.add_argument(name, type=lambda text: Path(text).resolve())
    options = parser.parse_args()
    if not (options.suite or options.repository):
        parser.error("give --suite, --repository or both")
    for name in [name for name in os.environ if name.startswith("CODEMEM_")]:
        del os.environ[name]
    with tempfile.TemporaryDirectory() as name:
        folder, figures = Path(name), []
        # Costs first: a child's peak memory counts from its parent's size, which the suite would raise.
        if options.repository:
            figures += costs(options.repository, options.home or folder / "home", folder)
        if options.suite:
            figures += precision(options.suite, folder / "suite")
    return int(report("hook", figures))


if __name__ == "__main__":
    sys.exit(main())
