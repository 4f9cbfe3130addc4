from dataclasses import replace

import pytest


def tagged(repo, *tags):
    """One commit for each tag."""
    shas = []
    for tag in tags:
        shas.append(repo.commit("Go on", {"steps.py": f"STEP = {repo.clock}\n"}))
        repo.git("tag", tag)
    return shas


def releases(repo, **options):
    return [records[0].version.release for records in repo.records(**options).values()]


@pytest.mark.parametrize(
    ("tags", "expected"),
    [
        ("0.8.0 1.0.0.beta0 0.9.0 0.9.1", "0.8.0 0.8.0 0.9.0 0.9.1"),
        ("0.8.0 1.0.0.beta0 deployed 1.0.0", "0.8.0 1.0.0.beta0 1.0.0.beta0 1.0.0"),
        ("v1.2.0 v12.1.0 v1.2.2", "v1.2.0 v1.2.0 v1.2.2"),
        ("2023.1 2023.2 1.0.0 1.1.0", "2023.1 2023.2 1.0.0 1.1.0"),
        ("v1.0 backup-2024.01.02 v2.1-before-rewrite", "v1.0 v1.0 v1.0"),
    ],
    ids=["pre-release given up", "pre-release kept", "slip", "new numbering", "no releases"],
)
def test_a_stray_tag_does_not_label_the_commits_after_it(repo, tags, expected):
    tagged(repo, *tags.split())
    assert releases(repo) == expected.split()


def test_a_merged_maintenance_release_does_not_set_the_clock_back(repo):
    old, _ = tagged(repo, "v1.0.0", "v2.0.0")
    repo.git("switch", "-c", "stable", old)
    patch = repo.commit("Mend the old line", {"old.py": "x = 1\n"})
    repo.git("tag", "v1.0.1")
    repo.git("switch", "main")
    repo.git("merge", "--no-edit", "stable")
    last = repo.commit("Go on", {"new.py": "y = 1\n"})
    assert [repo.records()[sha][0].version.release for sha in (patch, last)] == ["v1.0.1", "v2.0.0"]


def test_a_commit_to_one_package_has_that_packages_release(repo):
    tagged(repo, "v1.0.0", "@acme/parser@7.1.0")
    repo.commit("Parse dates", {"packages/parser/dates.js": "parse(date)\n"})
    repo.commit("Serve dates", {"server.js": "serve(date)\n"})
    assert releases(repo)[2:] == ["@acme/parser@7.1.0", "v1.0.0"]


def test_a_stored_commit_is_read_again_when_a_later_tag_changes_its_release(repo):
    _, beta = tagged(repo, "0.8.0", "1.0.0b0")
    known = repo.known()
    (last,) = tagged(repo, "0.9.0")
    assert list(repo.records(known=known)) == [beta, last]
    assert releases(repo, known=known) == ["0.8.0", "0.9.0"]


def test_a_clone_without_tags_leaves_stored_releases_alone(repo):
    tagged(repo, "0.8.0", "0.9.0")
    assert repo.clone("--no-tags").records(known=repo.known()) == {}


def test_commits_that_older_code_read_are_read_again(repo):
    tagged(repo, "0.8.0", "0.9.0")
    known = {sha: replace(each, reading=0) for sha, each in repo.known().items()}
    assert repo.records(known=known) == repo.records()
