"""Stores to start from, and the operations that are killed on them."""

import shutil
import sys
import tarfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path
from unittest.mock import patch

from codemem import Memory
from codemem.distill import DERIVATION
from codemem.settings import Settings
from codemem.store import renewal, tables
from codemem.store.layout import episode_table_name, table_name
from codemem.store.writing import writer  # noqa: F401  `_older_code` must find it loaded.

USER = "ann"
_RELEASED = Path(__file__).resolve().parents[2] / "tests" / "released" / "format-1" / "home.tar.gz"
_STORED = ("quokka", "wombat", "lemur", "tapir", "okapi")

Step = Callable[[Memory], object]


@dataclass(frozen=True)
class Scenario:
    prepare: Callable[[Path], None]
    steps: Sequence[Step]
    """Each is acknowledged when it returns, and may be repeated."""
    inside: tuple[str, ...]
    """A kill counts only if one of these stages had begun and not ended."""
    kept: tuple[str, ...]
    """Words that the store has at the end."""
    forgotten: tuple[str, ...] = ()
    purges: bool = False
    is_damaged: bool = False


def opened(home: Path) -> Memory:
    return Memory(settings=Settings(home, embedder="none"))


@cache
def use_small_batches() -> None:
    """So that a store of a few sessions is compacted, and takes several commits to renew."""
    tables._LOOSE_FRAGMENTS, renewal._SOURCES_A_BATCH = 4, 2


def _add(word: str, session: str, memory: Memory) -> None:
    edit = f'{{"file_path": "src/{word}.py", "old_string": "pass", "new_string": "return {word}_value"}}'
    turns = (
        ("user", f"New task: the {word} report is empty"),
        ("assistant", f"[tool_use Edit] {edit}"),
        ("user", "[tool_result] The file has been updated."),
        ("assistant", f"The cause is that {word}_value was never returned."),
    )
    messages = [{"role": role, "content": text} for role, text in turns]
    memory.add(user_id=USER, session_id=session, request_id=word, messages=messages)


def _adding(word: str, session: str = "") -> Step:
    return partial(_add, word, session or word)


def _forget_task(word: str, memory: Memory) -> None:
    for entry in memory.log(user_id=USER)["data"]:
        if word in entry["title"]:
            memory.forget(user_id=USER, id=entry["id"])


def _stock(home: Path) -> None:
    """`bison` is a second task in the session `tapir`."""
    with opened(home) as memory:
        for step in (*map(_adding, _STORED), _adding("bison", "tapir")):
            step(memory)
        memory.feedback(
            user_id=USER, id=memory.log(user_id=USER, path="src/lemur.py")["data"][0]["id"], helpful=True
        )


def _stock_and_forget(home: Path) -> None:
    _stock(home)
    with opened(home) as memory:
        memory.forget(user_id=USER, session_id="quokka")


@contextmanager
def _older_code() -> Iterator[None]:
    with ExitStack() as stack:
        for name, module in list(sys.modules.items()):
            if name.startswith("codemem") and hasattr(module, "DERIVATION"):
                stack.enter_context(patch.object(module, "DERIVATION", DERIVATION - 1))
        yield


def _outdated(home: Path) -> None:
    with _older_code():
        _stock_and_forget(home)


def _released(home: Path) -> None:
    with tarfile.open(_RELEASED) as archive:
        archive.extractall(home, filter="data")


def _damaged(harm: Callable[[Path], object], home: Path) -> None:
    _stock_and_forget(home)
    with opened(home) as memory:
        _add("gecko", "gecko", memory)
    harm(home)


def _log(home: Path) -> Path:
    return home / "store" / f"{table_name(USER)}.lance"


def _lose_latest_data(home: Path) -> None:
    max(_log(home).glob("data/*"), key=lambda path: path.stat().st_mtime_ns).unlink()


def _lose_versions_and_index(home: Path) -> None:
    shutil.rmtree(_log(home) / "_versions")
    shutil.rmtree(home / "cache")


def _lose_episode_data(home: Path) -> None:
    shutil.rmtree(home / "store" / f"{episode_table_name(USER)}.lance" / "data")


def _repair_after(harm: Callable[[Path], object]) -> Scenario:
    steps = [lambda memory: memory.repair(USER)]
    kept = (*_STORED[1:], "bison", "gecko")
    return Scenario(partial(_damaged, harm), steps, ("repair",), kept, ("quokka",), is_damaged=True)


_ADDS = (_adding("gecko"), _adding("heron", "gecko"), _adding("ibex"))
_FORGETS = (lambda memory: memory.forget(user_id=USER, session_id="wombat"), partial(_forget_task, "bison"))
_FORGOTTEN, _LEFT = ("quokka", "wombat", "bison"), ("lemur", "tapir", "okapi")
_RENEWING = (_adding("gecko"), Memory.close)

SCENARIOS = {
    "first-adds": Scenario(Path.mkdir, [*_ADDS, Memory.close], ("append",), ("gecko", "heron", "ibex")),
    "adds": Scenario(_stock, [*_ADDS, Memory.close], ("append",), (*_STORED, "gecko", "heron", "ibex")),
    "compaction": Scenario(_stock, [*_ADDS, _adding("koala"), Memory.close], ("tidy",), (*_STORED, "koala")),
    "renewal": Scenario(_outdated, _RENEWING, ("renew",), (*_STORED[1:], "gecko"), ("quokka",)),
    "upgrade": Scenario(
        _released, _RENEWING, ("upgrade", "renew"), ("capybara", "gecko"), ("zanzibar", "narwhal", "pangolin")
    ),
    "forget": Scenario(
        _stock_and_forget, [*_FORGETS, Memory.close], ("forget_sessions", "forget_episode"), _LEFT, _FORGOTTEN
    ),
    "purge": Scenario(
        _stock_and_forget,
        [*_FORGETS, Memory.purge],
        ("erase", "finish_erasing"),
        _LEFT,
        _FORGOTTEN,
        purges=True,
    ),
    "repair-data": _repair_after(_lose_latest_data),
    "repair-versions": _repair_after(_lose_versions_and_index),
    "repair-episodes": _repair_after(_lose_episode_data),
}
