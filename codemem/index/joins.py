"""What an episode gains from another: a commit from the session that made it, and the other way round.

Nothing of it is stored. So the order of ingest does not matter, and what is forgotten is gone from both.
"""

from collections.abc import Iterable
from dataclasses import replace

from codemem.index.catalog import Catalog
from codemem.index.twins import Edits, edits_of, may_be_twins
from codemem.model.episodes import Episode, Failure, StoredEpisode

COMMITTED_WITHIN = 30 * 86_400_000
_NEAREST = 24
CLOCK_SLACK = 1_000  # Git counts in seconds.
# With less, the cause or the title would be that of other work in the same session or commit.
_OF_THE_SESSION, _OF_THE_COMMIT, _OF_A_NAMED_COMMIT = 0.5, 0.5, 0.25
_WEAK_TITLES = ("summary", "none")
_TITLE_WORDS = 3
_TO_BE_SQUASHED = ("fixup! ", "squash! ", "amend! ")


def joined(catalog: Catalog, episodes: Iterable[StoredEpisode]) -> list[StoredEpisode]:
    with catalog.transaction():
        return list(map(_Joiner(catalog).joined, episodes))


class _Joiner:
    """The results of one search have many neighbours in common, and each is decoded once."""

    def __init__(self, catalog: Catalog) -> None:
        self._catalog = catalog
        self._read: dict[int, StoredEpisode] = {}
        self._edits: dict[int, Edits] = {}

    def joined(self, stored: StoredEpisode) -> StoredEpisode:
        partner = self._partner(stored)
        if stored.episode.is_commit:
            stored = self._with_reason(stored)
            return _with_session(stored, partner) if partner else stored
        return with_commit(stored, self._with_reason(partner)) if partner else stored

    def _partner(self, stored: StoredEpisode) -> StoredEpisode | None:
        episode = stored.episode
        paths = set(episode.paths)
        if not paths:
            return None
        numbers = self._catalog.changing_near(
            paths, not episode.is_commit, stored.time, COMMITTED_WITHIN, _NEAREST
        )
        numbers += [number for name in episode.commits for number in self._catalog.commits_named(name)]
        if unread := set(numbers) - self._read.keys():
            self._read |= {each.number: each for each in self._catalog.numbered(unread)}
        fits = [
            (fit, other.id, other.number)
            for other in map(self._read.__getitem__, numbers)
            if (fit := self._fit(other, stored) if episode.is_commit else self._fit(stored, other))
        ]
        return self._read[max(fits)[-1]] if fits else None

    def _fit(self, session: StoredEpisode, commit: StoredEpisode) -> tuple[bool, int, int] | None:
        """None unless the commit is of the session's work. The higher, the better it fits."""
        is_named = commit.episode.version.commit.startswith(session.episode.commits)
        if not (is_named or _may_have_made(session.episode, commit.episode)):
            return None
        made, held = self._edits_of(session), self._edits_of(commit)
        shared = len(made & held)
        of_the_commit = _OF_A_NAMED_COMMIT if is_named else _OF_THE_COMMIT
        if shared < _OF_THE_SESSION * len(made) or shared <= of_the_commit * len(held):
            return None
        return is_named, shared, -abs(commit.time - session.time)

    def _edits_of(self, stored: StoredEpisode) -> Edits:
        if stored.number not in self._edits:
            self._edits[stored.number] = edits_of(stored.episode)
        return self._edits[stored.number]

    def _with_reason(self, commit: StoredEpisode) -> StoredEpisode:
        """A revert that was told by its diff is a memory of its own, and its message is only there."""
        episode = commit.episode
        if not episode.reverted_by or episode.verdict.failure:
            return commit
        from codemem.parsing.commit_messages import revert_reason

        for revert in self._catalog.of_session(episode.reverted_by):
            if reason := revert_reason(revert.episode.task):
                episode = replace(episode, verdict=replace(episode.verdict, failure=Failure(reason)))
        return replace(commit, episode=episode)


def _may_have_made(session: Episode, commit: Episode) -> bool:
    is_too_late = session.time and commit.time and session.time > commit.time + CLOCK_SLACK
    return not is_too_late and may_be_twins(session, commit)


def _with_session(commit: StoredEpisode, session: StoredEpisode) -> StoredEpisode:
    """All that a commit gains from its session, less positions in it, which would mean nothing here."""
    episode, known = commit.episode, session.episode
    decisions = tuple(replace(each, at=None) for each in known.decisions if each.is_firm)
    notes = tuple(replace(each, at=None) for each in known.agent_notes)
    episode = replace(episode, cause=episode.cause or known.cause, decisions=decisions, agent_notes=notes)
    return replace(commit, episode=episode, made_in=session.id)


def with_commit(session: StoredEpisode, commit: StoredEpisode) -> StoredEpisode:
    """All that a session gains from its commit."""
    episode, known = session.episode, commit.episode
    episode = replace(episode, cause=episode.cause or known.cause)
    if episode.titled_by in _WEAK_TITLES and _says_what(known.title):
        request = episode.task.partition("\n")[2] if episode.titled_by == "summary" else episode.task
        episode = replace(episode, task=f"{known.title}\n{request}".rstrip(), titled_by="commit")
    if known.reverted_by:  # The revert outweighs the session's passing tests.
        episode = replace(episode, verdict=replace(known.verdict, at=None), reverted_by=known.reverted_by)
    return replace(session, episode=episode, committed_as=known.version.commit)


def _says_what(title: str) -> bool:
    """Some scripts have no spaces to count the words by."""
    is_long_enough = len(title.split()) >= _TITLE_WORDS or not title.isascii()
    return is_long_enough and not title.startswith(_TO_BE_SQUASHED)
