"""Files, folders and repositories into a project's memory. One bad input does not stop the others."""

import shutil
import tempfile
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass, field, replace
from itertools import islice
from pathlib import Path
from typing import BinaryIO

from codemem.checkout import Checkout
from codemem.errors import InvalidInput
from codemem.knowledge.timeline import read_filters
from codemem.local.own_sessions import own_transcripts
from codemem.local.project import Project
from codemem.local.time_left import TimeLeft
from codemem.model.records import History, Ingested, Prompt, Prose, Record, Skipped, WorkContext
from codemem.parsing.prompts import is_greeting
from codemem.sources.files import Evidence, UnknownFormat, history_of, read_file
from codemem.sources.folders import is_code_or_manual, is_repository, join_events, walk
from codemem.sources.git import KNOWN, read_repository
from codemem.sources.git.ahead import read_ahead, sha_of
from codemem.sources.transcripts import is_in_database
from codemem.sources.transcripts.document import Document

STDIN = Path("-")
_EMPTY = "nothing to remember"
_QUOTES_A_LOG = "source code or documentation"
_SMALL_TALK_RECORDS = 20


@dataclass(frozen=True, slots=True)
class Progress:
    """The file `name`, or a commit of the repository `name`, is being read, and is `number` of `total`."""

    name: str
    number: int
    total: int
    unit: str
    seconds_left: float | None = None


@dataclass(frozen=True, slots=True)
class Problem:
    name: str
    cause: str


@dataclass(slots=True)
class Summary:
    """`stored` and `known` count sessions and commits. `skipped` has the names for each reason."""

    stored: int = 0
    episodes: int = 0
    known: int = 0
    skipped: dict[str, list[str]] = field(default_factory=dict)
    errors: list[Problem] = field(default_factory=list)


def ingest(
    project: Project,
    paths: Sequence[Path],
    *,
    found: Sequence[Path] = (),
    task: str = "",
    since: str | None = None,
    limit: int | None = None,
    stdin: BinaryIO | None = None,
    on_progress: Callable[[Progress], None] = lambda _: None,
) -> Summary:
    """Diffs and logs among `paths` are one episode; with a `task`, those in folders join them.

    `found` are files that nobody named. Like those in a folder, they are skipped if their format is unknown.
    Repositories come last, each from its newest commit back as far as `since` and `limit` allow.
    """
    with tempfile.TemporaryDirectory(prefix="codemem-") as spool:
        run = _Run(project, task, since, limit, stdin, Path(spool), on_progress)
        with closing(run.histories(paths, found)) as histories:
            for result in project.ingest(histories):
                run.count(result)
        return run.summary


def agent_transcripts(project: Project) -> list[Path]:
    """The transcripts, in the agents' own folders, of work in any clone or worktree of the repository."""
    if (checkout := project.checkout) is None:
        raise InvalidInput(
            "--agents looks for a repository's transcripts: run it in one, or pass --repo DIR."
        )
    return own_transcripts(checkout)


