"""Records to episodes, one record at a time, so that it does not matter how a session is cut."""

import logging
from collections.abc import Iterable
from dataclasses import replace

from codemem.distill.commits import commit_episode
from codemem.distill.edits.workspace import Workspace
from codemem.distill.tasks.boundaries import Pieces
from codemem.distill.tasks.conversation import MAX_TASK_CHARS
from codemem.distill.tasks.open_task import Noted, OpenTask
from codemem.model.episodes import Episode, Version
from codemem.model.records import (
    Commit,
    Copied,
    Erased,
    Note,
    Record,
    Reverted,
    WorkContext,
    text_of,
    time_of,
)
from codemem.sources.reader import Reader

_log = logging.getLogger(__name__)


class Distiller:
    """Its state is pickled for later processes, so it holds only codemem's own classes, and no `hash()`."""

    def __init__(self) -> None:
        self.position = 0
        self._reader = Reader()
        self._pieces = Pieces(OpenTask(0, Workspace(), Version()))
        self._commit: Commit | None = None
        self._revert: Reverted | None = None
        self._setting = WorkContext()
        self._in_gap = False

    @property
    def open_start(self) -> int:
        """The episodes that start before this position will not change any more."""
        return self._pieces.task.start

    def extend(self, records: Iterable[Record]) -> list[Episode]:
        """Take in more records, and return the episodes that they began or changed."""
        episodes: list[Episode | None] = []
        for record in records:
            try:
                self._feed(record, episodes)
            except Exception as error:  # A parser's fault must not lose the record or the Add.
                _log.error("record %d was kept but not understood: %s", self.position, type(error).__name__)
            self._pieces.apply(
                Noted(text_of(record).strip()[:MAX_TASK_CHARS], time_of(record)), self.position
            )
            self.position += 1
        episodes.append(self._open_episode())
        return [episode for episode in episodes if episode]

    def _feed(self, record: Record, finished: list[Episode | None]) -> None:
        self._setting = record if isinstance(record, WorkContext) else self._setting
        if isinstance(record, Erased | Copied) or (self._in_gap and isinstance(record, WorkContext)):
            self._skip(finished)
            return
        self._in_gap = False
        if isinstance(record, Commit):
            self._commit = self._commit if self.position else record
        elif isinstance(record, Reverted):
            self._revert = record
        elif isinstance(record, Note):
            self._pieces.task.take_as_it_stands(record)
        elif self._commit is None:
            for event in self._reader.feed(record):
                finished += (self._episode(*piece) for piece in self._pieces.apply(event, self.position))

    def _skip(self, finished: list[Episode | None]) -> None:
        """What follows a forgotten stretch starts afresh, where it started before."""
        finished.append(self._open_episode())
        self._reader, self._in_gap = Reader(), True
        last = self._pieces.task
        self._pieces = Pieces(
            OpenTask(self.position + 1, Workspace(), last.version, last.origin.for_next_task())
        )
        for event in self._reader.feed(self._setting):
            self._pieces.apply(event, self.position)

    def _open_episode(self) -> Episode | None:
        return self._episode(self._pieces.task, self.position, with_pending=True)

    def _episode(self, task: OpenTask, end: int, with_pending: bool = False) -> Episode | None:
        if not task.first_text:
            return None
        try:
            if self._commit:
                return commit_episode(self._commit, self._revert, end)
            if with_pending and (pending := self._reader.pending()):
                task = task.fork()
                for event in pending:
                    task.apply(event, end - 1)
            episode = task.episode(end)
        except Exception as error:
            _log.error("an episode was kept as plain text: %s", type(error).__name__)
            episode = Episode(task.start, end, "", time=task.time)
        return episode if episode.task or episode.fix else replace(episode, task=task.first_text)


def distill(records: Iterable[Record]) -> list[Episode]:
    return Distiller().extend(records)
