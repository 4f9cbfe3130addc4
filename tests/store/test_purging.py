import shutil
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from codemem import Memory
from codemem.errors import StoreError
from codemem.model.episodes import Version
from codemem.model.records import History, Prompt, Prose, WorkContext
from codemem.settings import Settings
from codemem.store import maintenance, squashing
from codemem.store.layout import table_name
from codemem.store.user_store import UserStore
from tests.histories import TASK, add, assistant, pricing_session, search, sessions, stock, user
from tests.servers import serving
from tests.stores import home, stored_text

pytestmark = pytest.mark.slow

PRIVATE = [user("The payroll export for zanzibar_quokka is wrong"), assistant("Ask in the wombat channel.")]
TALK = [
    WorkContext(Version("shop/cart", branch="main")),
    Prompt("Why does the zanzibar_quokka job hang?"),
    Prose("It waits for the wombat lock."),
    WorkContext(Version("shop/cart", branch="next")),
    Prompt("Unrelated: how do I rotate the signing certificates?"),
    Prose("Run make rotate."),
]


def is_on_disk(folder=None):
    text = stored_text(folder)
    return "zanzibar" in text or "wombat" in text


def ingest(memory, records):
    return [each.status for each in memory.ingest(user_id="ann", histories=[History("talk", records)])]


def test_a_purge_leaves_nothing_forgotten_and_changes_nothing_else(memory):
    for message in PRIVATE:
        add(memory, "wombat-session", [message], request_id=message["role"])
    stock(memory)
    memory.reindex()
    memory.forget(user_id="ann", session_id="wombat-session")
    before = search(memory, TASK)
    assert is_on_disk() and memory.purge() == 1 and not is_on_disk()
    assert memory.purge() == 0 and search(memory, TASK) == before
    add(memory, "wombat-session", PRIVATE[:1], request_id="user")
    shutil.rmtree(home() / "cache")
    with Memory() as other:
        assert search(other, TASK) == before and not is_on_disk()


def test_a_session_s_other_tasks_keep_their_ids_and_it_can_be_read_again_and_grow(memory):
    ingest(memory, TALK)
    memory.forget(user_id="ann", id=search(memory, "zanzibar_quokka")[0]["id"])
    before = search(memory, "rotate the signing certificates")
    memory.purge("ann")
    memory.reindex()
    assert search(memory, "rotate the signing certificates") == before != []
    assert ingest(memory, TALK) == ["known"]
    assert ingest(memory, [*TALK, Prompt("New task: the favicon is blurry on retina screens")]) == ["stored"]
    assert sessions(search(memory, "favicon is blurry")) == ["talk"] and not is_on_disk()


def test_what_is_sent_again_after_a_purge_stays_hidden_and_off_the_disk(memory):
    add(memory, "s", PRIVATE)
    memory.forget(user_id="ann", all=True)
    memory.purge()
    add(memory, "s", PRIVATE)
    assert search(memory, "zanzibar_quokka") == [] and not is_on_disk()


def test_a_purged_note_can_be_remembered_on_purpose(memory):
    memory.forget(user_id="ann", id=memory.remember(user_id="ann", text="Deploy on Tuesdays.")["id"])
    memory.purge()
    assert "Tuesdays" in memory.remember(user_id="ann", text="Deploy on Tuesdays.")["content"]


def test_an_interrupted_purge_is_finished_by_the_next(memory, monkeypatch):
    add(memory, "s", PRIVATE)
    memory.forget(user_id="ann", all=True)
    with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):
        patch.setattr(squashing, "_squashed", lambda *_: 1 / 0)
        memory.purge()
    assert is_on_disk() and memory.purge() == 1 and not is_on_disk()


def test_a_purge_from_another_process_disturbs_no_writer_or_reader(memory):
    add(memory, "s", PRIVATE)
    add(memory, "pricing", pricing_session())
    memory.forget(user_id="ann", session_id="s")
    count = 0
    with (
        subprocess.Popen([sys.executable, "-m", "codemem", "purge"]) as process,
        ThreadPoolExecutor(1) as pool,
    ):
        while process.poll() is None:
            found = pool.submit(search, memory, TASK)
            add(memory, f"n{count}", [user(f"Restart worker_{count} nightly.")])
            assert sessions(found.result())[0] == "pricing"
            count += 1
    memory.close()
    assert process.returncode == 0 and not is_on_disk()
    shutil.rmtree(home() / "cache")
    with Memory() as other:
        assert other.status(user_id="ann")["episodes"] == count + 1


