import pytest

from codemem.model.records import History, KnownCommit, Reverted, Skipped
from codemem.sources.git import KNOWN
from codemem.sources.git.walk import REVERT


@pytest.fixture
def target(repo):
    repo.commit("Begin", {"a.py": "TTL = 0\n"})
    return repo.commit("Cache prices (#12)", {"a.py": "TTL = 60\n"})


def test_the_target_comes_again_only_when_the_walk_reaches_the_revert(repo, target):
    between = repo.commit("Add a rate", {"rate.py": "RATE = 1\n"})
    revert = repo.revert(target)
    _, first, middle, again, last = repo.read()
    (commit,) = first.records
    assert (first.id, middle.id, last) == (target, between, Skipped(revert, REVERT))
    assert again == History(target, (commit, Reverted(revert, repo.git("show", "-s", "--format=%B"))))


@pytest.mark.parametrize(
    "message",
    [
        "Stop caching\n\nThis reverts commit {:.8}.",
        "Revert {:.7}",
        'Revert "Cache prices (#12)" (#13)',
        'Revert "Cache prices"\n\nThis reverts commit 0123456789.',
        "revert: Cache prices",
    ],
)
def test_a_target_is_found_by_a_short_id_or_its_subject(repo, target, message):
    revert = repo.commit(message.format(target), {"a.py": "TTL = 0\n"})
    assert repo.records()[target][1].commit == revert


def test_a_revert_of_an_ambiguous_subject_is_an_ordinary_commit(repo, target):
    repo.commit("Cache prices", {"a.py": "TTL = 90\n"})
    repo.commit('Revert "Cache prices"', {"a.py": "TTL = 5\n"})
    assert [len(records) for records in repo.records().values()] == [1, 1, 1, 1]


def test_each_revert_of_a_revert_turns_the_outcome(repo, target):
    repo.revert(repo.revert(repo.revert(target)))
    assert [record.again for record in repo.records()[target][1:]] == [False, True, False]


def test_a_known_target_is_read_again_only_for_a_new_revert(repo, target):
    known = dict.fromkeys(repo.records(), KnownCommit(1))
    revert = repo.revert(target)
    assert repo.records(known=known) == {target: repo.records()[target]}
    assert repo.records(known=known | {target: KnownCommit(2)}) == {}
    assert repo.skips(known=known) == dict.fromkeys(known, KNOWN) | {revert: REVERT}


def test_a_revert_on_an_unmerged_branch_leaves_the_target_in_force(repo, target):
    repo.git("switch", "-c", "trial")
    revert = repo.revert(target)
    repo.git("switch", "main")
    records = repo.records()
    assert (len(records[target]), records[revert][0].version.branch) == (1, "trial")


def test_a_reverted_merge_marks_the_commits_that_it_brought(repo, target):
    repo.git("switch", "-c", "side")
    brought = [repo.commit(f"Add {name}", {name: "x = 1\n"}) for name in ("b.py", "c.py")]
    repo.git("switch", "main")
    repo.git("merge", "--no-ff", "--no-edit", "side")
    repo.revert("HEAD", "-m1")
    assert [sha for sha, records in repo.records().items() if len(records) == 2] == brought
