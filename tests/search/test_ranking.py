import pytest

from codemem import Memory
from codemem.settings import Settings
from tests.histories import (
    BUG,
    PASSED,
    RIGHT,
    TASK,
    WRONG,
    add,
    assistant,
    edit,
    failed,
    patch_session,
    pricing_session,
    run,
    search,
    sessions,
    stock,
    user,
)

ADVICE = {
    "Run `make gen` before the tests, otherwise the protobuf stubs are stale.": (
        "what must I do first so that generated code is up to date when testing?"
    ),
    "The staging database is wiped every Sunday night.": "why did my pre-production records vanish?",
    "All timestamps are stored in UTC and converted only for display.": "how do we handle time zones?",
    "Log with structlog; print statements fail the linter.": "how should I emit debug output?",
}
FOREIGN = [
    "How do I rotate the TLS certificate of the Kubernetes ingress?",
    "Segmentation fault in the shader compiler when unrolling nested loops",
    "recipe for banana bread",
    "Borrow checker rejects a closure that captures a mutable iterator",
    "蓝牙耳机连接以后没有声音",
]


@pytest.fixture(scope="module")
def stocked(tmp_path_factory):
    with Memory(tmp_path_factory.mktemp("stocked")) as memory:
        stock(memory)
        for advice in ADVICE:
            add(memory, advice, [user(advice)])
        add(
            memory,
            "chinese",
            [user("导出报表时中文文件名变成乱码"), assistant("原因是响应头没有使用 UTF-8 编码。")],
        )
        noise = "\n".join(f"step {number} finished" for number in range(300))
        output = f"{noise}\nWARN could not obtain lease on shard table\nraised by ZkLeaseKeeper\n{noise}"
        add(
            memory,
            "output",
            [*patch_session("Tidy the nightly job", "jobs/nightly.py"), *run(output, "./job.sh")],
        )
        yield memory


@pytest.mark.parametrize(("advice", "question"), ADVICE.items())
def test_a_paraphrase_finds_plain_advice(stocked, advice, question):
    assert advice in search(stocked, question)[0]["content"]


@pytest.mark.parametrize("query", FOREIGN)
def test_a_foreign_query_gets_nothing(stocked, query):
    assert search(stocked, query) == []
    assert search(stocked, query, min_score=0) or not query.isascii()


@pytest.mark.parametrize("query", ["中文文件名乱码", "报表导出以后文件名是乱码怎么办", "乱码"])
def test_chinese_is_found(stocked, query):
    assert sessions(search(stocked, query)) == ["chinese"]


@pytest.mark.parametrize(
    ("query", "shown"),
    [
        ("could not obtain lease on shard table", "WARN could not obtain lease on shard table"),
        ("ZkLeaseKeeper", "raised by ZkLeaseKeeper"),
        ("where did we last run into ZkLeaseKeeper during a deploy?", "raised by ZkLeaseKeeper"),
    ],
)
def test_a_string_seen_only_in_output_is_found_and_shown(stocked, query, shown):
    item = search(stocked, query)[0]
    assert item["session_id"] == "output"
    assert f"Seen: {shown}" in item["content"]


@pytest.mark.parametrize(
    "query",
    [
        "Pricer.total",
        "cart/pricing.py",
        "AssertionError: 1099 != 1100",
        "rounding error in the cart total",
        "Traceback (most recent call last):\n"
        '  File "/srv/cart/pricing.py", line 5, in total\nValueError: bad rate',
        f"{TASK}\n" + "lorem ipsum dolor " * 200_000,
    ],
    ids=lambda query: query[:20],
)
@pytest.mark.parametrize("embedder", ["onnx", "none"])
def test_a_store_of_one_episode_answers_about_it_and_nothing_else(tmp_path, embedder, query):
    with Memory(settings=Settings(tmp_path, embedder=embedder)) as memory:
        add(memory, "s", pricing_session())
        assert sessions(search(memory, query)) == ["s"]
        assert [search(memory, other) for other in FOREIGN] == [[]] * len(FOREIGN)


def test_the_fix_that_passed_comes_before_the_attempt_that_failed(memory):
    add(memory, "good", patch_session(TASK, "cart/pricing.py", BUG, RIGHT, output=PASSED))
    add(memory, "bad", patch_session(TASK, "cart/pricing.py", BUG, WRONG, output=failed("test_total", "E")))
    good, bad = search(memory, TASK)
    assert (good["session_id"], bad["session_id"]) == ("good", "bad")
    assert bad["content"].startswith("Failed attempt")


def test_a_repeat_of_a_fix_gives_way_to_another_fix(memory):
    add(memory, "other", patch_session(TASK, "cart/pricing.py", BUG, WRONG))
    for name in ("first", "again"):
        add(memory, name, patch_session(TASK, "cart/pricing.py", BUG, RIGHT))
    assert "other" in sessions(search(memory, TASK))[:2]


@pytest.mark.parametrize(
    ("one", "two", "asked"),
    [
        ("base_commit: 4f1c2ab", "base_commit: 90ddba1", "base_commit: 4f1c2ab77"),
        ("version 2.1", "version 5.0", "version 2.3"),
        ("repo: shop/cart", "repo: shop/till", "repo: fork/cart"),
    ],
)
def test_the_nearer_version_wins(memory, one, two, asked):
    add(memory, "near", patch_session(f"{TASK}\n{one}", "cart/pricing.py", BUG, RIGHT))
    add(memory, "far", patch_session(f"{TASK}\n{two}", "cart/pricing.py", BUG, RIGHT))
    assert sessions(search(memory, f"{TASK}\n{asked}"))[0] == "near"
    assert sessions(search(memory, f"{TASK}\n{two}"))[0] == "far"


def test_the_fix_to_the_code_that_the_query_quotes_wins(memory):
    forms = {"a": "    value = rate * amount + fee", "b": "    value = fee + amount * rate"}
    for name, line in forms.items():
        add(memory, name, patch_session(TASK, "cart/pricing.py", line, RIGHT))
    for name, line in forms.items():
        assert sessions(search(memory, f"{TASK}\n{line}"))[0] == name


def test_the_shares_add_up_to_the_score(stocked):
    item = search(stocked, TASK, explain=True)[0]
    assert sum(item["signals"].values()) == pytest.approx(item["score"], abs=0.002)


@pytest.mark.parametrize("max_chars", [1, 50, 400, 1500, 3000])
@pytest.mark.parametrize("top_k", [1, 100])
def test_the_reply_keeps_to_its_budget(stocked, max_chars, top_k):
    items = search(stocked, TASK, max_chars=max_chars, top_k=top_k, min_score=0)
    assert 1 <= len(items) <= top_k
    assert all(item["content"] for item in items)
    assert sum(len(item["content"]) for item in items) <= max_chars


def test_a_changelog_entry_ranks_below_the_fix_that_it_tells_of(memory):
    note = "Totals are no longer off by one cent for discounted items"
    add(memory, "notes", [user(f"Add to the changelog: {note}"), *edit("CHANGELOG.md", "## Next", note)])
    add(memory, "fix", pricing_session())
    fix, notes = search(memory, TASK, explain=True)
    assert (fix["session_id"], "no_work" in notes["signals"]) == ("fix", True)
    assert all("no_work" not in each["signals"] for each in search(memory, "CHANGELOG.md", explain=True))
