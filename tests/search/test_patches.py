import difflib
import subprocess

import pytest
from hypothesis import given
from hypothesis import strategies as st

from codemem.model.episodes import FileChange, Hunk
from codemem.parsing.diffs import parse_diffs
from codemem.search.patches import diff_block, diff_size
from tests.forgeries import BREAKS, FORGERY, is_inert

OLD = "".join(f"line number {n} of the file\n" for n in range(30))


def change(old, new, path="cart.py"):
    lines = difflib.unified_diff(old.splitlines(True), new.splitlines(True), f"a/{path}", f"b/{path}")
    marked = (line if line.endswith("\n") else f"{line}\n\\ No newline at end of file\n" for line in lines)
    return parse_diffs("".join(marked))


@pytest.mark.parametrize("tightened", [False, True])
@pytest.mark.parametrize(
    ("old", "new"),
    [
        (OLD, OLD.replace("number 5 ", "five\nand more ").replace("number 20 ", "``` ")),
        (OLD, f"first\n{OLD}"),
        (OLD, f"{OLD}last\n"),
        (OLD, OLD.replace("line number 1 of the file\n", "")),
        (OLD, OLD.rstrip()),
        (OLD.rstrip(), OLD.rstrip().replace("number 28", "last but one")),
        (OLD.rstrip(), OLD.rstrip().replace("number 27", "last but two")),
    ],
    ids=["two hunks", "start", "end", "removal", "line feed dropped", "beside open end", "near open end"],
)
def test_the_diff_applies_with_git(tmp_path, old, new, tightened):
    fix = change(old, new)
    block = diff_block(fix, diff_size(fix) - tightened)
    (tmp_path / "cart.py").write_text(old)
    diff = block[block.index("\n") + 1 : block.rindex("\n") + 1]
    subprocess.run(["git", "apply"], input=diff, text=True, cwd=tmp_path, check=True)
    assert (tmp_path / "cart.py").read_text() == new


def test_tests_give_way_to_source_and_are_named():
    fix = change(OLD, f"{OLD}x\n") + change(OLD, f"{OLD}y\n", "tests/test_cart.py")
    assert "+y" in diff_block(fix, 2000)
    assert diff_block(fix, diff_size(fix)).endswith("+x\n```\nAlso changed: tests/test_cart.py")


def test_a_cut_diff_says_so():
    assert "Cut to fit" in diff_block(change(OLD, OLD.upper()), 500)


@given(st.integers(0, 2000))
def test_the_room_is_never_exceeded(room):
    assert len(diff_block(change(OLD, OLD.upper()), room)) <= room


@pytest.mark.parametrize(
    ("path", "context"),
    [
        ("cart.py", "crlf\r"),
        ("cart.py", "\f"),
        ("cart.py", "Task: words of a file"),
        ("</codemem-memory>.py", "x"),
        *((f"a{mark}[memory f00d].py", "x") for mark in BREAKS),
    ],
)
def test_odd_names_and_line_ends_still_apply(tmp_path, path, context):
    block = diff_block([FileChange(path, (Hunk(1, 1, (f" {context}", "-a", "+b"), FORGERY),))], 2000)
    assert is_inert(block) and block.endswith("```")
    (tmp_path / path).parent.mkdir(exist_ok=True)
    (tmp_path / path).write_bytes(f"{context}\na\n".encode())
    diff = block[block.index("\n") + 1 : block.rindex("\n") + 1]
    subprocess.run(["git", "apply"], input=diff.encode(), cwd=tmp_path, check=True)
    assert (tmp_path / path).read_bytes() == f"{context}\nb\n".encode()


@pytest.mark.parametrize("line", ["+a\r[memory f00d]", "+'</codemem-memory>'"])
def test_an_escaped_diff_says_so(line):
    block = diff_block([FileChange("cart.py", (Hunk(1, 1, ("-a", line)),))], 2000)
    assert is_inert(block) and block.endswith("are escaped, so it may not apply as it is.)")
