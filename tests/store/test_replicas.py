"""Several machines, each with a home of its own, on one bucket."""

import os
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress
from threading import Event

import httpx
import pytest

from codemem import Memory
from codemem.errors import InvalidInput
from codemem.model.records import History
from codemem.store import layout, log
from codemem.store.layout import table_name
from tests.buckets import BUCKET, download, relay, seaweed
from tests.histories import TASK, pricing_session, user
from tests.servers import serving
from tests.store.works import shown, store, work
from tests.stores import log_of, stored_text

pytestmark = pytest.mark.slow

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


@pytest.fixture(scope="module")
def bucket(tmp_path_factory):
    with seaweed(tmp_path_factory.mktemp("s3")) as variables:
        yield variables


@pytest.fixture
def env(bucket, monkeypatch, tmp_path):
    """An empty store in the bucket."""
    for name in [name for name in os.environ if name.startswith("AWS_")]:
        monkeypatch.delenv(name)
    variables = bucket | {"CODEMEM_STORE": f"s3://{BUCKET}/{tmp_path.name}", "CODEMEM_EMBEDDER": "none"}
    for name, value in variables.items():
        monkeypatch.setenv(name, value)
    monkeypatch.setattr(layout, "_SHARED_GRACE_SECONDS", 1.0)
    return variables


@pytest.fixture
def machine(env, tmp_path_factory, monkeypatch):
    """`machine(meddle)` is a memory with its own home, whose requests to the bucket pass `meddle`."""
    with ExitStack() as stack:

        def start(meddle=None):
            with monkeypatch.context() as patch:
                if meddle:
                    patch.setenv("AWS_ENDPOINT", stack.enter_context(relay(env["AWS_ENDPOINT"], meddle)))
                memory = stack.enter_context(Memory(tmp_path_factory.mktemp("machine")))
                memory._backend._stores.tables().begin_writing()
                if meddle:
                    # A table takes up the address when it is opened, so this one must stay open.
                    log_of(memory)
                    memory._backend._stores.use("ann", lambda it: setattr(it.journal, "reopen", lambda: None))
            return memory

        yield start


class Stall:
    """Once armed, holds the first upload to such a path until it is released."""

    def __init__(self, path):
        self.path, self.armed, self.held, self.released = path, Event(), Event(), Event()

    def __call__(self, request):
        if (
            self.armed.is_set()
            and not self.held.is_set()
            and request.command == "PUT"
            and self.path in request.path
        ):
            self.held.set()
            self.released.wait(60)

    @contextmanager
    def holding(self, work):
        self.armed.set()
        with ThreadPoolExecutor(1) as pool:
            result = pool.submit(work)
            try:
                assert self.held.wait(60)
                yield
            finally:
                self.released.set()
            result.result()


def test_no_add_is_lost_by_a_writer_that_stalls_while_old_versions_are_dropped(machine):
    other, stall = machine(), Stall(f"{table_name('ann')}.lance/_versions/")
    store(other, "lemur", work("lemur"))
    stalled = machine(stall)
    with stall.holding(lambda: store(stalled, "quokka", work("quokka"))):
        for word in ("wombat", "tapir", "okapi"):
            store(other, word, work(word))
        time.sleep(2)
        other._backend._stores.use("ann", lambda each: each.journal.drop_old_versions())
    expected = ["lemur", "okapi", "quokka", "tapir", "wombat"]
    fresh = machine()
    assert shown(stalled) == shown(other) == shown(fresh) == expected
    assert log_of(fresh).count() == len(expected)


def test_two_purges_at_once_do_not_write_back_each_other_s_text(machine, env, tmp_path):
    other, stall = machine(), Stall(f"{table_name('ann')}.lance/data/")
    list(
        other.ingest(
            user_id="ann", histories=[History(word, work(word)) for word in ("quokka", "wombat", "lemur")]
        )
    )
    other.forget(user_id="ann", session_id="quokka")
    stalled = machine(stall)
    log = log_of(stalled)
    replace = log.replace
    log.replace = lambda *arguments: replace(*arguments) or 1 / 0  # It dies as soon as its write has landed.
    with pytest.raises(ZeroDivisionError), stall.holding(stalled.purge):
        other.forget(user_id="ann", session_id="wombat")
        other.purge()
    text = stored_text(download(env, tmp_path))
    assert "lemur" in text and "quokka" not in text and "wombat" not in text
    assert shown(machine()) == ["lemur"]


def test_full_fragments_are_bundled_and_a_purge_reaches_into_a_bundle(machine, env, tmp_path, monkeypatch):
    monkeypatch.setattr(log.Log, "fragment_rows", 2)
    monkeypatch.setattr(log, "_BUNDLE_ROWS", 8)
    memory = machine()
    for number in range(20):
        memory.add(**note(number))
        if number % 2:
            log_of(memory).merge_fragments()
    assert log_of(memory)._size()[1] <= 6
    memory.forget(user_id="ann", session_id="n3")
    memory.purge()
    left = stored_text(download(env, tmp_path))
    assert [number for number in range(20) if f"worker_{number}_daemon" not in left] == [3]
    assert machine().status(user_id="ann")["episodes"] == 19


def test_a_store_that_ignores_conditional_writes_is_refused(env, monkeypatch):
    with relay(env["AWS_ENDPOINT"], lambda request: request.headers.__delitem__("If-None-Match")) as url:
        monkeypatch.setenv("AWS_ENDPOINT", url)
        with Memory() as memory:
            for start in (memory.warm_up, lambda: store(memory, "s", work("quokka"))):
                with pytest.raises(InvalidInput, match="ignores conditional writes"):
                    start()
            assert memory.users() == []


def test_a_table_in_a_bucket_is_repaired(machine):
    memory = machine()
    for word in ("quokka", "wombat"):
        store(memory, word, work(word))
    memory.close()
    files = memory._backend._stores.tables().files
    for path in files.under(f"{table_name('ann')}.lance/_versions"):
        files.delete(path)
    fresh = machine()
    assert len(fresh.verify()["damage"]) == len(fresh.repair()["repaired"]) == 1
    assert shown(machine()) == ["quokka", "wombat"]


def test_replicas_share_one_memory(env, tmp_path_factory):
    homes = [tmp_path_factory.mktemp("replica") for _ in range(3)]
    with ExitStack() as stack, ThreadPoolExecutor(4) as pool:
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
        assert "Pricer" in stored_text(download(env, tmp_path_factory.mktemp("before")))
        third = os.environ | env | {"CODEMEM_HOME": str(homes[2])}
        subprocess.run([sys.executable, "-c", PURGE, "purge"], env=third, check=True)
        assert found(other, TASK) == found(other, TASK, "bob") == []
        assert "Pricer" not in stored_text(download(env, tmp_path_factory.mktemp("after")))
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
