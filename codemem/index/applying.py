"""What each entry of the log does to the index."""

from collections.abc import Mapping, Sequence

from codemem.errors import StoreError
from codemem.index.catalog import Catalog
from codemem.index.fields import Terms, places_of, terms_for
from codemem.index.postings import MAX_EPISODES, Packed, numbered
from codemem.model.codec import pack
from codemem.model.entries import Addition, Distilled, Entry, EpisodeRow, Vote

MAX_VOTES = 3


def apply_entries(catalog: Catalog, entries: Sequence[Entry], ready: Mapping[str, Terms]) -> None:
    """Entries that are applied already are passed over. `ready` has some episodes' terms, by id."""
    with catalog.transaction(write=True):
        for entry in entries:
            if entry.seq == catalog.mark().seq + 1:
                _apply(catalog, entry, ready)


def _apply(catalog: Catalog, entry: Entry, ready: Mapping[str, Terms]) -> None:
    for request in filter(None, (entry.primary.request, *entry.primary.served)):
        catalog.rows("insert or replace into requests values (?, ?)", request.key, request.body)
    for addition in entry.primary.additions:
        _add_records(catalog, addition, entry)
    for vote in entry.primary.votes:
        _count(catalog, vote, entry.seq)
    for mark in entry.primary.forgotten:
        catalog.rows("insert or replace into forgotten values (?, ?, ?)", mark.id, mark.source, mark.task)
        catalog.rows("update sources set revision = ? where key = ?", entry.seq, mark.source)
        catalog.rows("insert or ignore into unpurged values (?)", mark.source)
        _remove(catalog, [mark.id], entry.seq)
    for key in entry.primary.purged:
        catalog.rows("delete from unpurged where source = ?", key)
    offsets = {addition.source: addition.offset for addition in entry.primary.additions}
    for distilled in entry.derived:
        unread = 0 if distilled.complete else offsets.get(distilled.source)
        _put_episodes(catalog, distilled, unread, entry, ready)
    catalog.rows("update mark set seq = ?, received = ?", entry.seq, entry.received)


def _count(catalog: Catalog, vote: Vote, seq: int) -> None:
    """The balance is bounded, so that a run of votes is soon outweighed by a change of mind."""
    catalog.rows(
        """insert into votes values (?1, ?2)
           on conflict do update set balance = max(-?3, min(?3, balance + ?2))""",
        *(vote.id, 1 if vote.helpful else -1, MAX_VOTES),
    )
    catalog.rows("update episodes set revision = ? where id = ?", seq, vote.id)


def _add_records(catalog: Catalog, addition: Addition, entry: Entry) -> None:
    key, offset, count = addition.source, addition.offset, addition.count
    catalog.rows("delete from records where source = ? and offset >= ?", key, offset)
    received = addition.received or entry.received
    catalog.rows("insert into records values (?, ?, ?, ?, ?)", key, offset, count, received, addition.records)
    catalog.rows("insert or ignore into unpurged select source from forgotten where source = ? limit 1", key)
    catalog.rows(
        "insert or replace into sources values (?, ?, ?, ?)",
        key,
        addition.session_id,
        offset + count,
        entry.seq,
    )


def _put_episodes(
    catalog: Catalog, distilled: Distilled, unread: int | None, entry: Entry, ready: Mapping[str, Terms]
) -> None:
    """`unread` is the position from which the source's words are not indexed yet."""
    catalog.rows("update sources set revision = ? where key = ?", entry.seq, distilled.source)
    received: dict[str, int] = {}
    if distilled.complete:
        received = dict(catalog.rows("select id, received from episodes where source = ?", distilled.source))
        _remove(catalog, list(received), entry.seq)
    is_read = unread is None or all(memo.id in ready for memo in distilled.memos)
    records = None if is_read else catalog.records(distilled.source, unread or 0)
    for memo in distilled.memos:
        if catalog.is_forgotten(distilled.source, memo.id, memo.episode):
            continue
        terms = ready.get(memo.id) or terms_for(memo.episode, records, unread or 0)
        time = memo.received or received.get(memo.id, entry.received)
        number = _put_episode(catalog, memo, terms.postings, distilled.source, entry.seq, time)
        if terms.mentions is not None:
            catalog.rows("insert into mentions values (?, ?, ?)", number, entry.seq, terms.mentions)


def _put_episode(
    catalog: Catalog, memo: EpisodeRow, postings: Packed, source: str, seq: int, received: int
) -> int:
    catalog.rows(
        "insert or ignore into episodes (id, source, received) values (?, ?, ?)",
        memo.id,
        source,
        received,
    )
    number: int = catalog.rows("select number from episodes where id = ?", memo.id)[0][0]
    if number >= MAX_EPISODES:
        raise StoreError(f"one user's index holds at most {MAX_EPISODES:,} episodes")
    catalog.rows(
        """update episodes set revision = ?, model = ?, vectors = ?, body = ?, postings = ?
           where number = ?""",
        *(
            seq,
            memo.model,
            memo.vectors,
            pack(memo.episode),
            numbered(postings, number).tobytes(),
            number,
        ),
    )
    catalog.rows(
        "update episodes set outcome = ?, is_commit = ? where number = ?",
        *(memo.episode.verdict.outcome, memo.episode.is_commit, number),
    )
    catalog.rows("delete from places where number = ?", number)
    rows = [(number, memo.episode.time or received, *place) for place in places_of(memo.episode)]
    catalog.run_each("insert into places values (?, ?, ?, ?, ?, ?)", rows)
    return number


def _remove(catalog: Catalog, episode_ids: Sequence[str], seq: int) -> None:
    for episode_id in episode_ids:
        for table in ("mentions", "places"):
            catalog.rows(
                f"delete from {table} where number = (select number from episodes where id = ?)",
                episode_id,
            )
        catalog.rows(
            """update episodes set revision = ?, id = null, source = null, model = null, vectors = null,
               body = null, postings = null where id = ?""",
            *(seq, episode_id),
        )
