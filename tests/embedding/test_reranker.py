import sys

import pytest

from codemem import Memory
from codemem.settings import Settings
from tests.histories import TASK, add, patch_session, search, sessions, stock

MODEL = "cross-encoder/ms-marco-MiniLM-L6-v2"


@pytest.fixture
def reranking(tmp_path):
    with Memory(settings=Settings(tmp_path, reranker=MODEL)) as memory:
        add(stock(memory), "tax", patch_session("The tax on items is shown twice", "cart/pricing.py"))
        yield memory


def test_without_the_extra_a_search_goes_on_and_says_why_once(reranking, monkeypatch, caplog):
    monkeypatch.setitem(sys.modules, "sentence_transformers", None)
    for _ in range(2):
        assert sessions(search(reranking, TASK, min_score=0))[0] == "pricing"
    assert caplog.text.count("codemem-swe[sentence-transformers]") == 1


def test_it_raises_the_better_match_and_lowers_the_worse(reranking):
    pytest.importorskip("sentence_transformers")
    first, *_, last = search(reranking, "totals are a cent off after a discount", min_score=0, explain=True)
    assert first["session_id"] == "pricing" and first["signals"]["reranker"] > 0 > last["signals"]["reranker"]
