"""Which sessions `ingest --agents` takes, and where their paths start."""

import json
import os
from pathlib import Path

import pytest

from tests.cli.driving import answer, commit, git, write
from tests.histories import BUG, RIGHT, TASK


def leave_session(cwd, *edited, branch="main", old=BUG, new=RIGHT):
    turns = [("user", TASK)]
    for number, path in enumerate(edited):
        arguments = {"file_path": str(path), "old_string": old, "new_string": new}
        turns += [
            ("assistant", [{"type": "tool_use", "id": f"t{number}", "name": "Edit", "input": arguments}]),
            ("user", [{"type": "tool_result", "tool_use_id": f"t{number}", "content": "Updated."}]),
        ]
    setting = {"sessionId": "s", "cwd": str(cwd), "gitBranch": branch}
    rows = (
        {"type": role, "uuid": f"u{number}", "message": {"role": role, "content": content}, **setting}
        for number, (role, content) in enumerate(turns)
    )
    write(
        Path(os.environ["CLAUDE_CONFIG_DIR"], "projects/p/s.jsonl"),
        "".join(f"{json.dumps(r)}\n" for r in rows),
    )


def ingested_paths():
    if not answer("ingest", "--agents")["stored"]:
        return None
    return [place["path"] for place in answer("search", TASK)["data"][0]["locations"]]


def other_repository(root):
    git(root.parent, "init", "-q", root.name)
    commit(root, "Start", {"blog/post.py": "TITLE = 1\n"})
    return root


@pytest.mark.parametrize("through_link", [False, True])
def test_a_session_in_a_subfolder_has_paths_from_the_root(repo, outside, through_link):
    commit(repo, "Add a service", {"services/api/tax.py": RIGHT})
    (outside / "link").symlink_to(repo)
    folder = (outside / "link" if through_link else repo) / "services/api"
    leave_session(folder, folder / "tax.py")
    assert ingested_paths() == ["services/api/tax.py"]


def test_a_session_in_a_nested_repository_is_not_the_outer_ones(repo):
    nested = other_repository(repo / "nested")
    leave_session(nested, nested / "blog/post.py")
    assert ingested_paths() is None


@pytest.mark.parametrize(("name", "branch"), [("cart-fix", "main"), ("spare", "fix")])
@pytest.mark.parametrize("subfolder", ["", "cart"])
def test_a_removed_worktree_is_known_by_its_files_and_its_name_or_branch(
    repo, outside, name, branch, subfolder
):
    git(repo, "branch", "fix")
    leave_session(outside / name / subfolder, outside / name / "cart/pricing.py", branch=branch)
    assert ingested_paths() == ["cart/pricing.py"]


@pytest.mark.usefixtures("repo")
@pytest.mark.parametrize("file", ["cart/pricing.py", "blog/post.py"])
def test_a_removed_project_with_a_like_name_is_not_ours(outside, file):
    gone = outside / "cart-blog"
    leave_session(gone, gone / file, old="return render(old_post)", new="return render(new_post)")
    assert ingested_paths() is None


def test_a_session_begun_above_counts_where_it_worked(repo, outside):
    blog = other_repository(outside / "blog")
    leave_session(outside, blog / "blog/post.py")
    assert ingested_paths() is None
    leave_session(outside, blog / "blog/post.py", repo / "cart/pricing.py")
    assert ingested_paths() == ["cart/pricing.py"]


def test_a_session_that_also_worked_where_codemem_is_off_is_left_alone(repo, outside):
    blog = other_repository(outside / "blog")
    git(blog, "config", "codemem.enabled", "false")
    leave_session(outside, blog / "blog/post.py", repo / "cart/pricing.py")
    assert ingested_paths() is None


def test_the_checkout_names_the_class_that_the_session_never_showed(repo):
    leave_session(repo, repo / "cart/pricing.py")
    answer("ingest", "--agents")
    assert answer("search", TASK)["data"][0]["locations"][0]["symbol"].endswith(".total")
