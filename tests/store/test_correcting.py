import shutil

import pytest

from codemem import Memory
from codemem.errors import InvalidInput, NotFound
from codemem.model.records import History
from codemem.sources.contract import read_messages
from tests.histories import (
    BUG,
    OTHER_WORK,
    RIGHT,
    TASK,
    WRONG,
    add,
    patch_session,
    pricing_session,
    search,
    sessions,
    stock,
)
from tests.stores import home

LOGIN = "login redirect loop"


def test_feedback_moves_a_rank_within_bounds(memory):
    for name, line in (("a", RIGHT), ("b", WRONG)):
        add(memory, name, patch_session(TASK, "cart/pricing.py", BUG, line))
    first, second = search(memory, TASK)
    scores = []
    for _ in range(5):
        memory.feedback(user_id="ann", id=first["id"], helpful=False)
        scores.append(search(memory, TASK)[1]["score"])
    assert first["score"] > scores[0] > scores[2] == scores[4] > 0
    assert "marked misleading" in search(memory, TASK)[1]["content"]
    for _ in range(4):
        memory.feedback(user_id="ann", id=first["id"], helpful=True)
    memory.reindex()
    assert search(memory, TASK)[0]["score"] > first["score"] > second["score"]


def test_praise_cannot_break_silence(memory):
    [item] = search(stock(memory), TASK)
    for _ in range(3):
        memory.feedback(user_id="ann", id=item["id"], helpful=True)
    assert search(memory, "recipe for banana bread") == []


def test_a_forgotten_memory_stays_so_through_a_resend_a_reindex_and_a_lost_cache(memory):
    [item] = search(stock(memory), TASK)
    assert memory.forget(user_id="ann", id=item["id"])["forgotten"] == 1
    add(memory, "pricing", pricing_session())
    assert memory.reindex() == 3
    memory.close()
    shutil.rmtree(home() / "cache")
    with Memory() as again:
        assert search(again, TASK) == search(again, "1099 != 1100") == []
        assert again.history(user_id="ann", path="cart/pricing.py")["data"] == []
        assert sessions(search(again, LOGIN)) == ["login"]


def test_a_forgotten_transcript_keeps_only_its_later_tasks(memory):
    def ingest(messages):
        list(memory.ingest(user_id="ann", histories=[History("s", read_messages(messages))]))

    ingest(pricing_session()[:7])
    assert memory.forget(user_id="ann", session_id="s")["forgotten"] == 1
    ingest(pricing_session() + OTHER_WORK["login"])
    assert search(memory, TASK) == []
    assert sessions(search(memory, LOGIN)) == ["s"]


def test_forgetting_all_touches_one_user(memory):
    stock(stock(memory), "bob")
    with pytest.raises(NotFound):
        memory.forget(user_id="bob", id=search(memory, TASK)[0]["id"])
    assert memory.forget(user_id="ann", all=True)["forgotten"] == 4
    assert search(memory, TASK) == [] != search(memory, TASK, "bob")


def test_a_forgotten_note_can_be_remembered_on_purpose(memory):
    note = memory.remember(user_id="ann", text="Deploy on Tuesdays.")
    memory.forget(user_id="ann", id=note["id"])
    assert memory.remember(user_id="ann", text="Deploy on Tuesdays.")["id"] != note["id"]


@pytest.mark.parametrize("choice", [{}, {"id": "a", "all": True}, {"session_id": ""}, {"all": "yes"}])
def test_forget_needs_exactly_one_target(memory, choice):
    with pytest.raises(InvalidInput, match="exactly one"):
        memory.forget(user_id="ann", **choice)
