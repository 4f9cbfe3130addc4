"""Runners outside Python, on what they printed for one small project in each of three states."""

import re
from itertools import zip_longest
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from codemem.distill.distiller import distill
from codemem.distill.outcome.invocations import find_invocation
from codemem.model.episodes import Anchor, Failure
from codemem.model.records import Prompt, ToolCall, ToolResult
from codemem.parsing.testlogs import read_test_log
from codemem.parsing.traces import MAX_ERROR, find_failures

LOGS = {path.stem: path.read_text("utf-8") for path in sorted(Path(__file__).with_name("logs").glob("*.log"))}
BROKEN = [name.removesuffix(".broken") for name in LOGS if name.endswith(".broken")]

# The file with the bug, the test that crashes, how its error starts, and its innermost file.
GO = ("cart/cart.go", "TestEmpty", "panic: runtime error: index out of range", "cart/cart.go")
RUST = ("src/lib.rs", "empty", "index out of bounds", "src/lib.rs")
JAVA = ("src/main/java/shop/Cart.java", "shop.CartTest.empty", "java.lang.ArrayIndex", "shop/CartTest.java")
PHP = ("src/Cart.php", "Shop.CartTest.testEmpty", "TypeError: Shop", "src/Cart.php")
UNDEFINED = "TypeError: Cannot read properties of undefined"
RUNS = {
    **dict.fromkeys(["go", "go-v", "go-json"], GO),
    **dict.fromkeys(["cargo", "cargo-backtrace"], RUST),
    **dict.fromkeys(["maven", "gradle", "junit-maven"], JAVA),
    **dict.fromkeys(["phpunit", "junit-phpunit"], PHP),
    **dict.fromkeys(
        ["jest", "mocha"], ("src/cart.js", "cart > is free when empty", UNDEFINED, "src/cart.js")
    ),
    **dict.fromkeys(
        ["node-tap", "node-spec"], ("src/cart.js", "is free when empty", UNDEFINED, "src/cart.js")
    ),
    "junit-node": ("src/cart.js", "test.is free when empty", UNDEFINED, "src/cart.js"),
    "vitest": ("src/cart.js", "cart > is free when empty", UNDEFINED, "test/cart.test.js"),
    "rspec": ("lib/cart.rb", "Cart is free when empty", "NoMethodError: undefined method", "lib/cart.rb"),
    "bun": ("src/cart.js", "cart > is free when empty", "TypeError: undefined is not", "src/cart.js"),
    "playwright": ("src/cart.js", "cart > is free when empty", UNDEFINED, "src/cart.js"),
    "minitest": ("lib/cart.rb", "CartTest#test_empty", "NoMethodError: undefined method", "lib/cart.rb"),
    "nextest": RUST,
    "ctest": ("src/cart.c", "empty", "Assertion `total(l,0) == 0' failed", "tests/cart_test.c"),
    "dotnet": (
        "src/Cart.cs",
        "Shop.Tests.CartTests.Empty",
        "System.IndexOutOfRangeException: ",
        "src/Cart.cs",
    ),
}
MOMENT = "2031-04-05T06:07:08.1234567Z"
LINE_FORMS = {
    "colours": "\x1b[1;31m{}\x1b[0m\n",
    "crlf": "{}\r\n",
    "blank lines": "{}\n\n",
    "actions": MOMENT + " {}\n",
    "gh": "test (linux)\tRun tests\t" + MOMENT + " {}\n",
    "gitlab": MOMENT + " 01O {}\n",
    "jenkins": "[2031-04-05T06:07:08.123Z] {}\n",
    "jenkins clock": "06:07:08  {}\n",
}


@pytest.mark.parametrize("run", RUNS)
def test_a_failing_log_gives_tests_errors_and_frames(run):
    _, test, error, innermost = RUNS[run]
    report = read_test_log(LOGS[f"{run}.failed"])
    assert (report.runner, report.failed, report.complete) == (run.partition("-")[0], 2, True)
    assert [bool(found.test and found.error and found.frames) for found in report.failures] == [True, True]
    crash = next(found for found in report.failures if found.test == test)
    assert crash.error.startswith(error)
    assert crash.frames[-1].path.endswith(innermost)


