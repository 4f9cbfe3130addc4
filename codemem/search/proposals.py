"""An attempt that failed at the very thing which the query proposes goes first."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from codemem.model.episodes import FileChange
from codemem.search.hits import Hit
from codemem.search.passages import share_in
from codemem.search.weights import WORTH_A_WARNING

_PROPOSED, _MARGIN = 0.5, 0.08  # Shares of the query.
_COMPARED, _MAX_CHARS = 8, 6_000


def warn(hits: Sequence[Hit]) -> list[Hit]:
    """`hits` come best first. The attempt must hold more of the query than any work that did not fail.

    So a query that only states the problem, which both share, still gets the fix first.
    """
    likely = [hit for hit in hits[:_COMPARED] if hit.confidence >= WORTH_A_WARNING]
    failed = max(likely, key=_share_of_failure, default=None)
    if failed is None or (share := _share_of_failure(failed)) < _PROPOSED:
        return list(hits)
    undoer = failed.kept.episode.reverted_by
    others = (hit for hit in likely if not (undoer and hit.kept.episode.version.commit == undoer))
    if share < max(map(_share_of_success, others)) + _MARGIN:
        return list(hits)
    first = replace(failed, is_warning=True)
    if failed is not hits[0]:
        first = first.ahead_of(hits[0], "warning")
    return [first, *(hit for hit in hits if hit is not failed)]


def _share_of_failure(hit: Hit) -> float:
    episode = hit.kept.episode
    attempts = [attempt.changes for attempt in episode.attempts]
    attempts += [episode.fix] if episode.verdict.outcome == "failed" else []
    return max((_share(hit, changes) for changes in attempts), default=0.0)


def _share_of_success(hit: Hit) -> float:
    episode = hit.kept.episode
    return _share(hit, episode.fix) if episode.fix and episode.verdict.outcome != "failed" else 0.0


def _share(hit: Hit, changes: Iterable[FileChange]) -> float:
    """Of the query, in the title, the places and the new lines."""
    parts = (f"{c.path} {h.symbols} {' '.join(h.added)}" for c in changes for h in c.hunks)
    return share_in(" ".join([hit.kept.episode.title, *parts])[:_MAX_CHARS], hit.terms)
