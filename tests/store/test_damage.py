import shutil
import stat
from itertools import count
from threading import Event

import pytest

from codemem.errors import DamagedStore
from codemem.store import upkeep
from codemem.store.files import Folder
from codemem.store.layout import episode_table_name, table_name
from tests.cli.driving import answer, codemem
from tests.histories import add, user
from tests.servers import serving
from tests.store.works import episodes, forget, id_of, plain_memory, shown, store, work
from tests.stores import episode_rows, home, read_only, stored_text

pytestmark = pytest.mark.slow

WORDS = ["lemur", "tapir", "wombat"]


def folder(name=None):
    return home() / "store" / f"{name or table_name('ann')}.lance"


def files(path):
    return {each.relative_to(path): each.read_bytes() for each in path.rglob("*") if each.is_file()}


def holding(word):
    return next(path for path in folder().glob("data/*") if f"{word}_value" in stored_text(path))


def without_latest_version():
    min(folder().glob("_versions/*.manifest")).unlink()


HARMS = {
    "no versions": lambda: shutil.rmtree(folder() / "_versions"),
    "nothing but the folder": lambda: [shutil.rmtree(folder() / part) for part in ("_versions", "data")],
    "no latest version": without_latest_version,
    "garbled version": lambda: min(folder().glob("_versions/*.manifest")).write_bytes(b"x" * 500),
    "missing data file": lambda: holding("tapir").unlink(),
    "cut data file": lambda: (path := holding("tapir")).write_bytes(path.read_bytes()[:100]),
}


@pytest.fixture
def stocked(monkeypatch, tmp_path):
    monkeypatch.setenv("CODEMEM_EMBEDDER", "none")
    monkeypatch.chdir(tmp_path)
    with plain_memory() as memory:
        for word in ["quokka", *WORDS]:
            store(memory, word, work(word))
        add(memory, "s", [user("Deploy on Tuesdays.")], "bob", request_id="r")
        memory.feedback(user_id="ann", id=id_of(memory, "lemur"), helpful=True)
        forget(memory, "quokka")
        memory.forget(user_id="bob", all=True)
        return [(each.id, each.episode, each.votes) for each in episodes(memory)]


@pytest.mark.parametrize("harm", HARMS)
def test_a_damaged_table_is_reported_left_alone_and_repaired(stocked, harm):
    HARMS[harm]()
    before = files(folder())
    assert answer("search", "tapir report is empty", "--user", "ann")["data"]
    doctor, purge = codemem("doctor"), codemem("purge")
    assert (doctor.exit_code, purge.exit_code) == (1, 1)
    assert "codemem repair" in doctor.stdout and "'ann'" in purge.stderr
    assert files(folder()) == before and "Tuesdays" not in stored_text()

    repair = codemem("repair")
    assert repair.exit_code == 0 and "Nothing was lost" in repair.stdout
    [copy] = home().glob("store/damaged/*/*.lance")
    assert files(copy) == before and str(copy) in repair.stdout
    assert codemem("doctor").exit_code == 0 and "No table is damaged" in codemem("repair").stdout
    shutil.rmtree(home() / "cache")
    with plain_memory() as memory:
        assert [(each.id, each.episode, each.votes) for each in episodes(memory)] == stocked
        store(memory, "fork", work("quokka"), work("okapi"))
        assert shown(memory) == sorted([*WORDS, "okapi"])


def test_nothing_is_written_to_a_table_that_does_not_open(stocked, plain):
    add(plain, "a", [user("Before the damage.")])
    shutil.rmtree(folder() / "_versions")
    before = files(folder())
    with pytest.raises(DamagedStore, match="codemem repair"):
        add(plain, "b", [user("After the damage.")])
    plain.close()
    assert files(folder()) == before


def test_the_data_files_alone_are_enough(stocked):
    shutil.rmtree(folder() / "_versions")
    shutil.rmtree(home() / "cache")
    assert "codemem repair" in codemem("search", "tapir", "--user", "ann").stderr
    [done] = answer("repair")["repaired"]
    assert (done["user_id"], done["lost_writes"], done["may_lack_latest"]) == ("ann", 0, True)
    with plain_memory() as memory:
        assert [(each.id, each.episode, each.votes) for each in episodes(memory)] == stocked


def test_a_repair_says_what_is_lost_and_an_ingest_restores_it(stocked):
    with plain_memory() as memory:
        store(memory, "tapir", work("tapir"), work("okapi"))
    next(p for p in folder().glob("data/*") if "tapir-edit" in stored_text(p)).unlink()
    shutil.rmtree(home() / "cache")
    report = codemem("repair").stdout
    assert "Lost: 1 write" in report and "Sessions that lack records: tapir" in report
    with plain_memory() as memory:
        assert shown(memory) == ["lemur", "okapi", "wombat"]
        store(memory, "tapir", work("tapir"), work("okapi"))
        assert shown(memory) == sorted([*WORDS, "okapi"])