@pytest.mark.parametrize("form", LINE_FORMS.values(), ids=LINE_FORMS)
def test_terminals_and_ci_change_nothing(form):
    for name, log in LOGS.items():
        dressed = "".join(map(form.format, log.split("\n")))
        assert read_test_log(dressed) == read_test_log(log), name
        assert find_failures(dressed) == find_failures(log), name


@pytest.mark.parametrize(
    "label",
    [
        "@shop/cart:test: ",
        "[test] ",
        "[test]    ",
        "packages/cart test:unit: ",
        "cart: ",
        "cart-1  | ",
        "\x1b[36m[0]\x1b[0m ",
        "#12 3.456 ",
        "ci-1 | cart:test: ",
    ],
)
def test_a_task_runner_s_label_changes_nothing(label):
    for name in (
        "bun",
        "playwright",
        "minitest",
        "nextest",
        "ctest",
        "dotnet",
        "go",
        "maven",
        "jest",
        "vitest",
    ):
        log = LOGS[f"{name}.failed"]
        assert read_test_log("".join(f"{label}{line}\n" for line in log.split("\n"))) == read_test_log(log), (
            name
        )


def test_the_interleaved_logs_of_packages_add_up():
    logs = {"api": LOGS["jest.failed"], "web": LOGS["vitest.passed"], "cli": LOGS["jest.passed"]}
    labelled = [[f"{name}:test: {line}\n" for line in log.split("\n")] for name, log in logs.items()]
    report = read_test_log("".join(map("".join, zip_longest(*labelled, fillvalue=""))))
    assert (report.runner, report.passed, report.failed) == ("jest", 7, 2)
    assert report.failures == read_test_log(logs["api"]).failures


def test_a_later_pytest_run_does_not_hide_a_failure():
    report = read_test_log("FAILED a/test_x.py::test_x - assert 0\n1 failed in 0.1s\n..\n2 passed in 0.1s\n")
    assert (report.passed, report.failed, report.failures[0].test) == (2, 1, "a/test_x.py::test_x")


@pytest.mark.parametrize(
    ("end", "failed"),
    [
        (" Tasks:    1 successful, 2 total\nFailed:    api#test", 1),
        ("Failed tasks:\n\n- api:test:unit\n- api:lint", 1),
        ("packages/api test: Failed", 1),
        ("Failed:    test-kit#lint", 0),
    ],
)
def test_a_failed_test_task_counts_when_its_own_log_is_cut_off(end, failed):
    assert read_test_log(f"web:test: Tests:       3 passed, 3 total\n{end}\n").failed == failed


@pytest.mark.parametrize("run", ["bun", "playwright", "minitest", "nextest", "ctest", "dotnet"])
@pytest.mark.parametrize(("state", "tally"), [("failed", (1, 2)), ("passed", (3, 0))])
def test_the_tail_of_a_log_gives_the_counts(run, state, tally):
    report = read_test_log("\n".join(LOGS[f"{run}.{state}"].splitlines()[-8:]))
    assert (report.runner, report.passed, report.failed, report.complete) == (run, *tally, True)


PAYS = "    [firefox] \u203a e2e/pay.spec.ts:3:5 \u203a pays"


@pytest.mark.parametrize(
    ("log", "expected"),
    [
        (f"  1 flaky\n{PAYS}\n  2 passed (3.1s)", (3, 0, True)),
        (f"  1 interrupted\n{PAYS}\n  2 passed (3.1s)", None),
        (f"  1 failed\n{PAYS} ───", (0, 1, True)),
        (" 3 pass\n 0 fail\n 1 error\nRan 3 tests across 2 files. [9.00ms]", (3, 1, True)),
        ("bun test v1.3.0\n(pass) adds [0.10ms]", (1, 0, False)),
        ("     Summary [   0.4s] 3 tests run: 2 passed (1 slow), 1 timed out, 0 skipped", (2, 1, True)),
        ("  TRY 1 FAIL [   0.1s] shop pays\n  TRY 2 PASS [   0.1s] shop pays", (1, 0, False)),
        ("     Summary [   0.4s] 2/9 tests run: 2 passed, 0 skipped", None),
        ("The following tests FAILED:\n\t  2 - pays (Timeout)\nErrors while running CTest", (0, 1, True)),
        ("Test summary: total: 5, failed: 1, succeeded: 4, skipped: 0, duration: 1.1s", (4, 1, True)),
        ("Test Run Successful.\nTotal tests: 4\n     Passed: 4\n Total time: 1.2 Seconds", (4, 0, True)),
        ("Test run summary: Failed!\n  total: 3\n  failed: 2\n  succeeded: 1\n  skipped: 0", (1, 2, True)),
        (LOGS["dotnet.passed"] + "Test Run Aborted.", (3, 1, True)),
        (LOGS["dotnet.passed"] + "/a/Pay.cs(3,9): error CS1002: ; expected [/a/Pay.csproj]", (3, 1, True)),
        ("✓  cart (3ms)\nDONE 12 tests, 2 skipped in 0.412s", (10, 0, True)),
        (LOGS["go-v.passed"] + "DONE 3 tests in 0.412s", (3, 0, True)),
    ],
)
def test_other_endings_of_a_run(log, expected):
    report = read_test_log(log)
    assert (report and (report.passed, report.failed, report.complete)) == expected


