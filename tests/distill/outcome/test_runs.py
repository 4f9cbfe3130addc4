from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from codemem.distill.outcome.runs import read_run
from codemem.model.events import Ran
from tests.distill.outcome.steps import GREEN, edit, edit_test, episode, fail, outcome, red, run, say, write

LOGS = Path(__file__).parents[2] / "parsing" / "logs"
PYTHON_FIX = edit("    return sum(lines) - 1", "    return sum(lines)", "cart/total.py")


@pytest.mark.parametrize(
    "command",
    [
        "mise run test",
        "task test",
        "nix develop -c go test ./...",
        "turbo run test",
        "npx nx test cart",
        "bin/test",
        "poe check",
        "unheard-of --all",
    ],
)
def test_a_log_makes_a_test_run_whatever_launched_it(command):
    verdict = episode(edit(), run(GREEN, f"{command} 2>&1 | tail -20")).verdict
    assert (verdict.outcome, verdict.command) == ("passed", command)
    assert outcome(edit(), run(GREEN, "go test ./cart -run TestEmpty"), fail(command=command)) == "failed"


@pytest.mark.parametrize("runner", ["bun", "ctest", "dotnet", "minitest", "nextest", "playwright"])
def test_a_piped_summary_decides_and_the_first_failure_is_the_symptom(runner):
    passed, failed = (
        run((LOGS / f"{runner}.{end}.log").read_text(), "./ci 2>&1 | tail -99")
        for end in ("passed", "failed")
    )
    cured = episode(failed, edit(), passed)
    assert (cured.verdict.outcome, bool(cured.symptom.error)) == ("passed", True)
    assert outcome(edit(), failed) == "failed"


def test_a_hook_s_run_is_checked_with_the_command_that_it_echoed():
    verdict = episode(edit(), run(f"$ go test ./...\n{GREEN}", 'git commit -m "Round once"')).verdict
    assert (verdict.outcome, verdict.command) == ("passed", "go test ./...")


@pytest.mark.parametrize("command", ["git log -1", "gh pr view 7", "gh run view 7 --log", "curl -s ci/log"])
def test_an_old_log_that_is_shown_verifies_nothing(command):
    assert outcome(edit(), run(GREEN, command)) == "unverified"


def test_a_failure_in_ci_is_the_symptom():
    assert episode(run(red(), "gh run view 7 --log-failed"), edit(), run()).symptom.test == "TestSum"


@pytest.mark.parametrize(
    ("ran", "status"),
    [
        (Ran("go test ./...", GREEN, 0, cut_off=True), "unknown"),
        (Ran("go test ./...", red(), cut_off=True), "failed"),
        (Ran("go test ./... | head -2", GREEN), "unknown"),
        (Ran("go test ./... | head -50", GREEN), "passed"),
        (Ran("go test ./... | grep ^ok", GREEN), "unknown"),
        (Ran("go test ./... | grep -E 'ok|FAIL'", GREEN), "passed"),
        (Ran("task lint && task test", "cart/total.go:3:1: name stutters (revive)", 1), "unknown"),
        (Ran("task test", "1 of 4 checks went wrong", 1), "failed"),
        (Ran("task test", "No tests found", 0), "unknown"),
        (Ran("python try.py", "total is not fixed", 0), "failed"),
        (Ran("python try.py", "fixed: False", 0), "clean"),
        (Ran("python try.py", "total is fixed", 0), "passed"),
    ],
)
def test_only_a_whole_result_is_a_pass(ran, status):
    assert read_run(ran, 0, lambda path: False).status == status


RENAMED = edit_test("func TestSum(t *testing.T) {", "func TestRounded(t *testing.T) {")
ADDED = edit_test("// end", "func TestOther(t *testing.T) {}")


@pytest.mark.parametrize(
    ("later", "expected"),
    [
        ([edit_test(), run(GREEN, "mise run test:all")], "passed"),
        ([RENAMED, run(GREEN, "go test ./cart -run TestRounded")], "passed"),
        ([ADDED, run(GREEN, "go test ./cart -run TestOther")], "unverified"),
        ([edit_test()], "unverified"),
        ([edit("a", "b", "tax/rate_test.go"), run(GREEN, "go test ./tax")], "failed"),
        ([edit("a", "b", "README.md")], "failed"),
        ([run("== 3 passed in 0.1s ==", "pytest")], "failed"),
    ],
)
def test_a_failure_stands_until_its_own_test_changes_or_passes(later, expected):
    assert outcome(edit(), fail(), *later) == expected


@pytest.mark.parametrize(
    ("imports", "output", "remark", "expected"),
    [
        ("cart", "800", "It works.", "passed"),
        ("cart", "800", "Let me see whether it works.", "unverified"),
        ("cart", "", "It works.", "unverified"),
        ("cart", "799", "The total is still wrong.", "failed"),
        ("decimal", "All checks passed", "It works.", "unverified"),
    ],
)
def test_the_agent_reads_what_its_script_printed_of_the_real_code(imports, output, remark, expected):
    script = write("repro.py", f"import {imports}\nprint(800)\n")
    assert outcome(PYTHON_FIX, script, run(output, "python repro.py"), say(remark)) == expected


def test_no_claim_passes_without_a_run_or_against_a_test():
    assert outcome(edit(), say("All tests passed.")) == "unverified"
    assert outcome(edit(), fail(), say("It works.")) == "failed"


def test_tests_count_for_an_edit_that_a_script_made_before_them():
    diff = "diff --git a/cart/t.go b/cart/t.go\n--- a/cart/t.go\n+++ b/cart/t.go\n@@ -1 +1 @@\n-a()\n+b()\n"
    rewrite, shown = run("", "python /tmp/rewrite.py"), run(diff, "git diff")
    assert [outcome(rewrite, run(), shown), outcome(run(), rewrite, shown)] == ["passed", "unverified"]


@given(
    st.sampled_from(["go test ./...", "./ci | head", "python a.py", ""]),
    st.lists(st.sampled_from([GREEN, red(), "ok"]) | st.text()),
)
def test_no_output_that_is_cut_off_passes(command, parts):
    found = read_run(Ran(command, "\n".join(parts), 0, cut_off=True), 0, lambda path: False)
    assert found is None or found.status in ("failed", "unknown")


@pytest.mark.parametrize(
    ("command", "summary", "exit_code", "status"),
    [
        ("mise run t", "12 tests, 1 failure", 1, "failed"),
        ("mix test | tail -5", "12 tests, 1 failure", 0, "failed"),
        ("mise run t", "12 tests, 0 failures", 0, "passed"),
        ("mix test", "0 tests, 0 failures", 0, "unknown"),
        ("mix test --cover", "12 tests, 0 failures", 3, "failed"),
        ("mise run t", "12 tests, 0 failures", 1, None),
        ("make && cat notes.txt", "12 tests, 0 failures", 0, None),
        ("make; ls | xargs grep -h failure", "12 tests, 0 failures", 0, None),
        ("docker exec ci cat old.log", "12 tests, 1 failure", 0, None),
        ("make; git log -1 --format=%b", "12 tests, 0 failures", 0, None),
        ("git commit -F message.txt", "12 tests, 0 failures", 0, None),
    ],
)
def test_a_line_of_counts_makes_a_test_run_if_a_program_printed_it(command, summary, exit_code, status):
    found = read_run(Ran(command, f"Finished in 0.1 seconds\n{summary}", exit_code), 0, lambda _: False)
    assert (found and found.status) == status
