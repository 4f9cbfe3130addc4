"""Sources out of a user's store, and into one."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

import msgspec

from codemem.embedding import Encoder
from codemem.errors import InvalidInput
from codemem.index.catalog import Catalog
from codemem.index.fields import VECTORS
from codemem.model.digests import digest
from codemem.model.entries import EpisodeRow, Primary, Request, Tombstone, Vote, episode_id
from codemem.model.episodes import MAX_VOTES
from codemem.model.fingerprints import LOST, original_of
from codemem.model.record_codec import tagged, untagged
from codemem.model.records import LAST_MILLISECOND, Copied, Erased, Record
from codemem.model.saved import Contents, SavedBatch, SavedEpisode, SavedSource
from codemem.plumbing.text import encodable
from codemem.sources.cleaning import cleaned, storable
from codemem.store.journal import Journal
from codemem.store.writing.copies import origins_first
from codemem.store.writing.deriving import derive
from codemem.store.writing.draft import Draft
from codemem.store.writing.sameness import is_same_history
from codemem.store.writing.sources import SourceDraft
from codemem.store.writing.tombstones import tombstone_for, tombstones_for_gaps

_ID = re.compile("[0-9a-f]{16}")


def contents_of(catalog: Catalog) -> Contents:
    keys = origins_first({source.key: catalog.origins(source.key) for source in catalog.sources()})
    return Contents(tuple(keys), tuple(catalog.requests()))


def saved(journal: Journal, key: str) -> SavedSource:
    draft = Draft(journal.catalog, journal.user_id)
    with journal.catalog.transaction():
        source = draft.open(key)  # In a store of format 1, this is what leaves out the forgotten.
        votes = [sum(journal.catalog.balances(row.ids).values()) for row in source.rows]
    return SavedSource(
        key,
        source.session_id,
        tuple(SavedBatch(received, tagged(some)) for received, some in source.batches(source.to_store(), 0)),
        tuple(
            SavedEpisode(row.episode, row.received, balance, row.model, row.vectors, row.id, row.aliases)
            for row, balance in zip(source.rows, votes, strict=True)
        ),
        tombstones=tuple(draft.tombstones_of(source)),
    )


def restore(
    journal: Journal, encoder: Encoder, sources: Sequence[SavedSource], requests: Sequence[Request]
) -> int:
    """Store the sources that are new or have grown, in one commit, and return how many those were."""
    catalog = journal.catalog
    while True:
        draft, count = Draft(catalog, journal.user_id), 0
        votes: list[Vote] = []
        for each in sources:
            count += _take_in(draft, each, votes)
        change = derive(draft, encoder).change
        served = tuple(request for request in cleaned(requests) if not catalog.request_body(request.key))
        primary = replace(change.primary, votes=tuple(votes), served=served)
        if (primary == Primary() and not change.derived) or journal.commit(replace(change, primary=primary)):
            return count


def _take_in(draft: Draft, saved: SavedSource, votes: list[Vote]) -> bool:
    """Whether it has more records than the stored source. What either has forgotten stays so."""
    timed = [(batch.received, _resolved(draft, each)) for batch in saved.batches for each in _records(batch)]
    records = [record for _, record in timed]
    if not all(0 <= at < len(records) for at, _ in saved.forgotten):
        raise InvalidInput("a forgotten episode lies outside its records")
    source = next(each for each in _namesakes(draft, saved.key) if is_same_history(each.records, records))
    first = len(source.records)
    if len(records) > first:
        source.session_id = encodable(saved.session_id) or source.session_id
        source.records += records[first:]
        source.received += [received for received, _ in timed[first:]]
    for each in saved.episodes:
        if each.episode.start >= first and (row := _row(draft, source, each)):
            source.rows.append(row)
            votes += [Vote(row.id, each.votes > 0)] * min(abs(each.votes), MAX_VOTES)
    gone = [at for at in source.said(0, len(records)) if isinstance(records[at], Erased)]
    if tombstones := _tombstones(saved) or tombstones_for_gaps(source.key, records):
        draft.erase(
            source, gone, [*tombstones, tombstone_for(source.key, [source.records[at] for at in gone])]
        )
    draft.settle(source, first, is_import=True)
    return len(records) > first


def _namesakes(draft: Draft, key: str) -> Iterator[SourceDraft]:
    """A different session of the same name is kept beside the stored one, under the next of these keys."""
    key = encodable(key)
    while True:
        yield draft.open(key)
        key = digest("import", key)


def _resolved(draft: Draft, record: Record) -> Record:
    if not isinstance(record, Copied):
        return record
    origins = _namesakes(draft, record.source)
    found: Record = LOST
    while (origin := next(origins)).records:
        held = original_of(
            record, origin.records[record.at] if 0 <= record.at < len(origin.records) else None
        )
        if not isinstance(held, Erased):
            return held
        found = found if held == LOST else held
    return found


def _row(draft: Draft, source: SourceDraft, saved: SavedEpisode) -> EpisodeRow | None:
    """None if its id is another episode's here."""
    episode = saved.episode
    _require_time(saved.received)
    if not 0 <= episode.start <= episode.end <= len(source.records):
        raise InvalidInput("an episode lies outside its records")
    names = (saved.id, episode_id(draft.user_id, source.key, episode.start))
    free = [name for name in names if _ID.fullmatch(name) and not draft.catalog.is_taken(name)]
    aliases = (
        each for each in saved.aliases if _ID.fullmatch(each.id) and not draft.catalog.is_taken(each.id)
    )
    vectors = saved.vectors if saved.model and len(saved.vectors) % VECTORS == 0 else b""
    model = encodable(saved.model) if vectors else ""
    return (
        EpisodeRow(free[0], cleaned(episode), vectors, model, saved.received, tuple(aliases))
        if free
        else None
    )


def _tombstones(saved: SavedSource) -> list[Tombstone]:
    try:
        tombstones = msgspec.convert(msgspec.to_builtins(cleaned(saved.tombstones)), list[Tombstone])
    except msgspec.ValidationError as error:
        raise InvalidInput(f"a tombstone is not valid: {error}") from None
    if not all(turn.fingerprints for tombstone in tombstones for turn in tombstone.turns):
        raise InvalidInput("a tombstone has a turn without fingerprints")
    return tombstones


def _records(batch: SavedBatch) -> list[Record]:
    _require_time(batch.received)
    try:
        records = untagged(batch.records)
    except (msgspec.ValidationError, KeyError, UnicodeError) as error:
        raise InvalidInput(f"a record is not valid: {error}") from None
    for record in records:
        _require_time(getattr(record, "time", 0) or 0)
    return storable(records)


def _require_time(time: int) -> None:
    if not 0 <= time < LAST_MILLISECOND:
        raise InvalidInput(f"{time} is not a time in Unix milliseconds")
