import pytest
from hypothesis import given
from hypothesis import strategies as st

from codemem.parsing.testlogs.plain_summary import read_plain_summary


def counted(output):
    report = read_plain_summary(output)
    return report and (report.passed, report.failed)


@pytest.mark.parametrize(
    ("line", "counts"),
    [
        ("12 tests, 1 failure", (11, 1)),
        ("1 doctest, 2 properties, 12 tests, 0 failures, 3 skipped", (12, 0)),
        ("[t] 12 tests, 0 failures, 2 invalid", (10, 2)),
        ("Executed 8 tests, with 0 failures", (8, 0)),
        ("\t Executed 8 tests, with 2 failures (0 unexpected) in 0.011 (0.013) seconds", (6, 2)),
        ("34 tests passed, 2 failed", (34, 2)),
        ("Tests: 5, Failures: 0", (5, 0)),
        ("Tests: 5, Failures: 0, Errors: 1", (4, 1)),
        ("Tests: succeeded 5, failed 1, canceled 0, ignored 0, pending 0", (5, 1)),
        ("9 Tests 1 Failures 2 Ignored", (6, 1)),
        ("5 specs, 0 failures, 1 pending spec", (4, 0)),
    ],
)
def test_a_line_of_counts_is_read(line, counts):
    assert counted(f"....\n\n{line}\n\nRandomized with seed 7\n") == counts


@pytest.mark.parametrize(
    "output",
    [
        "We had 12 tests, 1 failure",
        "12 tests, 1 failure remains to be explained",
        "- 12 tests, 1 failure",
        "notes.md:4:12 tests, 1 failure",
        "4:12 tests, 1 failure",
        "     4\t12 tests, 1 failure",
        "[main 1a2b3c4] 12 tests, 0 failures",
        "commit 1a2b3c4\n\n    12 tests, 0 failures",
        'print("12 tests, 1 failure")',
        'SAMPLE = """\n12 tests, 1 failure\n"""',
        "```\n12 tests, 1 failure\n```",
        "12 tests, 1 failure\n" + "and so on\n" * 20,
        "3 passed, 1 failed",
        "12 files, 1 failure",
        "2 tests failed",
    ],
)
def test_text_that_only_holds_counts_is_no_summary(output):
    assert counted(output) is None


def test_a_later_suite_does_not_hide_a_failure():
    assert counted("3 tests, 1 failure\n" + ".\n" * 50 + "9 tests, 0 failures") == (2, 1)


def test_no_tests_is_no_pass():
    assert read_plain_summary("0 tests, 0 failures").broken


@given(st.integers(0, 9999), st.integers(0, 9999), st.text(max_size=10))
def test_the_counts_come_back_whatever_was_printed_before(passed, failed, before):
    for line in (f"{passed + failed} tests, {failed} failures", f"{passed} tests passed, {failed} failed"):
        assert counted(f"{before}\n{line}") == (passed, failed)


@given(st.lists(st.sampled_from(["1", "20", " ", ", ", ": ", "\n", "tests", "failed", "total"])).map("".join))
def test_no_count_is_negative(output):
    assert min(counted(output) or (0,)) >= 0
