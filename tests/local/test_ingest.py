"""However a history is ingested, it ends as it would from its oldest commit on."""

from dataclasses import replace
from datetime import UTC, datetime
from itertools import count

import pytest

from codemem import Client, Memory
from codemem.local.ingest import ingest
from codemem.local.project import Project
from codemem.model.records import History
from codemem.settings import Settings
from codemem.sources.git import read_repository
from tests.cli.driving import FIXED, transcript, write
from tests.histories import PRICING, TASK, add, pricing_session
from tests.servers import serving
from tests.sources.git.conftest import Repository
from tests.sources.git.test_inverses import CACHED, PLAIN

pytestmark = pytest.mark.slow

ALIKE = 45
QUERIES = (TASK, "cache prices", "Adjust the quota", "quota_of(plan)")


@pytest.fixture(scope="module")
def repo(tmp_path_factory):
    made = Repository(tmp_path_factory.mktemp("shop"))
    made.git("init", "-b", "main")
    made.commit("Price a cart", {"cart/pricing.py": PRICING, "shop.py": PLAIN, "tax.py": "RATE = flat()\n"})
    made.began = made.clock
    made.fix = made.commit("Round the discounted total once", {"cart/pricing.py": FIXED})
    made.cache = made.commit("Cache prices", {"shop.py": CACHED})
    made.tax = made.commit("Tax by region", {"tax.py": "RATE = rate_of(region)\n"})
    made.git("tag", "v1.0")
    made.git("checkout", "-b", "side")
    made.commit("Ship abroad", {"ship.py": "COST = by_weight(parcel)\n"})
    made.git("checkout", "main")
    revert = made.revert(made.tax)
    made.git("merge", "--no-edit", "side")
    made.second = made.clock + 120
    for number in range(ALIKE):  # In one second, and alike enough to tie in a search.
        made.clock = made.second - 120
        made.commit("Adjust the quota", {"quota.py": f"QUOTA = quota_of(plan) + {1000 + number}\n"})
    made.inverse = made.commit("Prices went stale", {"shop.py": PLAIN})
    made.commit("Move the shop", {"shop.py": None, "store/shop.py": PLAIN})
    made.commit("Look up by id", {"store/shop.py": PLAIN.replace("lookup(item)", "lookup(item.id)")})
    made.revert(revert)
    made.undoing = made.revert(made.fix)
    made.commit("Ship by volume", {"ship.py": "COST = by_volume(parcel)\n"})
    return made


@pytest.fixture(scope="module")
def opened(repo, tmp_path_factory):
    def project(memory=None):
        memory = memory or Memory(settings=Settings(home=tmp_path_factory.mktemp("home"), embedder="none"))
        add(memory, "s", [{**message, "timestamp": repo.began * 1000} for message in pricing_session()])
        return Project.open("ann", repo.path, memory)

    return project


@pytest.fixture
def project(opened):
    with (made := opened()).memory:
        yield made


@pytest.fixture(scope="module")
def expected(repo, opened):
    with (project := opened()).memory:
        list(project.ingest(oldest_first(repo, project)))
        return answers(project.memory)


def oldest_first(repo, project):
    commits = read_repository(repo.path, project.checkout.version.repo)
    return [each for each in commits if isinstance(each, History)]


def stored(memory):
    return {each.session_id: each for each in memory.latest(user_id="ann", skip=0, limit=100)}


def answers(memory):
    paths = ("shop.py", "store/shop.py", "tax.py", "quota.py", "cart/pricing.py")
    found = [memory.search(user_id="ann", query=query)["data"] for query in QUERIES]
    return {
        "episodes": [(each.id, each.episode, each.made_in) for each in stored(memory).values()],
        "log": memory.log(user_id="ann", limit=100),
        "history": {path: memory.history(user_id="ann", path=path) for path in paths},
        "briefings": [memory.brief(user_id="ann", path=path) for path in ("", *paths)],
        "found": [[(item["id"], item["content"]) for item in items] for items in found],
    }


def test_newest_first_gives_the_same_memories(repo, project, expected):
    summary = ingest(project, [repo.path])
    assert answers(project.memory) == expected
    kept = stored(project.memory)
    reverted = {sha: each.episode.reverted_by for sha, each in kept.items() if each.episode.reverted_by}
    assert reverted == {repo.cache: repo.inverse, repo.fix: repo.undoing, "s": repo.undoing}
    assert kept[repo.fix].made_in == kept["s"].id
    assert kept[repo.cache].id in [item["id"] for item in expected["history"]["store/shop.py"]["data"]]
    assert (summary.stored, ingest(project, [repo.path]).known) == (len(kept) - 1, len(kept) - 1)


@pytest.mark.parametrize(
    "parts", [[{"limit": 2}, {"limit": 3}, {"limit": 6}, {"limit": 30}], [{"since": "v1.0"}]], ids=str
)
def test_a_part_and_then_the_rest_give_the_same_memories(repo, project, expected, parts):
    for part in [*parts, {}]:
        assert not ingest(project, [repo.path], **part).errors
    assert answers(project.memory) == expected


def test_an_interrupted_run_has_the_newest_and_is_taken_up_again(repo, project, expected):
    def interrupt(progress):
        if progress.number == 40:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        ingest(project, [repo.path], on_progress=interrupt)
    kept = stored(project.memory)
    assert repo.git("rev-parse", "HEAD") in kept and repo.cache not in kept
    ingest(project, [repo.path])
    assert answers(project.memory) == expected


def test_a_server_gets_the_same_memories(repo, opened, expected, tmp_path):
    with serving(tmp_path, CODEMEM_EMBEDDER="none") as server, Client(str(server.client.base_url)) as client:
        project = opened(client)
        ingest(project, [repo.path], limit=6)
        ingest(project, [repo.path])
        assert answers(client) == expected


def test_a_new_revert_reaches_a_stored_commit_beyond_the_limit(repo, project):
    list(project.ingest(oldest_first(repo, project)[:2]))
    ingest(project, [repo.path], limit=2)
    kept = stored(project.memory)
    assert (len(kept), kept[repo.fix].episode.reverted_by) == (4, repo.undoing)


def test_commits_that_were_stored_without_milliseconds_are_known(repo, project):
    histories = oldest_first(repo, project)
    firsts = (replace(each.records[0], time=each.records[0].time // 1000 * 1000) for each in histories)
    pairs = zip(histories, firsts, strict=True)
    list(project.ingest(replace(each, records=(first, *each.records[1:])) for each, first in pairs))
    before = answers(project.memory)
    assert (ingest(project, [repo.path]).stored, answers(project.memory)) == (0, before)


def test_a_second_holds_all_its_commits_for_since_and_until(repo, project):
    second = datetime.fromtimestamp(repo.second, UTC).isoformat()
    assert ingest(project, [repo.path], since=second).stored == ALIKE + 4
    assert len(project.memory.log(user_id="ann", limit=100, since=second, until=second)["data"]) == ALIKE


def test_sessions_are_stored_before_commits(repo, project, tmp_path):
    ingest(project, [repo.path, write(tmp_path / "t.jsonl", transcript("t", TASK))], limit=1)
    numbers = {name: each.number for name, each in stored(project.memory).items()}
    assert sorted(numbers, key=numbers.get) == ["s", "t", repo.git("rev-parse", "HEAD")]


def test_progress_counts_the_chosen_commits(repo, project):
    steps = []
    ingest(project, [repo.path], limit=5, on_progress=steps.append)
    assert [(step.number, step.total) for step in steps] == list(zip(count(1), [5] * 5))
