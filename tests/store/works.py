"""Invented transcripts, as records. Each piece of work has a word of its own, by which it is found."""

import sys
import zlib
from dataclasses import replace

from codemem import Memory
from codemem.distill import DERIVATION
from codemem.model.episodes import Version
from codemem.model.records import Commit, History, Prompt, Prose, ToolCall, ToolResult, WorkContext
from codemem.parsing.diffs import parse_diffs
from codemem.settings import Settings
from tests.histories import PASSED, patch
from tests.stores import home

HERE = WorkContext(Version("shop/cart", branch="main"), "/home/dev/shop")
SAME_WORDS = "Fix the failing tests"


def plain_memory(folder=None, **settings):
    return Memory(settings=Settings(folder or home(), embedder="none", **settings))


def work(word, request=None, time=None):
    """A request, an edit to `word`.py, a passing run and a last word."""
    time = time or 1_700_000_000_000 + zlib.crc32(word.encode())
    edit = {
        "file_path": f"/home/dev/shop/{word}.py",
        "old_string": "x = 1",
        "new_string": f"x = {word}_value",
    }
    return [
        Prompt(request or f"New task: the {word} report is empty", time),
        ToolCall("Edit", edit, f"{word}-edit"),
        ToolResult("The file has been updated.", f"{word}-edit"),
        ToolCall("Bash", {"command": "pytest"}, f"{word}-run"),
        ToolResult(PASSED, f"{word}-run"),
        Prose("Done.", time + 1),
    ]


def commit_of(word):
    """The commit that holds the same fix as `work(word)`."""
    sha = f"{zlib.crc32(word.encode()):040x}"
    changes = parse_diffs(patch(f"{word}.py", "x = 1", f"x = {word}_value"))
    return History(
        sha, [Commit(f"Fill the {word} report", tuple(changes), Version(commit=sha), 1_800_000_000_000)]
    )


def restamped(records, shift=5_000):
    return [
        replace(each, time=each.time + shift) if getattr(each, "time", None) else each for each in records
    ]


def unstamped(records):
    """As from a format that has neither times nor ids."""
    blank = {"time": None, "id": ""}
    return [
        replace(each, **{name: value for name, value in blank.items() if hasattr(each, name)})
        for each in records
    ]


def store(memory, session, *parts):
    history = History(session, [HERE, *(record for part in parts for record in part)])
    [result] = memory.ingest(user_id="ann", histories=[history])
    return result.status


def episodes(memory):
    return memory.latest(user_id="ann", skip=0, limit=200)[::-1]


def shown(memory):
    """For each episode, the words of the work in it."""
    return sorted(
        "+".join(change.path.removesuffix(".py") for change in each.episode.fix) for each in episodes(memory)
    )


def id_of(memory, word):
    return next(each.id for each in episodes(memory) if f"{word}.py" in [c.path for c in each.episode.fix])


def forget(memory, word):
    return memory.forget(user_id="ann", id=id_of(memory, word))["forgotten"]


def upgrade_code(patch, steps=1):
    """As if a later codemem were running."""
    import codemem.store.renewal
    import codemem.store.writing.writer  # noqa: F401

    for name, module in list(sys.modules.items()):
        if name.startswith("codemem") and hasattr(module, "DERIVATION"):
            patch.setattr(module, "DERIVATION", DERIVATION + steps)
