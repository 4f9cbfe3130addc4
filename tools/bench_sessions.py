"""Replay whole sessions through the hooks, and measure how much is put into the model's context.

usage: python tools/bench_sessions.py SUITE.jsonl.xz [--show]

Each session of the suite is played as Claude Code's events against the sessions before it, and is then added.
A suite has no repository, so nothing is dropped because its code is gone. With --show, all that the hooks say
is printed. The exit status is 1 if the target is missed.
"""

import argparse
import json
import lzma
import os
import re
import statistics
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from figures import Figure, report

from codemem import Memory
from codemem.agents.connectors import agent_named
from codemem.agents.hook.call import Call, Fields
from codemem.agents.hook.cues import cues_in
from codemem.agents.hook.respond import noted
from codemem.agents.hook.sessions import Session, Sessions
from codemem.agents.hook.speaking import tell
from codemem.agents.hook.telling import Telling
from codemem.local.project import Project
from codemem.model.records import Prompt, ToolCall, ToolResult
from codemem.sources.chat import Chat
from codemem.sources.contract import read_messages
from codemem.sources.pairing import best_fit

MAX_MEAN_CHARS = 4_000
USER = "bench"
COMPACTED = "This session is being continued from"


def events(messages: list[Fields]) -> Iterator[tuple[str, Fields]]:
    """A subagent's own steps are not in a suite, so only its start is played."""
    chat, waiting = Chat(), []
    yield "SessionStart", {"source": "startup"}
    for number, message in enumerate(read_messages(messages)):
        for part in chat.read(message, bool(waiting)):
            if isinstance(part, Prompt) and part.text.startswith(COMPACTED):
                yield "SessionStart", {"source": "compact"}
            elif isinstance(part, Prompt):
                waiting = []
                yield "UserPromptSubmit", {"prompt": part.text}
            elif isinstance(part, ToolCall) and part.tool in ("Task", "Agent"):
                waiting.append(part)
                yield "SubagentStart", {"agent_id": f"{number}.{len(waiting)}"}
            elif isinstance(part, ToolCall):
                waiting.append(part)
                yield "PreToolUse", {"tool_name": part.tool, "tool_input": part.arguments}
            elif isinstance(part, ToolResult) and (at := best_fit(waiting, part)) is not None:
                call = waiting.pop(at)
                fields = {"tool_name": call.tool, "tool_input": call.arguments, "tool_response": part.text}
                yield "PostToolUse", fields


def from_the_root(call: Call, known: set[str]) -> Call:
    """Each session had the repository in a folder of its own. A path's longest known end names the file."""
    ends = ([path[found.end() :] for found in re.finditer("^|/", path)] for path in call.paths)
    paths = tuple(next((end for end in each if end in known), each[0]) for each in ends)
    return replace(call, cwd=Path(), paths=paths if call.moment == "after_tool" else ())


def played(op: Fields, project: Project, sessions: Sessions, known: set[str], now: int) -> Iterator[Telling]:
    session, agent = Session(op["session_id"], USER, ""), agent_named("claude-code")
    for event, fields in events(op["messages"]):
        call = from_the_root(agent.read({"session_id": session.id, **fields}, event), known)
        cues = cues_in(call, sessions.get(session.id))
        if cues or call.moment not in ("before_tool", "after_tool"):
            session = sessions.update(session, lambda now, c=call, k=cues: noted(now, c, k))
        if cues:
            yield from tell(cues, project, session, call.subagent, sessions, now)


def replayed(suite: Path, home: Path, show: bool) -> Iterator[Figure]:
    totals, chars, counts, known = [], Counter(), Counter(), set()
    with Project(Memory(home), USER, None) as project, lzma.open(suite, "rt") as lines:
        for op in (op for op in map(json.loads, lines) if op["op"] == "add"):
            now = op["messages"][0].get("timestamp") or time.time_ns() // 1_000_000
            told = list(played(op, project, Sessions(home), known, now))
            totals.append(sum(len(each.text) for each in told))
            for each in told:
                chars[each.occasion] += len(each.text)
                counts[each.occasion] += 1
                if show:
                    print(f"== {op['session_id']} {each.occasion}: {each.notice}\n{each.text}")
            project.memory.add(user_id=USER, session_id=op["session_id"], messages=op["messages"])
            for kept in project.memory.latest(user_id=USER, skip=0, limit=30):
                known.update(kept.episode.paths)
    for occasion, count in counts.most_common():
        share = chars[occasion] / len(totals)
        yield Figure(f"{occasion}: {count} times, {share:,.0f} characters a session")
    mean = statistics.mean(totals)
    spread = f"median {statistics.median(totals):,.0f}, most {max(totals):,}"
    yield Figure(
        f"{len(totals)} sessions: {mean:,.0f} characters a session ({spread})", mean <= MAX_MEAN_CHARS
    )


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("suite", type=Path)
    parser.add_argument("--show", action="store_true")
    options = parser.parse_args()
    for name in [name for name in os.environ if name.startswith("CODEMEM_")]:
        del os.environ[name]
    with tempfile.TemporaryDirectory() as home:
        return int(report("sessions", list(replayed(options.suite, Path(home), options.show))))


if __name__ == "__main__":
    sys.exit(main())
