"""What makes a good match less useful: failed, empty, bulky, stale or repeated work."""

from collections.abc import Iterator, Sequence

from codemem.index.twins import edits_of
from codemem.parsing.paths import role
from codemem.search.amendments import amend
from codemem.search.hits import Hit, in_order
from codemem.search.lineage import merge_commits, supersede
from codemem.search.proposals import warn
from codemem.search.weights import FACTORS

_QUOTED_TERMS = 3
_BULK_FILES, _BULK_LINES = 20, 1_500


def final_order(hits: Sequence[Hit]) -> list[Hit]:
    weighed, seen = [], set()
    merged = merge_commits(in_order(hit.scaled(*kinds_of_noise(hit)) for hit in hits))
    # Votes count after the merge, since they were cast on the one result that a session and its commit make.
    for hit in in_order(map(_with_votes, merged)):
        episode = hit.kept.episode
        essence = (edits_of(episode) or (episode.task, episode.answer), episode.verdict.outcome == "failed")
        weighed.append(hit.scaled("duplicate") if essence in seen else hit)
        seen.add(essence)
    return warn(in_order(amend(in_order(supersede(list(_varied(weighed)))))))


def is_beside_the_code(hit: Hit) -> bool:
    """A change to docs, tests or settings alone, which the query neither quotes nor names a file of."""
    episode = hit.kept.episode
    is_quoted = hit.signals.get("verbatim") and hit.signals["terms"] >= _QUOTED_TERMS
    if not (episode.is_commit or episode.fix) or hit.signals.get("path") or is_quoted:
        return False
    return all(role(anchor.path) != "source" for anchor in episode.locations)


def _varied(hits: Sequence[Hit]) -> Iterator[Hit]:
    """A busy file has many commits that match alike, and they would crowd out every other place."""
    seen: set[str] = set()
    for hit in hits:
        episode = hit.kept.episode
        files = set(episode.paths) if episode.is_commit else set()
        yield hit.scaled("same_files") if files and files <= seen else hit
        seen |= files


def _with_votes(hit: Hit) -> Hit:
    votes = hit.kept.votes
    return hit.scaled(*["helpful" if votes > 0 else "misleading"] * abs(votes))


def _changed_only_docs(hit: Hit) -> bool:
    """A session that only changed docs or generated files. A changelog repeats the words of the fixes."""
    episode = hit.kept.episode
    if episode.is_commit or not episode.fix or hit.signals.get("path"):
        return False
    is_decided = any(each.is_firm for each in episode.decisions)
    return not is_decided and all(role(change.path) in ("doc", "generated") for change in episode.fix)


def kinds_of_noise(hit: Hit) -> Iterator[str]:
    episode = hit.kept.episode
    if episode.verdict.outcome != "passed":
        yield episode.verdict.outcome
    if not episode.fix and episode.symptom and episode.verdict.outcome != "passed":
        yield "no_change"
    elif episode.is_idle or _changed_only_docs(hit):
        yield "no_work"
    lines = sum(
        len(hunk.lines) for change in episode.fix if role(change.path) != "test" for hunk in change.hunks
    )
    if len(episode.fix) > _BULK_FILES or lines > _BULK_LINES:
        yield "bulk"
    if hit.standing.freshness in FACTORS and not hit.standing.is_missing:
        yield hit.standing.freshness
    if hit.standing.merged is False:
        yield "unmerged"
