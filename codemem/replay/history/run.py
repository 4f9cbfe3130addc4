"""The replay: store the past, ask, store more."""

import tempfile
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import closing
from dataclasses import replace
from pathlib import Path

from codemem.checkout import Checkout
from codemem.errors import EmbeddingError, InvalidInput
from codemem.local.ingest import Progress
from codemem.memory import Memory
from codemem.model.episodes import Anchor
from codemem.model.records import Commit, History, Skipped
from codemem.plumbing.git import Git
from codemem.replay.history.fixes import fixes_of, without_twins
from codemem.replay.history.past import Past
from codemem.replay.history.results import DEPTHS, HEADLINE_DEPTH, Case, HistoryReport
from codemem.replay.history.timeline import Timeline
from codemem.settings import Settings
from codemem.sources.git import Commits
from codemem.sources.git.repository import open_repository

_USER = "replay"
_RESULTS = max(DEPTHS)
_BASELINE_RESULTS = 30  # Enough to name three files, though many commits name the same.


def replay_history(
    path: Path, limit: int | None = None, on_progress: Callable[[Progress], None] = lambda _: None
) -> HistoryReport:
    """Replay the last `limit` fix commits of HEAD, or all of them, in a temporary store."""
    settings = replace(Settings.from_env(), url=None)
    checkout = _opened(path)
    git, head = open_repository(checkout.root), checkout.version.commit
    timeline = Timeline(git, checkout.version.repo, head)
    fixes = list(deque(without_twins(reversed(list(fixes_of(git, timeline)))), limit))
    if not fixes:
        raise InvalidInput(
            f"{path}: no fix commits to replay. One must speak of a fix or a bug, or close an issue, and"
            " change a source file that existed. A shallow or partial clone may lack them."
        )
    answered = {}
    with (
        tempfile.TemporaryDirectory(prefix="codemem-replay-") as home,
        Memory(home, settings=settings) as memory,
        closing(Past()) as past,
    ):
        feed = _Feed(git, timeline, past, lambda step: on_progress(replace(step, name=checkout.root.name)))
        for fix in sorted(fixes, key=lambda fix: timeline.horizons[fix.commit]):
            deque(memory.ingest(user_id=_USER, histories=feed.until(timeline.horizons[fix.commit])), 0)
            [parent] = timeline.parents[fix.commit]
            answered[fix.commit] = _answered(fix, memory, past, checkout.as_of(parent), _files(git, parent))
            if memory.embedding_problem:  # The scores would be those of another ranker.
                raise EmbeddingError(f"{memory.embedding_problem}. CODEMEM_EMBEDDER=none replays without it.")
    min_score = settings.min_score or 0.0
    cases = tuple(answered[fix.commit] for fix in fixes)
    return HistoryReport(str(checkout.root), head, len(timeline.parents), settings.embedder, min_score, cases)


class _Feed:
    """Hands each commit to codemem and to the baselines at once, so that all know the same."""

    def __init__(self, git: Git, timeline: Timeline, past: Past, tell: Callable[[Progress], None]) -> None:
        self._shas = list(timeline.parents)
        self._items = iter(Commits(git, timeline, {}))
        self._past, self._tell = past, tell
        self._passed = 0

    def until(self, horizon: int) -> Iterator[History]:
        while self._passed < horizon:
            item = next(self._items)
            # What a revert undoes comes once more before it, and does not move the walk on.
            if (item.name if isinstance(item, Skipped) else item.id) == self._shas[self._passed]:
                self._passed += 1
                self._tell(Progress("", self._passed, len(self._shas), "commits"))
            if isinstance(item, History):
                for record in item.records:
                    if isinstance(record, Commit):
                        self._past.add(record)
                yield item


def _opened(path: Path) -> Checkout:
    open_repository(path)  # Names the cause if there is no such folder, or no git.
    if (checkout := Checkout.open(path)) is None:
        raise InvalidInput(f"{path}: not a git repository")
    if not checkout.version.commit:
        raise InvalidInput(f"{path}: the repository has no commits on its current branch")
    return checkout


def _files(git: Git, commit: str) -> set[str]:
    return set("\n".join(git.lines("ls-tree", "-r", "-z", "--name-only", commit)).split("\0"))


def _answered(fix: Case, memory: Memory, past: Past, then: Checkout, existing: set[str]) -> Case:
    items = memory.search(query=fix.message, user_id=_USER, top_k=_RESULTS, checkout=then)["data"]
    results = {
        "codemem": tuple(
            past.result(item["session_id"], (Anchor(**place) for place in item["locations"]))
            for item in items
        ),
        "bm25": past.bm25(fix.message, _BASELINE_RESULTS),
        "frequent": past.frequent(existing, _RESULTS),
    }
    return replace(fix, results=results, cards=tuple(item["content"] for item in items[:HEADLINE_DEPTH]))
