import pytest
from hypothesis import given
from hypothesis import strategies as st

from codemem.distill.edits.workspace import Workspace
from codemem.model.episodes import Anchor, FileChange, Hunk, Link, Version
from codemem.model.events import (
    Diffed,
    Patched,
    Ran,
    Removed,
    Replaced,
    Restored,
    Splice,
    Spliced,
    Stashed,
    Viewed,
    Wrote,
)
from codemem.model.records import WorkContext

PATH = "cart/pricing.py"
LINES = (
    "from cart.money import to_cents",
    "class Pricer:",
    "    def total(self, lines):",
    "        amount = sum(lines)",
    "        return to_cents(amount)",
    "    def tax(self):",
    "        return 0",
)
VIEW = Viewed(PATH, LINES, 1, whole=True)
EDIT = Replaced(PATH, "sum(lines)", "fsum(lines)")
EDITED = ["-        amount = sum(lines)", "+        amount = fsum(lines)"]


def replayed(*events, workspace=None):
    workspace = workspace or Workspace()
    for at, event in enumerate(events):
        workspace.notice(event) if isinstance(event, Ran) else workspace.apply(event, at)
    return workspace


def paths(*events):
    return [change.path for change in replayed(*events).fix()]


def changed_lines(workspace):
    return [line for c in workspace.fix() for hunk in c.hunks for line in hunk.lines if line[0] in "+-"]


def change(path=PATH, new="fsum"):
    lines = (" " + LINES[2], "-" + LINES[3], f"+        amount = {new}(lines)", " " + LINES[4])
    return FileChange(path, (Hunk(3, 3, lines),))


def added(path):
    return FileChange(path, (Hunk(0, 1, ("+print(1)",)),), "added")


def test_an_edit_gets_its_symbol_and_position():
    workspace = replayed(VIEW, Wrote("repro.py", "1\n"), EDIT)
    assert workspace.fix()[0].anchors == [Anchor(PATH, "Pricer.total")]
    assert workspace.edits_at() == (2,)


@pytest.mark.parametrize(
    "undo",
    [Replaced(PATH, "fsum(", "sum("), Restored(), Restored("."), Restored("cart"), Restored(PATH, True)],
)
def test_a_revert_cancels(undo):
    assert replayed(VIEW, EDIT, undo).fix() == ()


def test_changes_are_the_same_object_until_they_differ():
    workspace = replayed(VIEW, EDIT)
    before = workspace.changes()
    assert replayed(Wrote("/tmp/a.py", "1\n"), Ran("pytest", ""), workspace=workspace).changes() is before


def test_a_stash_hides_changes_but_still_counts_as_the_fix():
    workspace = replayed(VIEW, EDIT, Stashed(), VIEW)
    assert (workspace.changes(), changed_lines(workspace)) == ((), EDITED)
    assert replayed(Stashed(back=True), workspace=workspace).changes()[0].exact


def test_an_edit_of_unseen_text_is_placed_by_a_later_view():
    workspace = replayed(EDIT)
    assert not workspace.fix()[0].exact
    after = tuple(line.replace("sum", "fsum") for line in LINES)
    assert replayed(Viewed(PATH, after, 1, True), workspace=workspace).fix() == replayed(VIEW, EDIT).fix()


def test_edits_of_unnumbered_text_compose():
    workspace = replayed(
        Viewed(PATH, LINES, None), Replaced(PATH, "sum", "max"), Replaced(PATH, "max", "fsum")
    )
    assert changed_lines(workspace) == EDITED


def test_an_unknown_edit_is_inexact_until_the_whole_file_is_seen_again():
    workspace = replayed(VIEW, Spliced(PATH, lambda _: None))
    assert workspace.fix() == (FileChange(PATH, exact=False),)
    replayed(Viewed(PATH, tuple(line.replace("sum", "fsum") for line in LINES), 1, True), workspace=workspace)
    assert changed_lines(workspace) == EDITED
    assert workspace.fix()[0].exact