@pytest.mark.parametrize("part", ["_versions", "data"])
def test_a_damaged_episodes_table_is_written_anew(stocked, part):
    shutil.rmtree(folder(episode_table_name("ann")) / part)
    assert codemem("doctor").exit_code == codemem("purge").exit_code == 1
    assert len(answer("repair")["repaired"]) == 1 and len(episode_rows()) == len(WORDS)


def interrupted_repair(monkeypatch, steps):
    """Stops it after so many changes to the store's files. False if it needs no more."""
    taken = count(1)

    def stopping(change):
        def changed(files, *paths):
            change(files, *paths)
            if not paths[-1].startswith("damaged/") and next(taken) == steps:
                raise KeyboardInterrupt

        return changed

    with monkeypatch.context() as patch, plain_memory() as memory:
        patch.setattr(Folder, "copy", stopping(Folder.copy))
        patch.setattr(Folder, "delete", stopping(Folder.delete))
        try:
            memory.repair("ann")
        except KeyboardInterrupt:
            return True
    return False


@pytest.mark.parametrize("table", [table_name, episode_table_name])
def test_a_repair_that_is_interrupted_anywhere_is_finished_by_the_next(table, monkeypatch, tmp_path_factory):
    with plain_memory() as memory:
        for word in WORDS[:2]:
            store(memory, word, work(word))
    next(path for path in folder(table("ann")).glob("data/*") if "tapir" in stored_text(path)).unlink()
    damaged = shutil.copytree(home(), tmp_path_factory.mktemp("damaged") / "home")
    for steps in range(1, 100):
        shutil.rmtree(home())
        shutil.copytree(damaged, home())
        if not interrupted_repair(monkeypatch, steps):
            break
        with plain_memory() as memory:
            assert not memory.repair("ann")["failures"]
            assert shown(memory) == WORDS[:2] and len(episode_rows()) == 2
        assert not list(home().glob("store/repair-*/*/*"))
    assert 3 < steps < 99


def test_a_server_serves_the_others_and_takes_up_a_repair(stocked):
    with serving(home()) as server:
        note = {"user_id": "ann", "messages": [user("Restart the okapi nightly.")]}
        assert server.post("/add", note).status_code == 200
        shutil.rmtree(folder() / "_versions")
        assert "bob" in server.client.get("/ui/users").text
        assert server.post("/search", {"user_id": "ann", "query": "tapir report is empty"}).json()["data"]
        assert server.post("/add", note).status_code == 503
        assert server.post("/add", note | {"user_id": "bob"}).status_code == 200
        assert codemem("repair").exit_code == 0
        assert server.post("/add", note).status_code == 200
        assert server.post("/v1/verify", {}).json()["damage"] == []
        assert server.post("/v1/status", {"user_id": "ann"}).json()["episodes"] == len(WORDS) + 2


def test_upkeep_outlives_any_error_and_tries_again(monkeypatch):
    monkeypatch.setattr(upkeep, "_PAUSE_SECONDS", 0.01)
    tended, swept, errors = Event(), Event(), {"tend": [ValueError, DamagedStore], "sweep": [BaseException]}

    def job(name, done):
        if errors[name]:
            raise errors[name].pop()
        done.set()
        return True

    threads = upkeep.Upkeep(lambda _: job("tend", tended), lambda _: None)
    threads.note("ann")
    threads.repeat(lambda: job("sweep", swept), None)
    assert tended.wait(30) and swept.wait(30)
    threads.stop()


def test_the_store_is_private_in_a_home_that_was_open_to_all():
    for path in (home(), home() / "store", home() / "cache"):
        path.mkdir(exist_ok=True)
        path.chmod(0o755)
    with plain_memory() as memory:
        store(memory, "s", work("quokka"))
    assert [
        path.name for path in home().iterdir() if path.stat().st_mode & (stat.S_IRWXG | stat.S_IRWXO)
    ] == []


@pytest.mark.parametrize("cache", ["current", "deleted", "garbled"])
def test_a_read_only_home_can_be_searched_and_exported(stocked, cache):
    if cache == "deleted":
        shutil.rmtree(home() / "cache")
    for path in home().glob("cache/*/*.sqlite") if cache == "garbled" else ():
        path.write_bytes(b"x" * 9000)
    with read_only(home()) as run:
        assert "tapir_value" in run("search", "tapir report is empty").stdout
        assert "tapir_value" in run("export").stdout
        assert "read-only" in run("remember", "Deploy on Tuesdays.").stderr
