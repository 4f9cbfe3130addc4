"""Projects, their past sessions and their tasks, read from plain files. docs/replay.md has the layout."""

import datetime
import re
import tomllib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Literal, TypeVar

import msgspec

from codemem.errors import InvalidInput
from codemem.plumbing.text import decode

Kind = Literal["place", "modules", "far-cause", "verify", "failed-before", "versions", "sibling", "no-help"]
Value = TypeVar("Value")
_Text = Annotated[str, msgspec.Meta(min_length=1)]


class ProjectFile(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    name: _Text
    test: _Text
    toolchain: _Text
    """A command that succeeds if the tests can be run at all."""


class TaskFile(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    kind: Kind
    base: _Text
    date: datetime.date
    test: str = ""
    relevant: tuple[_Text, ...] = ()
    evidence: tuple[_Text, ...] = ()
    carries_over: bool = False


class SessionFile(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    base: _Text
    date: datetime.date
    messages: tuple[dict[str, str], ...]


@dataclass(frozen=True, slots=True)
class Task:
    name: str
    folder: Path
    spec: TaskFile
    issue: str
    solution: str

    @property
    def hidden_tests(self) -> Path:
        return self.folder / "hidden"


@dataclass(frozen=True, slots=True)
class Fixture:
    folder: Path
    spec: ProjectFile
    sessions: dict[str, SessionFile]
    tasks: tuple[Task, ...]


def read_fixtures(folder: Path) -> list[Fixture]:
    """`folder` is one project, or holds several. Raises InvalidInput with a line for each bad file."""
    found = [folder] if (folder / "project.toml").exists() else sorted(folder.glob("*/project.toml"))
    if not found:
        raise InvalidInput(f"{folder}: no project.toml in it or in its folders")
    problems: list[str] = []
    fixtures = []
    for path in found:
        with _collected(problems):
            fixtures.append(_fixture(path if path == folder else path.parent, problems))
    if problems:
        raise InvalidInput("\n".join(problems))
    if not any(fixture.tasks for fixture in fixtures):
        raise InvalidInput(f"{folder}: no project has a folder in tasks/")
    return fixtures


def read_text(path: Path) -> str:
    try:
        return re.sub(r"\r\n?", "\n", decode(path.read_bytes()))
    except OSError as error:
        raise InvalidInput(f"{path}: {error.strerror}") from None


def read_as(path: Path, kind: type[Value]) -> Value:
    text = read_text(path)
    try:
        if path.suffix == ".json":
            return msgspec.json.decode(text, type=kind)
        return msgspec.convert(tomllib.loads(text), kind)
    except (msgspec.DecodeError, ValueError, RecursionError) as error:
        raise InvalidInput(f"{path}: {error}") from None


def _fixture(folder: Path, problems: list[str]) -> Fixture:
    spec = read_as(folder / "project.toml", ProjectFile)
    sessions = {path.stem: read_as(path, SessionFile) for path in sorted(folder.glob("sessions/*.json"))}
    commits = {path.stem for path in folder.glob("history/*.patch")}
    for name, session in sessions.items():
        if session.base not in commits:
            problems.append(f"{folder / 'sessions' / name}.json: history/ has no {session.base}.patch")
    tasks = []
    for path in sorted(filter(Path.is_dir, folder.glob("tasks/*"))):
        with _collected(problems):
            task = _task(path, folder.resolve().name)
            problems += (f"{path}: {fault}" for fault in _faults(task, sessions, commits))
            tasks.append(task)
    return Fixture(folder, spec, sessions, tuple(tasks))


def _task(folder: Path, project: str) -> Task:
    spec = read_as(folder / "task.toml", TaskFile)
    issue, solution = read_text(folder / "issue.md").strip(), read_text(folder / "solution.patch")
    return Task(f"{project}/{folder.name}", folder, spec, issue, solution)


def _faults(task: Task, sessions: dict[str, SessionFile], commits: set[str]) -> Iterator[str]:
    spec = task.spec
    if not task.issue:
        yield "issue.md is empty"
    if not any(path.is_file() for path in task.hidden_tests.rglob("*")):
        yield "hidden/ has no test files"
    if spec.base not in commits:
        yield f"history/ has no {spec.base}.patch"
    if spec.carries_over and not spec.relevant:
        yield "carries_over needs a relevant session"
    for name in spec.relevant:
        if name not in sessions:
            yield f"sessions/ has no {name}.json"
        elif sessions[name].date >= spec.date:
            yield f"the session {name} is not from before the task"
    said = [
        m.get("content", "") for name in spec.relevant if name in sessions for m in sessions[name].messages
    ]
    for text in spec.evidence:
        if not any(text in content for content in said):
            yield f"no relevant session holds the evidence {text!r}"


@contextmanager
def _collected(problems: list[str]) -> Iterator[None]:
    try:
        yield
    except InvalidInput as error:
        problems.append(str(error))
