"""Work that goes on through commits, stashes and other branches, beside other people's changes."""

import pytest

from codemem.distill.tasks.related import locations_of
from codemem.model.episodes import Anchor, FileChange, Hunk
from codemem.model.events import Diffed, Ran, Replaced, Restored, Stashed, Viewed, Wrote
from codemem.model.records import ToolResult
from codemem.sources.terminal import Terminal
from tests.distill.edits.test_workspace import EDIT, LINES, PATH, VIEW, change, changed_lines, paths, replayed

COMMIT = Ran("git commit -am Exact", "")
TAX = Replaced(PATH, "return 0", "return 1")
TAX_DIFF = FileChange(PATH, (Hunk(7, 7, ("-        return 0", "+        return 1")),))
OTHER = change("cart/tax.py")


def added_text(*events):
    return [
        line[1:].strip().removeprefix("amount = ")
        for line in changed_lines(replayed(*events))
        if line[0] == "+"
    ]


@pytest.mark.parametrize("seen", [(), (VIEW,), (Viewed(PATH, LINES, None),)])
@pytest.mark.parametrize(
    "later",
    [
        (TAX, Diffed((TAX_DIFF,))),
        (TAX, Diffed((TAX_DIFF,)), Diffed((TAX_DIFF,)), COMMIT, Restored()),
        (TAX, Stashed(), Stashed(back=True)),
        (Replaced(PATH, "to_cents(amount)", "amount"), Restored(PATH), TAX),
    ],
)
def test_committed_edits_outlast_later_diffs_stashes_and_resets(seen, later):
    assert added_text(*seen, EDIT, COMMIT, *later) == ["fsum(lines)", "return 1"]


def test_a_file_that_the_commit_left_out_is_not_counted_twice():
    assert added_text(VIEW, EDIT, COMMIT, Diffed((change(),))) == ["fsum(lines)"]


def test_a_committed_new_file_stays_new():
    later = FileChange("cart/new.py", (Hunk(1, 1, ("-one", "+two")),))
    (new,) = replayed(Wrote("cart/new.py", "one\n"), COMMIT, Diffed((later,))).fix()
    assert (new.status, new.hunks[0].lines) == ("added", ("+two",))


def test_a_commit_in_a_trial_repository_commits_nothing():
    assert paths(VIEW, EDIT, Ran("git commit -m Try", "", directory="/tmp/trial"), Restored()) == []


def test_the_file_on_another_branch_does_not_undo_committed_work():
    assert added_text(VIEW, EDIT, COMMIT, Ran("git checkout main", ""), VIEW) == ["fsum(lines)"]


def test_a_file_that_the_work_never_reached_is_someone_elses():
    assert paths(VIEW, EDIT, Ran("pytest", ""), Diffed((change(), OTHER))) == [PATH]
    assert paths(VIEW, EDIT, COMMIT, Diffed((OTHER,))) == [PATH]


@pytest.mark.parametrize("command", ["ruff check --fix .", "python mend.py cart/tax.py"])
def test_a_file_that_a_command_may_have_changed_is_the_works(command):
    assert paths(VIEW, EDIT, Ran(command, ""), Diffed((change(), OTHER))) == [PATH, OTHER.path]


def test_what_was_changed_before_the_work_began_is_left_out():
    status = Ran("git status", "Changes not staged for commit:\n\tmodified:   cart/tax.py\n")
    assert paths(status, VIEW, EDIT, Ran("make format", ""), Diffed((change(), OTHER))) == [PATH]


def test_the_persons_earlier_edit_to_the_same_file_is_left_out():
    theirs = Viewed(PATH, (*LINES[:-1], "        return 1"), 1, whole=True)
    both = FileChange(PATH, (*change().hunks, *TAX_DIFF.hunks))
    assert added_text(theirs, EDIT, Diffed((both,))) == ["fsum(lines)"]


@pytest.mark.parametrize(
    ("against", "counts"), [("", True), ("HEAD", True), ("main", False), ("HEAD~3", False)]
)
def test_a_diff_against_another_commit_is_not_the_works(against, counts):
    output = ToolResult("--- a/x.py\n+++ b/x.py\n@@ -1 +1 @@\n-a\n+b\n")
    events = Terminal().run(f"git diff {against}", output, "", stays=True)
    assert any(isinstance(event, Diffed) for event in events) == counts


def test_locations_cover_every_file_before_a_second_symbol():
    hunk = Hunk(1, 1, ("+a",), symbols=tuple("abcdefgh"))
    fix = [FileChange(f"cart/m{number}.py", (hunk,)) for number in range(30)]
    locations = locations_of(fix)
    assert len(locations) == 40
    assert {anchor.path for anchor in locations} == {each.path for each in fix}
    assert locations[:2] == (Anchor("cart/m0.py", "a"), Anchor("cart/m0.py", "b"))
