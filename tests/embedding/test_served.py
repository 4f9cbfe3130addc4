"""A service whose embedding endpoint misbehaves."""

import pytest

from codemem import Client, Memory
from codemem.settings import Settings
from tests.server.uploads import until

pytestmark = pytest.mark.slow

NOTES = {
    "ana": "The invoice export fails when the forbidden currency column is empty.",
    "ben": "The scheduler drops a job when two workers claim the same lease.",
}


def served(serve, endpoint, **env):
    return serve(CODEMEM_EMBEDDER="openai:small", CODEMEM_EMBEDDING_URL=endpoint.url, **env)


def add(server, user):
    reply = server.post("/add", {"user_id": user, "messages": [{"role": "user", "content": NOTES[user]}]})
    assert reply.status_code == 200


def finds(server, user):
    reply = server.post("/search", {"user_id": user, "query": NOTES[user]})
    assert reply.status_code == 200, server.log()
    return NOTES[user] in reply.text


def embedding(server):
    return server.client.get("/health").json()["embedding"]


def without_vectors(server, user):
    with Client(str(server.client.base_url)) as client:
        return client.status(user_id=user)["without_vectors"]


def test_one_refused_text_leaves_the_vectors_on_for_everyone(serve, endpoint):
    endpoint.refuses = lambda texts: any("forbidden" in text for text in texts)
    server = served(serve, endpoint)
    for user in NOTES:
        add(server, user)
        assert (finds(server, user), embedding(server)) == (True, "ok")
    assert [without_vectors(server, user) for user in NOTES] == [1, 0]


def test_a_changed_dimension_is_reported_until_a_reindex_in_any_worker(serve, endpoint):
    server = served(serve, endpoint, CODEMEM_WORKERS="2")
    for user in NOTES:
        add(server, user)
    endpoint.dimensions = 48
    assert all(finds(server, user) for user in NOTES)
    assert embedding(server) == "failing"
    assert "now gives 48 dimensions" in server.log()
    with Client(str(server.client.base_url)) as client:
        assert client.reindex() == 2
    until(lambda: embedding(server) == "ok")
    assert all(finds(server, user) for user in NOTES)
    assert embedding(server) == "ok"


def test_health_recovers_when_the_store_is_reindexed_by_another_process(serve, endpoint, tmp_path):
    add(served(serve, endpoint, CODEMEM_EMBEDDING_DIMENSIONS="64"), "ben")
    server = served(serve, endpoint)
    assert (finds(server, "ben"), embedding(server)) == (True, "failing")
    settings = Settings(home=tmp_path / "home", embedder="openai:small", embedding_url=endpoint.url)
    with Memory(settings=settings) as memory:
        assert memory.reindex() == 1
    until(lambda: embedding(server) == "ok")
