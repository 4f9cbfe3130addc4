import pytest

from codemem.model.records import Reverted

DAY = 86_400
PLAIN = "def price(item):\n    return lookup(item)\n"
CACHED = """def price(item):
    if item not in CACHE:
        CACHE[item] = lookup(item)
    return CACHE[item]
"""


def failed(repo, **options):
    """Each commit that stands reverted, with the commit that reverted it."""
    fates = {sha: records[-1] for sha, records in repo.records(**options).items()}
    return {sha: last.commit for sha, last in fates.items() if isinstance(last, Reverted) and not last.again}


@pytest.fixture
def target(repo):
    repo.commit("Begin", {"shop.py": PLAIN, "tax.py": "RATE = rate_of(country)\n"})
    return repo.commit("Cache prices", {"shop.py": CACHED})


@pytest.mark.parametrize("message", ["fix(shop): revert PR #12 (#15)", "Prices went stale", "价格过期"])
def test_an_inverse_diff_is_a_revert_whatever_its_message_says(repo, target, message):
    repo.commit("Tax by region", {"tax.py": "RATE = rate_of(region)\n"})
    revert = repo.commit(message, {"shop.py": PLAIN})
    assert failed(repo) == {target: revert}
    assert repo.records()[revert][0].undoes == (target,)


def test_a_revert_may_add_a_test_and_a_line_to_the_changelog(repo, target):
    more = {"tests/test_shop.py": "def test_fresh():\n    assert price(1)\n", "CHANGELOG.md": "No cache.\n"}
    revert = repo.commit("Keep prices fresh", {"shop.py": PLAIN, **more})
    assert failed(repo) == {target: revert}


def test_a_revert_of_a_stored_commit_is_found_and_then_known(repo, target):
    known = repo.known()
    revert = repo.commit("Prices went stale", {"shop.py": PLAIN})
    assert repo.records(known=known) == {sha: repo.records()[sha] for sha in (target, revert)}
    assert repo.records(known=repo.known()) == {}


def test_one_commit_undoes_a_change_and_its_follow_up(repo, target):
    follow_up = repo.commit("Key by id", {"shop.py": CACHED.replace("CACHE[item]", "CACHE[item.id]")})
    revert = repo.commit("Prices went stale", {"shop.py": PLAIN})
    assert failed(repo) == {target: revert, follow_up: revert}


@pytest.mark.parametrize("is_incremental", [False, True])
def test_a_change_that_comes_back_stands_again(repo, target, is_incremental):
    revert = repo.commit("Prices went stale", {"shop.py": PLAIN})
    known = repo.known() if is_incremental else {}
    again = repo.commit("Cache prices, now that they expire", {"shop.py": CACHED})
    assert repo.records(known=known)[target][-1] == Reverted(again, "", again=True)
    assert failed(repo, known=known) == {revert: again}


@pytest.mark.parametrize(
    ("path", "before", "after"),
    [
        ("shop/version.py", 'VERSION = "2.1.0.dev0"\n', 'VERSION = "2.1.0"\n'),
        ("shop/flags.py", "NEW_CHECKOUT = False\n", "NEW_CHECKOUT = True\n"),
        ("requirements.txt", "flask\n", "flask\nclick<8.1\n"),
        ("docs/guide.md", "Run the server.\n", "Start it up.\n"),
        ("shop/text.js", "say('it\\'s', name)\n", 'say(\n  "it\'s",\n  name,\n);\n'),
    ],
)
def test_versions_switches_settings_and_layout_go_back_and_forth(repo, path, before, after):
    for text in (before, after, before):
        repo.commit("Prepare", {path: text})
    assert len(repo.records()) == 3 and failed(repo) == {}


def test_a_bump_that_is_said_to_be_rolled_back_did_fail(repo):
    repo.commit("Begin", {"requirements.txt": "click==8.0.4\n"})
    bump = repo.commit("Bump click", {"requirements.txt": "click==8.1.0\n"})
    revert = repo.commit("Roll back click, which breaks the prompt", {"requirements.txt": "click==8.0.4\n"})
    assert failed(repo) == {bump: revert}


@pytest.mark.parametrize(
    "files",
    [
        {"shop.py": PLAIN, "tests/fakes.py": CACHED},
        {"shop.py": f"@cache\n{PLAIN}"},
        {"shop.py": CACHED.replace("if item not in CACHE:", "if True:")},
    ],
    ids=["moved", "done another way", "partly undone"],
)
def test_a_change_that_lives_on_was_not_reverted(repo, target, files):
    repo.commit("Tidy the cache", files)
    assert failed(repo) == {}


def test_deleting_a_file_is_no_revert_of_its_making(repo, target):
    repo.commit("Add an example", {"example.py": "print(price(1))\n"})
    repo.commit("Drop the example", {"example.py": None})
    assert failed(repo) == {}


def test_code_that_has_served_long_was_no_failed_attempt(repo, target):
    repo.clock += 400 * DAY
    repo.commit("The lookup has its own cache now", {"shop.py": PLAIN})
    assert failed(repo) == {}


def test_an_inverse_on_an_unmerged_branch_leaves_the_change_in_force(repo, target):
    repo.git("switch", "-c", "trial")
    repo.commit("Try without the cache", {"shop.py": PLAIN})
    repo.git("switch", "main")
    assert failed(repo) == {}
