import shlex

import pytest
from hypothesis import given
from hypothesis import strategies as st

from codemem.distill.cause.statements import Statement, statement_in
from codemem.model.events import Ran
from codemem.model.records import Prompt


@pytest.mark.parametrize(
    "command",
    [
        'git commit -m "Fix totals\n\n\\`sum\\` lost\na cent."',
        "git add -A && git commit -qm 'Fix totals' -m '`sum` lost a cent.' && git push",
        "git -C shop commit --message='Fix totals\n\n`sum` lost a cent.'",
        "git commit -m \"$(cat <<'EOF'\nFix totals\n\n`sum` lost\na cent.\nEOF\n)\"",
        "git commit -F - <<END\nFix totals\n\n`sum` lost a cent.\nEND\ngit status",
    ],
)
def test_a_commit_message_is_read_from_its_command(command):
    assert statement_in(Ran(command, "")) == Statement("commit", "`sum` lost a cent.", "Fix totals")


@pytest.mark.parametrize(
    "event",
    [
        Ran("git commit --amend --no-edit && git tag -m 'The sum lost a cent'", ""),
        Ran("git log -m 'x'", ""),
    ],
)
def test_other_commands_are_no_statements(event):
    assert statement_in(event) is None


def test_the_persons_words_are_a_report():
    words = "The sum loses a cent because it rounds."
    assert statement_in(Prompt(words)) == Statement("report", words)


@given(st.text('ab "$<;&|-', min_size=1).map(lambda text: f"Fix {text}."))
def test_any_quoted_subject_comes_back_as_it_was(subject):
    assert statement_in(Ran(f"git commit -m {shlex.quote(subject)}", "")).subject == subject
