"""What must be true of a store after a kill, and after the operation has been run again."""

import json
import shutil
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from codemem import Memory
from codemem.errors import DamagedStore
from codemem.store.layout import Layout
from codemem.store.log import Log
from codemem.store.tables import DAMAGED, Tables
from kills.scenarios import USER, Scenario, opened
from tests.stores import episode_rows, stored_text

State = dict[str, str]
"""Each session's records, and its episodes' ids and votes."""


class Broken(Exception):
    """A promise was not kept."""


def require(is_kept: object, complaint: str) -> None:
    if not is_kept:
        raise Broken(complaint)


def state_of(memory: Memory) -> State:
    sources = (row["source"] for row in map(json.loads, memory.export(user_id=USER)) if "source" in row)
    return {
        source["session_id"]: json.dumps(
            [
                [record for batch in source["batches"] for record in batch["records"]],
                [(episode["id"], episode["votes"]) for episode in source["episodes"]],
            ]
        )
        for source in sources
    }


def states_without_a_kill(scenario: Scenario, home: Path) -> list[State]:
    """Before the first step, and after each."""
    states = []
    with opened(home) as memory:
        for step in scenario.steps:
            if not scenario.is_damaged:
                states.append(state_of(memory))
            step(memory)
        states.append(state_of(memory))
    text = json.dumps(states[-1])
    require(all(word in text for word in scenario.kept), "a write is missing without any kill")
    require(not any(word in text for word in scenario.forgotten), "a forget is undone without any kill")
    return states * 2 if scenario.is_damaged else states


def check(scenario: Scenario, home: Path, acknowledged: int, states: Sequence[State]) -> None:
    """Raises `Broken`, or whatever keeps the store from opening."""
    allowed = states[acknowledged : acknowledged + 2]
    if not scenario.is_damaged:
        _require_one_of(allowed, _state_in_log(home), "after the kill, in the log")
    with opened(home) as memory:
        with suppress(*[DamagedStore] * scenario.is_damaged):
            _require_one_of(allowed, state_of(memory), "after the kill")
        # A client that missed the last answer sends that request again too.
        for step in scenario.steps[max(0, acknowledged - 1) :]:
            step(memory)
    with opened(home) as memory:
        _require_one_of(states[-1:], state_of(memory), "after running it again")
        _require_complete(scenario, memory, home)
        _require_one_of(states[-1:], _state_in_log(home), "after running it again, in the log")
        if scenario.purges:
            _require_erased(scenario.forgotten, home)
        else:
            # Whatever the kill left lying about must not be out of a later purge's reach.
            memory.forget(user_id=USER, all=True)
            memory.purge(USER)
            _require_erased(scenario.kept + scenario.forgotten, home)


def _require_one_of(allowed: Sequence[State], found: State, when: str) -> None:
    for session in sorted({session for state in (*allowed, found) for session in state}):
        is_right = any(found.get(session) == state.get(session) for state in allowed)
        require(is_right, f"{when}, a session is {'changed' if session in found else 'lost'}")


def _state_in_log(home: Path) -> State:
    copy = home.with_name("without-index")
    shutil.rmtree(copy, ignore_errors=True)
    shutil.copytree(home, copy, ignore=shutil.ignore_patterns("cache", "episodes-*", DAMAGED))
    with opened(copy) as memory:
        return state_of(memory)


def _require_complete(scenario: Scenario, memory: Memory, home: Path) -> None:
    require(not memory.verify()["damage"], "a table is still damaged")
    entries = Log.open(Tables(Layout(home)), USER).entries(1)
    requests = [entry.primary.request.key for entry in entries if entry.primary.request]
    require(len(requests) == len(set(requests)), "an Add is in the log twice")
    require(not memory.brief(user_id=USER)["outdated"], "the renewal is not finished")
    word = scenario.kept[-1]
    require(word in str(memory.search(user_id=USER, query=f"the {word} report is empty")), "a search misses")
    ids = sorted(each.id for each in memory.latest(user_id=USER, skip=0, limit=100))
    rows = []
    with suppress(ValueError):  # There is no such table.
        rows = episode_rows(USER, home)
    require(sorted(row["id"] for row in rows) == ids, "the episodes table is not current")


def _require_erased(words: Sequence[str], home: Path) -> None:
    """The copies that a repair keeps are out of a purge's reach, and `doctor` names them."""
    for path in home.rglob("*"):
        if path.is_file() and DAMAGED not in path.relative_to(home).parts:
            text = stored_text(path)
            require(not any(word in text for word in words), f"a purge left text in {_kind_of(path, home)}")


def _kind_of(path: Path, home: Path) -> str:
    """Without the hashes, so that like complaints are counted together."""
    return "/".join(
        part if len(part) < 16 else f"{part[:7]}…{part[-6:]}" for part in path.parent.relative_to(home).parts
    )
