"""Invented sessions from which there is something to learn."""

from datetime import UTC, datetime

from codemem.distill.distiller import distill
from codemem.model.episodes import FileChange, Hunk, Version
from codemem.model.records import Commit, History
from codemem.sources.contract import read_messages
from tests.histories import BUG, PASSED, RIGHT, TASK, assistant, edit, run, user

CHANGELOG = "Always add a CHANGELOG entry."
NOT_FOUND = "Exit code 127\nbash: pytest: command not found"
PYTHON_2 = 'Exit code 1\n  File "check.py", line 3\n    print(f"{total}")\nSyntaxError: invalid syntax'


def day(number):
    return int(datetime(2026, 3, number, 12, tzinfo=UTC).timestamp() * 1000)


def on(number, messages):
    return [message | {"timestamp": day(number) + at} for at, message in enumerate(messages)]


def work(*steps, task=TASK, path="cart/pricing.py"):
    return [user(task), *edit(path, BUG, RIGHT), *steps, assistant("That is done now.")]


def told(words, task=TASK):
    """The person says `words` once the agent has made an edit."""
    return [*work(task=task), user(words), *edit("CHANGELOG.md", "a", "b"), assistant("Understood.")]


def with_uv(**more):
    return work(*run(NOT_FOUND, "pytest"), *run(PASSED, "uv run pytest"), **more)


def with_python_3(**more):
    steps = run(PYTHON_2, "python check.py") + run("Python 2.7.18", "python --version")
    return work(*steps, *run("All good", "python3 check.py"), **more)


def episodes_of(messages):
    return distill(read_messages(messages))


def changed(path, status="modified", old_path=""):
    return FileChange(path, (Hunk(1, 1, ("-before", f"+after {path}")),), status, old_path)


def store_commits(memory, *commits, user_id="ann"):
    """Each is a message and the files that it changed. They are a day apart."""
    histories = []
    for number, (message, *files) in enumerate(commits, 1):
        changes = tuple(changed(each) if isinstance(each, str) else each for each in files)
        version = Version(commit=f"{number:x}".ljust(40, "c"))
        histories.append(History(version.commit, [Commit(message, changes, version, day(number))]))
    list(memory.ingest(user_id=user_id, histories=histories))


def brief(memory, path="", user_id="ann", **more):
    return memory.brief(user_id=user_id, path=path, **more)["content"]


def notes(memory, user_id="ann", **more):
    return memory.notes(user_id=user_id, **more)["data"]


def remember(memory, text, user_id="ann", **more):
    return memory.remember(user_id=user_id, text=text, **more)
