"""SWE-agent's `.traj`. Every action is a line typed into one shell, whichever tool set was in use.

The file has no exit codes, so the outcome rests on what the runs printed.
"""

import re
from collections.abc import Iterator

from codemem.model.episodes import Version
from codemem.model.records import History, Prompt, Prose, Record, ToolCall, ToolResult, WorkContext
from codemem.sources.transcripts.document import Document
from codemem.sources.transcripts.fields import (
    Fields,
    capped,
    content_at,
    derived_id,
    object_at,
    objects_at,
    text_at,
)

NAME = "SWE-agent"

_COMMIT = re.compile(r"[0-9a-f]{7,40}")


def matches(document: Document) -> bool:
    return any(
        isinstance(run.get("trajectory"), list) and isinstance(run.get("history"), list)
        for run in _runs(document.value)
    )


def read(document: Document) -> Iterator[History]:
    for number, run in enumerate(_runs(document.value), 1):
        config = object_at(run, "replay_config")
        name = text_at(config, "problem_statement", "id") or derived_id("swe-agent", _task(run))
        yield History(
            name if number == 1 else f"{name}-attempt-{number}",
            _records(run, config),
            unique=False,
            agent="swe-agent",
        )


def _runs(value: object) -> list[Fields]:
    """With retries, the top level only repeats the attempt that was chosen."""
    return objects_at(value, "attempts") or objects_at([value])


def _task(run: Fields) -> str:
    asked = (m for m in objects_at(run, "history") if m.get("role") == "user" and not m.get("is_demo"))
    return _unix(content_at(next(asked, None), "content"))


def _records(run: Fields, config: Fields) -> Iterator[Record]:
    yield WorkContext(_version(object_at(config, "env", "repo")))
    if task := _task(run):
        yield Prompt(task)
    for number, step in enumerate(objects_at(run, "trajectory")):
        if number == 0 and (directory := text_at(object_at(step, "state"), "working_dir")):
            yield WorkContext(cwd=directory)
        if thought := text_at(step, "thought").strip():
            yield Prose(thought)
        if (action := text_at(step, "action").strip()) and action != "submit":
            yield ToolCall("terminal", {"command": action}, str(number))
            yield ToolResult(capped(_unix(text_at(step, "observation"))), str(number))
    if patch := text_at(run, "info", "submission"):
        yield ToolCall("submit", {"patch": _unix(patch)})


def _version(repository: Fields) -> Version:
    commit = text_at(repository, "base_commit")
    name = text_at(repository, "github_url").partition("github.com/")[2].strip("/").removesuffix(".git")
    return Version(name, commit if _COMMIT.fullmatch(commit) else "")


def _unix(text: str) -> str:
    """The terminal ends every line with a carriage return, also in the submitted patch."""
    return text.replace("\r\n", "\n")
