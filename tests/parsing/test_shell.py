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
        ("echo $(a; b)", [["echo", "$(a; b)"]]),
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
