import json
import os
import shutil
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from codemem import Memory
from codemem.distill.distiller import Distiller
from codemem.errors import Conflict, FormatError, InvalidInput
from codemem.settings import Settings
from codemem.store import log
from tests.embedding.endpoints import running_endpoint
from tests.histories import (
    OTHER_WORK,
    TASK,
    add,
    assistant,
    pricing_session,
    run,
    search,
    sessions,
    stock,
    user,
)
from tests.stores import home, log_of, stored_text


def test_a_session_comes_back_as_a_card_with_every_part(memory):
    add(memory, "s", pricing_session("repo: shop/cart\nbase_commit: 4f1c2ab90\nproblem_statement: "))
    [item] = search(memory, "discounted total is one cent too low")
    assert item["outcome"] == "passed"
    assert item["locations"] == [{"path": "cart/pricing.py", "symbol": "Pricer.total"}]
    for part in (
        "Past fix (tests passed) · shop/cart @ 4f1c2ab",
        f"Task: {TASK}",
        "1099 != 1100",
        "each line is rounded before the discount",
        "Did not work: `return sum(ceil(",
        "Check with: pytest tests/test_pricing.py",
        "+        return round(sum(",
    ):
        assert part in item["content"]


@pytest.mark.parametrize("size", [1, 3])
def test_a_session_in_pieces_gives_the_same_reply_as_one_sent_whole(tmp_path, size):
    messages = pricing_session() + OTHER_WORK["login"]
    with Memory(tmp_path / "whole") as whole, Memory(tmp_path / "a") as one, Memory(tmp_path / "a") as two:
        add(whole, "s", messages)
        for turn, start in enumerate(range(0, len(messages), size)):
            add(two if turn % 3 == 2 else one, "s", messages[start : start + size])
            search(one, TASK)
        for query in (TASK, "login redirect loop"):
            replies = [search(memory, query, explain=True) for memory in (whole, one)]
            assert replies[0]
            assert [item | {"created_at": ""} for item in replies[0]] == [
                item | {"created_at": ""} for item in replies[1]
            ]


def test_a_growing_session_reads_each_message_once(memory, monkeypatch):
    read, extend = [], Distiller.extend
    monkeypatch.setattr(
        Distiller, "extend", lambda self, records: read.extend(records) or extend(self, records)
    )
    for message in pricing_session():
        add(memory, "s", [message])
    assert len(read) == len(pricing_session())


def test_ids_survive_a_growing_session_and_a_reindex(memory):
    add(memory, "s", pricing_session()[:1])
    [first] = search(memory, TASK)
    add(memory, "s", pricing_session()[1:])
    grown = search(memory, TASK)
    assert memory.reindex() == 1
    assert search(memory, TASK) == grown
    assert grown[0]["id"] == first["id"]


def test_racing_writers_store_a_request_once_and_lose_no_other(memory):
    def send(number):
        with Memory() as own:
            add(own, "same", [user("Warm the quokka cache before a deploy.")], request_id="same")
            add(own, f"own{number}", [user(f"Rotate the logs of wombat{number} weekly.")])

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(send, range(4)))
    assert len(list(log_of(memory).entries(1))) == 5
    assert memory.reindex() == 5


def test_a_request_id_belongs_to_its_user_and_its_body(memory):
    add(memory, "s", [user("Use the staging bucket.")], request_id="r")
    add(memory, "s", [user("Use the archive bucket.")], "bob", request_id="r")
    with pytest.raises(Conflict):
        add(memory, "s", [user("Use the archive bucket.")], request_id="r")
    assert sessions(search(memory, "archive bucket", "bob")) == ["s"]


def test_another_users_data_changes_nothing(memory):
    before = search(stock(memory), TASK, explain=True)
    for number in range(3):
        add(memory, f"b{number}", pricing_session(), "ann' or '1'='1")
    assert search(memory, TASK, explain=True) == before != []
    assert search(memory, TASK, "nobody") == []


def test_odd_messages_are_kept_and_findable(memory):
    messages = [
        {"role": "system", "content": "The gizmo_flux_capacitor needs priming.", "timestamp": "yesterday"},
        {"role": 7, "content": [{"type": "text", "text": "nul \0 and \ud800"}, {"type": "image_url"}]},
        {"content": {"odd": "zanzibar_setting"}, "timestamp": 1e30},
        {},
    ]
    add(memory, "", messages, "\ud800\0")
    add(memory, "", [], "\ud800\0")
    for query in ("gizmo_flux_capacitor", "zanzibar_setting"):
        assert query in search(memory, query, "\ud800\0")[0]["content"]


