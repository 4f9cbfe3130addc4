"""A session that the hooks store in steps comes out as it does when it is read whole."""

import os
import random
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing
from itertools import chain

import pytest

from codemem.agents.hook import worker
from codemem.agents.hook.log import recent_errors
from codemem.agents.hook.sessions import Session, Sessions
from codemem.checkout import Checkout
from codemem.distill.distiller import Distiller
from codemem.local.ingest import ingest
from codemem.local.project import Project, open_memory
from codemem.sources import cleaning
from codemem.sources.transcripts import trail
from tests.checkout.repos import Repo
from tests.long_sessions import PRIVATE, WORDS, tasks
from tests.servers import serving
from tests.sessions import jsonl
from tests.store.works import plain_memory
from tests.stores import home, stored_text

pytestmark = pytest.mark.slow

OLDER_SERVER = (
    "from codemem.backend.messages import OPERATIONS; del OPERATIONS['seal']; "
    "from codemem.cli import main; main()"
)


class Twins:
    """One transcript in two memories. The hooks' worker stores it in one; the other reads it whole."""

    def __init__(self, folder, seed=0):
        self.repo = Repo.init(folder / "shop")
        self.repo.git("config", "codemem.name", "shop")
        self.file, self.other_home = folder / "s1.jsonl", folder / "other"
        self.tasks = tasks(str(self.repo.path), seed)
        self.user_id = self.repo.checkout.user_id
        session = Session("s1", self.user_id, str(self.repo.path), transcripts=(str(self.file),))
        Sessions(home()).update(session, lambda same: same)

    def text(self, count=None):
        return jsonl(chain(*self.tasks[:count]))

    def step(self, text):
        self.file.write_text(text)
        problems = []
        worker.work(Checkout.at(self.repo.path), problems.append, lambda _: None)
        assert problems == []

    def read_whole(self):
        shutil.rmtree(self.other_home / "cache", ignore_errors=True)  # And with it, any checkpoint.
        with plain_memory(self.other_home) as memory:
            summary = ingest(Project(memory, self.user_id, Checkout.at(self.repo.path)), [self.file])
            assert summary.errors == []

    def store(self, *counts):
        for count in counts:
            self.step(self.text(count))
        self.compare()

    def compare(self):
        self.read_whole()
        ours, theirs = self.in_both(self.contents)
        assert ours == theirs
        return ours

    def in_both(self, work):
        with open_memory() as ours, plain_memory(self.other_home) as theirs:
            return work(ours), work(theirs)

    def contents(self, memory):
        backend = memory._backend
        sources = backend.save(self.user_id, backend.contents(self.user_id).keys)
        records = [record for source in sources for batch in source.batches for record in batch.records]
        return records, [each.episode for each in memory.latest(user_id=self.user_id, skip=0, limit=200)]

    def forget(self, word):
        def forget(memory):
            found = memory.latest(user_id=self.user_id, skip=0, limit=200)
            [stored] = [each for each in found if word in each.episode.task]
            memory.forget(user_id=self.user_id, id=stored.id)

        self.in_both(forget)


@pytest.fixture(autouse=True)
def no_embedder(isolated, monkeypatch):
    monkeypatch.setenv("CODEMEM_EMBEDDER", "none")


@pytest.fixture
def twins(tmp_path):
    return Twins(tmp_path)


@pytest.fixture
def effort(twins, monkeypatch):
    """`effort(count)` stores so many tasks, and gives the numbers of records redacted and distilled here."""

    def measure(count):
        redacted, distilled = [], []
        redact, feed = cleaning._without_cards, Distiller._feed
        with monkeypatch.context() as patch:
            patch.setattr(cleaning, "_without_cards", lambda record: redacted.append(1) or redact(record))
            patch.setattr(Distiller, "_feed", lambda *given: distilled.append(1) or feed(*given))
            twins.step(twins.text(count))
        twins.compare()
        return len(redacted), len(distilled)

    return measure


def change_index(statement):
    [path] = home().glob("cache/index-*/*.sqlite")
    with closing(sqlite3.connect(path)) as index, index:
        assert index.execute(statement).rowcount == 1


def test_only_the_new_task_is_redacted_and_distilled(twins, effort):
    twins.store(15)
    new = len(twins.tasks[15])
    assert effort(16) == (new + 1, new)


def test_the_rows_of_earlier_tasks_are_not_parsed_again(twins, monkeypatch):
    twins.step(twins.text(15))
    lines, parse = [], trail.parsed
    monkeypatch.setattr(trail, "parsed", lambda line: lines.append(line) or parse(line))
    twins.step(twins.text(16))
    assert 0 < len(lines) <= len(twins.tasks[14]) + len(twins.tasks[15])
    twins.compare()


