import shlex

import pytest
from hypothesis import given
from hypothesis import strategies as st

from codemem.parsing.shell import parse_shell


def words(script):
    return [command.words for pipeline in parse_shell(script) for command in pipeline.commands]


@pytest.mark.parametrize(
    ("script", "expected"),
    [
        ("""echo 'a b'"c\\"d" e\\ f ''""", [["echo", 'a bc"d', "e f", ""]]),
        (r"echo $'a\tb\x27'", [["echo", "a\tb'"]]),
        ("a && \\\n b |\n c; d # e; f", [["a"], ["b"], ["c"], ["d"]]),
        ("MODE=1 make 2>&1", [["make"]]),
        ('F=cart.py; cat "$F" ${F} $G', [["cat", "cart.py", "cart.py", "$G"]]),
        ("echo $(a; b)", [["a"], ["b"], ["echo", "$(a; b)"]]),
        ("a | b | c\nd | e\nf 2>&1 | g\n\\rm h", [*([name] for name in "abcdefg"), ["rm", "h"]]),
        ("cat app/[id]/é.ts", [["cat", "app/[id]/é.ts"]]),
        ("case $1 in rm|mv) make;; *) ls;; esac", [["make"], ["ls"], ["esac"]]),
        ("clean() { rm a.py; }\nmake", [["make"]]),
        ("[[ a > b && rm ]] && make", [["[["], ["make"]]),
        ("echo 'cut short\nrm a.py", [["echo", "cut short\nrm a.py"]]),
        ('echo "cut short\nrm a.py', [["echo", "cut short\nrm a.py"]]),
        ("echo $((1 << 2))\nmake", [["echo", "$((1 << 2))"], ["make"]]),
        ('echo "a <<E"\nmake\nE', [["echo", "a <<E"], ["make"], ["E"]]),
        ("if true; then rm x; fi", [["true"], ["rm", "x"], ["fi"]]),
    ],
)
def test_words_are_split_and_unquoted_as_a_shell_would(script, expected):
    assert words(script) == expected


def test_a_here_document_belongs_to_its_command_and_hides_what_it_holds():
    first, second = parse_shell("cat <<'END' >> a.txt && make\nrm b; $c\nEND\n")
    command = first.commands[0]
    assert (command.stdin, command.target, command.append) == ("rm b; $c\n", "a.txt", True)
    assert (second.text, second.joint) == ("make", "&&")


@pytest.mark.parametrize("script", ["out=$(pytest -q)", 'echo "got `pytest -q`"', "diff a <(pytest -q)"])
def test_a_substitution_is_a_captured_command(script):
    first = parse_shell(script)[0]
    assert (first.text, first.captured) == ("pytest -q", True)


@pytest.mark.parametrize("ending", ['EOF\n)"', 'EOF)"'])
def test_a_commit_message_holds_no_commands(ending):
    message = "Drop the \"old (and slow)\nrm old.py\nIt isn't used :)\n"
    cat, commit, push = parse_shell(f"git commit -m \"$(cat <<'EOF'\n{message}{ending} && git push")
    assert (cat.commands[0].stdin, commit.commands[0].name, push.text) == (message, "git", "git push")


@pytest.mark.parametrize("rest", ["2>&1 | tail", "> f; ls", "> f &"])
def test_a_here_document_ends_only_at_a_line_that_is_its_mark(rest):
    body = "\\a\n  E\nEnd\nrm b\n"
    first, *_, last = parse_shell(f"python - <<'E' {rest}\n{body}E\nmake")
    assert (first.commands[0].words, first.commands[0].stdin, last.text) == (["python", "-"], body, "make")


def test_a_here_document_may_be_indented_or_unclosed():
    first, second = parse_shell("cat <<-E\n\ta\n\tE\ncat <<E\nrm b")
    assert (first.commands[0].stdin, second.commands[0].stdin) == ("a\n", "rm b\n")


def test_a_redirection_belongs_to_the_last_command_of_a_list():
    assert [p.commands[0].target for p in parse_shell("echo a && echo b > f")] == ["", "f"]


@pytest.mark.parametrize(("opening", "closing"), [("$(", ")"), ("( ", " )"), ('"$(', ')"'), ("a | ", " |")])
def test_deep_nesting_and_long_pipelines_are_read_to_the_end(opening, closing):
    assert words("make\n" + opening * 3000 + "a" + closing * 3000)[0] == ["make"]


def test_an_unquoted_here_document_loses_its_escapes():
    assert parse_shell('cat <<END\n\\$a \\"\nEND')[0].commands[0].stdin == '$a \\"\n'


def test_standard_error_is_not_the_target():
    assert parse_shell("make 2> errors.txt")[0].commands[0].target == ""


def test_a_valued_option_may_end_a_cluster():
    assert parse_shell("grep -nC 5 total a.py")[0].commands[0].parse("-C")[1] == ["total", "a.py"]


@given(st.lists(st.text(), max_size=5))
def test_quoted_words_come_back_unchanged(arguments):
    assert words(shlex.join(["run", *arguments])) == [["run", *arguments]]


@given(st.text("a1 \n'\"\\$(){}<>|&;#`-="))
def test_any_text_gives_only_pipelines_that_do_something(script):
    assert all(p.commands[0].words or p.commands[0].target for p in parse_shell(script))
