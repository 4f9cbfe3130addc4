import pytest

from codemem.backend import batches
from codemem.errors import InvalidInput, NotFound
from codemem.model.episodes import FileChange, Version
from codemem.model.records import Commit, History, Prompt, WorkContext
from codemem.parsing.diffs import parse_diffs
from codemem.sources.contract import read_messages
from tests.histories import OTHER_WORK, TASK, add, patch, pricing_session, search, sessions, stock

PRICING = read_messages(pricing_session())
LOGIN = read_messages(OTHER_WORK["login"])


def ingest(memory, *histories):
    return [(result.status, result.episodes) for result in memory.ingest(user_id="ann", histories=histories)]


def commit(number, message, *changes):
    sha = f"{number:040x}"
    return History(sha, [Commit(message, changes, Version(commit=sha), 1_700_000_000_000 + number)])


def change(path):
    return parse_diffs(patch(path, "    a = 1", "    a = 2"))[0]


def test_a_second_run_adds_only_what_has_grown(memory):
    assert ingest(memory, History("s", PRICING[:5]), History("e", [WorkContext()])) == [
        ("stored", 1),
        ("empty", 0),
    ]
    assert ingest(memory, History("s", PRICING[:5]), History("s", PRICING[:3])) == [("known", 0)] * 2
    assert ingest(memory, History("s", PRICING + LOGIN)) == [("stored", 2)]
    assert memory.known(user_id="ann") == {"s": len(PRICING + LOGIN)}
    assert [item["outcome"] for item in search(memory, TASK)] == ["passed"]


def test_a_long_history_is_written_in_pieces_to_the_same_effect(memory, monkeypatch):
    list(memory.ingest(user_id="bob", histories=[History("s", PRICING)]))
    monkeypatch.setattr(batches, "_BATCH_CHARS", 200)
    assert [status for status, _ in ingest(memory, History("s", iter(PRICING)))] == ["stored"]
    assert ingest(memory, History("s", iter(PRICING))) == [("known", 0)]
    assert search(memory, TASK)[0]["content"] == search(memory, TASK, "bob")[0]["content"]


def test_a_rewritten_transcript_replaces_its_episodes(memory):
    ingest(memory, History("s", PRICING))
    ingest(memory, History("s", LOGIN))
    assert search(memory, TASK) == []
    assert sessions(search(memory, "login redirect loop")) == ["s"]


def test_two_runs_that_share_a_name_are_both_kept(memory):
    runs = [History("run", PRICING, unique=False), History("run", LOGIN, unique=False)]
    assert ingest(memory, *runs) == [("stored", 1)] * 2
    assert ingest(memory, *runs) == [("known", 0)] * 2
    assert memory.status(user_id="ann")["episodes"] == 2


def test_what_was_read_before_an_error_is_stored(memory):
    def histories():
        yield History("s", [Prompt(TASK)])
        raise InvalidInput("cut")

    results = memory.ingest(user_id="ann", histories=histories())
    assert next(results).status == "stored"
    with pytest.raises(InvalidInput, match="cut"):
        next(results)


def test_history_follows_renames_and_counts_companions(memory):
    ingest(
        memory,
        commit(1, "Round once", change("cart/price.py"), change("cart/checkout.py")),
        commit(2, "Rename", FileChange("cart/pricing.py", status="renamed", old_path="cart/price.py")),
        commit(3, "Add tax", change("cart/pricing.py"), change("cart/checkout.py"), change("cart/tax.py")),
        commit(4, "Other", change("auth/login.py")),
    )
    for path in ("cart/pricing.py", "pricing.py", "cart/price.py"):
        reply = memory.history(user_id="ann", path=path)
        assert [int(session, 16) for session in sessions(reply["data"])] == [3, 2, 1]
        assert reply["changes_with"] == [
            {"path": "cart/checkout.py", "count": 2},
            {"path": "cart/tax.py", "count": 1},
        ]
    assert memory.history(user_id="ann", path="%")["data"] == []


@pytest.mark.parametrize(
    ("symbol", "found"), [("Pricer.total", 1), ("total", 1), ("Pricer", 1), ("tax", 0), ("tot", 0)]
)
def test_history_of_a_symbol(memory, symbol, found):
    add(memory, "s", pricing_session())
    assert len(memory.history(user_id="ann", path="cart/pricing.py", symbol=symbol)["data"]) == found


def test_a_note_is_kept_once_and_shown_to_its_user_alone(memory):
    note = stock(memory).remember(user_id="ann", text="Yes, always run the tests again.")
    assert memory.remember(user_id="ann", text="Yes, always run the tests again.\n") == note
    assert memory.get(user_id="ann", id=note["id"][:8]) == note
    assert "Note: Yes, always run the tests again." in note["content"]
    with pytest.raises(NotFound):
        memory.get(user_id="bob", id=note["id"])
