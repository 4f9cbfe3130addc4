import pytest
from hypothesis import given
from hypothesis import strategies as st

from codemem.model.events import Diffed, Patched, Ran, Removed, Replaced, Restored, Stashed, Viewed, Wrote
from codemem.model.records import ToolResult
from codemem.sources.terminal import Terminal

DIFF = "diff --git a/a.py b/a.py\n--- a/a.py\n+++ b/a.py\n@@ -1 +1 @@\n-x\n+y\n"
FIX = "s = open('a.py').read()\nopen('a.py', 'w').write(s.replace('x', 'y', 1))\n"


def run(script, output="", code=0, terminal=None, stays=True):
    return (terminal or Terminal()).run(script, ToolResult(output, exit_code=code), "", stays)


@pytest.mark.parametrize(
    ("script", "output", "start", "whole"),
    [
        ("cat a", "x\ny\n", 1, True),
        ("cat -n a", "     1\tx\n     2\ty\n", 1, True),
        ("nl -ba a | sed -n '4,5p'", "     4\tx\n     5\ty\n", 4, False),
        ("sed -n '4,5p' a", "x\ny\n", 4, False),
        ("head -2 a", "x\ny\n", 1, False),
        ("head -n 9 a | tail -n 2", "x\ny\n", 8, False),
        ("tail -n +4 a | head -n 2", "x\ny\n", 4, False),
        ("tail -2 a", "x\ny\n", None, False),
    ],
)
def test_a_read_knows_which_lines_it_showed(script, output, start, whole):
    assert run(script, output) == [Viewed("a", ("x", "y"), start, whole)]


def test_a_numbered_search_shows_lines():
    assert run("grep -nA 1 x a", "4:x\n5-y\n") == [Viewed("a", ("x", "y"), 4, searched=True)]


def test_several_reads_are_told_apart_when_their_sizes_add_up():
    script = "sed -n 2p a && echo -- && head -1 b"
    assert run(script, "x\n--\ny\n") == [Viewed("a", ("x",), 2), Viewed("b", ("y",), 1)]
    assert run(script, "--\ny\n") == []


@pytest.mark.parametrize(
    "script", ["cat a b", "ls; cat a", "cat a | sort", "cat -A a", "mkdir a; find . | wc"]
)
def test_output_that_is_not_one_files_lines_gives_nothing(script):
    assert run(script, "x\ny\n") == []


@pytest.mark.parametrize(
    ("script", "expected"),
    [
        ("echo x >> a", [Wrote("a", "x\n", append=True)]),
        (r"printf 'x\n' | tee a", [Wrote("a", "x\n")]),
        ("rm -f a b", [Removed("a"), Removed("b")]),
        ("git -C r checkout -- a", [Restored("r/a")]),
        ("git checkout HEAD a.py", [Restored("a.py")]),
        ("git restore --staged a", []),
        ("git reset --hard", [Restored()]),
        ("mv a.py.bak a.py", [Restored("a.py")]),
        ("cp a.py /tmp/kept; cp /tmp/kept a.py", [Restored("a.py")]),
        (f"python - <<'END'\n{FIX}END", [Replaced("a.py", "x", "y")]),
        ("apply_patch <<'END'\n*** Delete File: a\nEND", [Removed("a")]),
    ],
)
def test_edits_are_read(script, expected):
    assert run(script) == expected


def test_files_written_earlier_can_be_run_and_applied():
    terminal = Terminal()
    run(f"cat > fix.py <<'END'\n{FIX}END\ncat > p.diff <<'END'\n{DIFF}END", terminal=terminal)
    assert run("python3 fix.py", terminal=terminal) == [Replaced("a.py", "x", "y")]
    assert run("python3 fix.py", 'Traceback\n  File "fix.py", line 1', 1, terminal) == []
    assert [type(event) for event in run("patch -p1 < p.diff", terminal=terminal)] == [Patched]
    assert run("git apply p.diff", "error: patch failed", 1, terminal) == []


def test_a_failed_edit_stops_its_chain():
    assert run("sed -i s/a/b/ f && rm g", "sed: can't read f", 2) == []


def test_a_compound_command_keeps_its_order():
    script = "git stash && make | tail && git stash pop"
    assert run(script, "ok") == [Stashed(), Ran("make | tail", "ok", 0), Stashed(back=True)]
    assert run(script, "bad", 1) == [Stashed(), Ran("make | tail", "bad", 1)]


def test_an_exit_code_that_belongs_to_a_later_command_is_unknown():
    assert run("make; echo done", "done") == [Ran("make", "done", None)]


def test_a_here_document_stays_with_its_interpreter():
    assert run("cd r && python <<END\nprint(1)\nEND", "1") == [Ran("python <<END\nprint(1)\nEND", "1", 0)]


def test_a_look_at_the_checkout_is_a_run_only_on_its_own():
    assert run("git status", "On branch a") == [Ran("git status", "On branch a", 0)]
    assert run("make && git status", "ok") == [Ran("make", "ok", 0)]


@pytest.mark.parametrize("script", ["git diff", "git -C r diff --cached a.py", "git diff >p && cat p"])
def test_a_diff_of_the_work_tree_is_reported(script):
    assert [type(event) for event in run(script, DIFF)] == [Diffed]


@pytest.mark.parametrize(
    "script", ["git show", "git log -p", "git diff a..b", "git diff HEAD~1 HEAD -- a.py"]
)
def test_a_diff_from_history_is_not(script):
    assert run(script, DIFF) == []


def test_a_diff_cut_by_head_is_inexact():
    assert not run("git diff | head -6", DIFF)[0].changes[0].exact


@pytest.mark.parametrize(
    ("script", "output", "stays", "path"),
    [
        ("cd /r; cd s", "", True, "/r/s/a"),
        ("cd /r", "", False, "a"),
        ("(cd /r && ls)", "", True, "a"),
        ("cd r", "bash: cd: r: No such file or directory", True, "a"),
        ("cd r; cd w/r", "", True, "w/r/a"),
        ("cd /r", "Shell cwd was reset to /w", True, "a"),
    ],
)
def test_the_directory_is_followed(script, output, stays, path):
    terminal = Terminal()
    run(script, output, terminal=terminal, stays=stays)
    assert run("rm a", terminal=terminal) == [Removed(path)]


PROGRAMS = "cat,nl,head,tail,sed,grep,git,git diff,git checkout,cd,cp,rm,perl,python,patch,tee,echo,printf"
WORDS = "a.py - -- -n -i -e -c -C -5 +0 0,1p '' | && ; > < <<E ( ) $x . -pi"
words = st.lists(st.sampled_from(WORDS.split()), max_size=5)
commands = st.builds(lambda name, rest: " ".join([name, *rest]), st.sampled_from(PROGRAMS.split(",")), words)


@given(st.lists(commands, max_size=4).map(" | ".join), st.sampled_from(["", "1:x\n", "  1\tx", DIFF]))
def test_any_command_gives_events_with_definite_paths(script, output):
    events = [event for event in run(script, output) if isinstance(event, Viewed | Wrote | Removed)]
    assert all(event.path and not event.path.startswith("$") for event in events)
