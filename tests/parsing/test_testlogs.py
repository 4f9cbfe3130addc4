import subprocess
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

from codemem.model.episodes import Anchor
from codemem.parsing.testlogs import read_test_log

SUITE = '''\
import unittest

def total(lines):
    return lines[0]

class TestCart(unittest.TestCase):
    def test_empty(self):
        total([])

    def test_one(self):
        """A single line is its own total."""
        assert total([1]) == 1
'''
SYMPY = """\
===== test process starts =====
shapes/tests/test_area.py[2]
test_square ok
test_circle E                     [FAIL]

________________________________________
_____ shapes/tests/test_area.py:test_circle _____
Traceback (most recent call last):
  File "shapes/area.py", line 4, in circle
    return pi * r ** 2
TypeError: no power

 tests finished: 1 passed, 3 expected to fail, 1 exceptions,
in 0.31 seconds
DO *NOT* COMMIT!
"""


def run(folder, *arguments, source=SUITE):
    (folder / "test_cart.py").write_text(source)
    command = [sys.executable, "-m", *arguments]
    environment = {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}
    done = subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True)
    return done.stdout + done.stderr


@pytest.mark.parametrize(
    ("arguments", "name"),
    [
        (("pytest", "-v", "--color=yes"), "test_cart.py::TestCart::{}"),
        (("pytest", "-qrA", "--tb=short"), "test_cart.py::TestCart::{}"),
        (("unittest", "-v"), "test_cart.TestCart.{}"),
    ],
)
def test_a_real_run_gives_counts_names_errors_and_frames(tmp_path, arguments, name):
    report = read_test_log(run(tmp_path, *arguments))
    (failure,) = report.failures
    assert (report.passed, report.failed, report.broken, report.complete) == (1, 1, False, True)
    assert report.passed_tests == (name.format("test_one"),)
    assert (failure.test, failure.error) == (name.format("test_empty"), "IndexError: list index out of range")
    assert [frame.symbol for frame in failure.frames] == ["test_empty", "total"]


@pytest.mark.parametrize("runner", ["pytest", "unittest"])
def test_a_module_that_does_not_load_breaks_the_run(tmp_path, runner):
    report = read_test_log(run(tmp_path, runner, source="import kettle"))
    assert report.broken
    assert report.failures[-1].error == "ModuleNotFoundError: No module named 'kettle'"


@pytest.mark.parametrize("test", ["test_empty", "test_one"])
def test_a_crash_of_pytest_itself_is_no_pass_and_keeps_its_traceback(tmp_path, test):
    hook = f"def pytest_runtest_logstart(nodeid):\n    assert '{test}' not in nodeid, 'no report'\n"
    (tmp_path / "conftest.py").write_text(hook)
    report = read_test_log(run(tmp_path, "pytest", source=SUITE.replace("total([])", "total([1])")))
    (failure,) = report.failures
    assert (report.broken, report.passed, failure.error) == (True, 0, "AssertionError: no report")
    assert failure.frames[-1].symbol == "pytest_runtest_logstart"


def test_sympy_s_summary_may_wrap():
    report = read_test_log(SYMPY)
    (failure,) = report.failures
    assert (report.passed, report.failed, report.passed_tests) == (1, 1, ("test_square",))
    assert failure.test == "shapes/tests/test_area.py::test_circle"
    assert failure.frames == (Anchor("shapes/area.py", "circle"),)


@pytest.mark.parametrize(
    ("log", "expected"),
    [
        ("== 2 failed, 5 passed, 1 error in 61.20s (0:01:01) ==", (5, 3, False, True)),
        ("== 4 passed, 1 warnings in 0.12 seconds ==", (4, 0, False, True)),
        (
            "== test session starts ==\n" * 2 + "== 1 failed in 0.1s ==\n== 3 passed in 1.0s ==",
            (3, 0, False, True),
        ),
        ("== no tests ran in 0.01s ==", (0, 0, True, True)),
        ("9 deselected in 0.01s", (0, 0, True, True)),
        ("a.py::test_x PASSED [ 10%]\na.py::test_y[a b] FAILED [ 20%]", (1, 1, False, False)),
        ("Ran 9 tests in 0.1s\n\nOK (skipped=2, expected failures=1)", (7, 0, False, True)),
        ("Ran 0 tests in 0.000s\n\nOK", (0, 0, True, True)),
        ("FAILED (failures=1, errors=2)\nDestroying test database", (0, 3, False, True)),
        ("test_x (shop.Tests) ... ok", (1, 0, False, False)),
        ("  py311: OK (1.2 seconds)\n  congratulations :)", (1, 0, False, True)),
        ("  py311: FAIL code 1 (1.2 seconds)\n  evaluation failed :(", (0, 1, False, True)),
    ],
)
def test_summaries_and_cut_logs_are_counted(log, expected):
    report = read_test_log(log)
    assert (report.passed, report.failed, report.broken, report.complete) == expected


@pytest.mark.parametrize(
    "text", ["", "OK", "All checks passed", "Applying shop.0001 ... OK", "3 files in 2s"]
)
def test_other_output_is_no_test_log(text):
    assert read_test_log(text) is None


LINES = [
    *SYMPY.split("\n"),
    "1 failed in 1s",
    "FAILED a.py::t - x",
    "Ran 1 test in 0s",
    "OK",
    "FAIL: t (a.B)",
]


@given(st.lists(st.sampled_from(LINES) | st.text(st.characters(exclude_characters="\x1b\r"))))
def test_colours_and_line_endings_never_change_a_report(lines):
    coloured = "\r\n".join(f"\x1b[1m{line}\x1b[0m" for line in lines)
    assert read_test_log(coloured) == read_test_log("\n".join(lines))


def test_a_pytest_id_from_windows_has_slashes_in_its_path_alone():
    report = read_test_log("FAILED tests\\test_cart.py::test_total[a\\n] - assert 1\n== 1 failed in 0.1s ==")
    assert [failure.test for failure in report.failures] == ["tests/test_cart.py::test_total[a\\n]"]
