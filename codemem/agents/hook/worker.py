"""The short-lived process that ingests a repository's sessions, so that the agent need not wait."""

import sys
import time
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from filelock import Timeout

from codemem.agents.hook.guard import Guard
from codemem.agents.hook.sessions import Session, Sessions
from codemem.checkout import Checkout
from codemem.errors import InvalidInput
from codemem.local.bookmarks import Bookmarks, prune_bookmarks
from codemem.local.ingest import ingest
from codemem.local.project import Project, open_memory
from codemem.model.episodes import Version
from codemem.model.records import History, Ingested, Record, WorkContext
from codemem.settings import Settings

_LIFE_SECONDS = 600.0
_LAG_SECONDS = 1.0  # An agent may write its last rows after its stop hook has run.
_ROUNDS = 3


def work(checkout: Checkout, log: Callable[[str], None], pause: Callable[[float], None] = time.sleep) -> None:
    """A repository has at most one worker running and one waiting, which does the work of all later ones."""
    sessions, user_id = Sessions(Settings.from_env().home), checkout.user_id
    waiting, running = sessions.lock("waiting", user_id), sessions.lock("running", user_id)
    try:
        waiting.acquire(blocking=False)
    except Timeout:
        return
    with running, Project(open_memory(), user_id, checkout) as project:
        waiting.release()
        sessions.prune()
        prune_bookmarks(sessions.home)
        for number in range(_ROUNDS):
            if not (due := list(sessions.due(user_id))) and number:
                break
            for session in due:
                _ingest(session, project, sessions, log)
            pause(_LAG_SECONDS)


def _ingest(session: Session, project: Project, sessions: Sessions, log: Callable[[str], None]) -> None:
    """If the store fails, the session stays due. A transcript that cannot be read waits until it changes."""
    stamp = session.stamp()
    # Another clone has its own settings. One that is gone, as a worktree may be, goes by this one's.
    checkout = Checkout.at(Path(session.root)) or project.checkout
    if checkout and not checkout.is_enabled:
        sessions.drop(session.id)
        return
    bookmarks = Bookmarks(sessions.home, replace(project, checkout=checkout))
    started = _Started(project.memory, project.user_id, checkout, session.start, bookmarks, {})
    try:
        for problem in ingest(started, [], found=session.files()).errors:
            log(f"{problem.name}: {problem.cause}")
        bookmarks.save()
    except InvalidInput as error:
        log(f"session {session.id}: {error}")
    sessions.update(session, lambda now: replace(now, ingested=stamp, sources=tuple(started.seen)))


@dataclass(frozen=True, slots=True)
class _Started(Project):
    """A project that tells each history the commit at which it began, and how much of it is stored."""

    start: Version
    bookmarks: Bookmarks
    seen: dict[str, None]
    """The ids of those histories."""

    def ingest(self, histories: Iterable[History]) -> Iterator[Ingested]:
        started = (replace(each, records=self._records(each)) for each in histories)
        return Project.ingest(self, map(self.bookmarks.resumed, started))

    def _records(self, history: History) -> Iterator[Record]:
        """No record is added, so that `codemem ingest` later finds the transcript known."""
        self.seen[history.id] = None
        for number, record in enumerate(history.records):
            if number == 0 and isinstance(record, WorkContext):
                if record.cwd and (origin := Checkout.at(record.cwd)) and not origin.is_enabled:
                    return  # It began where codemem is switched off, and only then came here.
                if self.start.commit.startswith(record.version.commit):
                    record = replace(record, version=record.version.filled_from(self.start))
            yield record


def main(root: str) -> None:
    guard = Guard("ingest")
    with guard.watching(_LIFE_SECONDS), guard.taking_warnings():
        if checkout := Checkout.at(root):
            work(checkout, guard.log)


if __name__ == "__main__":
    main(sys.argv[1])
