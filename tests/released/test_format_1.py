"""What commit 73a7588 stored and sent, from `make_fixtures.py`."""

import json
import os
import shutil
import tarfile
from pathlib import Path

import pytest

from codemem import Memory
from codemem.errors import Conflict
from tests.cli.driving import codemem
from tests.histories import add, search, user
from tests.released.scenario import NOTE, SESSIONS, TOTALS, transcript
from tests.servers import serving
from tests.store.works import episodes, plain_memory
from tests.stores import episode_rows, home, read_only, stored_text

pytestmark = pytest.mark.slow

FIXTURES = Path(__file__).parent / "format-1"
REPLIES = json.loads((FIXTURES / "replies.json").read_text())
FORGOTTEN = ("zanzibar", "wombat", "narwhal", "axolotl", "pangolin")
EPISODES = 9


@pytest.fixture
def released(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with tarfile.open(FIXTURES / "home.tar.gz") as archive:
        archive.extractall(home(), filter="data")


def assert_whole(memory):
    for query, expected in REPLIES.items():
        item = search(memory, query, explain=True)[0]
        for name in ("id", "session_id", "outcome", "locations"):
            assert item[name] == expected[name]
        assert item["signals"].keys() & {"helpful", "misleading"} == expected["signals"].keys() & {
            "helpful",
            "misleading",
        }
    assert memory.episode(user_id="ann", id=REPLIES[TOTALS]["id"]).votes == 2
    text = "".join(memory.export(user_id="ann"))
    assert [word for word in FORGOTTEN if word in text] == [] and NOTE in text and "capybara" in text
    assert memory.status(user_id="ann")["episodes"] == EPISODES


def ingest(session, tasks):
    Path(f"{session}.jsonl").write_text(transcript(session, tasks))
    assert codemem("ingest", f"{session}.jsonl", "--user", "ann").exit_code == 0


@pytest.mark.parametrize("has_index", [True, False])
def test_the_store_opens_whole_and_stays_so_through_its_upgrade(released, has_index):
    if not has_index:
        shutil.rmtree(home() / "cache")
    with Memory() as memory:
        assert_whole(memory)
        assert json.loads((home() / "format.json").read_text()) == {"format": 1}
        with pytest.raises(Conflict):
            add(memory, "chat", [user("Another body")], request_id="r1")
        add(memory, "chat", [user("Deploy on Tuesdays.")], request_id="r1")
    assert len(episode_rows()) == EPISODES and all(row["vector"] for row in episode_rows())
    with Memory() as memory:
        memory.purge()
    assert [word for word in FORGOTTEN if word in stored_text()] == []
    shutil.rmtree(home() / "cache")
    with Memory() as memory:
        assert_whole(memory)


@pytest.mark.parametrize("has_index", [True, False])
def test_its_episodes_are_listed_and_filtered_before_any_write(released, has_index):
    if not has_index:
        shutil.rmtree(home() / "cache")
    with Memory() as memory:
        assert [each["text"] for each in memory.notes(user_id="ann")["data"]] == [NOTE]
        assert [(e["kind"], e["title"]) for e in memory.log(user_id="ann", kind="note")["data"]] == [
            ("note", NOTE)
        ]
        assert search(memory, TOTALS, path=REPLIES[TOTALS]["locations"][0]["path"])
        assert memory.brief(user_id="ann")["outdated"]
        old = memory.remember(user_id="ann", text=NOTE)
    with Memory() as memory:
        assert [each["id"] for each in memory.notes(user_id="ann")["data"] if not each["derived"]] == [
            old["id"]
        ]
        memory.reindex()
        assert not memory.brief(user_id="ann")["outdated"]


def test_what_it_forgot_stays_forgotten_in_a_fork_and_a_rewrite(released, monkeypatch):
    monkeypatch.setenv("CODEMEM_EMBEDDER", "none")
    for session in ("purged", "forgotten", "twice"):
        ingest(f"fork-of-{session}", SESSIONS[session])
        ingest(session, SESSIONS[session][::-1])
    with plain_memory() as memory:
        memory.purge()
        assert len(episodes(memory)) == EPISODES
    assert [word for word in FORGOTTEN if word in stored_text()] == []


def test_the_store_is_read_in_a_read_only_home(released):
    with read_only(home()) as run:
        assert REPLIES[TOTALS]["id"] in run("search", TOTALS).stdout
        text = run("export").stdout
    assert NOTE in text and [word for word in FORGOTTEN if word in text] == []


def test_the_store_is_repaired_with_its_own_index(released):
    [table] = home().glob("store/*.lance")
    shutil.rmtree(table / "_versions")
    max(table.glob("data/*"), key=os.path.getsize).unlink()
    assert "Nothing was lost" in codemem("repair", "--user", "ann").stdout
    shutil.rmtree(home() / "cache")
    with Memory() as memory:
        assert_whole(memory)
        memory.reindex()
        assert_whole(memory)


def test_the_export_is_imported_whole(memory, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with (FIXTURES / "export.jsonl").open() as lines:
        assert memory.import_lines(lines) == {"user_id": "ann", "stored": 8, "known": 0}
    ingest("fork", SESSIONS["purged"])
    assert_whole(memory)


def shape(new, old):
    """`new`, less the fields that `old` lacks, and with `old`'s values where only the type is promised."""
    if isinstance(new, dict) and isinstance(old, dict):
        return {
            name: old[name]
            if name in VARYING and type(new[name]) is type(old[name])
            else shape(new[name], old[name])
            for name in old
        }
    if isinstance(new, list) and isinstance(old, list) and len(new) == len(old):
        return list(map(shape, new, old))
    return new


VARYING = {
    "number",
    "received",
    "bytes",
    "home",
    "signals",
    "shares",
    "match",
    "forgotten",
    "batches",
    "keys",
}


def test_the_client_s_requests_get_the_same_replies(tmp_path):
    with serving(tmp_path, CODEMEM_EMBEDDER="none") as server:
        for line in (FIXTURES / "exchanges.jsonl").read_text().splitlines():
            route, body, status, expected = json.loads(line).values()
            reply = server.post(route, body)
            assert reply.status_code == status, route
            if body.get("user_id") == "bob" and route != "/v1/restore" and expected > 1:
                expected += 1  # That release lost a task there, for having the same words as a forgotten one.
            if route == "/v1/latest":  # In that release a purge moved a session's other work to the front.
                expected = [
                    server.post("/v1/lookup", body | {"prefix": each["id"]}).json() for each in reply.json()
                ]
            found = reply.json()
            if route == "/v1/hits":  # How many runners-up come is the ranking's to decide.
                found, expected = found[:1], expected[:1]
            assert shape(found, expected) == expected, route
        assert server.post("/v1/forget", {"user_id": "ann"}).status_code == 422
        assert server.post("/v1/forget", {"user_id": "ann", "prefix": None}).status_code == 422
        query = {"user_id": "ann", "text": TOTALS, "version": {}, "count": -5}
        assert server.post("/v1/hits", query).status_code == 422
        assert server.post("/v1/forget", {"user_id": "ann", "everything": True}).json() == EPISODES
