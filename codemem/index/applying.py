"""What each entry of the log does to the index."""

from collections.abc import Iterable, Mapping, Sequence

import msgspec

from codemem.errors import StoreError
from codemem.index.catalog import Catalog
from codemem.index.checkpoints import drop_checkpoints
from codemem.index.clues import clues_of_tombstone
from codemem.index.facets import FACET_TABLES, put_facets
from codemem.index.fields import Terms, recut_from, terms_for
from codemem.index.postings import MAX_EPISODES, Packed, numbered
from codemem.model.codec import pack
from codemem.model.digests import digest
from codemem.model.entries import Addition, Derived, Entry, EpisodeRow, Tombstone, Vote
from codemem.model.episodes import MAX_VOTES


def apply_entries(catalog: Catalog, entries: Sequence[Entry], ready: Mapping[str, Terms]) -> None:
    """Entries that are applied already are passed over. `ready` has some episodes' terms, by id."""
    with catalog.transaction(write=True):
        for entry in entries:
            if entry.seq == catalog.mark().seq + 1:
                _apply(catalog, entry, ready)


def _apply(catalog: Catalog, entry: Entry, ready: Mapping[str, Terms]) -> None:
    primary = entry.primary
    for request in filter(None, (primary.request, *primary.served)):
        catalog.rows("insert or replace into requests values (?, ?)", request.key, request.body)
    for addition in primary.additions:
        _add_records(catalog, addition, entry)
    for vote in primary.votes:
        _count(catalog, vote, entry.seq)
    _apply_erasures(catalog, entry)
    drop_checkpoints(
        catalog, {each.source for each in primary.additions} | {each.source for each in entry.derived}
    )
    offsets = {addition.source: addition.offset for addition in reversed(primary.additions)}
    for derived in entry.derived:
        _put_source(catalog, derived, entry.seq)
        _put_episodes(catalog, derived, 0 if derived.complete else offsets.get(derived.source), entry, ready)
    if primary.is_renewal:
        catalog.note("renewed", entry.seq)
    catalog.rows("update mark set seq = ?, received = ?", entry.seq, entry.received)


def _apply_erasures(catalog: Catalog, entry: Entry) -> None:
    primary = entry.primary
    for hidden in primary.forgotten:
        catalog.rows(
            "insert or replace into forgotten values (?, ?, ?)", hidden.id, hidden.source, hidden.task
        )
        _remove(catalog, [hidden.id], entry.seq)
    for tombstone in primary.tombstones:
        _bury(catalog, tombstone)
    retired = [*primary.retired, *(hidden.id for hidden in primary.forgotten)]
    catalog.run_each("insert or ignore into retired values (?)", [(name,) for name in retired])
    erased = [*primary.erased, *(hidden.source for hidden in primary.forgotten)]
    catalog.run_each("insert or ignore into unpurged values (?)", [(key,) for key in erased])
    catalog.run_each("delete from unpurged where source = ?", [(key,) for key in primary.purged])
    if erased or primary.tombstones:
        catalog.note("erased", entry.seq)


def _bury(catalog: Catalog, tombstone: Tombstone) -> None:
    name = digest(msgspec.json.encode(tombstone).decode())
    insert = "insert or ignore into tombstones values (null, ?, ?, ?) returning number"
    for number in catalog.column(insert, tombstone.source, name, pack(tombstone)):
        rows = [(clue, number) for clue in clues_of_tombstone(tombstone)]
        catalog.run_each("insert into tombstone_clues values (?, ?)", rows)


def _count(catalog: Catalog, vote: Vote, seq: int) -> None:
    """The balance is bounded, so that a run of votes is soon outweighed by a change of mind."""
    catalog.rows(
        """insert into votes values (?1, ?2)
           on conflict do update set balance = max(-?3, min(?3, balance + ?2))""",
        *(vote.id, 1 if vote.helpful else -1, MAX_VOTES),
    )
    catalog.rows(
        """update episodes set revision = ?1
           where id = ?2 or number = (select number from aliases where alias = ?2)""",
        *(seq, vote.id),
    )


