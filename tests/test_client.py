import json

import pytest

from codemem import Client, Memory
from codemem.errors import Conflict, NotFound, Refused, Unreachable
from codemem.model.records import History, Prompt, ToolCall
from tests.embedding.endpoints import HANG, running_endpoint
from tests.histories import TASK, add, pricing_session, search, stock, user
from tests.servers import free_port, serving


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with serving(tmp_path_factory.mktemp("team"), CODEMEM_API_KEY="k") as running:
        yield running


@pytest.fixture
def client(server):
    with Client(str(server.client.base_url), "k") as opened:
        yield opened


def test_a_client_answers_as_a_local_memory_does(client, tmp_path):
    def replies(memory):
        user_id = "ann\ud800"
        stock(memory, user_id)
        history = History("h", [Prompt("List the files"), ToolCall("Bash", {"command": "ls"})])
        [item] = search(memory, TASK, user_id, explain=True)
        found = [
            item,
            list(memory.ingest(user_id=user_id, histories=[history])),
            memory.known(user_id=user_id),
            memory.feedback(user_id=user_id, id=item["id"], helpful=False),
            memory.get(user_id=user_id, id=item["id"]),
            memory.history(user_id=user_id, path="cart/pricing.py")["data"][0],
            memory.remember(user_id=user_id, text="Deploy on Tuesdays."),
            memory.forget(user_id=user_id, session_id="login"),
            memory.reindex(user_id),
            memory.status(user_id=user_id)["outcomes"],
            memory.embedding_problem,
        ]
        return [reply | {"created_at": ""} if isinstance(reply, dict) else reply for reply in found]

    with Memory(tmp_path) as local:
        assert replies(client) == replies(local)


def test_errors_keep_their_kind(client, server):
    add(client, "s", [user("One.")], "errors", request_id="r")
    with pytest.raises(Conflict):
        add(client, "s", [user("Two.")], "errors", request_id="r")
    with pytest.raises(NotFound):
        client.get(user_id="errors", id="ffffffffffffffff")
    with pytest.raises(Refused):
        search(Client(str(server.client.base_url), "wrong"), TASK)
    with pytest.raises(Unreachable, match="ConnectError"):
        search(Client(f"http://127.0.0.1:{free_port()}", retries=1), TASK)


def test_the_public_routes_take_feedback_and_forget(client, server):
    add(client, "s", pricing_session(), "routes")
    [item] = search(client, TASK, "routes")

    def post(route, **fields):
        return server.post(route, {"user_id": "routes", **fields}, {"X-Api-Key": "k"})

    assert post("/feedback", id=item["id"], helpful=True).json() == {"success": True, "id": item["id"]}
    assert post("/feedback", id=item["id"]).status_code == post("/forget").status_code == 422
    assert post("/v1/write", pieces=[["p", True, 0, [["Nonsense", {}]]]]).status_code == 422
    assert post("/forget", id="0" * 16).status_code == post("/v1/close").status_code == 404
    assert post("/forget", all=True).json() == {"success": True, "forgotten": 1}


def test_secrets_are_redacted_before_they_are_sent_and_a_retry_repeats_the_request():
    token = "ghp_" + "a1B2" * 9
    with running_endpoint() as fake:
        fake.script += [
            (503, "", {"Retry-After": "0"}),
            HANG,
            (200, "null", {}),
            (200, "[]", {}),
            (200, "{}", {}),
        ]
        client = Client(fake.url, timeout=0.5)
        add(client, "s", [user(f"Use {token} to deploy")])
        search(client, f"{token} is refused")
    assert fake.requests[0] == fake.requests[1] == fake.requests[2]
    assert "to deploy" in json.dumps(fake.requests) and token not in json.dumps(fake.requests)


def test_a_vote_that_may_have_counted_is_not_repeated():
    with running_endpoint() as fake:
        fake.script += [(429, "", {"Retry-After": "0"}), (502, "", {}), (200, '"id"', {})]
        with pytest.raises(Unreachable, match="502"):
            Client(fake.url).feedback(user_id="ann", id="a", helpful=True)
    assert len(fake.requests) == 2