def test_retention_goes_by_receipt_and_outlasts_a_rewrite(monkeypatch):
    settings, day = Settings(home(), retention_days=30, embedder="none"), 86_400
    with Memory(settings=settings) as memory:
        add(memory, "old-looking", [{**user("The favicon is blurry"), "timestamp": 10**12}])
        with monkeypatch.context() as patch:
            patch.setattr(time, "time_ns", lambda: int((time.time() - 29 * day) * 1e9))
            add(memory, "young-looking", [{**message, "timestamp": 4 * 10**12} for message in PRIVATE])
            ingest(memory, TALK)
        memory.forget(user_id="ann", id=search(memory, "rotate the signing certificates")[0]["id"])
        memory.purge()
    shutil.rmtree(home() / "cache")
    with Memory(settings=settings) as memory:
        assert memory.status(user_id="ann")["episodes"] == 3
        monkeypatch.setattr(maintenance, "_DAY_SECONDS", day * 28 / 30)
    with Memory(settings=settings) as memory:
        assert memory.purge() == 2 and not is_on_disk()
        assert sessions(search(memory, "favicon is blurry")) == ["old-looking"]


def test_a_server_keeps_to_the_retention_period_by_itself(tmp_path):
    with serving(tmp_path, CODEMEM_RETENTION_DAYS=str(2 / 86_400), CODEMEM_EMBEDDER="none") as server:
        assert server.post("/add", {"user_id": "ann", "messages": PRIVATE}).status_code == 200
        deadline = time.monotonic() + 60
        while server.post("/search", {"user_id": "ann", "query": "zanzibar_quokka"}).json()["data"]:
            assert time.monotonic() < deadline
            time.sleep(0.1)
    assert not is_on_disk(tmp_path)


def test_a_short_lived_process_compacts_when_it_closes():
    with Memory(settings=Settings(home(), embedder="none")) as memory:
        for number in range(34):
            add(memory, f"s{number}", [user(f"Restart worker_{number} nightly.")])
    table = home() / "store" / f"{table_name('ann')}.lance"
    assert all(len(list((table / part).iterdir())) < 10 for part in ("data", "_versions"))


def test_a_purge_reaches_more_users_than_one_listing_holds(monkeypatch):
    monkeypatch.setattr("codemem.store.tables._PAGE_TABLES", 2)
    with Memory(settings=Settings(home(), embedder="none")) as memory:
        for name in "abcde":
            add(memory, "s", PRIVATE, name)
            memory.forget(user_id=name, all=True)
        assert memory.purge() == 5 and not is_on_disk()


def test_a_purge_ends_though_more_is_forgotten_all_the_time(monkeypatch):
    finish, numbers = UserStore.finish_erasing, iter(range(10))
    with Memory(settings=Settings(home(), embedder="none")) as memory:

        def overtaken(store, done):
            add(memory, "busy", [user(f"New task: restart worker_{next(numbers)} nightly.")])
            memory.forget(user_id="ann", session_id="busy")
            return finish(store, done)

        add(memory, "busy", PRIVATE)
        add(memory, "quiet", PRIVATE)
        memory.forget(user_id="ann", all=True)
        with monkeypatch.context() as patch:
            patch.setattr(UserStore, "finish_erasing", overtaken)
            assert memory.purge() == 2 and not is_on_disk()
        assert memory.purge() == 2 and memory.purge() == 0 and "worker_" not in stored_text()


@pytest.mark.parametrize("step", ["erase", "finish_erasing"])
@pytest.mark.parametrize("error", [StoreError, ZeroDivisionError])
def test_one_user_s_failure_does_not_keep_the_others_past_the_retention_period(monkeypatch, step, error):
    with Memory(settings=Settings(home(), embedder="none")) as memory:
        for name in "ab":
            add(memory, "s", PRIVATE, name)
        (broken, sound), real = memory.users(), getattr(UserStore, step)

    def failing(store, **options):
        if store.user_id == broken:
            raise error("unreadable")
        return real(store, **options)

    monkeypatch.setattr(UserStore, step, failing)
    with (
        Memory(settings=Settings(home(), retention_days=1e-9, embedder="none")) as memory,
        pytest.raises(error, match="unreadable"),
    ):
        memory._backend._maintenance.sweep(lambda _: None, lambda: False)
    assert not is_on_disk(home() / "store" / f"{table_name(sound)}.lance")


def test_one_of_many_sources_in_an_entry_is_erased_with_its_earlier_wording():
    with Memory(settings=Settings(home(), embedder="none")) as memory:
        others = [History(f"h{number}", [Prompt(f"Restart worker_{number}.")]) for number in range(5)]
        for talk in (TALK[:3], TALK[3:]):
            list(memory.ingest(user_id="ann", histories=[*others, History("talk", talk, unique=True)]))
        memory.forget(user_id="ann", session_id="talk")
        assert is_on_disk() and memory.purge() == 1 and not is_on_disk()
    shutil.rmtree(home() / "cache")
    with Memory(settings=Settings(home(), embedder="none")) as memory:
        assert memory.status(user_id="ann")["episodes"] == len(others)
