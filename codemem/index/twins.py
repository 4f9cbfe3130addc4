"""A session and the commit that holds the same fix."""

from collections.abc import Collection, Set

from codemem.index.catalog import Catalog
from codemem.model.episodes import Episode, StoredEpisode
from codemem.parsing.words import squeezed

_SAME_EDITS = 0.8

Edits = frozenset[tuple[str, str, str]]


def edits_of(episode: Episode) -> Edits:
    """The lines that the fix added to and removed from its locations, white space aside."""
    places = set(episode.paths)
    return frozenset(
        (change.path, line[0], squeezed(line))
        for change in episode.fix
        if change.path in places
        for hunk in change.hunks
        for line in hunk.lines
        if line[:1] in "+-" and line[1:].strip()
    )


def are_alike(one: Set[object], other: Collection[object]) -> bool:
    return bool(one) and sum(edit in one for edit in other) >= _SAME_EDITS * max(len(one), len(other))


def may_be_twins(session: Episode, commit: Episode) -> bool:
    """A commit that stands is not the failed attempt that happens to resemble it."""
    return session.verdict.outcome != "failed" or bool(commit.reverted_by)


def twins_of(catalog: Catalog, episode: Episode) -> list[StoredEpisode]:
    """The commits that hold a session's fix, or the sessions that made a commit's.

    A commit from before the session has the same lines by chance. It counts only if there is no other, as
    a search would then show the two as one.
    """
    edits = edits_of(episode)
    found = catalog.changing({path for path, _, _ in edits}, is_commit=not episode.is_commit)
    alike = [other for other in found if are_alike(edits, edits_of(other.episode))]
    pairs = {
        other.id: (other.episode, episode) if episode.is_commit else (episode, other.episode)
        for other in alike
    }
    twins = sorted((other for other in alike if may_be_twins(*pairs[other.id])), key=lambda other: other.time)
    return [other for other in twins if _are_in_order(*pairs[other.id])] or twins[-1:]


def _are_in_order(session: Episode, commit: Episode) -> bool:
    return session.time is not None and commit.time is not None and session.time <= commit.time
