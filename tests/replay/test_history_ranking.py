"""The ranking rules that hold for commits alone."""

import pytest

from codemem.model.episodes import FileChange, Hunk, Version
from codemem.model.records import Commit, History

QUERY = "Fix rounding of the basket total"


@pytest.fixture
def isolated(isolated, monkeypatch):
    monkeypatch.setenv("CODEMEM_EMBEDDER", "none")


def store(memory, *commits):
    histories = []
    for number, (message, path) in enumerate(commits):
        change = FileChange(path, (Hunk(1, 1, ("-old", f"+new{number}")),))
        histories.append(History(f"c{number}", [Commit(message, (change,), Version(), 1000 + number)]))
    list(memory.ingest(user_id="u", histories=histories))


def found(memory, query):
    return memory.search(query=query, user_id="u", explain=True)["data"]


def test_a_commit_to_docs_gives_way_to_code_unless_its_file_is_named(memory):
    store(memory, (f"{QUERY} again", "cart/sums.py"), (f"{QUERY} again", "docs/guide.md"))
    code, docs = found(memory, f"{QUERY} for refunds")
    assert (code["session_id"], "no_source" in docs["signals"]) == ("c0", True)
    assert all("no_source" not in item["signals"] for item in found(memory, f"{QUERY} in docs/guide.md"))


def test_another_file_comes_before_a_second_commit_to_the_same(memory):
    store(memory, (QUERY, "cart/tax.py"), (QUERY, "cart/sums.py"), (QUERY, "cart/sums.py"))
    assert [item["session_id"] for item in found(memory, QUERY)] == ["c2", "c0", "c1"]


def test_sessions_are_not_weighed_so(memory):
    for number in range(2):
        diff = f"--- a/docs/guide.md\n+++ b/docs/guide.md\n@@ -1 +1 @@\n-old\n+new{number}\n"
        messages = [{"role": "user", "content": QUERY}, {"role": "assistant", "content": diff}]
        memory.add(user_id="u", session_id=f"s{number}", messages=messages)
    items = found(memory, f"{QUERY} for refunds")
    assert [item["locations"][0]["path"] for item in items] == ["docs/guide.md"] * 2
    assert all({"no_source", "same_files"}.isdisjoint(item["signals"]) for item in items)
