"""Taking episodes out of memory."""

from codemem.index.shelf import Shelf
from codemem.store.entries import Forgotten, Primary, task_key

_BATCH = 2_000


def forget(shelf: Shelf, condition: str, *values: object) -> int:
    """Mark the episodes that meet an SQL condition on the catalog, and return how many there were."""
    count = 0
    while found := shelf.catalog.kept(f"{condition} limit {_BATCH}", *values):
        marks = (Forgotten(kept.id, kept.source, task_key(kept.source, kept.episode)) for kept in found)
        shelf.commit(Primary(forgotten=tuple(marks)), (), ())
        count += len(found)
    return count
