import lancedb
import numpy as np
from lancedb.index import FTS

from codemem import Client, Memory
from codemem.embedding import load_embedder
from codemem.settings import Settings
from tests.histories import TASK, add, pricing_session, search, stock
from tests.manual import listed
from tests.servers import serving
from tests.store.works import plain_memory
from tests.stores import episode_rows, home, stored_text


def table(memory):
    return lancedb.connect(home() / "store").open_table(memory.status(user_id="ann")["table"])


def test_episodes_are_typed_rows_for_pandas_and_for_lance_s_own_search(memory):
    [item] = search(stock(memory), TASK)
    memory.feedback(user_id="ann", id=item["id"], helpful=True)
    memory.close()
    frame = table(memory).to_pandas().set_index("id")
    row = frame.loc[item["id"]]
    assert (len(frame), row.task, row.outcome, list(row.paths), row.votes) == (
        4,
        TASK,
        "passed",
        ["cart/pricing.py"],
        1,
    )
    assert "+        return round(sum(" in row["diff"] and abs(np.linalg.norm(row.vector) - 1) < 1e-5
    [vector] = load_embedder(Settings()).embed(["discounted total is one cent too low"])
    assert table(memory).search(vector).limit(1).to_list()[0]["id"] == item["id"]
    assert listed("data", "Episodes as a table") == ["id", *frame]


def test_the_vectors_come_when_a_model_does_and_stay_when_it_goes():
    with plain_memory() as memory:
        add(memory, "pricing", pricing_session())
    assert [row["vector"] for row in episode_rows()] == [None]
    with Memory() as memory:
        memory.reindex()
    with plain_memory() as memory:
        add(memory, "again", pricing_session("Again: "))
    assert sorted(len(row["vector"] or ()) for row in episode_rows()) == [0, 384]


def test_a_purge_covers_the_rows_and_an_index_that_someone_built_on_them(plain):
    stock(plain).close()
    table(plain).create_index("task", config=FTS())
    plain.forget(user_id="ann", session_id="thumbnails")
    assert "sideways" in stored_text() and plain.purge() == 1
    assert len(episode_rows()) == 3 and "sideway" not in stored_text()


def test_a_server_s_rows_are_current_when_its_client_closes(tmp_path):
    with serving(tmp_path, CODEMEM_EMBEDDER="none") as server:
        with Client(str(server.client.base_url)) as client:
            stock(client)
        assert len(episode_rows(folder=tmp_path)) == 4