def summing_exactly(lines):
    found = [at for at, line in enumerate(lines) if line == LINES[3]]
    return [Splice(at, at + 1, (EDITED[1][1:],)) for at in found] or None


def test_an_edit_by_pattern_reaches_unnumbered_text_but_one_by_number_does_not():
    view = Viewed(PATH, LINES, None)
    assert changed_lines(replayed(view, Spliced(PATH, summing_exactly))) == EDITED
    by_number = Spliced(PATH, lambda lines: [Splice(3, 4, ())] if len(lines) > 3 else None)
    assert replayed(view, by_number).fix() == (FileChange(PATH, exact=False),)


def test_an_edit_that_finds_no_line_falls_back_on_its_texts():
    assert changed_lines(replayed(Spliced(PATH, summing_exactly, EDIT))) == ["-sum(lines)", "+fsum(lines)"]


@pytest.mark.parametrize("start", [20, None])
def test_an_unknown_edit_is_inferred_from_a_later_view(start):
    after = Viewed(PATH, tuple(line.replace("sum", "fsum") for line in LINES), start)
    workspace = replayed(Viewed(PATH, LINES, start), Spliced(PATH, lambda _: None), after)
    assert (changed_lines(workspace), workspace.fix()[0].exact) == (EDITED, False)


def test_a_bare_diff_is_the_fix_less_its_scratch():
    assert paths(Diffed((added("repro.py"), change(), added("rates/euro.py")))) == [PATH, "rates/euro.py"]


def test_a_file_that_an_earlier_task_added_is_not_added_again():
    following = replayed(VIEW, Wrote("cart/new.py", "print(1)\n")).next_task()
    replayed(EDIT, Diffed((added("cart/new.py"), change())), workspace=following)
    assert changed_lines(following) == EDITED


def test_appends_to_an_unseen_file_make_one_hunk():
    (appended,) = replayed(Wrote(PATH, "a\n", append=True), Wrote(PATH, "b\n", append=True)).fix()
    assert (appended.status, [hunk.added for hunk in appended.hunks]) == ("modified", [["a", "b"]])


def test_a_contradicting_view_makes_the_diff_inexact():
    assert not replayed(VIEW, EDIT, Viewed(PATH, ("import os", "import re"), 6)).fix()[0].exact


def test_huge_line_numbers_cost_nothing():
    far = 10**15
    deletion = Spliced("cart/tax.py", lambda _: [Splice(3, far, ("pass",))])
    fix = replayed(Viewed(PATH, LINES, far), EDIT, deletion).fix()
    assert (fix[0].hunks[0].old_start, fix[1].exact) == (far, False)


def test_a_printed_diff_overrules_the_edits_unless_it_was_cut():
    assert "+        amount = max(lines)" in changed_lines(replayed(VIEW, EDIT, Diffed((change(new="max"),))))
    cut = FileChange(PATH, (Hunk(4, 4, (EDITED[0],)),), exact=False)
    assert changed_lines(replayed(VIEW, EDIT, Diffed((cut,)))) == EDITED


def test_the_users_own_changes_count_only_if_nothing_else_is_edited():
    theirs = Diffed((change("cart/tax.py"),))
    assert paths(Ran("git status", ""), theirs) == ["cart/tax.py"]
    assert paths(theirs, VIEW, EDIT, Diffed((*theirs.changes, change()))) == [PATH]
    assert paths(Ran("python migrate.py", ""), theirs, VIEW, EDIT) == [PATH, "cart/tax.py"]


def test_a_patch_replaces_its_earlier_version_or_goes_on_top():
    first = Patched((change(new="max"),))
    assert changed_lines(replayed(first, Patched((change(),)), Patched((change(),)))) == EDITED
    on_top = FileChange(PATH, (Hunk(0, 0, ("-        amount = max(lines)", EDITED[1])),))
    assert changed_lines(replayed(first, Patched((on_top,)))) == EDITED


def test_a_diff_after_a_commit_adds_to_what_was_committed():
    later = FileChange(PATH, (Hunk(7, 7, ("-        return 0", "+        return 1")),))
    workspace = replayed(VIEW, EDIT, Ran("git commit -am 'Add exactly'", ""), Diffed((later,)))
    assert changed_lines(workspace) == [*EDITED, *later.hunks[0].lines]


