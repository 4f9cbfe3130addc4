"""How results relate: one fix seen twice, and a fix that a later one replaced."""

from collections.abc import Sequence
from dataclasses import replace

from codemem.index.joins import with_commit
from codemem.index.twins import are_alike, edits_of, may_be_twins
from codemem.model.episodes import Episode
from codemem.parsing.traces import error_signature
from codemem.search.hits import Hit


def merge_commits(hits: Sequence[Hit]) -> list[Hit]:
    """A commit gives way to the session that made its fix, which knows more, and lends it its rank."""
    sessions = [hit for hit in hits if not hit.kept.episode.is_commit]
    if len(sessions) in (0, len(hits)):
        return list(hits)
    edits = {hit.kept.id: edits_of(hit.kept.episode) for hit in hits}
    merged = {hit.kept.id: hit for hit in hits}
    for commit in (hit for hit in hits if hit.kept.episode.is_commit):
        twins = (
            merged[hit.kept.id] for hit in sessions if are_alike(edits[hit.kept.id], edits[commit.kept.id])
        )
        if session := next((twin for twin in twins if _accepts(twin, commit)), None):
            del merged[commit.kept.id]
            merged[session.kept.id] = _merged(session, commit)
    return list(merged.values())


def supersede(hits: Sequence[Hit]) -> list[Hit]:
    """A newer verified fix of the same failure at the same symbol goes before the older ones."""
    result = sorted(hits, key=lambda hit: (hit.kept.time, hit.kept.number))
    for later in range(len(result)):
        for earlier in range(later):
            old, new = result[earlier], result[later]
            if _replaces(new, old):
                if new.score <= old.score:
                    new = new.ahead_of(old, "supersedes")
                result[later] = replace(new, supersedes=(old.kept, *new.supersedes))
                result[earlier] = replace(
                    old if old.superseded_by else old.scaled("superseded"), superseded_by=(new.kept,)
                )
    return result


def _accepts(session: Hit, commit: Hit) -> bool:
    return not session.commit and may_be_twins(session.kept.episode, commit.kept.episode)


def _merged(session: Hit, commit: Hit) -> Hit:
    known = commit.kept.episode
    best = commit if known.reverted_by or commit.score > session.score else session
    kept = replace(with_commit(session.kept, commit.kept), votes=session.kept.votes or commit.kept.votes)
    return replace(
        best,
        kept=kept,
        commit=known.version.commit,
        standing=commit.standing,
        quote=session.quote or commit.quote,
        confidence=max(session.confidence, commit.confidence),
        passages=session.passages or commit.passages,
    )


def _replaces(new: Hit, old: Hit) -> bool:
    fresh, stale = new.kept.episode, old.kept.episode
    if fresh.verdict.outcome != "passed" or fresh.verdict.scratch_only or stale.verdict.outcome == "failed":
        return False
    # A fix for another line of history replaces nothing on the asker's.
    if new.standing.merged is False or new.signals.get("version", 0) < old.signals.get("version", 0):
        return False
    if new.kept.votes < min(0, old.kept.votes):
        return False
    same_place = any(anchor.symbol and anchor in stale.locations for anchor in fresh.locations)
    return same_place and _same_failure(fresh, stale) and edits_of(fresh) != edits_of(stale)


def _same_failure(one: Episode, other: Episode) -> bool:
    if one.title and one.title.casefold() == other.title.casefold():
        return True
    if not (one.symptom and other.symptom):
        return False
    if one.symptom.test and other.symptom.test:
        return one.symptom.test == other.symptom.test
    return " " in one.symptom.error and error_signature(one.symptom.error) == error_signature(
        other.symptom.error
    )
