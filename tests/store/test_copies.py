import json
import shutil
from dataclasses import replace

import pytest

from codemem.distill import DERIVATION
from codemem.model.records import History, Prompt, Prose
from codemem.sources.files import read_file
from tests.histories import search, sessions
from tests.released.scenario import transcript
from tests.store.works import (
    HERE,
    episodes,
    forget,
    id_of,
    plain_memory,
    restamped,
    shown,
    store,
    upgrade_code,
    work,
)
from tests.stores import home, stored_text

PARENT = [*work("quokka"), *work("wombat")]
FOLLOW_UP = [Prompt("That didn't work", 7), *work("wombat_again")[1:]]


def exported(memory):
    sources = [json.loads(line).get("source") for line in memory.export(user_id="ann")]
    return json.dumps([source["batches"] for source in sources if source])


@pytest.mark.parametrize("copy", [list, restamped])
@pytest.mark.parametrize("order", ["parent first", "child first", "together"])
def test_a_fork_s_copied_rows_are_stored_once(plain, copy, order):
    histories = [History("parent", [HERE, *PARENT]), History("child", [HERE, *copy(PARENT), *work("lemur")])]
    histories = histories[::-1] if order == "child first" else histories
    for batch in [histories] if order == "together" else [[each] for each in histories]:
        list(plain.ingest(user_id="ann", histories=batch))
    assert shown(plain) == ["lemur", "quokka", "wombat"] and exported(plain).count("quokka_value") == 1
    assert {each.status for each in plain.ingest(user_id="ann", histories=histories)} == {"known"}
    forget(plain, "quokka")
    plain.purge()
    assert shown(plain) == ["lemur", "wombat"] and "quokka" not in stored_text()


@pytest.mark.parametrize("copy", [list, restamped])
def test_a_fork_does_not_bring_back_what_was_forgotten(plain, copy):
    store(plain, "parent", PARENT)
    forget(plain, "quokka")
    plain.purge()
    store(plain, "child", copy(PARENT), work("lemur"))
    assert shown(plain) == ["lemur", "wombat"] and "quokka" not in stored_text()


def test_work_that_is_resumed_in_another_session_is_one_episode_with_its_id_and_votes(plain):
    store(plain, "parent", PARENT)
    name = id_of(plain, "wombat")
    plain.feedback(user_id="ann", id=name, helpful=True)
    store(plain, "child", PARENT)
    store(plain, "child", PARENT, FOLLOW_UP)
    plain.reindex()
    plain.close()
    shutil.rmtree(home() / "cache")
    with plain_memory() as memory:
        assert shown(memory) == ["quokka", "wombat+wombat_again"]
        resumed = memory.episode(user_id="ann", id=name)
        assert (resumed.session_id, resumed.votes) == ("child", 1)
        assert sessions(search(memory, "wombat_value"))[0] == "child"
        memory.forget(user_id="ann", id=name)
        memory.purge()
        assert shown(memory) == ["quokka"] and "wombat" not in stored_text()


def test_forgetting_a_fork_leaves_its_parent_s_work(plain):
    store(plain, "parent", PARENT)
    store(plain, "child", PARENT, work("lemur"))
    assert plain.forget(user_id="ann", session_id="child")["forgotten"] == 1
    assert shown(plain) == ["quokka", "wombat"]


@pytest.mark.parametrize("own", [[], FOLLOW_UP], ids=["nothing", "follow-up"])
def test_forgetting_a_fork_that_names_its_parent_spares_it_whichever_came_first(plain, own):
    child = History("child", [replace(HERE, parent="parent"), *PARENT, *own])
    list(plain.ingest(user_id="ann", histories=[child]))
    store(plain, "parent", PARENT)
    plain.forget(user_id="ann", session_id="child")
    assert shown(plain) == ["quokka", "wombat"] and {each.session_id for each in episodes(plain)} == {
        "parent"
    }


def test_codex_and_claude_code_name_a_fork_s_parent(tmp_path):
    meta = {"type": "session_meta", "payload": {"id": "child", "forked_from_id": "parent"}}
    (tmp_path / "rollout.jsonl").write_text(json.dumps(meta))
    resumed = tmp_path / "00000000-0000-0000-0000-000000000001.jsonl"
    resumed.write_text(transcript("parent", ["totals"]))
    (tmp_path / "parent.jsonl").write_text(transcript("parent", ["totals"]))
    paths = (tmp_path / "rollout.jsonl", resumed, tmp_path / "parent.jsonl")
    assert [next(next(read_file(path)).records).parent for path in paths] == ["parent", "parent", ""]


def test_an_upgrade_joins_older_copies_and_a_forget_since_reaches_them(monkeypatch):
    with monkeypatch.context() as patch, plain_memory() as memory:  # As format 1, which knew of no copies.
        upgrade_code(patch, -DERIVATION)
        patch.setattr("codemem.store.writing.deriving.clues_of_source", lambda *_: ())
        store(memory, "parent", PARENT)
        store(memory, "child", PARENT, work("lemur"))
        ids = [each.id for each in episodes(memory) if "wombat" in each.episode.task]
    with plain_memory() as memory:
        assert len(episodes(memory)) == 5 and forget(memory, "quokka") == 1
    with plain_memory() as memory:
        assert shown(memory) == ["lemur", "wombat"]
        assert len({memory.get(user_id="ann", id=name)["id"] for name in ids}) == 1


def test_a_fork_takes_over_the_rows_that_its_parent_s_rewrite_drops(plain):
    store(plain, "parent", PARENT)
    name = id_of(plain, "quokka")
    store(plain, "child", PARENT, work("lemur"))
    store(plain, "parent", work("tapir"))
    assert shown(plain) == ["lemur", "quokka", "tapir", "wombat"]
    assert plain.get(user_id="ann", id=name)["session_id"] == "child"


def test_an_export_carries_forks(plain, tmp_path):
    store(plain, "parent", PARENT)
    store(plain, "child", restamped(PARENT), FOLLOW_UP)
    with plain_memory(tmp_path) as other:
        other.import_lines(plain.export(user_id="ann"))
        assert [(each.id, each.episode) for each in episodes(other)] == [
            (e.id, e.episode) for e in episodes(plain)
        ]
        assert exported(other) == exported(plain)


def test_sessions_that_merely_open_alike_are_no_copies(plain):
    for session, time in [("a", 1), ("b", 2)]:
        store(plain, session, [Prompt("Which port does staging use?", time), Prose("8443.", time)])
    for session in ("quokka", "wombat"):
        store(plain, session, work(session, "Fix the failing tests", time=3))
    assert len(episodes(plain)) == 4 and "Copied" not in exported(plain)
