import difflib
import subprocess
import textwrap

import pytest
from hypothesis import given
from hypothesis import strategies as st

from codemem.model.episodes import FileChange, Hunk
from codemem.parsing.diffs import format_diff, parse_diffs, strip_diffs

LINES = (" def total():", "-    return 1", "+    return 2", " ", " rate = 3")
DIFF = "--- a/cart.py\n+++ b/cart.py\n@@ -4,4 +4,4 @@ class Cart:\n" + "\n".join(LINES) + "\n"
CHANGE = FileChange("cart.py", (Hunk(4, 4, LINES, "class Cart:"),))
DISGUISES = {
    "plain": DIFF,
    "in prose": f"Try this:\n{DIFF}\n- it rounds once\n- it is short\n",
    "before a list": f"{DIFF}- it rounds once\n",
    "fenced": f"```diff\n{DIFF}```\nDone.",
    "indented": textwrap.indent(DIFF, "    ") + "Done.",
    "crlf": DIFF.replace("\n", "\r\n"),
    "bare blank line": DIFF.replace("\n \n", "\n\n"),
    "counted low": DIFF.replace(",4", ",2"),
    "counted unevenly": DIFF.replace("-4,4", "-4,1") + "\n- a remark\n",
    "mail": f"Subject: fix\n---\n cart.py | 2 +-\n\ndiff --git a/cart.py b/cart.py\n{DIFF}-- \n2.40\n",
    "timestamps": DIFF.replace("a/cart.py", "cart.py.orig\t2024-01-02 03:04:05").replace("b/cart", "cart"),
    "two trees": DIFF.replace("a/", "old/").replace("b/", "new/"),
    "before a status": f"{DIFF} M cart.py\n",
}


def git(folder, *arguments, patch=""):
    command = ["git", "-c", "core.autocrlf=false", *arguments]
    return subprocess.run(command, cwd=folder, input=patch.encode(), stdout=-1, check=True).stdout.decode()


def write(folder, files):
    for name, text in files.items():
        (folder / name).write_bytes(text.encode())


@pytest.mark.parametrize("disguise", DISGUISES)
def test_a_diff_is_found_however_it_is_shown(disguise):
    assert parse_diffs(DISGUISES[disguise]) == (CHANGE,)


def test_text_without_a_diff_has_none():
    text = "--- a title\n+++ more\nno hunk @@ here, and diff --git is a command"
    assert parse_diffs(text) == ()
    assert strip_diffs(text) == text


def test_a_cut_hunk_is_kept_but_not_exact():
    (change,) = parse_diffs(DIFF.partition("2\n")[0] + "\n[output cut]")
    assert change.hunks[0].removed == ["    return 1"]
    assert not change.exact


def test_a_high_count_does_not_swallow_the_next_file():
    assert parse_diffs(DIFF.replace(",4", ",9") + DIFF) == (CHANGE, CHANGE)


def test_a_binary_file_is_named_but_left_out_of_a_patch():
    changes = parse_diffs("diff --git a/a b.png b/a b.png\nBinary files a/a b.png and b/a b.png differ\n")
    assert changes == (FileChange("a b.png", exact=False),)
    assert format_diff(changes) == ""


def test_stripping_leaves_the_prose():
    assert strip_diffs(f"Before\n```diff\n{DIFF}{DIFF}```\nAfter") == "Before\nAfter"


def test_a_plain_change_gets_short_headers_and_keeps_its_heading():
    assert format_diff([CHANGE]) == DIFF


def test_a_hunk_under_a_bare_header_applies_anywhere(tmp_path):
    write(tmp_path, {"cart.py": "#\n" * 9 + "def total():\n    return 1\n\nrate = 3\n"})
    git(tmp_path, "apply", patch=format_diff(parse_diffs(DIFF.replace("-4,4 +4,4 @@ ", ""))))
    assert "return 2" in (tmp_path / "cart.py").read_text()


EDITED = dict.fromkeys(("two words.py", "größe.py", 'quo"te.py'), ("a\nb\n", "a\nc\n")) | {
    "dos.txt": ("a\r\n\r\nb\r\n", "a\r\n\r\nc\r\n"),
    "unended": ("a\nb", "a\nc"),
    "dashes.sql": ("-- a\nb\n", "++ a\nb\n"),
    "new.py": (None, "a\n"),
    "gone.py": ("z\n", None),
}
MOVED = {"empty": (None, ""), "old name": ("m\n" * 9, None), "nëw name": (None, "m\n" * 9)}


@pytest.mark.parametrize("files", [EDITED, EDITED | MOVED], ids=["short headers", "git headers"])
def test_what_git_wrote_is_rewritten_so_that_git_applies_it(tmp_path, files):
    before, after = (
        {name: pair[side] for name, pair in files.items() if pair[side] is not None} for side in (0, 1)
    )
    git(tmp_path, "init", "-q")
    trees = []
    for state in (after, before):
        git(tmp_path, "rm", "-qf", "--ignore-unmatch", "*")
        write(tmp_path, state)
        git(tmp_path, "add", ".")
        trees.insert(0, git(tmp_path, "write-tree").strip())
    git(tmp_path, "apply", "--index", patch=format_diff(parse_diffs(git(tmp_path, "diff", "-M", *trees))))
    assert git(tmp_path, "write-tree").strip() == trees[1]


files = st.lists(st.sampled_from(["a", "", " b", "-- c", "+", "@@", "- d", "e\r", "\x0c"]), max_size=12)


@given(files, files)
def test_hunks_turn_the_old_file_into_the_new(old, new):
    patched = list(old)
    for change in parse_diffs("\n".join(difflib.unified_diff(old, new, "a/f", "b/f", lineterm="")) + "\n"):
        for hunk in reversed(change.hunks):
            start = max(hunk.old_start - 1, 0)
            end = start + len(hunk.lines) - len(hunk.added)
            patched[start:end] = [line[1:] for line in hunk.lines if line[0] != "-"]
    assert patched == new


scraps = st.sampled_from(
    [*DIFF.split("\n"), DIFF, "@@", "@@ -0,0 +1 @@", "\\ No", 'diff --git "a/\\7 b/', "\r"]
)


@given(st.lists(scraps | st.text(max_size=5)).map("\n".join))
def test_any_text_gives_well_formed_hunks(text):
    lines = [line for change in parse_diffs(text) for hunk in change.hunks for line in hunk.lines]
    assert all(line[0] in " +-\\" and "\n" not in line for line in lines)
    assert len(strip_diffs(text)) <= len(text)


def test_a_line_of_spaces_after_the_last_hunk_is_no_context():
    diff = "--- a/cart.py\n+++ b/cart.py\n@@ -1,2 +1,2 @@\n total = 0\n-rate = 1\n+rate = 2\n"
    assert parse_diffs(diff + "   \n\n") == parse_diffs(diff)


@pytest.mark.parametrize(("old", "new"), [("src://", "dst://"), ("before/", "after/")])
def test_any_pair_of_prefixes_is_left_off(old, new):
    header = f"diff --git {old}cart/a.py {new}cart/a.py\n"
    bodies = [
        f"--- {old}cart/a.py\n+++ {new}cart/a.py\n@@ -1 +1 @@\n-a\n+b\n",
        f"new file mode 100644\n--- /dev/null\n+++ {new}cart/a.py\n@@ -0,0 +1 @@\n+b\n",
        f"deleted file mode 100644\n--- {old}cart/a.py\n+++ /dev/null\n@@ -1 +0,0 @@\n-a\n",
        "new file mode 100644\n",
    ]
    assert [change.path for body in bodies for change in parse_diffs(header + body)] == ["cart/a.py"] * 4
