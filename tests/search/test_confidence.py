import pytest

from codemem import Memory
from codemem.settings import Settings
from tests.histories import TASK, add, patch_session, pricing_session, search, sessions, stock, user

QUERIES = (TASK, "the total of a cart is rounded wrongly", "show a banner for free shipping", "banana bread")


def confidence_in_pricing(memory, query, **more):
    found = search(memory, query, min_score=-1, **more)
    return next((each["confidence"] for each in found if each["session_id"] == "pricing"), 0.0)


@pytest.mark.parametrize("embedder", ["onnx", "none"])
@pytest.mark.parametrize("others", [0, 40])
def test_confidence_falls_as_the_query_drifts_away(tmp_path, embedder, others):
    with Memory(settings=Settings(tmp_path, embedder=embedder)) as memory:
        stock(memory)
        for n in range(others):
            add(memory, f"job{n}", patch_session(f"Worker {n} leaks handle{n}", f"jobs/worker{n}.py"))
        same, paraphrase, nearby, foreign = (confidence_in_pricing(memory, query) for query in QUERIES)
    assert 1 >= same > 0.8 and same >= paraphrase > 0.3 and paraphrase > nearby and 0 <= foreign < 0.02


def test_copies_of_a_fix_do_not_cost_it_its_confidence(memory):
    stock(memory)
    alone = confidence_in_pricing(memory, QUERIES[1])
    for n in range(4):
        add(memory, f"copy{n}", pricing_session())
    assert confidence_in_pricing(memory, QUERIES[1]) > 0.5 * alone


def test_a_session_that_only_asked_the_same_does_not_hide_the_fix(memory):
    request = f"{TASK} again, in Pricer.total"
    add(memory, "fix", pricing_session())
    add(memory, "broken off", [user(request)])
    [fix] = [item for item in search(memory, request) if item["session_id"] == "fix"]
    assert fix["confidence"] > 0.5


def test_what_is_left_out_does_not_overshadow_the_rest(memory):
    stock(memory)
    query = "the total of a cart is rounded wrongly"
    before = confidence_in_pricing(memory, query)
    add(memory, "own", patch_session(query, "web/basket.js"))
    assert confidence_in_pricing(memory, query) < before / 2
    own = search(memory, query)[0]
    assert confidence_in_pricing(memory, query, without=[own["id"]]) > before / 2


@pytest.mark.parametrize("embedder", ["onnx", "none"])
def test_a_lone_note_does_not_answer_everything(tmp_path, embedder):
    with Memory(settings=Settings(tmp_path, embedder=embedder)) as memory:
        add(memory, "note", [user("The staging database is wiped every Sunday night.")])
        assert sessions(search(memory, "when is staging wiped?")) == ["note"]
        assert [search(memory, query) for query in QUERIES] == [[]] * len(QUERIES)
