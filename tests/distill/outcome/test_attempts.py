import pickle

import pytest

from codemem.distill.outcome.attempts import Attempts
from codemem.model.episodes import Anchor, FileChange, Hunk
from codemem.model.events import Ran


def edit(*added, path="cart/pricing.py"):
    return (FileChange(path, (Hunk(4, 4, ("-    return sum(lines)", *(f"+{line}" for line in added))),)),)


def suite(*failing, command="pytest tests/test_cart.py", exit_code=None):
    listed = "".join(
        f"FAILED tests/test_cart.py::{test} - AssertionError: {test} is off\n" for test in failing
    )
    return Ran(command, f"{listed}== {len(failing)} failed, 3 passed in 0.1s ==", exit_code)


def traceback(error, *paths):
    frames = "".join(f'  File "/srv/shop/{path}", line 1, in run\n    go()\n' for path in paths)
    return f"Traceback (most recent call last):\n{frames}{error}\n"


def script(output, exit_code=0):
    return Ran("python repro.py", output, exit_code)


WRONG, RIGHT = edit("    return ceil(sum(lines))"), edit("    return round(sum(lines))")
CRASH = script(traceback("TypeError: cannot add a coupon", "repro.py", "cart/pricing.py"), 1)


def observed(*steps, task="Totals are off by a cent"):
    trials = Attempts(task)
    for at, (changes, ran) in enumerate(steps):
        trials.observe(ran, at, changes, lambda path: path == "repro.py")
    return trials


def findings(*steps, fix=RIGHT, **options):
    return observed(*steps, **options).conclude(fix)


def test_a_whole_story_gives_symptom_attempt_and_verdict():
    passing = suite(command="cd /srv/shop && pytest tests/test_cart.py 2>&1 | tail")
    found = findings(((), CRASH), (WRONG, suite("test_refund")), (RIGHT, passing), (RIGHT, script("42")))
    assert (found.symptom.error, found.symptom.at) == ("TypeError: cannot add a coupon", 0)
    assert [(a.changes, a.failure.test) for a in found.attempts] == [
        (WRONG, "tests/test_cart.py::test_refund")
    ]
    verdict = found.verdict
    assert (verdict.outcome, verdict.command, verdict.at) == ("passed", "pytest tests/test_cart.py", 2)
    assert found.tests == (Anchor("tests/test_cart.py"),)


@pytest.mark.parametrize(
    ("runs", "outcome"),
    [
        ([], "unverified"),
        ([suite("test_a", exit_code=0)], "failed"),
        ([suite(exit_code=1)], "passed"),
        ([Ran("go test ./...", "", 0)], "passed"),
        ([Ran("cargo test", "it panicked", 101)], "failed"),
        ([Ran("make test | tail", "", 0)], "unverified"),
        ([Ran("npm test", "")], "unverified"),
        ([Ran("npm test", "", 124)], "unverified"),
        ([Ran("./ci", "== 3 passed in 1s ==")], "passed"),
        ([suite("test_a"), suite(command="pytest")], "passed"),
        ([suite("test_a"), suite(command="pytest tests/test_cart.py::test_a")], "passed"),
        ([suite("test_a"), suite(command="pytest tests/test_tax.py")], "failed"),
        ([suite("test_a"), script("All passed")], "failed"),
        ([suite(), Ran("pytest", "python: No module named pytest", 1)], "passed"),
        ([Ran("pytest nowhere.py", "== no tests ran in 0.1s ==", 4)], "unverified"),
        (
            [Ran("pytest", traceback("ModuleNotFoundError: No module named 'x'", "cart/pricing.py"), 1)],
            "unverified",
        ),
        ([Ran("pytest", traceback("SyntaxError: invalid syntax", "cart/pricing.py"), 1)], "failed"),
        ([script("42")], "unverified"),
        ([script(traceback("NameError: name 'cart' is not defined", "repro.py"), 1)], "unverified"),
        ([script("FAIL: total is 41")], "failed"),
        ([CRASH], "failed"),
        ([Ran("./runtests.py", CRASH.output, 0)], "failed"),
        ([Ran("pytest", "sh: pytest: command not found", 0)], "unverified"),
        ([script("FAILURE: lines are not summed correctly")], "failed"),
        ([script("Patch applied successfully")], "unverified"),
        ([script("usage: cart", 2)], "unverified"),
        ([script(traceback("KeyError: 1", "venv/lib/python3.11/json.py"), 1)], "unverified"),
        (
            [Ran("pytest", "FAILED a.py::test_a - DeprecationWarning: old\n1 failed, 9 passed in 1s")],
            "passed",
        ),
        ([suite("test_a"), Ran("./runtests.py test_cart.Totals", "Ran 1 test in 0.1s\n\nOK")], "failed"),
        ([suite("test_a"), Ran("./runtests.py test_cart", "Ran 4 tests in 0.1s\n\nOK")], "passed"),
    ],
)
def test_the_runs_after_the_edit_decide(runs, outcome):
    assert findings(*((RIGHT, ran) for ran in runs)).verdict.outcome == outcome