def test_the_next_task_claims_neither_old_hunks_nor_old_scratch():
    following = replayed(VIEW, EDIT, Wrote("try_it.py", "1\n")).next_task()
    events = (Ran("cd /srv/shop && pytest", ""), Replaced("try_it.py", "1", "2"), Diffed((change(),)))
    assert replayed(*events, workspace=following).fix() == ()


@pytest.mark.parametrize(
    ("path", "hint", "expected"),
    [
        ("/testbed/cart/x.py", WorkContext(), "cart/x.py"),
        ("/home/a/src/shop/cart/x.py", WorkContext(), "cart/x.py"),
        ("/data/one/two/src/cart/x.py", WorkContext(), "src/cart/x.py"),
        ("C:\\Users\\a\\shop\\cart\\x.py", WorkContext(), "cart/x.py"),
        ("/workspace/acme__shop__1.0/cart/x.py", WorkContext(), "cart/x.py"),
        ("/app/shop/x.py", WorkContext(Version("acme/shop")), "shop/x.py"),
        ("/mnt/a/b/shop/shop/x.py", WorkContext(Version("acme/shop")), "shop/x.py"),
        ("shop/db/x.py", WorkContext(Version("acme/shop"), "/mnt/shop"), "shop/db/x.py"),
        ("/mnt/a/b/cart/x.py", WorkContext(cwd="/mnt/a/b"), "cart/x.py"),
        ("/tmp/job/cart/x.py", WorkContext(cwd="/tmp/job"), "cart/x.py"),
        ("jobs/copy/cart/x.py", Ran("git clone --depth 1 ../shop.git copy", ""), "cart/x.py"),
        ("/mnt/a/b/cart/x.py", Ran("git -C /mnt/a/b status", ""), "cart/x.py"),
        ("/mnt/a/b/cart/x.py", Ran("pytest", "rootdir: /mnt/a/b\n"), "cart/x.py"),
        ("/mnt/a/b/cart/x.py", Viewed("cart/x.py", ("a",), 1), "cart/x.py"),
    ],
)
def test_the_root_is_found_before_or_after_the_edit(path, hint, expected):
    edit = Replaced(path, "a", "b")
    assert paths(hint, edit) == paths(edit, hint) == [expected]


def test_a_diff_gives_earlier_changes_their_final_path():
    far = "/mnt/a/b/" + PATH
    workspace = replayed(Viewed(far, LINES, 1), Replaced(far, "sum", "max"))
    attempt = workspace.changes()
    replayed(Diffed((change(),)), workspace=workspace)
    assert (
        workspace.settle(attempt)[0].anchors == workspace.fix()[0].anchors == [Anchor(PATH, "Pricer.total")]
    )
    assert len(workspace.fix()) == 1


@pytest.mark.parametrize(
    ("path", "expected"),
    [
        ("/repo/cart/tax.py", "cart/tax.py"),
        ("/env/lib/python3.12/site-packages/cart/tax.py", "cart/tax.py"),
        ("/env/lib/python3.12/site-packages/numpy/core.py", None),
        ("/usr/lib/python3.12/json/decoder.py", None),
        ("/repo/repro.py", None),
        ("/elsewhere/a.py", None),
        ("<string>", None),
    ],
)
def test_traceback_paths_become_relative(path, expected):
    workspace = replayed(Viewed("/repo/" + PATH, LINES, 1), Wrote("/repo/repro.py", "1\n"))
    assert workspace.relative(path) == expected


@pytest.mark.parametrize(
    "path",
    ["repro.py", "test_totals.py", "/tmp/a.py", "../a.py", "SUMMARY.md", "demo/app/models.py", PATH + ".bak"],
)
def test_what_only_served_the_work_is_scratch(path):
    assert replayed(VIEW, EDIT, Wrote(path, "1\n")).is_scratch(path)
    assert paths(VIEW, EDIT, Diffed((change(), added(path)))) == [PATH]


