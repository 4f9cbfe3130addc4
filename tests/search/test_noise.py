"""Chores, deleted files and failed attempts, on real histories."""

import pytest

from codemem.local.ingest import ingest
from codemem.local.project import Project
from tests.checkout.repos import Repo
from tests.histories import BUG, PASSED, RIGHT, TASK, add, failed, patch_session, search, sessions

CLIENT = "# Sets the timout.\n__version__ = '1.0.0'\n\n\ndef connect(host):\n    return dial(host)\n"
FIXED = CLIENT.replace("dial(host)", "dial(host, timeout=5)")


@pytest.fixture
def repo(tmp_path):
    repo = Repo.init(tmp_path / "client")
    commit(
        repo,
        "Start",
        {"net/client.py": CLIENT, "copy/client.py": CLIENT, "requirements.txt": "dial==1.0.0\n"},
    )
    return repo


def commit(repo, message, files):
    repo.commit(files)
    repo.git("commit", "--amend", "-m", message)


def cards(repo, query):
    with Project.open(repo=repo.path) as project:
        ingest(project, [repo.path])
        return project.memory.search(user_id=project.user_id, query=query, checkout=repo.path)["data"]


@pytest.mark.parametrize(
    ("message", "files", "asked"),
    [
        (
            "Fix a typo in the connect timeout",
            {"net/client.py": FIXED.replace("timout", "timeout")},
            "typo timeout",
        ),
        (
            "Ship the connect timeout",
            {"net/client.py": FIXED.replace("1.0.0", "1.1.0")},
            "version with the timeout",
        ),
        (
            "Bump dial from 1.0.0 to 1.2.0\n\nAdds a connect timeout.",
            {"requirements.txt": "dial==1.2.0\n"},
            "bump dial",
        ),
    ],
)
def test_a_chore_comes_only_when_it_is_asked_for(repo, message, files, asked):
    commit(repo, "Give up on a host that does not answer", {"net/client.py": FIXED})
    commit(repo, message, files)
    title = message.partition("\n")[0]
    found = [item["content"] for item in cards(repo, "connect hangs without a timeout")]
    assert "Give up on a host" in found[0] and title not in "".join(found)
    assert title in "".join(item["content"] for item in cards(repo, asked))


def test_a_changed_number_that_is_no_version_is_no_chore(repo):
    commit(repo, "Give up on a host that does not answer", {"net/client.py": FIXED})
    commit(repo, "Wait longer for slow satellites", {"net/client.py": FIXED.replace("=5", "=30.5")})
    assert "satellites" in cards(repo, "slow satellites are dropped")[0]["content"]


def test_a_deleted_copy_is_left_off_the_card(repo):
    commit(repo, "Give up on a host that does not answer", {"net/client.py": FIXED, "copy/client.py": FIXED})
    commit(repo, "Drop the second build", {"copy/client.py": None})
    item = cards(repo, "a host that does not answer")[0]
    assert "net/client.py" in item["content"] and "copy/client.py" not in item["content"]
    assert [place["path"] for place in item["locations"]] == ["net/client.py", "copy/client.py"]


def test_a_reverted_commit_goes_before_its_revert_when_it_is_proposed_again(repo):
    commit(
        repo, "Memoize connect with lru_cache", {"net/client.py": CLIENT.replace("def ", "@lru_cache\ndef ")}
    )
    repo.git("revert", "--no-edit", "HEAD")
    first = cards(repo, "let's memoize connect with lru_cache")[0]["content"]
    assert first.startswith("Failed attempt (reverted") and "\nWarning: " in first


def test_a_failed_attempt_goes_first_only_if_the_query_proposes_it(memory):
    tried = "        return sum(Decimal(line.amount).quantize(CENT) for line in lines) * rate"
    add(memory, "bad", patch_session(TASK, "cart/pricing.py", BUG, tried, output=failed("test_total", "E")))
    add(memory, "good", patch_session(TASK, "cart/pricing.py", BUG, RIGHT, output=PASSED))
    plain, proposed = (search(memory, query) for query in (TASK, f"{TASK}: quantize each as a Decimal"))
    assert sessions(plain) == ["good", "bad"] and "Warning" not in plain[1]["content"]
    assert sessions(proposed) == ["bad", "good"] and "\nWarning: " in proposed[0]["content"]
    assert proposed[0]["score"] > proposed[1]["score"]