def test_a_bad_message_stores_nothing(memory):
    with pytest.raises(InvalidInput, match=r"messages\[1\]"):
        add(memory, "s", [user("Keep the quokka warm."), "text"])
    assert search(memory, "Keep the quokka warm.") == []


def test_a_parser_that_raises_loses_nothing(memory, monkeypatch):
    monkeypatch.setattr("codemem.sources.reader.Reader.feed", lambda *_: 1 / 0)
    add(memory, "s", pricing_session())
    assert sessions(search(memory, TASK)) == ["s"]


def test_secrets_never_reach_the_disk(memory):
    token = "ghp_" + "a1B2" * 9
    add(
        memory, "s", [user("Deploys fail"), *run(f"GITHUB_TOKEN={token}\nurl: pg://app:hunter2x@db/x", "env")]
    )
    text = stored_text()
    assert "pg://app:" in text
    assert token not in text and "hunter2x" not in text


@pytest.mark.parametrize("harm", ["deleted", "overwritten", "cut"])
def test_a_lost_or_damaged_index_is_rebuilt(harm):
    with Memory() as memory:
        before = search(stock(memory), TASK)
    [index] = home().glob("cache/index-*/*.sqlite")
    if harm == "deleted":
        shutil.rmtree(home() / "cache")
    else:
        index.write_bytes(b"x" * 9000 if harm == "overwritten" else index.read_bytes()[:9000])
    with Memory() as memory:
        assert search(memory, TASK) == before != []


def test_an_index_ahead_of_a_restored_backup_is_not_believed(tmp_path):
    with Memory() as memory:
        add(memory, "login", OTHER_WORK["login"])
        shutil.copytree(home() / "store", tmp_path / "backup")
        add(memory, "pricing", pricing_session())
    shutil.rmtree(home() / "store")
    shutil.copytree(tmp_path / "backup", home() / "store")
    with Memory() as memory:
        assert search(memory, TASK) == []
        assert sessions(search(memory, "login redirect loop")) == ["login"]


def test_a_search_from_a_new_process_does_not_import_lancedb(memory):
    stock(memory).close()
    code = f"""import sys, codemem
reply = codemem.Memory().search(user_id="ann", query={TASK!r})
print(reply["data"][0]["session_id"], "lancedb" in sys.modules)"""
    assert subprocess.check_output([sys.executable, "-c", code], text=True).split() == ["pricing", "False"]


def test_a_newer_home_is_refused_by_name(memory):
    stock(memory)
    (home() / "format.json").write_text(json.dumps({"format": 99}))
    with pytest.raises(FormatError, match="format 99"):
        Memory()


def test_a_newer_entry_in_a_shared_table_is_refused_by_name(memory, monkeypatch):
    monkeypatch.setattr(log, "FORMAT", 99)
    stock(memory).close()
    shutil.rmtree(home() / "cache")
    with pytest.raises(FormatError, match="format 99"):
        search(Memory(), TASK)


def test_vectors_are_filled_in_when_the_endpoint_is_back(monkeypatch):
    with running_endpoint() as endpoint:
        settings = Settings(Path(os.environ["CODEMEM_HOME"]), embedder="openai:m", embedding_url=endpoint.url)
        with Memory(settings=settings) as memory:
            monkeypatch.setattr(memory._backend._encoder, "_cool_down", 0.2)
            endpoint.script += [(401, "no", {})] * 1000
            add(memory, "s", pricing_session())
            [item] = search(memory, TASK, explain=True)
            assert "401" in memory.embedding_problem and "meaning" not in item["signals"]
            endpoint.script.clear()
            deadline = time.monotonic() + 60
            while "meaning" not in search(memory, TASK, explain=True)[0]["signals"]:
                assert time.monotonic() < deadline
                time.sleep(0.1)


def test_another_model_is_named_until_a_reindex(memory):
    stock(memory).close()
    with running_endpoint() as endpoint:
        other = Memory(settings=Settings(home(), embedder="openai:m", embedding_url=endpoint.url))
        assert sessions(search(other, TASK))[0] == "pricing"
        assert "codemem reindex" in other.embedding_problem
        assert other.reindex() == 4
        assert "meaning" in search(other, TASK, explain=True)[0]["signals"]
        assert other.embedding_problem == ""


def test_many_commits_are_compacted_without_loss(memory):
    for number in range(40):
        add(memory, f"s{number}", [user(f"Restart worker_{number}_daemon nightly."), assistant("Noted.")])
    table = log_of(memory)
    deadline = time.monotonic() + 60
    while table.is_loose():
        assert time.monotonic() < deadline
        time.sleep(0.1)
    assert [entry.seq for entry in table.entries(1)] == list(range(1, 41))