def _add_records(catalog: Catalog, addition: Addition, entry: Entry) -> None:
    key, offset, count = addition.source, addition.offset, addition.count
    catalog.rows("delete from records where source = ? and offset >= ?", key, offset)
    received = addition.received or entry.received
    catalog.rows("insert into records values (?, ?, ?, ?, ?)", key, offset, count, received, addition.records)
    catalog.rows(
        """insert into sources (key, session_id, length, revision) values (?1, ?2, ?3, ?4)
           on conflict do update set session_id = ?2, length = ?3, revision = ?4""",
        *(key, addition.session_id, offset + count, entry.seq),
    )


def _put_source(catalog: Catalog, derived: Derived, seq: int) -> None:
    key = derived.source
    if derived.complete:
        catalog.rows("update sources set derivation = ? where key = ?", derived.derivation, key)
        catalog.rows("delete from source_clues where source = ?", key)
        catalog.rows("delete from copies where source = ?", key)
        if derived.derivation:  # What format 1 hid has been erased by now.
            catalog.rows("delete from forgotten where source = ?", key)
    catalog.run_each("insert or ignore into source_clues values (?, ?)", [(c, key) for c in derived.clues])
    catalog.run_each("insert or ignore into copies values (?, ?)", [(key, o) for o in derived.origins])
    touched = [(seq, each) for each in (key, *derived.origins)]
    catalog.run_each("update sources set revision = ? where key = ?", touched)


def _put_episodes(
    catalog: Catalog, derived: Derived, unread: int | None, entry: Entry, ready: Mapping[str, Terms]
) -> None:
    """`unread` is the position from which the source's words are not indexed yet."""
    if derived.complete:
        stored = catalog.column("select id from episodes where source = ?", derived.source)
        _remove(catalog, set(stored) - {row.id for row in derived.memos}, entry.seq)
    recut = recut_from([row.episode for row in derived.memos], unread or 0)
    is_whole, unread = derived.complete or recut is not None, unread if recut is None else recut
    is_read = unread is None or all(row.id in ready for row in derived.memos)
    records = None if is_read else catalog.records(derived.source, unread or 0)
    for row in derived.memos:
        terms = ready.get(row.id) or terms_for(row.episode, records, unread or 0)
        number = _put_episode(catalog, row, terms.postings, derived.source, entry)
        if is_whole:
            catalog.rows("delete from mentions where number = ?", number)
        if terms.mentions is not None:
            mentions = (number, entry.seq, terms.mentions, is_whole)
            catalog.rows("insert into mentions values (?, ?, ?, ?)", *mentions)


def _put_episode(catalog: Catalog, row: EpisodeRow, postings: Packed, source: str, entry: Entry) -> int:
    """An episode keeps its number, so that deriving it again takes no more room."""
    [(number, received)] = catalog.rows(
        """insert into episodes (id, source, received) values (?1, ?2, coalesce(?3, ?4))
           on conflict do update set source = ?2, received = coalesce(?3, received)
           returning number, received""",
        *(row.id, source, row.received or None, entry.received),
    )
    if number >= MAX_EPISODES:
        raise StoreError(f"one user's index holds at most {MAX_EPISODES:,} episodes")
    episode = row.episode
    catalog.rows(
        """update episodes set revision = ?, outcome = ?, is_commit = ?, model = ?, vectors = ?, body = ?,
           postings = ? where number = ?""",
        *(entry.seq, episode.verdict.outcome, episode.is_commit, row.model, row.vectors, pack(episode)),
        *(numbered(postings, number).tobytes(), number),
    )
    catalog.rows("delete from aliases where number = ? or alias = ?", number, row.id)
    catalog.run_each(
        "insert or replace into aliases values (?, ?, ?)", [(a.id, number, a.at) for a in row.aliases]
    )
    put_facets(catalog, number, episode, episode.time or received, catalog.source(source).session_id)
    return int(number)


def _remove(catalog: Catalog, episode_ids: Iterable[str], seq: int) -> None:
    for episode_id in episode_ids:
        for table in ("mentions", "aliases", *FACET_TABLES):
            catalog.rows(
                f"delete from {table} where number = (select number from episodes where id = ?)",
                episode_id,
            )
        catalog.rows(
            """update episodes set revision = ?, id = null, source = null, model = null, vectors = null,
               body = null, postings = null where id = ?""",
            *(seq, episode_id),
        )
