"""Votes and forgetting. Both act on the result that was shown: a session's fix and its commit are one."""

from collections.abc import Callable, Iterator, Sequence

from codemem.embedding import Encoder
from codemem.index.catalog import Catalog
from codemem.index.twins import twins_of
from codemem.model.entries import Primary, Vote
from codemem.model.episodes import MAX_VOTES, StoredEpisode
from codemem.store.change import Change
from codemem.store.journal import Journal
from codemem.store.writing.deriving import derive
from codemem.store.writing.draft import Draft

_SOURCES_AN_ENTRY = 64


def vote(journal: Journal, stored: StoredEpisode, helpful: bool) -> None:
    episodes = [stored, *twins_of(journal.catalog, stored.episode)]
    votes = tuple(filter(None, (_vote_for(journal.catalog, each, helpful) for each in episodes)))
    journal.commit(Change(Primary(votes=votes)))


def forget_episodes(
    journal: Journal, encoder: Encoder, find: Callable[[], Sequence[StoredEpisode]], is_for_good: bool = True
) -> int:
    """Forget what `find` returns, until that is nothing. Returns the number of episodes that went."""
    count = 0
    while found := find():
        draft = Draft(journal.catalog, journal.user_id)
        gone = {name for each in found for name in _forget(draft, each.source, each.id, is_for_good)}
        count += len(gone) if _commit(journal, draft, encoder) else 0
    return count


def forget_sources(journal: Journal, encoder: Encoder, keys: Sequence[str]) -> int:
    """What a source copied stays with the one that it came from."""
    count, keys = 0, list(keys)
    while keys:
        draft = Draft(journal.catalog, journal.user_id)
        gone: set[str] = set()
        for source in map(draft.open, keys[:_SOURCES_AN_ENTRY]):
            for row in source.rows:
                gone.update(_forget(draft, source.key, row.id, is_for_good=True, with_copies=False))
            # Work that a later session took up is no episode here, but its first records are.
            if rest := [at for at in source.said() if at not in source.copies]:
                draft.forget(source, rest, None, is_for_good=True)
        if _commit(journal, draft, encoder):
            count += len(gone)
            del keys[:_SOURCES_AN_ENTRY]
    return count


def _forget(draft: Draft, key: str, name: str, is_for_good: bool, with_copies: bool = True) -> Iterator[str]:
    """Yields the ids of the episode and of its twins."""
    source = draft.open(key)
    for episode in (row.episode for row in source.rows if row.id == name):
        said = [
            at for at in source.said(episode.start, episode.end) if with_copies or at not in source.copies
        ]
        draft.forget(source, said, episode, is_for_good)
        yield name
        for twin in twins_of(draft.catalog, episode) if is_for_good and not episode.is_commit else ():
            yield from _forget(draft, twin.source, twin.id, is_for_good)


def _commit(journal: Journal, draft: Draft, encoder: Encoder) -> bool:
    change = derive(draft, encoder).change
    return not change.derived or bool(journal.commit(change))


def _vote_for(catalog: Catalog, stored: StoredEpisode, helpful: bool) -> Vote | None:
    """An episode's balance is the sum over its ids, and each id's is bounded: take the one with most room."""
    sign, ids = 1 if helpful else -1, catalog.row(stored.id).ids
    balances = catalog.balances(ids)
    if sign * stored.votes >= MAX_VOTES:
        return None
    return Vote(min(ids, key=lambda name: sign * balances.get(name, 0)), helpful)