def test_new_modules_tests_and_docs_belong_to_the_fix_in_order():
    new = ["package-lock.json", "docs/a.md", "tests/test_a.py", "pyproject.toml", "cart/debug.py"]
    fix = replayed(VIEW, *(Wrote(path, "1\n") for path in new)).fix()
    assert [change.path for change in fix] == new[::-1]
    assert fix[-1].hunks == ()


def test_a_top_level_file_counts_if_it_is_imported_or_all_that_was_built():
    assert paths(Wrote("hello.py", "1\n"), Wrote("check.py", "1\n")) == ["hello.py"]
    importing = Replaced(PATH, "class", "import rates\nclass")
    assert paths(VIEW, importing, Wrote("rates.py", "1\n")) == [PATH, "rates.py"]


def test_removing_a_new_file_leaves_nothing_and_an_old_one_a_deletion():
    assert paths(VIEW, Wrote("cart/new/a.py", "1\n"), Removed("cart/new"), Removed("out.txt")) == []
    assert replayed(VIEW, Removed(PATH)).fix()[0].status == "deleted"


def test_links_say_how_the_files_that_were_read_are_tied_to_the_fix():
    texts = {
        "cart/log.py": "LEVEL = 1",
        "cart/checkout.py": "def charge(pricer):\n    return pricer.total([])",
        "cart/money.py": "def to_cents(amount):\n    return amount",
        "cart/admin.py": "from cart import pricing",
    }
    views = [Viewed(path, (*text.split("\n"), *[""] * 5), 1) for path, text in texts.items()]
    assert replayed(VIEW, EDIT, *views).links([Anchor(PATH, "Pricer.total")]) == (
        Link("caller", Anchor("cart/checkout.py", "charge")),
        Link("callee", Anchor("cart/money.py", "to_cents")),
        Link("importer", Anchor("cart/admin.py")),
        Link("read", Anchor("cart/log.py")),
    )


PATHS = st.sampled_from(["", ".", "/", "..", "~", "a.py", PATH, "/repo/" + PATH, "/repo", "C:/", "cart/*"])
TEXTS = st.text("ab\n ", max_size=6)
NUMBERS = st.sampled_from([-1, 0, 1, 2, 5, 10**12])
ROWS = st.lists(st.sampled_from(["", "a", "b"]), max_size=4).map(tuple)
HUNKS = st.builds(Hunk, NUMBERS, NUMBERS, st.lists(st.sampled_from([" a", "-b", "+a", "\\ x"])).map(tuple))
STATUSES = st.sampled_from(["modified", "added", "deleted", "renamed"])
CHANGES = st.tuples(st.builds(FileChange, PATHS, st.lists(HUNKS, max_size=2).map(tuple), STATUSES))
PLANS = st.lists(st.builds(Splice, NUMBERS, NUMBERS, ROWS), max_size=3).map(lambda plan: lambda _: plan)
EVENTS = st.one_of(
    st.builds(Viewed, PATHS, ROWS, st.none() | NUMBERS, st.booleans(), st.booleans()),
    st.builds(Replaced, PATHS, TEXTS, TEXTS, st.booleans()),
    st.builds(Wrote, PATHS, TEXTS, st.booleans(), st.none() | st.booleans()),
    st.builds(Spliced, PATHS, PLANS),
    st.builds(Patched, CHANGES),
    st.builds(Diffed, CHANGES),
    st.builds(Removed, PATHS),
    st.builds(Restored, PATHS, st.booleans()),
    st.builds(Stashed, st.booleans()),
    st.builds(WorkContext, cwd=PATHS),
    st.just(Ran("git commit", "")),
)


@given(st.lists(EVENTS, max_size=25))
def test_any_events_give_each_file_once_under_a_relative_path(events):
    workspace = replayed(*events, workspace=replayed(*events).next_task())
    names = [change.path for change in workspace.fix()]
    assert len(set(names)) == len(names)
    assert all(name and not name.startswith("/") for name in names)
    assert len(workspace.links([Anchor(name) for name in names])) <= 6