@pytest.mark.parametrize(
    "steps",
    [
        [((), CRASH), (RIGHT, script("42"))],
        [(RIGHT, Ran("python -c 'assert total() == 42'", "", 0))],
        [(RIGHT, script(traceback("AttributeError: no loader", "hook.py") + "Ignored\nSuccess"))],
    ],
)
def test_a_script_with_evidence_passes_as_scratch_only(steps):
    verdict = findings(*steps).verdict
    assert (verdict.outcome, verdict.scratch_only) == ("passed", True)


@pytest.mark.parametrize(
    ("fix", "outcome"),
    [
        (WRONG, "unverified"),
        (edit("    # Round once.", "    return round(sum(lines))"), "passed"),
        (edit("    return round(sum(lines))", path="shop/cart/pricing.py"), "passed"),
        (RIGHT + edit("x = 1", path="docs/totals.md"), "passed"),
        (RIGHT + edit("x = 1", path="pyproject.toml"), "passed"),
    ],
)
def test_only_a_later_change_of_code_voids_a_pass(fix, outcome):
    assert findings((RIGHT, suite()), fix=fix).verdict.outcome == outcome


def test_an_edit_of_unknown_content_keeps_its_verdict_once_a_diff_shows_it():
    assert findings(((FileChange("cart/pricing.py", exact=False),), suite())).verdict.outcome == "passed"


@pytest.mark.parametrize("order", [1, -1], ids=["before", "stashed"])
def test_an_unrelated_test_that_failed_anyway_is_excused(order):
    found = findings(*[((), suite("test_mail")), (RIGHT, suite("test_mail"))][::order])
    assert (found.verdict.outcome, found.symptom) == ("passed", None)
    assert found.verdict.already_failing == ("tests/test_cart.py::test_mail",)


@pytest.mark.parametrize("task", ["Look at test_mail", "Mail is sent twice", "Fix the failing tests"])
def test_the_task_s_own_test_is_not_excused(task):
    verdict = findings(((), suite("test_mail")), (RIGHT, suite("test_mail")), task=task).verdict
    assert (verdict.outcome, verdict.failure.test) == ("failed", "tests/test_cart.py::test_mail")


@pytest.mark.parametrize(
    "steps",
    [
        [(edit("    return sum(lines)", "    print(lines)"), CRASH), (RIGHT, suite())],
        [(edit(), suite("test_a")), (RIGHT, suite())],
        [(WRONG, Ran("pytest", "pytest: command not found", 127)), (RIGHT, suite())],
        [(WRONG, CRASH), (WRONG, script("Success")), (RIGHT, suite())],
        [(RIGHT, suite("test_a"))],
        [((), CRASH), (edit("    found = sum(lines)", "    print(found)"), CRASH), (RIGHT, suite())],
        [(WRONG, script(traceback("IndentationError: unexpected indent", "cart/pricing.py"), 1))],
    ],
    ids=["debugging", "first half", "environment", "broken script", "left", "probe", "slip"],
)
def test_what_is_no_failed_attempt(steps):
    assert findings(*steps).attempts == ()


def test_an_undone_edit_is_an_attempt():
    assert len(findings((WRONG, suite("test_a")), fix=()).attempts) == 1


def test_the_task_gives_the_symptom_when_only_the_agent_s_script_broke():
    broken = script(traceback("NameError: name 'cart' is not defined", "repro.py"), 1)
    assert findings(((), broken), task="I get\nKeyError: 'rate'").symptom.error == "KeyError: 'rate'"


def test_a_cure_by_command_has_a_symptom_and_a_verdict():
    missing = Ran("pytest", traceback("ModuleNotFoundError: No module named 'rates'", "cart/tax.py"), 1)
    found = findings(((), missing), ((), Ran("make gen", "", 0)), ((), suite(command="pytest")), fix=())
    assert (found.symptom.error, found.verdict.outcome) == (
        "ModuleNotFoundError: No module named 'rates'",
        "passed",
    )


def test_passing_tests_verify_nothing_when_nothing_was_wrong_or_changed():
    assert findings(((), suite()), fix=()).verdict.outcome == "unverified"


def test_a_fork_goes_its_own_way():
    trials = observed((RIGHT, suite("test_a")))
    fork = trials.fork()
    fork.observe(suite(), 1, RIGHT, lambda path: False)
    assert [each.conclude(RIGHT).verdict.outcome for each in (trials, fork)] == ["failed", "passed"]


def test_state_does_not_grow_with_the_session():
    def size(runs):
        steps = [
            (changes, suite(f"test_{n}", command=f"pytest t/test_{n}.py"))
            for n in range(100, 100 + runs)
            for changes in ((), RIGHT, edit(f"    return {n}"))
        ]
        return len(pickle.dumps(observed(*steps)))

    assert size(200) < size(40) * 1.1


def test_a_script_that_was_repaired_before_the_edit_leaves_no_symptom_and_shows_no_cure():
    found = findings(((), CRASH), ((), script("41")), (RIGHT, script("42")))
    assert (found.symptom, found.verdict.outcome) == (None, "unverified")