def test_gotestsum_s_failures_are_go_s():
    log = "=== FAIL: cart TestAdds (0.00s)\n    cart_test.go:9: got 1\n\nDONE 3 tests, 1 failure in 1s"
    assert read_test_log(log).failures == (Failure("got 1", "TestAdds", (Anchor("cart_test.go"),)),)


@pytest.mark.parametrize("name", LOGS)
def test_windows_paths_give_the_same_frames(name):
    def frames(log):
        return [found.frames for found in read_test_log(log).failures]

    def on_windows(line):
        slash = "\\\\" if line.startswith('{"') else "\\"
        return re.sub(
            r"[\w./-]+\.(?:go|rs|js|java|rb|php|cs?)\b", lambda path: path[0].replace("/", slash), line
        )

    log = LOGS[name].replace("/srv/", "C:/srv/")
    windows = "\n".join(map(on_windows, log.split("\n")))
    assert frames(windows) == frames(log)


def _episode(run, state):
    edit = {"file_path": RUNS[run][0], "old_string": "first(lines)", "new_string": "sum(lines)"}
    (episode,) = distill(
        [
            Prompt("The total of a cart is wrong"),
            ToolResult(LOGS[f"{run}.failed"]),
            ToolCall("Edit", edit, "1"),
            ToolResult("The file has been updated.", "1"),
            ToolResult(LOGS[f"{run}.{state}"]),
        ]
    )
    return episode


@pytest.mark.parametrize("run", RUNS)
def test_the_log_after_an_edit_decides_the_outcome(run):
    fixed = _episode(run, "passed")
    before = read_test_log(LOGS[f"{run}.failed"]).failures
    assert (fixed.symptom.error, fixed.symptom.test) in [(found.error, found.test) for found in before]
    assert fixed.verdict.outcome == "passed"
    assert _episode(run, "failed").verdict.outcome != "passed"


@pytest.mark.parametrize("run", BROKEN)
def test_an_edit_that_does_not_compile_has_failed(run):
    verdict = _episode(run, "broken").verdict
    assert verdict.outcome == "failed"
    assert verdict.failure.frames[-1].path.removeprefix("/srv/shop/") == RUNS[run][0]


@pytest.mark.parametrize(
    "text",
    [
        "We saw 3 examples, 0 failures and Tests run: 3 in PHPUnit, then BUILD FAILED in 3s.",
        'fmt.Println("--- FAIL: TestAdds (0.00s)")\nok := run()\n',
        'assert "test result: ok. 1 passed; 0 failed;" in out\nprint("Tests: 1 passed, 1 total")',
        'REPORT = """\n<testsuite><testcase name="a"/></testsuite>\n"""',
        "ok so the tests are slow\nFAIL is printed by cart.go:3\nrunning 2 tests takes a minute",
        "> Task :compileTestJava\n> Task :testClasses\n> Task :test NO-SOURCE\nBUILD SUCCESSFUL in 1s",
    ],
)
def test_code_and_prose_about_tests_are_no_log(text):
    assert read_test_log(text) is None


def test_one_failing_runner_fails_a_log_of_several():
    assert read_test_log("=== 3 passed in 0.1s ===\n" + LOGS["jest.failed"]).runner == "jest"


def test_a_cut_report_keeps_what_came_before_the_cut():
    report = read_test_log(LOGS["junit-maven.failed"].partition('<testcase name="empty"')[0] + "<testca")
    assert (report.complete, report.passed_tests) == (False, ("shop.CartTest.one",))
    assert [found.test for found in report.failures] == ["shop.CartTest.adds"]


