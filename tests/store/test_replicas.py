"""Two servers with homes of their own on one bucket. One test, so that it all starts once."""

import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress

import httpx

from tests.buckets import download, seaweed
from tests.histories import TASK, pricing_session, user
from tests.servers import serving
from tests.stores import stored_text

# A shorter wait for other machines' readers than the 20 s of a real purge.
PURGE = (
    "import codemem.store.layout as it; it._SHARED_GRACE_SECONDS = 1; from codemem.cli import main; main()"
)


def note(number):
    messages = [user(f"Restart worker_{number}_daemon nightly.")]
    return {"user_id": "ann", "session_id": f"n{number}", "request_id": f"r{number}", "messages": messages}


def found(server, query, user_id="ann"):
    reply = server.post("/search", {"user_id": user_id, "query": query})
    return [item["session_id"] for item in reply.raise_for_status().json()["data"]]


def lengths(server):
    keys = server.post("/v1/contents", {"user_id": "ann"}).json()["keys"]
    sources = server.post("/v1/save", {"user_id": "ann", "keys": keys}).json()
    return {each["session_id"]: sum(len(batch["records"]) for batch in each["batches"]) for each in sources}


def test_replicas_share_one_memory(tmp_path_factory, monkeypatch):
    for name in [name for name in os.environ if name.startswith("AWS_")]:
        monkeypatch.delenv(name)
    homes = [tmp_path_factory.mktemp("replica") for _ in range(3)]
    with ExitStack() as stack, ThreadPoolExecutor(4) as pool:
        env = stack.enter_context(seaweed(tmp_path_factory.mktemp("s3"))) | {"CODEMEM_EMBEDDER": "none"}
        one, other = pool.map(lambda home: stack.enter_context(serving(home, **env)), homes[:2])

        # The same request at both, also as a user's very first, is stored once.
        for number in range(3):
            replies = [pool.submit(server.post, "/add", note(number)) for server in (one, other)]
            assert [reply.result().status_code for reply in replies] == [200, 200]
        assert other.post("/add", note(0) | {"session_id": "else"}).status_code == 409

        # What one acknowledges, the other finds at once.
        assert found(other, TASK) == found(other, TASK, "bob") == []
        for name in ("ann", "bob"):
            body = {"user_id": name, "session_id": "pricing", "messages": pricing_session()}
            one.post("/add", body).raise_for_status()
            assert found(other, TASK, name) == ["pricing"]

        # A purge on a third machine reaches the bucket and the caches.
        for name in ("ann", "bob"):
            one.post("/forget", {"user_id": name, "session_id": "pricing"}).raise_for_status()
        assert "Pricer" in stored_text(download(env["AWS_ENDPOINT"], tmp_path_factory.mktemp("before")))
        third = os.environ | env | {"CODEMEM_HOME": str(homes[2])}
        subprocess.run([sys.executable, "-c", PURGE, "purge"], env=third, check=True)
        assert found(other, TASK) == found(other, TASK, "bob") == []
        assert "Pricer" not in stored_text(download(env["AWS_ENDPOINT"], tmp_path_factory.mktemp("after")))
        assert "Pricer" not in stored_text(homes[1]) and not (homes[1] / "store").exists()

        # Killing one in the middle of its writes loses nothing.
        writes = [pool.submit(one.post, "/add", note(number)) for number in range(3, 11)]
        writes[1].result()
        one.kill()
        for number, write in enumerate(writes, 3):
            with suppress(httpx.TransportError):
                if write.result().status_code == 200:
                    assert found(other, f"worker_{number}_daemon")[0] == f"n{number}"
            other.post("/add", note(number)).raise_for_status()
        assert lengths(other) == {"": len(pricing_session())} | {f"n{number}": 1 for number in range(11)}
