import os

import pytest

from codemem.errors import InvalidInput
from codemem.model.episodes import Version
from codemem.model.records import KnownCommit, Skipped
from codemem.sources.git import KNOWN, noise, read_repository
from codemem.sources.git.reading import NOT_FETCHED


def count_up(repo, *numbers):
    return [repo.commit(f"Set the limit to {n}", {"limit.py": f"LIMIT = {n}\n"}) for n in numbers]


def versions(repo, **options):
    return {sha: records[0].version for sha, records in repo.records(**options).items()}


def forget(repo, name):
    blob = repo.git("rev-parse", name)
    (repo.path / ".git" / "objects" / blob[:2] / blob[2:]).unlink()


def test_commits_come_oldest_first_with_message_version_and_time(repo):
    shas = count_up(repo, 1, 2, 3)
    commits = read_repository(repo.path, "acme/shop")
    assert len(commits) == 3
    assert [history.id for history in commits] == shas
    (commit,) = repo.records()[shas[0]]
    assert commit.message == "Set the limit to 1"
    assert commit.version == Version("acme/shop", shas[0], "main")
    assert commit.time == int(repo.git("show", "-s", "--format=%ct", shas[0])) * 1000


def test_a_known_commit_is_skipped_without_reading_its_diff(repo):
    shas = count_up(repo, 1, 2)
    forget(repo, "HEAD:limit.py")
    assert repo.read(known=dict.fromkeys(shas, KnownCommit(1))) == [Skipped(sha, KNOWN) for sha in shas]
    with pytest.raises(InvalidInput, match=repo.git("rev-parse", "HEAD:limit.py")):
        repo.read()


def test_a_commit_has_the_current_branch_or_else_the_one_that_holds_it(repo):
    (base,) = count_up(repo, 1)
    repo.git("switch", "-c", "an-idea")
    (idea,) = count_up(repo, 2)
    repo.git("switch", "--detach", "main")
    (loose,) = count_up(repo, 3)
    assert {sha: v.branch for sha, v in versions(repo).items()} == {base: "main", idea: "an-idea", loose: ""}
    repo.git("switch", "an-idea")
    assert versions(repo)[base].branch == "an-idea"


def test_the_release_is_the_highest_version_tag_so_far(repo):
    expected = {}
    for number, (tag, release) in enumerate(
        [
            ("nightly", ""),
            ("v1.9.0", "v1.9.0"),
            ("v1.10.0-rc1", "v1.10.0-rc1"),
            ("v1.10.0", "v1.10.0"),
            ("parser-7.0.0", "v1.10.0"),
            ("v1.9.1", "v1.10.0"),
            ("shop-2.0", "shop-2.0"),
        ]
    ):
        expected[count_up(repo, number)[0]] = release
        repo.git("tag", *["-m", "Annotated"] * (number % 2), tag)
    assert {sha: version.release for sha, version in versions(repo).items()} == expected


def test_what_is_no_repository_is_refused_with_the_cause(tmp_path):
    with pytest.raises(InvalidInput, match="not a git repository"):
        read_repository(tmp_path, "")
    with pytest.raises(InvalidInput, match="not a folder"):
        read_repository(tmp_path / "absent", "")


def test_an_empty_repository_has_no_commits(repo):
    assert repo.read() == []


def test_a_bare_clone_and_a_worktree_give_the_same_commits(repo, tmp_path):
    shas = count_up(repo, 1, 2)
    assert repo.clone("--bare").read() == repo.read()
    repo.git("worktree", "add", "--detach", str(tmp_path / "tree"))
    assert list(read_repository(tmp_path / "tree", "acme/shop")) == repo.read()
    assert list(repo.records()) == shas


def test_a_shallow_clones_boundary_is_not_taken_for_a_change(repo):
    _, second, third = count_up(repo, 1, 2, 3)
    clone = repo.clone("--depth=2")
    assert clone.skips() == {second: noise.BOUNDARY}
    assert list(clone.records()) == [third]


def test_a_partial_clone_is_read_as_far_as_it_goes_and_left_as_it_was(repo):
    shas = count_up(repo, 1, 2)
    last = repo.commit("Add a rate", {"rate.py": "RATE = 1\n"})
    repo.git("config", "uploadpack.allowFilter", "true")
    clone = repo.clone("--filter=blob:none")
    before = {file: file.stat().st_mtime_ns for file in clone.path.rglob("*")}
    assert clone.skips() == dict.fromkeys(shas, NOT_FETCHED)
    assert list(clone.records()) == [last]
    assert {file: file.stat().st_mtime_ns for file in clone.path.rglob("*")} == before


def test_the_users_git_settings_change_nothing(repo, monkeypatch):
    repo.commit("Begin", {".gitattributes": "*.py diff=loud\n", "prés.py": "a = 1\n\nb = 2\n\nc = 3\n"})
    repo.commit("Raise b, déjà", {"prés.py": "a = 1\n\nb = 5\n\nc = 3\n", "z.py": "z = 1\n"})
    expected = repo.read()
    for setting in [
        "diff.external=false",
        "diff.loud.textconv=rev",
        "diff.noprefix=true",
        "diff.context=0",
        "color.ui=always",
        "diff.suppressBlankEmpty=true",
        "diff.renames=copies",
        "log.showSignature=true",
        "core.quotePath=false",
        "i18n.logOutputEncoding=UTF-16",
        "core.abbrev=5",
    ]:
        repo.git("config", *setting.split("="))
    monkeypatch.setenv("GIT_DIFF_OPTS", "-u0")
    monkeypatch.setenv("GIT_DIR", os.devnull)
    assert repo.read() == expected


def test_a_message_is_read_in_the_encoding_that_it_declares(repo):
    repo.git("config", "i18n.commitEncoding", "KOI8-R")
    sha = repo.commit("Ошибка".encode("koi8-r"), {"a.py": "a = 1\n"})
    assert repo.records()[sha][0].message == "Ошибка"