@dataclass
class _Run:
    project: Project
    task: str
    since: str | None
    limit: int | None
    stdin: BinaryIO | None
    spool: Path
    on_progress: Callable[[Progress], None]
    summary: Summary = field(default_factory=Summary)
    _together: dict[Path, Evidence] = field(default_factory=dict)
    _broken: set[str] = field(default_factory=set)
    _time_left: TimeLeft = field(default_factory=lambda: TimeLeft(()))

    def histories(self, paths: Sequence[Path], found: Sequence[Path]) -> Generator[History, None, None]:
        inputs, named = self._inputs([*paths, *found]), set(paths)
        repositories = [path for path in inputs if path != STDIN and is_repository(path)]
        if not repositories and (self.since is not None or self.limit is not None):
            raise InvalidInput("--since and --limit choose among commits, but no PATH is a repository.")
        files = [path for path in inputs if path not in repositories]
        for number, path in enumerate(files, 1):
            with self._guard(_name(path)):
                self.on_progress(Progress(_name(path), number, len(files), "files"))
                yield from self._file(path, path in named)
        with self._guard(", ".join(map(_name, self._together)) or "--task"):
            if self._together:
                yield history_of(list(self._together.values()), self.task)
            elif self.task and not self.summary.errors:
                raise InvalidInput("no diff or test log came with it")
        for path in repositories:
            with self._guard(_name(path)):
                yield from self._commits(path)

    def count(self, result: Ingested) -> None:
        self._time_left.stored(result.id)
        if result.status == "stored":
            self.summary.stored += 1
            self.summary.episodes += result.episodes
        elif result.status == "known":
            self.summary.known += 1
        elif result.id not in self._broken:
            self._skip(Skipped(result.id, _EMPTY))

    def _inputs(self, paths: Sequence[Path]) -> list[Path]:
        """Each once, in the order given."""
        inputs: dict[Path, None] = {}
        for path in paths:
            for found in [path] if path == STDIN else walk(path):
                if isinstance(found, Skipped):
                    self._skip(found)
                else:
                    inputs[found] = None
        return list(inputs)

    def _commits(self, path: Path) -> Iterator[History]:
        checkout = Checkout.at(path)
        known = self.project.memory.known_commits(user_id=self.project.user_id)
        commits = read_repository(path, checkout.version.repo if checkout else "", known)
        chosen = commits.newest(self.limit, read_filters({"since": self.since}, checkout, lambda _: None))
        self._time_left = time_left = TimeLeft(filter(commits.takes_reading, chosen))
        unread = set(chosen)
        with closing(read_ahead(commits, chosen)) as items:
            for item in items:
                unread.discard(sha_of(item))
                number = len(chosen) - len(unread)
                self.on_progress(Progress(str(path), number, len(chosen), "commits", time_left.seconds))
                if isinstance(item, History):
                    yield item
                    continue
                time_left.passed(item.name)
                if item.reason == KNOWN:
                    self.summary.known += 1
                else:
                    self._skip(item)

    def _file(self, path: Path, named: bool) -> Iterator[History]:
        try:
            content = read_file(self._readable(path))
        except InvalidInput as error:
            if named or not (isinstance(error, UnknownFormat) or _has_no_text(path)):
                raise
            self._skip(Skipped(str(path), str(error)))
            return
        if not isinstance(content, Evidence):
            for history in content:
                yield replace(history, records=_unless_small_talk(self._records(history, _name(path))))
        elif not named and content.kind == "log" and is_code_or_manual(path):
            self._skip(Skipped(str(path), _QUOTES_A_LOG))
        elif named or self.task:
            self._together[path] = content
        else:
            yield history_of([content], "")

    def _records(self, history: History, name: str) -> Iterator[Record]:
        """A transcript that breaks halfway keeps its start, and grows once it is mended."""
        self._broken.add(history.id)
        with self._guard(name):
            yield from history.records
            self._broken.discard(history.id)

    def _readable(self, path: Path) -> Path:
        """A file that can be read twice, which detecting its format needs."""
        if path != STDIN and (path.is_file() or is_in_database(path)):
            return path
        # The name stays the same from run to run, as a session without an id is called after its file.
        folder = Path(tempfile.mkdtemp(dir=self.spool))
        if path != STDIN and path.is_dir():
            return join_events(path, folder)
        copy = folder / "stdin"
        with copy.open("wb") as target, self._open(path) as source:
            shutil.copyfileobj(source, target)
        return copy

    def _open(self, path: Path) -> BinaryIO:
        if path != STDIN:
            return path.open("rb")
        if self.stdin is None:
            raise InvalidInput("it is closed")
        return self.stdin

    def _skip(self, skipped: Skipped) -> None:
        self.summary.skipped.setdefault(skipped.reason, []).append(skipped.name)

    @contextmanager
    def _guard(self, name: str) -> Iterator[None]:
        try:
            yield
        except InvalidInput as error:
            self.summary.errors.append(Problem(name, str(error).removeprefix(f"{name}: ")))
        except OSError as error:
            self.summary.errors.append(Problem(name, error.strerror or str(error)))


def _unless_small_talk(records: Iterator[Record]) -> Iterator[Record]:
    """A session of greetings alone gives nothing. Once it has grown, it is stored from its start."""
    opening = list(islice(records, _SMALL_TALK_RECORDS))
    asked = [record for record in opening if not isinstance(record, WorkContext | Prose)]
    only_greets = asked and all(isinstance(record, Prompt) and is_greeting(record.text) for record in asked)
    if len(opening) == _SMALL_TALK_RECORDS or not only_greets:
        yield from opening
        yield from records


def _has_no_text(path: Path) -> bool:
    document = Document(path)
    return path.is_file() and (document.is_binary or not document.first_lines)


def _name(path: Path) -> str:
    return "standard input" if path == STDIN else str(path)
