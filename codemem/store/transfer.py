"""A user's sources in a form that can leave one store and enter another."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import msgspec

from codemem.errors import InvalidInput
from codemem.index.applying import MAX_VOTES
from codemem.index.catalog import Catalog
from codemem.index.fields import VECTORS
from codemem.model.codec import tagged, untagged
from codemem.model.entries import EpisodeRow, Forgotten, Primary, Request, Vote, digest, episode_id
from codemem.model.episodes import Episode
from codemem.model.records import Record
from codemem.sources.cleaning import cleaned, encodable, storable
from codemem.sources.contract import LAST_MILLISECOND
from codemem.store.snapshots import Snapshot, is_same, snapshot_of
from codemem.store.user_store import UserStore


@dataclass(frozen=True, slots=True)
class SavedBatch:
    received: int
    records: list[tuple[str, Any]]


@dataclass(frozen=True, slots=True)
class SavedEpisode:
    episode: Episode
    received: int
    votes: int = 0
    model: str = ""
    vectors: bytes = b""


@dataclass(frozen=True, slots=True)
class SavedSource:
    """It holds no episode ids, which depend on the user. As with stored classes, no field may be renamed."""

    key: str
    session_id: str
    batches: tuple[SavedBatch, ...]
    episodes: tuple[SavedEpisode, ...] = ()
    forgotten: tuple[tuple[int, str], ...] = ()
    """Where each forgotten episode started, and the digest of its task."""


@dataclass(frozen=True, slots=True)
class Contents:
    """The keys of a user's sources, oldest first, and the requests that must not be served twice."""

    keys: tuple[str, ...] = ()
    requests: tuple[Request, ...] = ()


def contents_of(catalog: Catalog) -> Contents:
    keys = catalog.rows(
        "select key from sources order by (select min(number) from episodes where source = key), revision"
    )
    requests = catalog.rows("select key, body from requests")
    return Contents(tuple(key for (key,) in keys), tuple(Request(*row) for row in requests))


def saved(shelf: UserStore, key: str) -> SavedSource:
    snapshot, marks = snapshot_of(shelf.catalog, key), shelf.catalog.marks(key)
    votes = dict(
        shelf.catalog.rows(
            "select id, balance from episodes join votes on episode = id where source = ?", key
        )
    )
    starts = {episode_id(shelf.user_id, key, at): at for at in range(snapshot.source.length if marks else 0)}
    return SavedSource(
        key,
        snapshot.session_id,
        tuple(SavedBatch(received, tagged(records)) for received, records in snapshot.batches),
        tuple(
            SavedEpisode(memo.episode, memo.received, votes.get(memo.id, 0), memo.model, memo.vectors)
            for memo in snapshot.memos
        ),
        tuple((starts[mark.id], mark.task) for mark in marks if mark.id in starts),
    )


def restore(shelf: UserStore, sources: Sequence[SavedSource], requests: Sequence[Request], model: str) -> int:
    """Store the sources that are new or have grown, in one commit, and return how many those were."""
    while True:
        snapshots = [_snapshot(shelf, source, model) for source in sources]
        new = [(source, each) for source, each in zip(sources, snapshots, strict=True) if _is_longer(each)]
        primary = Primary(
            additions=tuple(addition for _, each in new for addition in each.additions()),
            votes=tuple(vote for source, each in new for vote in _votes(source, each, shelf.catalog)),
            forgotten=tuple(_new_marks(shelf, sources, snapshots)),
            served=tuple(
                request for request in cleaned(requests) if not shelf.catalog.request_body(request.key)
            ),
        )
        derived = tuple(each.distilled() for _, each in new)
        if primary == Primary() or shelf.commit(primary, derived, [each.source for each in snapshots]):
            return len(new)


def _snapshot(shelf: UserStore, source: SavedSource, model: str) -> Snapshot:
    batches = tuple((batch.received, _records(batch)) for batch in source.batches)
    records = [record for _, some in batches for record in some]
    if not all(0 <= at < len(records) for at, _ in source.forgotten):
        raise InvalidInput("a forgotten episode lies outside its records")
    key = encodable(source.key)
    while not all(map(is_same, shelf.catalog.records(key), records)):  # Another session of the same name.
        key = digest("import", key)
    memos = []
    for each in source.episodes:
        _require_sound(each, len(records))
        vectors = each.vectors if each.model == model and len(each.vectors) % VECTORS == 0 else b""
        name = episode_id(shelf.user_id, key, each.episode.start)
        memos.append(
            EpisodeRow(name, cleaned(each.episode), vectors, model if vectors else "", each.received)
        )
    stored = shelf.catalog.source(key)
    return Snapshot(stored, batches, tuple(memos), encodable(source.session_id))


def _is_longer(snapshot: Snapshot) -> bool:
    return sum(len(records) for _, records in snapshot.batches) > snapshot.source.length


def _records(batch: SavedBatch) -> list[Record]:
    _require_time(batch.received)
    try:
        return storable(untagged(batch.records))
    except (msgspec.ValidationError, KeyError, UnicodeError) as error:
        raise InvalidInput(f"a record is not valid: {error}") from None


def _require_sound(saved: SavedEpisode, length: int) -> None:
    """What a search takes for granted."""
    episode = saved.episode
    _require_time(saved.received)
    _require_time(episode.time or 0)
    changes = (*episode.fix, *(change for attempt in episode.attempts for change in attempt.changes))
    has_signs = all(line for change in changes for hunk in change.hunks for line in hunk.lines)
    if not (has_signs and 0 <= episode.start <= episode.end <= length):
        raise InvalidInput("an episode lies outside its records, or has an empty line in a diff")


def _require_time(time: int) -> None:
    if not 0 <= time < LAST_MILLISECOND:
        raise InvalidInput(f"{time} is not a time in Unix milliseconds")


def _votes(source: SavedSource, snapshot: Snapshot, catalog: Catalog) -> Iterator[Vote]:
    known = catalog.episode_ids(snapshot.source.key)
    for each, memo in zip(source.episodes, snapshot.memos, strict=True):
        if memo.id not in known:
            yield from [Vote(memo.id, each.votes > 0)] * min(abs(each.votes), MAX_VOTES)


def _new_marks(
    shelf: UserStore, sources: Sequence[SavedSource], snapshots: Sequence[Snapshot]
) -> Iterator[Forgotten]:
    for source, snapshot in zip(sources, snapshots, strict=True):
        key = snapshot.source.key
        marks = (
            Forgotten(episode_id(shelf.user_id, key, at), key, encodable(task))
            for at, task in source.forgotten
        )
        yield from sorted(set(marks) - set(shelf.catalog.marks(key)), key=lambda mark: mark.id)
