"""Sessions and the commits of a real repository, through one memory."""

from dataclasses import replace

import pytest

from codemem import Memory
from codemem.index.joins import with_commit
from codemem.model.episodes import Episode, StoredEpisode
from codemem.model.records import History
from codemem.sources.git import read_repository
from tests.histories import BUG, PRICING, RIGHT, TASK, add, pricing_session, run, search, sessions
from tests.sources.git.conftest import Repository

CAUSE = "each line is rounded before the discount"
SUBJECT = "Round the discounted total once"
FIXED = PRICING.replace(BUG, RIGHT)
DAY = 86_400


@pytest.fixture
def memory(monkeypatch):
    monkeypatch.setenv("CODEMEM_EMBEDDER", "none")
    with Memory() as opened:
        yield opened


@pytest.fixture
def repo(tmp_path):
    made = Repository(tmp_path)
    made.git("init", "-b", "main")
    made.commit("Price a cart", {"cart/pricing.py": PRICING})
    return made


def with_more(lines):
    """The session's fix, and lines that were written by hand."""
    return {"cart/pricing.py": FIXED + "".join(f"RATE_{n} = {n}\n" for n in range(lines))}


def ingest(memory, repo):
    commits = read_repository(repo.path, "shop", memory.known_commits(user_id="ann"))
    list(memory.ingest(user_id="ann", histories=(each for each in commits if isinstance(each, History))))


def work(memory, clock, printed=""):
    said = pricing_session() + (run(f"[main {printed[:7]}] {SUBJECT}", "git commit -a") if printed else [])
    add(memory, "s", [{**message, "timestamp": clock * 1000} for message in said])


def id_of(memory, session_id):
    [found] = (
        each for each in memory.latest(user_id="ann", skip=0, limit=20) if each.session_id == session_id
    )
    return found.id


def card(memory, session_id):
    return memory.get(user_id="ann", id=id_of(memory, session_id))["content"]


@pytest.mark.parametrize("commits_first", [True, False])
@pytest.mark.parametrize(("by_hand", "is_printed"), [(0, False), (1, False), (4, True)])
def test_a_commit_gains_its_sessions_cause_in_either_order(memory, repo, commits_first, by_hand, is_printed):
    began, sha = repo.clock, repo.commit(SUBJECT, with_more(by_hand))
    steps = [lambda: ingest(memory, repo), lambda: work(memory, began, sha if is_printed else "")]
    for step in steps if commits_first else reversed(steps):
        step()
    assert CAUSE in card(memory, sha) and f"Made in: {id_of(memory, 's')}" in card(memory, sha)
    assert f"Committed as: {sha[:7]}" in card(memory, "s")


def test_search_and_history_show_the_cause_on_the_commit(memory, repo):
    began, sha = repo.clock, repo.commit("Penny drift", with_more(1))
    work(memory, began)
    ingest(memory, repo)
    found = search(memory, "penny drift")
    assert sessions(found) == [sha] and CAUSE in found[0]["content"]
    [newest] = memory.history(user_id="ann", path="cart/pricing.py", limit=1)["data"]
    assert newest["session_id"] == sha and CAUSE in newest["content"]


@pytest.mark.parametrize(
    ("by_hand", "is_printed", "days_before"),
    [(4, False, 0), (40, True, 0), (0, False, -1), (0, False, 90)],
    ids=["mostly other work", "named but nearly all other work", "before the session", "long after it"],
)
def test_a_commit_of_other_work_gains_nothing(memory, repo, by_hand, is_printed, days_before):
    began, sha = repo.clock - days_before * DAY, repo.commit(SUBJECT, with_more(by_hand))
    work(memory, began, sha if is_printed else "")
    ingest(memory, repo)
    assert CAUSE not in card(memory, sha) and "Committed as" not in card(memory, "s")


def test_forgetting_the_session_takes_its_cause_from_the_commit(memory, repo):
    began, sha = repo.clock, repo.commit(SUBJECT, with_more(4))
    work(memory, began, sha)
    ingest(memory, repo)
    assert CAUSE in card(memory, sha)
    memory.forget(user_id="ann", session_id="s")
    assert CAUSE not in card(memory, sha) + "".join(memory.export(user_id="ann"))


def test_forgetting_the_commit_takes_it_from_the_session(memory, repo):
    began, sha = repo.clock, repo.commit(SUBJECT, with_more(0))
    work(memory, began)
    ingest(memory, repo)
    assert sha[:7] in search(memory, TASK)[0]["content"]
    memory.forget(user_id="ann", session_id=sha)
    ingest(memory, repo)
    assert sha[:7] not in search(memory, TASK)[0]["content"]


def test_a_revert_fails_commit_and_session_and_its_reason_goes_when_it_is_forgotten(memory, repo):
    began, sha = repo.clock, repo.commit(SUBJECT, with_more(0))
    work(memory, began)
    ingest(memory, repo)
    revert = repo.commit("fix(cart): revert PR #12\n\nIt broke refunds.", {"cart/pricing.py": PRICING})
    ingest(memory, repo)
    assert f"Reverts: {sha[:7]}" in card(memory, revert)
    for name in (sha, "s"):
        assert f"reverted in {revert[:7]}" in card(memory, name)
        assert "Reverted because: It broke refunds." in card(memory, name)
    memory.forget(user_id="ann", session_id=revert)
    ingest(memory, repo)
    assert "reverted in" in card(memory, sha) and "refunds" not in card(memory, sha)


def test_commits_stored_by_older_code_are_mended_and_keep_ids_votes_and_tombstones(memory, repo):
    repo.git("tag", "1.0.0b0")
    sha, private = repo.commit(SUBJECT, with_more(0)), repo.commit("Add a rate", {"rate.py": "R = rate()\n"})
    repo.git("tag", "0.9.0", sha)
    repo.commit("Refunds broke", {"cart/pricing.py": PRICING})
    old = [
        History(name, [replace(c, undoes=(), reading=0, version=replace(c.version, release="1.0.0b0"))])
        for name, (c, *_) in repo.records().items()
    ]
    list(memory.ingest(user_id="ann", histories=old))
    name = memory.feedback(user_id="ann", id=id_of(memory, sha), helpful=True)["id"]
    memory.forget(user_id="ann", session_id=private)
    ingest(memory, repo)
    mended = memory.episode(user_id="ann", id=name)
    assert (mended.id, mended.votes, mended.episode.version.release) == (name, 1, "0.9.0")
    assert mended.episode.verdict.outcome == "failed" and memory.status(user_id="ann")["commits"] == 3


@pytest.mark.parametrize(
    ("titled_by", "task", "subject", "expected"),
    [
        ("summary", "Done with it\ngo on", SUBJECT, f"{SUBJECT}\ngo on"),
        ("none", "go on", SUBJECT, f"{SUBJECT}\ngo on"),
        ("none", "go on", "修复折扣舍入", "修复折扣舍入\ngo on"),
        ("none", "go on", "wip", "go on"),
        ("none", "go on", f"fixup! {SUBJECT}", "go on"),
        ("request", TASK, SUBJECT, TASK),
        ("plan", "Round once\ngo on", SUBJECT, "Round once\ngo on"),
    ],
)
def test_only_a_session_without_a_good_title_takes_its_commits(titled_by, task, subject, expected):
    session = StoredEpisode(Episode(0, 1, task, titled_by=titled_by), 1, "a", "", "s", 0)
    commit = StoredEpisode(Episode(0, 1, f"{subject}\n\nBody.", is_commit=True), 2, "b", "", "c", 0)
    assert with_commit(session, commit).episode.task == expected
