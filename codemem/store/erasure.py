"""Forgetting episodes, and taking what is forgotten off the disk.

Other writers go on during a purge. It appends each affected source anew with gaps for what is forgotten,
then empties that source's older rows, and then drops the table's old versions. Only its last entry says
that the sources are clean, so a purge that is interrupted is done again.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import islice

from codemem.index.catalog import Source
from codemem.model.entries import Entry, Forgotten, Primary, task_key
from codemem.store.snapshots import snapshot_of
from codemem.store.user_store import UserStore

_MARKS_AN_ENTRY = 2_000
_SOURCES_AN_ENTRY = 32
_ROWS_AN_UPDATE = 64


def forget(shelf: UserStore, condition: str, *values: object, for_good: bool = True) -> int:
    """Mark the episodes that meet an SQL condition on the catalog, and return how many there were.

    `for_good` also hides the same task if it is added to the same session again.
    """
    count = 0
    while found := shelf.catalog.kept(f"{condition} limit {_MARKS_AN_ENTRY}", *values):
        marks = (
            Forgotten(kept.id, kept.source, task_key(kept.source, kept.episode) if for_good else "")
            for kept in found
        )
        shelf.commit(Primary(forgotten=tuple(marks)), (), ())
        count += len(found)
    return count


def erase(shelf: UserStore) -> list[Source]:
    """Take what is forgotten out of the table's latest version. Returns the sources as they were left."""
    keys, rewritten = shelf.catalog.unpurged(), {}
    while keys:
        snapshots = [snapshot_of(shelf.catalog, key) for key in keys[:_SOURCES_AN_ENTRY]]
        primary = Primary(additions=tuple(addition for each in snapshots for addition in each.additions()))
        derived = tuple(each.distilled() for each in snapshots)
        if seq := shelf.commit(primary, derived, [each.source for each in snapshots]):
            for each in snapshots:
                rewritten[each.source.key] = replace(each.source, session_id=each.session_id, revision=seq)
            del keys[:_SOURCES_AN_ENTRY]
    if rewritten:
        with shelf.tidying():
            stale = _without_older(shelf.log.entries(1), rewritten)
            while entries := list(islice(stale, _ROWS_AN_UPDATE)):
                shelf.replace(entries)
            shelf.log.merge_fragments()
    return list(rewritten.values())


def finish(shelf: UserStore, erased: Sequence[Source]) -> bool:
    """Drop the old versions, and the index's free pages. False if one of the sources has changed since."""
    with shelf.tidying():
        shelf.log.merge_fragments()
        shelf.drop_old_versions()
    shelf.scrub_index()
    same = [each for each in erased if shelf.catalog.source(each.key) == each]
    if same and not shelf.commit(Primary(purged=tuple(each.key for each in same)), (), same):
        return False
    return len(same) == len(erased)


def _without_older(entries: Iterator[Entry], rewritten: Mapping[str, Source]) -> Iterator[Entry]:
    """The entries that change when they lose what a later rewrite has replaced."""
    for entry in entries:

        def stays(source: str, seq: int = entry.seq) -> bool:
            return source not in rewritten or rewritten[source].revision <= seq

        additions = tuple(addition for addition in entry.primary.additions if stays(addition.source))
        derived = tuple(distilled for distilled in entry.derived if stays(distilled.source))
        if len(additions) + len(derived) < len(entry.primary.additions) + len(entry.derived):
            yield replace(entry, primary=replace(entry.primary, additions=additions), derived=derived)
