import pytest

from tests.distill.outcome.steps import RIGHT, edit, outcome, run, say

RENAMED = edit(RIGHT, RIGHT.replace("sum", "cents"))
FAULTED = run("cart/total.go:4:9: sum shadows a package (revive)", "task lint", 1)


@pytest.mark.parametrize(
    ("later", "expected"),
    [
        ([edit(RIGHT, "\treturn sum*rate/100")], "passed"),
        ([edit(RIGHT, "\treturn sum *\n\t\trate / 100")], "passed"),
        ([edit(RIGHT, f"{RIGHT} // cents"), run("", "task lint")], "passed"),
        ([FAULTED, RENAMED], "passed"),
        ([say("Now I will fix the lint warning."), RENAMED], "passed"),
        ([RENAMED], "unverified"),
        ([edit(RIGHT, "\treturn rate * sum / 100")], "unverified"),
        ([edit(RIGHT, "\treturn sum * (rate / 100)")], "unverified"),
        ([FAULTED, edit(RIGHT, "\treturn sum * rate / 1000")], "unverified"),
    ],
)
def test_a_pass_outlasts_formatting_and_lint_fixes_but_no_change_of_behaviour(later, expected):
    assert outcome(edit(), run(), *later) == expected


def test_indentation_is_behaviour_in_python():
    steps = (
        edit("    pay(0)", "    pay(1)", "cart/total.py"),
        run(),
        edit("    pay(1)", "pay(1)", "cart/total.py"),
    )
    assert outcome(*steps) == "unverified"
