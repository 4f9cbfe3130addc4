import pytest
from hypothesis import given
from hypothesis import strategies as st

from codemem.checkout import Checkout
from codemem.checkout.identity import remote_identity
from codemem.errors import InvalidInput
from codemem.model.episodes import Version
from tests.checkout.repos import Repo


@pytest.fixture
def repo(tmp_path):
    made = Repo.init(tmp_path / "shop")
    made.commit({"cart/pricing.py": "RATE = 1\n", "README.md": "Shop\n"})
    return made


@pytest.mark.parametrize(
    "url",
    [
        "https://example.org/acme/shop",
        "https://bot:p@ss@Example.ORG:8443/acme/shop.git/",
        "https://example.org/acme/shop.git?token=abc",
        "git@example.org:acme/shop.git",
        "example.org:/acme/shop",
        "ssh://git@example.org:2222/acme/shop.git",
        "git+ssh://example.org/acme/shop",
    ],
)
def test_every_spelling_of_a_remote_is_one_identity(url):
    assert remote_identity(url) == "example.org/acme/shop"


@pytest.mark.parametrize("url", ["", "/srv/shop.git", "../shop", "file:///srv/shop", r"C:\shop", "./a:b"])
def test_a_local_path_is_no_remote(url):
    assert remote_identity(url) == ""


@given(st.text("abc:@%1", min_size=1))
def test_credentials_never_reach_the_identity(secret):
    assert remote_identity(f"https://bot:{secret}@example.org/acme/shop") == "example.org/acme/shop"


def test_any_folder_or_file_inside_finds_the_root(repo):
    inside = ("cart", "cart/pricing.py", ".git/refs")
    assert {Checkout.at(repo.path / name).root for name in inside} == {repo.path}


def test_there_is_no_checkout_outside_a_repository_or_without_git(repo, tmp_path, monkeypatch):
    assert Checkout.at(tmp_path) is None
    assert Checkout.at(tmp_path / "missing") is None
    monkeypatch.setenv("PATH", str(tmp_path))
    assert Checkout.at(repo.path) is None


def test_a_git_hooks_variables_are_ignored(repo, tmp_path, monkeypatch):
    head = repo.git("rev-parse", "HEAD")
    monkeypatch.setenv("GIT_DIR", str(Repo.init(tmp_path / "other").path / ".git"))
    assert repo.checkout.version.commit == head


def test_a_name_wins_over_the_origin_and_the_origin_over_the_root_commit(repo):
    assert repo.checkout.user_id == repo.git("rev-parse", "HEAD")
    repo.git("remote", "add", "origin", "git@example.org:acme/shop.git")
    assert repo.checkout.user_id == "example.org/acme/shop"
    repo.git("config", "codemem.name", "our shop")
    assert repo.checkout.user_id == "our shop"


@pytest.mark.parametrize("origin", ["", "https://example.org/acme/shop"])
def test_clones_and_worktrees_share_the_identity(repo, tmp_path, origin):
    repo.commit({"README.md": "More\n"})
    if origin:
        repo.git("remote", "add", "origin", origin)
    repo.git("clone", "--bare", ".", "../bare.git")
    repo.git("clone", "--depth=1", f"file://{tmp_path}/bare.git", "../shallow")
    repo.git("worktree", "add", "../side")
    copies = [Checkout.at(tmp_path / name) for name in ("bare.git", "shallow", "side")]
    assert {copy.user_id for copy in copies} == {repo.checkout.user_id}
    assert copies[2].worktrees() == [tmp_path / "side", repo.path]
    assert copies[0].worktrees() == []


@pytest.mark.parametrize("origin", [".", "../deleted"])
def test_an_origin_that_leads_nowhere_leaves_the_root_commit(repo, origin):
    repo.git("remote", "add", "origin", origin)
    assert repo.checkout.user_id == repo.git("rev-parse", "HEAD")


def test_an_empty_repository_has_a_branch_and_must_be_named(tmp_path):
    checkout = Repo.init(tmp_path / "empty").checkout
    assert checkout.version == Version(branch="main")
    with pytest.raises(InvalidInput, match=r"no commits.*git config codemem\.name"):
        _ = checkout.user_id


def test_a_shallow_clone_without_origin_must_be_named(repo, tmp_path):
    repo.commit({"README.md": "More\n"})
    repo.git("clone", "--depth=1", "--origin=elsewhere", f"file://{repo.path}", "../shallow")
    with pytest.raises(InvalidInput, match="shallow"):
        _ = Checkout.at(tmp_path / "shallow").user_id


def test_the_version_has_the_nearest_release_and_as_of_sees_no_later_one(repo):
    repo.git("remote", "add", "origin", "https://example.org/acme/shop")
    repo.git("tag", "v1.2")
    first, second = repo.git("rev-parse", "HEAD"), repo.commit({})
    repo.git("tag", "v1.3")
    third = repo.commit({})
    repo.git("tag", "deployed")
    assert repo.checkout.version == Version("acme/shop", third, "main", "v1.3")
    assert repo.checkout.as_of("HEAD~2").version == Version("acme/shop", first, "", "v1.2")
    repo.git("switch", "--detach", second)
    assert repo.checkout.version == Version("acme/shop", second, "", "v1.3")


@pytest.mark.parametrize("revision", ["nowhere", "--all", "^HEAD", "HEAD:README.md", ""])
def test_as_of_refuses_what_is_no_commit(repo, revision):
    with pytest.raises(InvalidInput, match="not a commit"):
        repo.checkout.as_of(revision)


def test_a_setting_gives_all_its_values(repo):
    repo.git("config", "--add", "codemem.skipPath", "vendor")
    repo.git("config", "--add", "codemem.skipPath", "two\nlines")
    assert repo.checkout.config("skipPath") == ["vendor", "two\nlines"]
    assert repo.checkout.config("other") == []


def test_a_typed_path_becomes_relative_to_the_root(repo, tmp_path, monkeypatch):
    (tmp_path / "link").symlink_to(repo.path)
    monkeypatch.chdir(repo.path / "cart")
    relative = repo.checkout.relative
    spellings = ["pricing.py", "./pricing.py", "cart/pricing.py", f"{tmp_path}/link/cart/pricing.py"]
    assert set(map(relative, spellings)) == {"cart/pricing.py"}
    assert relative("../README.md") == relative("README.md") == "README.md"
    assert relative("cart/deleted.py") == relative("./deleted.py") == "cart/deleted.py"
    monkeypatch.chdir(tmp_path)
    assert relative("cart/pricing.py") == "cart/pricing.py"


def test_the_version_passes_over_the_tags_of_packages_and_backups(repo):
    for tag in ("v1.2", "parser-7.0.0", "backup-2024.01.02"):
        repo.commit({})
        repo.git("tag", tag)
    assert repo.checkout.version.release == "v1.2"
