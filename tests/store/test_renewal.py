import shutil
import time

import pytest

from codemem.backend import batches
from codemem.distill.tasks import boundaries
from codemem.store import renewal
from tests.histories import add, search, user
from tests.servers import serving
from tests.store.works import episodes, forget, id_of, plain_memory, shown, store, upgrade_code, work
from tests.stores import episode_rows, home, stored_text

pytestmark = pytest.mark.slow


def write_once(number=0):
    with plain_memory() as memory:
        add(memory, f"n{number}", [user(f"Restart worker_{number} nightly.")])


def merge_all(patch):
    patch.setattr(boundaries, "declares_new_work", lambda _: False)
    patch.setattr(boundaries, "_chance_of_new_work", lambda _: 0.0)


def test_the_next_write_derives_old_episodes_again_and_ids_and_votes_follow_the_work(monkeypatch):
    with plain_memory() as memory:
        store(memory, "s", work("quokka"), work("wombat"), work("lemur"), work("tapir"))
        ids = {word: id_of(memory, word) for word in ("quokka", "wombat", "tapir")}
        for word, helpful in [("quokka", True), ("wombat", True), ("wombat", True), ("tapir", False)]:
            memory.feedback(user_id="ann", id=ids[word], helpful=helpful)
        forget(memory, "lemur")

    def votes(memory):
        return [memory.episode(user_id="ann", id=name[:10]).votes for name in ids.values()]

    upgrade_code(monkeypatch)
    with monkeypatch.context() as patch:
        merge_all(patch)
        with plain_memory() as memory:
            assert shown(memory) == ["quokka", "tapir", "wombat"]
        write_once()
    shutil.rmtree(home() / "cache")
    with plain_memory() as memory:
        assert shown(memory) == ["", "quokka+wombat", "tapir"] and votes(memory) == [3, 3, -1]
        assert [row["former_ids"] for row in episode_rows() if row["id"] == ids["quokka"]] == [
            [ids["wombat"]]
        ]

    upgrade_code(monkeypatch, 2)
    write_once(1)
    with plain_memory() as memory:
        assert {word: id_of(memory, word) for word in ids} == ids and votes(memory) == [1, 2, -1]
        assert "lemur" not in stored_text(home() / "store")


@pytest.mark.parametrize("change", ["one more", "one less", "reworded"])
def test_ids_survive_the_rewrite_of_a_history_that_comes_in_chunks(plain, monkeypatch, change):
    monkeypatch.setattr(batches, "_BATCH_CHARS", 500)
    words = ["quokka", "wombat", "lemur", "tapir", "okapi", "bison"]
    store(plain, "s", work("first"), *map(work, words))
    forget(plain, words.pop(3))
    ids = [id_of(plain, word) for word in words]
    opening = {
        "one more": [work("zero"), work("first")],
        "one less": [],
        "reworded": [work("first", "Reworded")],
    }
    store(plain, "s", *opening[change], *map(work, [*words[:3], "tapir", *words[3:]]))
    assert [id_of(plain, word) for word in words] == ids
    assert len(episodes(plain)) == len(words) + len(opening[change])


def test_a_merged_episode_s_votes_can_be_outweighed(plain, monkeypatch):
    store(plain, "s", work("quokka"), work("wombat"))
    for word in ["quokka", "wombat"] * 3:
        plain.feedback(user_id="ann", id=id_of(plain, word), helpful=False)
    merge_all(monkeypatch)
    plain.reindex()
    for _ in range(12):
        plain.feedback(user_id="ann", id=id_of(plain, "wombat"), helpful=True)
    assert [each.votes for each in episodes(plain)] == [3]


def test_renewals_do_not_grow_the_store(monkeypatch):
    with plain_memory() as memory:
        for number in range(30):
            store(memory, f"s{number}", *(work(f"w{number}x{part}") for part in range(4)))
    sizes = []
    for step in range(1, 5):
        upgrade_code(monkeypatch, step)
        write_once(step)
        files = [path for path in home().rglob("*") if path.is_file() and "sqlite-" not in path.name]
        sizes.append([sum(f.stat().st_size for f in files if part in f.parts) for part in ("store", "cache")])
        assert {row["derivation"] for row in episode_rows()} == {renewal.DERIVATION}
    assert all(last < 1.1 * first for first, last in zip(sizes[0], sizes[-1], strict=True))


def test_a_renewal_that_is_cut_short_goes_on_and_hides_nothing_meanwhile(monkeypatch):
    with plain_memory() as memory:
        for word in ("quokka", "wombat", "lemur"):
            store(memory, word, work(word))
    upgrade_code(monkeypatch)
    monkeypatch.setattr(renewal, "_SOURCES_A_BATCH", 1)
    real, rounds = renewal._renew_some, []

    def counted(*arguments):
        rounds.append(arguments[2])
        if len(rounds) == 2:
            raise KeyboardInterrupt
        return real(*arguments)

    monkeypatch.setattr(renewal, "_renew_some", counted)
    with pytest.raises(KeyboardInterrupt):
        write_once()
    with plain_memory() as memory:
        assert all(search(memory, f"{word} report is empty") for word in ("quokka", "wombat", "lemur"))
    write_once(1)
    assert len(rounds) == 4 and {row["derivation"] for row in episode_rows()} == {renewal.DERIVATION}


def test_a_server_renews_with_no_request(tmp_path, monkeypatch):
    with monkeypatch.context() as patch, plain_memory(tmp_path) as memory:
        upgrade_code(patch, -1)
        merge_all(patch)
        store(memory, "s", work("quokka"), work("wombat"))
        memory.close()
    assert len(episode_rows(folder=tmp_path)) == 1
    with serving(tmp_path, CODEMEM_EMBEDDER="none") as server:
        deadline = time.monotonic() + 60
        while server.post("/v1/status", {"user_id": "ann"}).json()["episodes"] != 2:
            assert time.monotonic() < deadline
            time.sleep(0.1)
    assert len(episode_rows(folder=tmp_path)) == 2
