"""Records to episodes, one record at a time, so that it does not matter how a session is cut."""

import logging
from collections.abc import Iterable
from dataclasses import replace

from codemem.distill.commits import commit_episode
from codemem.distill.edits.workspace import Workspace
from codemem.distill.tasks.open_task import MAX_TASK_CHARS, OpenTask
from codemem.model.episodes import Episode, Version
from codemem.model.events import Event
from codemem.model.records import (
    Commit,
    Copied,
    Erased,
    Note,
    Prompt,
    Record,
    Reverted,
    WorkContext,
    text_of,
    time_of,
)
from codemem.sources.reader import Reader

_log = logging.getLogger(__name__)


class Distiller:
    def __init__(self) -> None:
        self.position = 0
        self._reader = Reader()
        self._task = OpenTask(0, Workspace(), Version())
        self._first_text = ""
        self._commit: Commit | None = None
        self._revert: Reverted | None = None
        self._setting = WorkContext()
        self._in_gap = False

    def extend(self, records: Iterable[Record]) -> list[Episode]:
        """Take in more records, and return the episodes that they began or changed."""
        episodes: list[Episode | None] = []
        for record in records:
            try:
                self._feed(record, episodes)
            except Exception as error:  # A parser's fault must not lose the record or the Add.
                _log.error("record %d was kept but not understood: %s", self.position, type(error).__name__)
            self._first_text = self._first_text or text_of(record).strip()[:MAX_TASK_CHARS]
            self._task.time = self._task.time or time_of(record)
            self.position += 1
        episodes.append(self._finish(with_pending=True))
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
            self._task.take_as_it_stands(record.text, record.version)
        elif self._commit is None:
            for event in self._reader.feed(record):
                self._apply(event, finished)

    def _skip(self, finished: list[Episode | None]) -> None:
        """What follows a forgotten stretch starts afresh, where it started before."""
        finished.append(self._finish(with_pending=True))
        self._reader, self._first_text, self._in_gap = Reader(), "", True
        self._task = OpenTask(self.position + 1, Workspace(), self._task.version)
        for event in self._reader.feed(self._setting):
            self._task.apply(event, self.position)

    def _apply(self, event: Event, finished: list[Episode | None]) -> None:
        if isinstance(event, Prompt) and not self._task.takes(event.text):
            finished.append(self._finish())
            self._task = OpenTask(self.position, self._task.workspace.next_task(), self._task.version)
            self._first_text = ""
        self._task.apply(event, self.position)

    def _finish(self, with_pending: bool = False) -> Episode | None:
        if not self._first_text:
            return None
        task = self._task
        try:
            if self._commit:
                return commit_episode(self._commit, self._revert, self.position)
            if with_pending and (pending := self._reader.pending()):
                task = task.fork()
                for event in pending:
                    task.apply(event, self.position - 1)
            episode = task.episode(self.position)
        except Exception as error:
            _log.error("an episode was kept as plain text: %s", type(error).__name__)
            episode = Episode(task.start, self.position, "", time=task.time)
        return episode if episode.task or episode.fix else replace(episode, task=self._first_text)


def distill(records: Iterable[Record]) -> list[Episode]:
    return Distiller().extend(records)
