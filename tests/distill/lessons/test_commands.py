import pytest

from codemem.distill.distiller import distill
from codemem.model.records import Prompt, ToolCall, ToolResult, WorkContext
from tests.histories import PASSED, failed
from tests.lessons import NOT_FOUND, PYTHON_2

NO_MODULE = "/usr/bin/python: No module named pytest"
EDIT = ("edit", "", 0)


def episode_of(*runs):
    records = [WorkContext(cwd="/work/shop", root="/work/shop"), Prompt("Make the totals right")]
    for number, (command, output, code) in enumerate(runs):
        call = ToolCall("Bash", {"command": command}, str(number))
        if command == "edit":
            arguments = {"file_path": "/work/shop/cart.py", "old_string": "a", "new_string": "b"}
            call = ToolCall("Edit", arguments, str(number))
        records += [call, ToolResult(output, str(number), code)]
    [episode] = distill(records)
    return episode


def worked(*runs):
    return [(each.purpose, each.text, each.folder) for each in episode_of(*runs).commands if not each.is_gone]


def cures(*runs):
    return [(each.form, each.instead, each.setup) for each in episode_of(*runs).pitfalls]


def test_each_program_of_a_chain_that_ended_well_worked():
    assert worked(("make proto && ruff check . && make build && pytest -q 2>&1", PASSED, 0)) == [
        ("generate", "make proto", ""),
        ("lint", "ruff check .", ""),
        ("build", "make build", ""),
        ("test", "pytest -q", ""),
    ]


def test_a_command_is_kept_with_its_folder_and_what_it_needs_sourced():
    runs = [("cd api && . .venv/bin/activate && pytest", PASSED, 0), ("cd ../web && npm run lint", "", 0)]
    assert worked(*runs) == [
        ("test", ". .venv/bin/activate && pytest", "api"),
        ("lint", "npm run lint", "web"),
    ]


def test_the_plainest_run_stands_for_its_form():
    runs = [(command, PASSED, 0) for command in ("pytest tests/a.py -k b", "pytest", "pytest -x tests/")]
    assert worked(*runs) == [("test", "pytest", "")]


@pytest.mark.parametrize(
    "run",
    [
        ("pytest", failed("test_a", "AssertionError"), 1),
        ("npm run lint", "1 problem", 1),
        ("npm run lint 2>&1 | tail -5", "src/a.js:3:1: error no-undef", 0),
        ("npm run build | grep -c done", "0", 0),
        ("npm run lint 2>/dev/null || true", "", 0),
        ("pnpm typecheck | tail", "ERR_PNPM_RECURSIVE_RUN_NO_SCRIPT Nothing was run", 0),
        ("make build || true", "make: *** No rule to make target 'build'.  Stop.", 0),
        ("python3 -m mypy . 2>&1 | tail", "/usr/bin/python3: No module named mypy", 0),
        ("make lint", "The user doesn't want to proceed with this tool use.", 0),
        ("make generate", "Command timed out after 2m 0s", 0),
        ("docker build --push -t shop .", "", 0),
        ("pytest --version", "pytest 8.0.0", 0),
        ("npm install eslint", "added 1 package", 0),
        ("mkdir build", "", 0),
        ("python test_issue.py", "ok", 0),
        ("cd /tmp/other && make build", "", 0),
        ("go build -o /tmp/bin ./cmd", "", 0),
    ],
    ids=lambda run: run[0],
)
def test_what_failed_or_shows_nothing_or_cannot_be_repeated_is_left_out(run):
    assert worked(run) == []


def test_another_launcher_is_a_cure():
    assert cures(("pytest", NOT_FOUND, 127), EDIT, ("uv run pytest tests/", PASSED, 0)) == [
        ("pytest", "uv run pytest", ())
    ]


def test_tests_that_run_and_fail_show_the_cure_too():
    assert cures(("python -m pytest", NO_MODULE, 1), ("pytest", failed("test_a", "KeyError: 1"), 1)) == [
        ("python -m pytest", "pytest", ())
    ]


def test_a_step_before_the_same_command_is_a_cure():
    runs = [("npm run lint", "sh: eslint: command not found", 127), ("npm ci", "added 9 packages", 0)]
    assert cures(*runs, ("npm run lint", "", 0)) == [("npm run lint", "", ("npm ci",))]


@pytest.mark.parametrize("step", ["export PYTHONPATH=src", "source .venv/bin/activate"])
def test_what_was_exported_or_sourced_is_part_of_the_cure(step):
    failing = ("pytest", "ModuleNotFoundError: No module named 'cart'", 4)
    for runs in ([(f"{step} && pytest", PASSED, 0)], [(step, "", 0), ("pytest", PASSED, 0)]):
        assert cures(failing, *runs) == [("pytest", f"{step} && pytest", ())]


def test_the_version_of_a_wrong_interpreter_is_kept():
    runs = [("python a.py", PYTHON_2, 1), ("python --version", "Python 2.7.18", 0), ("python3 a.py", "ok", 0)]
    [pitfall] = episode_of(*runs).pitfalls
    assert (pitfall.form, pitfall.instead, pitfall.version) == ("python", "python3", "Python 2.7.18")


@pytest.mark.parametrize(
    "runs",
    [
        [("python a.py", PYTHON_2, 1), EDIT, ("python3 a.py", "ok", 0)],
        [("python a.py", PYTHON_2, 1), ("python3 b.py", "ok", 0)],
        [("python a.py", PYTHON_2, 1), ("python3 a.py", PYTHON_2, 1)],
        [("pytest", NOT_FOUND, 127), ("pytest", PASSED, 0)],
        [("pytest", failed("test_a", "KeyError: 1"), 1), ("uv run pytest", PASSED, 0)],
        [("pytest", NOT_FOUND, 127), ("cd web && npm test", "Tests: 2 passed, 2 total", 0)],
        [("pnpm biome check", 'Command "biome" not found', 1), ("npx biome check | tail", "", 0)],
        [("pnpm test", "Error: connect ECONNREFUSED", 1), ("pnpm --filter maths test", PASSED, 0)],
        [("docker ps", "sh: docker: not found", 127), ("/opt/docker ps 2>/dev/null || echo none", "none", 0)],
    ],
    ids=lambda runs: f"{runs[0][0]}, then {runs[-1][0]}",
)
def test_a_cure_is_not_guessed(runs):
    assert cures(*runs) == []
