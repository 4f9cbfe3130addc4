"""A distiller's state at a source's end, kept in the index so that the next process need not replay it."""

import io
import logging
import pickle
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

import zstandard

from codemem.distill.distiller import Distiller
from codemem.index.catalog import Catalog
from codemem.index.checkpoints import checkpoint_of, put_checkpoint
from codemem.model.entries import EpisodeRow
from codemem.model.episodes import Episode
from codemem.model.records import Record
from codemem.plumbing.installation import code_stamp

_WORTH_SAVING = 100  # Fewer records are replayed in a tenth of a second.
_OWN_MODULES = ("codemem.distill.", "codemem.model.", "codemem.parsing.", "codemem.sources.", __name__)
_log = logging.getLogger(__name__)


@dataclass(slots=True)
class Checkpoint:
    distiller: Distiller = field(default_factory=Distiller)
    finished: list[Episode] = field(default_factory=list)
    """The episodes before the open one. When saved, it has only those that the source's rows do not."""

    def episodes(self, records: Sequence[Record]) -> list[Episode]:
        """All of a source's, given all its records. It takes in those that are new to it."""
        episodes = [*self.finished, *self.distiller.extend(records[self.distiller.position :])]
        self.finished = [each for each in episodes if each.start < self.distiller.open_start]
        return episodes

    def without(self, rows: Iterable[EpisodeRow]) -> "Checkpoint":
        shown = {row.episode.start: row.episode for row in rows}
        return Checkpoint(self.distiller, [each for each in self.finished if each != shown.get(each.start)])


def save(catalog: Catalog, source: str, revision: int, checkpoint: Checkpoint) -> None:
    if checkpoint.distiller.position < _WORTH_SAVING:
        return
    try:
        state = zstandard.ZstdCompressor(1, write_checksum=True).compress(pickle.dumps(checkpoint, 5))
        put_checkpoint(catalog, source, revision, code_stamp(), state)
    except Exception as error:  # The write itself is done.
        _log.warning("A checkpoint was not saved: %s", type(error).__name__)


def restored(catalog: Catalog, source: str, length: int, rows: Iterable[EpisodeRow]) -> Checkpoint:
    """At the end of the source's `length` records; or, in any doubt, at its start."""
    if length < _WORTH_SAVING or not (state := checkpoint_of(catalog, source, code_stamp())):
        return Checkpoint()
    try:
        saved = _OwnClasses(io.BytesIO(zstandard.decompress(state))).load()
    except Exception as error:
        _log.warning("A checkpoint was passed over: %s", type(error).__name__)
        return Checkpoint()
    if not isinstance(saved, Checkpoint) or saved.distiller.position != length:
        return Checkpoint()
    known = {each.start: each for each in (*(row.episode for row in rows), *saved.finished)}
    return Checkpoint(saved.distiller, [known[at] for at in sorted(known) if at < saved.distiller.open_start])


class _OwnClasses(pickle.Unpickler):
    """A home may come from someone else, so its index may name no function, and no class of a library."""

    def find_class(self, module: str, name: str) -> type:
        is_own = module.startswith(_OWN_MODULES) and name.isidentifier()
        found = super().find_class(module, name) if is_own else None
        if not isinstance(found, type) or found.__module__ != module:
            raise pickle.UnpicklingError(f"{module}.{name}")
        return found