@pytest.mark.parametrize("seed", range(1, 4))
def test_it_does_not_matter_where_a_transcript_was_cut_even_within_a_line(tmp_path, seed):
    twins = Twins(tmp_path, seed)
    text = twins.text()
    for cut in [*sorted(random.Random(seed).sample(range(len(text) // 3, len(text)), 8)), None]:
        twins.step(text[:cut])
    records, episodes = twins.compare()
    assert len(records) > 200
    assert len(episodes) > 5


def test_processes_with_different_hash_seeds_go_on_from_each_other(twins):
    text = twins.text()
    for seed, cut in enumerate([len(text) * 6 // 10, len(text) * 8 // 10, None], 1):
        twins.file.write_text(text[:cut])
        command = [sys.executable, "-m", worker.__name__, twins.repo.path]
        done = subprocess.run(
            command, env=os.environ | {"PYTHONHASHSEED": str(seed)}, capture_output=True, timeout=180
        )
        assert (done.returncode, done.stderr) == (0, b"")
    assert not recent_errors(home())
    assert WORDS[-1] in twins.compare()[1][0].task


def test_an_earlier_row_that_is_rewritten_is_stored_anew(twins):
    twins.store(14, 15)
    for count in (15, 16):
        twins.step(twins.text(count).replace("bramble", "thistle"))
        assert "bramble" not in str(twins.compare())


def test_a_transcript_may_be_truncated_and_go_on_otherwise(twins):
    twins.store(13, 16)
    twins.store(13)
    del twins.tasks[12:16]
    twins.store(13, 14)
    assert f"{WORDS[14]} report" not in str(twins.compare())


def test_a_history_that_another_ingest_rewrote_is_restored(twins):
    twins.store(15)
    twins.file.write_text(twins.text(15).replace("bramble", "thistle"))
    twins.in_both(lambda memory: ingest(Project(memory, twins.user_id, twins.repo.checkout), [twins.file]))
    twins.store(16)
    assert "thistle" not in str(twins.compare())


@pytest.mark.parametrize("word", [WORDS[0], WORDS[14]])
def test_a_forgotten_task_stays_out_and_a_purge_leaves_nothing_of_it(twins, effort, word):
    twins.store(14, 15)
    assert word in stored_text(home() / "cache")
    twins.forget(word)
    twins.store(16)
    twins.in_both(lambda memory: memory.purge())
    assert word not in stored_text()
    twins.store(17)
    assert max(effort(18)) < 20
    assert word not in stored_text()


def test_a_purge_right_after_a_forget_clears_the_checkpoint_of_the_open_task(twins):
    twins.store(14, 15)
    twins.forget(WORDS[14])
    twins.in_both(lambda memory: memory.purge())
    assert WORDS[14] not in stored_text()


def test_a_session_that_was_forgotten_whole_goes_on_with_its_new_tasks(twins):
    twins.store(15)
    twins.in_both(lambda memory: (memory.forget(user_id=twins.user_id, session_id="s1"), memory.purge()))
    twins.store(16, 17)
    assert WORDS[16] in twins.compare()[1][0].task
    assert WORDS[3] + " report" not in stored_text()


def test_a_change_of_the_exclusions_applies_to_what_is_stored_already(twins, effort):
    twins.store(14)
    assert PRIVATE in str(twins.compare())
    twins.repo.git("config", "codemem.exclude", "private/")
    twins.store(15)
    assert max(effort(16)) < 20
    assert PRIVATE not in str(twins.compare())
    twins.repo.git("config", "--unset", "codemem.exclude")
    twins.store(17)


@pytest.mark.parametrize(
    "damage",
    [
        lambda data: data[:20],
        lambda data: data[:-50] + bytes([data[-50] ^ 1]) + data[-49:],
    ],
)
def test_a_damaged_bookmark_costs_one_whole_reading(twins, effort, damage):
    twins.store(14)
    [path] = home().glob("cache/bookmarks/*")
    path.write_bytes(damage(path.read_bytes()))
    assert effort(15)[0] > 100
    assert effort(16)[0] < 20


@pytest.mark.parametrize("change", ["state = substr(state, 1, 200)", "code = 'another'"])
def test_a_damaged_or_foreign_checkpoint_costs_one_replay(twins, effort, change):
    twins.store(14)
    change_index(f"update checkpoints set {change}")
    assert effort(15)[1] > 100
    assert effort(16)[1] < 20


def test_a_bookmark_that_outlives_its_store_is_not_believed(twins):
    twins.store(14)
    for folder in (home() / "store", *home().glob("cache/index-*")):
        shutil.rmtree(folder)
    twins.store(15)


def test_a_server_is_sent_only_what_is_new(twins, effort, tmp_path, monkeypatch):
    with serving(tmp_path / "server") as server:
        monkeypatch.setenv("CODEMEM_URL", str(server.client.base_url))
        twins.store(14)
        assert effort(15) == (len(twins.tasks[14]) + 1, 0)
        twins.forget(WORDS[7])
        twins.store(16, 17)
        twins.in_both(lambda memory: memory.purge())
        assert WORDS[7] not in stored_text(tmp_path / "server") + stored_text()


def test_a_server_without_seals_is_sent_all(twins, effort, tmp_path, monkeypatch):
    with serving(tmp_path / "server", command=(sys.executable, "-c", OLDER_SERVER)) as server:
        monkeypatch.setenv("CODEMEM_URL", str(server.client.base_url))
        twins.store(14)
        assert effort(15)[0] > 100
