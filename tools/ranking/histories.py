"""Histories with questions whose answers are known: benchmark suites, and repositories' own fixes."""

import json
import lzma
import pickle
from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass
from itertools import islice
from pathlib import Path, PurePosixPath

from codemem import Memory
from codemem.checkout import Checkout
from codemem.replay.history.fixes import fixes_of
from codemem.replay.history.past import Past
from codemem.replay.history.run import _Feed
from codemem.replay.history.timeline import Timeline
from codemem.sources.git.repository import open_repository

USER = "fit"
FIXES = 200
NOTES = Path(__file__).parents[1] / "labels" / "invented_notes.jsonl"


@dataclass(frozen=True)
class Question:
    group: str
    query: str
    stored: int
    """How many of the history's sessions or commits came before it."""
    right: frozenset[str]
    """The sessions or commits that are about the same problem or code."""
    project: str
    """Questions of one project are fitted on, or held out, together."""
    near: frozenset[str] = frozenset()
    """Those that changed one of the same files."""
    revision: str = ""
    only: frozenset[str] = frozenset()
    """If any are given, the store holds just these."""
    is_small: bool = False


@dataclass(frozen=True)
class History:
    name: str
    home: Path
    order: Sequence[str]
    """The sessions or commits, as they were stored."""
    questions: Sequence[Question]
    repository: Path | None = None


def stored_history(source: Path, folder: Path) -> History:
    """`source` is a suite, a git repository or `NOTES`. It is stored below `folder`, once."""
    name = source.name.partition(".")[0]
    home, saved = folder / name, folder / name / "questions.pickle"
    if not saved.exists():
        order: list[str] = []
        with Memory(home) as memory:
            read = _of_commits if source.is_dir() else _of_notes if source == NOTES else _of_suite
            questions = list(read(source, memory, order))
        saved.write_bytes(pickle.dumps((order, questions)))
    return History(name, home, *pickle.loads(saved.read_bytes()), source if source.is_dir() else None)


def operations(suite: Path) -> Iterator[dict]:
    with lzma.open(suite, "rt") as lines:
        yield from map(json.loads, lines)


def _of_suite(suite: Path, memory: Memory, order: list[str]) -> Iterator[Question]:
    files: dict[str, list[str]] = {}
    for op in operations(suite):
        if op["op"] == "add":
            memory.add(user_id=USER, session_id=op["session_id"], messages=op["messages"])
            order.append(op["session_id"])
            files[op["session_id"]] = op["truth"]["files"]
        elif order:
            paths = [path for session in op["relevant"] for path in files[session]]
            near = frozenset(name for name, own in files.items() if not set(own).isdisjoint(paths))
            right = frozenset(op["relevant"])
            yield Question(op["groups"][0], op["query"], len(order), right, project_of(paths), near | right)


def project_of(paths: Sequence[str]) -> str:
    """The suites name no repositories. The top folder and the language stand in for one."""
    return PurePosixPath(paths[0]).parts[0] + PurePosixPath(paths[0]).suffix if paths else ""


def _of_commits(root: Path, memory: Memory, order: list[str]) -> Iterator[Question]:
    """Each fix's message is asked before it is stored. Right are commits that changed one of its symbols."""
    version, git = Checkout.at(root).version, open_repository(root)
    timeline = Timeline(git, version.repo, version.commit)
    fixes = sorted(islice(fixes_of(git, timeline), FIXES), key=lambda fix: timeline.horizons[fix.commit])
    with closing(Past()) as past:
        feed = _Feed(git, timeline, past, lambda _: None)
        for fix in fixes:
            deque(memory.ingest(user_id=USER, histories=feed.until(timeline.horizons[fix.commit])), 0)
            order[:] = past._commits
            results = [past.result(sha, past._commits[sha].places) for sha in order]
            near = frozenset(each.commit for each in results if not set(each.files).isdisjoint(fix.files))
            right = frozenset(each.commit for each in results if not set(each.places).isdisjoint(fix.symbols))
            [parent] = timeline.parents[fix.commit]
            yield Question(
                "fix", fix.message, len(order), right if fix.symbols else near, root.name, near, parent
            )


def _of_notes(path: Path, memory: Memory, order: list[str]) -> Iterator[Question]:
    """Each project's questions are put to its own notes."""
    for project in map(json.loads, path.read_text("utf-8").splitlines()):
        names = [memory.remember(user_id=USER, text=note["text"])["session_id"] for note in project["notes"]]
        order += names
        asked = [("unrelated", query, ()) for query in project["unrelated"]]
        for name, note in zip(names, project["notes"], strict=True):
            groups = ("paraphrase", "keywords", "task")
            asked += [(group, query, [name]) for group, query in zip(groups, note["asked"], strict=True)]
        for group, query, right in asked:
            right = frozenset(right)
            yield Question(group, query, len(order), right, project["project"], right, only=frozenset(names))
