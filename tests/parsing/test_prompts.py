import pytest
from hypothesis import given
from hypothesis import strategies as st

from codemem.parsing.prompts import command_arguments, declares_new_work, plan_in, typed_in
from codemem.parsing.requests import task_of

WORDS = st.lists(st.sampled_from(["totals", "are", "off", "один", "a<b", "1."]), min_size=1).map(" ".join)


@given(WORDS)
def test_a_person_s_words_come_out_of_every_wrapping(words):
    command = f"<command-name>/fix</command-name><command-args>{words}</command-args>"
    assert command_arguments(typed_in(command)) == words
    assert typed_in(f"<ide_opened_file>a.py</ide_opened_file>\n[Image #1] {words}") == words
    assert plan_in(f"Implement the following plan:\n\n{words}\n") == words and not plan_in(words)


@pytest.mark.parametrize(
    "text",
    [
        "[Request interrupted by user]",
        "<local-command-stdout>ok</local-command-stdout>",
        "Stop hook feedback: no",
    ],
)
def test_what_the_program_wrote_was_not_typed(text):
    assert typed_in(text) == ""


def test_a_path_is_no_slash_command():
    assert command_arguments("/etc/hosts is not read") is None


def test_only_a_label_at_the_start_declares_new_work():
    assert declares_new_work("Unrelated: the logo is blurry")
    assert not any(
        map(declares_new_work, ["That failure is unrelated, go on", "Next task in the queue is lost"])
    )


@pytest.mark.parametrize(
    "line", ["Issue: #4312", "ISSUE: #4312", "Issue: SHOP-12", "issue: it began on Monday"]
)
def test_a_report_that_ends_in_an_issue_line_stays_whole(line):
    assert task_of(f"Totals are off by a cent\n\n{line}") == f"Totals are off by a cent\n\n{line}"