def test_a_report_s_entities_stay_text():
    xml = '<!DOCTYPE t [<!ENTITY e "wide">]><testsuite><testcase name="a"><failure message="&e;"/></testcase>'
    assert read_test_log(xml + "</testsuite>").failures == (Failure("&e;", "a"),)


@pytest.mark.parametrize(
    ("trace", "error", "frames"),
    [
        (
            "panic: no rate\n\ngoroutine 1 [running]:\nexample.com/shop/cart.(*Cart).Total.func1(0x0)\n"
            "\t/a/cart.go:4 +0x1d\nmain.main()\n\t/a/main.go:9 +0x18\nexit status 2",
            "panic: no rate",
            [("/a/main.go", "main"), ("/a/cart.go", "Cart.Total")],
        ),
        (
            "thread 'main' panicked at 'no rate', src/cart.rs:2:5\nstack backtrace:\n"
            "   0: <shop::Cart<T> as shop::Sum>::total\n      at ./src/cart.rs:2:5",
            "no rate",
            [("src/cart.rs", "Cart.total")],
        ),
        (
            "Uncaught RangeError: no rate\n    at Cart.total (file:///C:/a/cart.mjs:2:9)\n"
            "    at Array.map (<anonymous>)\n    at async main.js:7:1",
            "RangeError: no rate",
            [("main.js", ""), ("C:/a/cart.mjs", "Cart.total")],
        ),
        (
            'Exception in thread "main" shop.RateException: no rate\n'
            "\tat java.base/java.util.List.get(List.java:4)\n\tat app//shop.Cart.lambda$total$0(Cart.java:4)",
            "shop.RateException: no rate",
            [("shop/Cart.java", "Cart.total")],
        ),
        (
            "lib/cart.rb:3:in 'Shop::Cart#total': no rate (Shop::RateError)\n\tfrom main.rb:9:in '<main>'",
            "Shop.RateError: no rate",
            [("main.rb", ""), ("lib/cart.rb", "Cart.total")],
        ),
        (
            "PHP Fatal error:  Uncaught Shop\\RateError: no rate in /a/Cart.php:5\nStack trace:\n"
            "#0 /a/main.php(9): Shop\\Cart->total()\n#1 {main}",
            "Shop.RateError: no rate",
            [("/a/main.php", ""), ("/a/Cart.php", "Cart.total")],
        ),
    ],
)
def test_a_stack_trace_is_read_inside_a_question(trace, error, frames):
    expected = Failure(error, frames=tuple(Anchor(*frame) for frame in frames))
    assert find_failures(f"Checkout crashes:\n{trace}\nHas anyone seen this?") == [expected]


@pytest.mark.parametrize(
    "command",
    ["pnpm exec vitest run", "node --no-warnings --test", "cargo +nightly test", "./gradlew.bat test"],
)
def test_a_runner_s_command_runs_the_whole_suite(command):
    assert find_invocation(command).covers(find_invocation("mvn -Dtest=CartTest test"))
    assert not find_invocation("mvn -Dtest=CartTest test").covers(find_invocation(command))


@given(st.data())
def test_any_damaged_log_gives_bounded_one_line_errors(data):
    lines = LOGS[data.draw(st.sampled_from(list(LOGS)))].split("\n")
    start, end = sorted(data.draw(st.integers(0, len(lines))) for _ in range(2))
    inserted = data.draw(st.lists(st.sampled_from(lines) | st.text(), max_size=4))
    log = "\n".join([*lines[:start], *inserted, *lines[end:]])
    report = read_test_log(log)
    for found in [*find_failures(log), *(report.failures if report else ())]:
        assert len(found.error) <= MAX_ERROR
        assert "\n" not in found.error
        assert all(frame.path and "\\" not in frame.path for frame in found.frames)


@pytest.mark.parametrize(
    ("log", "tally"),
    [
        (" 0 fail\n 9 expect() calls\nRan 7 tests across 2 files. [8.00ms]", (7, 0)),
        ("Last lines:\n   5 pass\n   2 fail\n   9 expect() calls\n  Ran 7 tests across 2 files.", (5, 2)),
    ],
)
def test_a_summary_of_bun_may_be_indented_or_lack_its_first_line(log, tally):
    report = read_test_log(log)
    assert (report.passed, report.failed, report.complete) == (*tally, True)
