"""A distiller's saved state gives what a replay gives, and can be made to do nothing else."""

import io
import pickle
import shutil
import sqlite3
from contextlib import closing

import pytest
import zstandard

from codemem.distill.distiller import distill
from codemem.index.checkpoints import checkpoint_of, put_checkpoint
from codemem.index.schema import LAYOUT
from codemem.model.chunks import history_key
from codemem.model.records import Message
from codemem.sources.git.objects import Objects
from codemem.sources.transcripts.document import Document
from codemem.store.writing.checkpoints import Checkpoint, _PlainData
from tests import sessions
from tests.histories import pricing_session
from tests.long_sessions import WORDS, tasks
from tests.store.works import episodes, forget, plain_memory, shown, store, work
from tests.stores import home, stored_text

WORK = [work(word) for word in WORDS]


def loaded(data):
    return _PlainData(io.BytesIO(data)).load()


def assert_resumable(records):
    checkpoint = Checkpoint()
    for end in range(1, len(records) + 1):
        found = checkpoint.episodes(records[:end])
        checkpoint = loaded(pickle.dumps(checkpoint, 5))
    assert found == distill(records) != []


def in_index(statement, *values):
    [path] = home().glob("cache/index-*/*.sqlite")
    with closing(sqlite3.connect(path)) as index, index:
        return index.execute(statement, values).fetchall()


def store_anew(session, *parts, folder=None):
    with plain_memory(folder) as memory:
        store(memory, session, *parts)
        return [(each.session_id, each.episode) for each in episodes(memory)]


@pytest.mark.parametrize("writer", sessions.WRITERS)
def test_a_distiller_can_be_saved_after_every_record_of_a_format(tmp_path, writer):
    assert_resumable(sessions.records_in(sessions.write(tmp_path / "s.jsonl", writer())))


def test_a_distiller_can_be_saved_after_every_message_and_between_tasks(tmp_path):
    rows = [row for task in tasks(sessions.ROOT)[:5] for row in task]
    assert_resumable(sessions.records_in(sessions.write(tmp_path / "s.jsonl", rows)))
    assert_resumable([Message(each["role"], each["content"]) for each in pricing_session()])


@pytest.mark.parametrize(
    "name",
    [
        "builtins print",
        "pathlib Path",
        "codemem.distill.distiller distill",
        "codemem.distill.distiller logging.FileHandler",
        "codemem.distill.linear_model Path",
        "codemem.parsing.shell _Builder",
        f"{Objects.__module__} Objects",
        f"{Document.__module__} Document",
    ],
)
def test_only_plain_data_is_loaded(name):
    with pytest.raises(pickle.UnpicklingError):
        loaded(b"\x80\x05c%s\n." % name.replace(" ", "\n").encode())


def test_a_checkpoint_that_would_make_a_folder_is_passed_over(tmp_path):
    store_anew("s", *WORK[:18])
    state = b"cos\nmkdir\n(%stR." % pickle.dumps(str(tmp_path / "made"), 0)[:-1]
    assert in_index("update checkpoints set state = ? returning 1", zstandard.compress(state))
    assert store_anew("s", *WORK) == store_anew("s", *WORK, folder=tmp_path / "other")
    assert not (tmp_path / "made").exists()


def test_a_session_and_its_fork_go_on_as_they_would_without_checkpoints(tmp_path):
    steps = [("s", WORK[:17]), ("fork", [*WORK[:17], WORK[19]]), ("s", WORK[:18]), ("s", WORK[:19])]
    for session, parts in [*steps, ("fork", [*WORK[:17], WORK[19], work("walnut")])]:
        found = store_anew(session, *parts)
        assert in_index("select 1 from checkpoints where source = ?", history_key(session))
        assert found == store_anew(session, *parts, folder=tmp_path)
        shutil.rmtree(tmp_path / "cache")


def test_forgetting_reaches_the_checkpoint_of_a_fork():
    store_anew("s", *WORK[:18])
    store_anew("fork", *WORK[:19])
    with plain_memory() as memory:
        forget(memory, WORDS[17])
        memory.purge()
    assert WORDS[17] not in stored_text()


def test_a_checkpoint_from_before_a_forget_is_not_saved_after_it():
    def put_late(user):
        before = user.catalog.source(key := history_key("s")).revision
        forget(memory, WORDS[0])
        put_checkpoint(user.catalog, key, before, "code", b"state")
        return checkpoint_of(user.catalog, key, "code")

    with plain_memory() as memory:
        store(memory, "s", *WORK[:2])
        assert memory._backend._stores.use("ann", put_late) is None


def test_an_index_from_before_checkpoints_is_upgraded():
    store_anew("s", *WORK[:18])
    facets = in_index("select * from facets")
    in_index("drop table checkpoints")
    in_index("insert into facts values ('inherited', 1)")
    in_index("pragma user_version = 3")
    older = (home() / f"cache/index-{LAYOUT}").rename(home() / "cache/index-3")
    with plain_memory() as memory:
        assert shown(memory) == sorted(WORDS[:18])
        assert in_index("select * from facets") == facets
        store(memory, "s", *WORK)
        assert shown(memory) == sorted(WORDS)
    assert in_index("select count(*) from checkpoints") == [(1,)]
    assert ("inherited", 1) in in_index("select * from facts")
    assert not list(older.iterdir())
