"""A distiller's state at a source's end, kept in the index so that the next process need not replay it."""

import io
import logging
import pickle
import sys
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, is_dataclass
from enum import Enum

import zstandard

from codemem.distill.distiller import Distiller
from codemem.index.catalog import Catalog
from codemem.index.checkpoints import checkpoint_of, put_checkpoint
from codemem.model.entries import EpisodeRow
from codemem.model.episodes import Episode
from codemem.model.records import Record
from codemem.plumbing.installation import code_stamp

_WORTH_SAVING = 100  # Fewer records are replayed in a tenth of a second.
_PURE_PACKAGES = ("codemem.distill.", "codemem.model.", "codemem.parsing.")
_READER = ("awaited_runs", "blocks", "chat", "reader", "shell_edits", "terminal")
_PURE_MODULES = {__name__, *(f"codemem.sources.{name}" for name in _READER)}
# These are no data classes, but their constructors too only set fields.
_FOLDS = {"Attempts", "Chat", "Distiller", "Memo", "OpenTask", "Pieces", "Reader", "Workspace"}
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
        saved = _PlainData(io.BytesIO(zstandard.decompress(state))).load()
        if not isinstance(saved, Checkpoint) or saved.distiller.position != length:
            return Checkpoint()
        known = {each.start: each for each in (*(row.episode for row in rows), *saved.finished)}
        finished = [known[at] for at in sorted(known) if at < saved.distiller.open_start]
    except Exception as error:
        _log.warning("A checkpoint was passed over: %s", type(error).__name__)
        return Checkpoint()
    return Checkpoint(saved.distiller, finished)


class _PlainData(pickle.Unpickler):
    """A home may come from someone else, so its index may import nothing and call nothing that acts."""

    def find_class(self, module: str, name: str) -> type:
        is_pure = module in _PURE_MODULES or module.startswith(_PURE_PACKAGES)
        found = vars(sys.modules[module]).get(name) if is_pure and module in sys.modules else None
        if isinstance(found, type) and found.__module__ == module:
            is_data = is_dataclass(found) and not hasattr(found, "__post_init__")
            if is_data or issubclass(found, tuple | Enum) or name in _FOLDS:
                return found
        raise pickle.UnpicklingError(f"{module}.{name}")
