"""Deriving episodes again: after an upgrade, on request, and for vectors that could not be made in time.

Each batch is a commit of its own, so searches go on meanwhile, and after a kill the rest is still due.
"""

from collections.abc import Callable, Iterable
from dataclasses import replace

from codemem.distill import DERIVATION
from codemem.embedding import Encoder
from codemem.model.entries import Derived
from codemem.sources.cleaning import storable
from codemem.store.change import Change
from codemem.store.journal import Journal
from codemem.store.writing.deriving import derive
from codemem.store.writing.draft import Draft
from codemem.store.writing.vectors import with_all_vectors

_SOURCES_A_BATCH, _RECORDS_A_BATCH = 64, 4_000


def upgrade(journal: Journal, encoder: Encoder) -> None:
    """Turn format 1's marks into tombstones. Until then, a copy of what they hid would not be known."""
    while keys := journal.catalog.sources_with_hidden():
        _renew_some(journal, encoder, keys)


def renew(journal: Journal, encoder: Encoder, is_stopped: Callable[[], bool]) -> None:
    while not is_stopped() and (keys := journal.catalog.outdated(DERIVATION, _SOURCES_A_BATCH)):
        _renew_some(journal, encoder, keys)


def rebuild(journal: Journal, encoder: Encoder) -> None:
    """Redact, distill and embed every source anew."""
    keys = [source.key for source in journal.catalog.sources()]
    while keys:
        del keys[: _renew_some(journal, encoder, keys, is_afresh=True)]


def fill_vectors(journal: Journal, encoder: Encoder) -> bool:
    """Embed the episodes that were stored while the model was down. False if it still is."""
    catalog = journal.catalog
    while encoder.name != "none":
        with catalog.transaction():
            bare = catalog.without_vectors(_SOURCES_A_BATCH)
            sources = [catalog.source(each.source) for each in bare]
            derived = [Derived(each.source, (catalog.row(each.id),)) for each in bare]
        embedded = with_all_vectors(derived, encoder)
        if not embedded or not embedded[0].memos[0].vectors:
            return not embedded
        journal.commit(Change(derived=embedded, read=sources))
    return True


def _renew_some(journal: Journal, encoder: Encoder, keys: Iterable[str], is_afresh: bool = False) -> int:
    """Returns how many of the first keys were done: none, if another writer came between."""
    draft, done, size = Draft(journal.catalog, journal.user_id), [], 0
    for key in keys:
        draft.catch_up(source := draft.open(key))
        done.append(key)
        if len(done) >= _SOURCES_A_BATCH or (size := size + len(source.records)) >= _RECORDS_A_BATCH:
            break
    for source in draft.sources.values() if is_afresh else ():
        source.records, before = storable(source.records), source.records
        source.has_lost_text |= source.records != before
    change = derive(draft, encoder, done if is_afresh else ()).change
    return (
        len(done) if journal.commit(replace(change, primary=replace(change.primary, is_renewal=True))) else 0
    )
