import pytest
from hypothesis import given
from hypothesis import strategies as st

from codemem.distill.outcome.invocations import find_invocation


@pytest.mark.parametrize(
    ("line", "kind", "command", "owns_exit_code"),
    [
        ("cd /srv/shop && pytest -q tests 2>&1 | tail -5", "suite", "pytest -q tests", False),
        ("TZ=UTC uv run python -m pytest > log", "suite", "TZ=UTC uv run python -m pytest", True),
        ("python try.py; ./tests/runtests.py cart && echo ok", "suite", "./tests/runtests.py cart", True),
        ("go test ./... || true", "suite", "go test ./...", False),
        ("npm run test:unit", "suite", "npm run test:unit", True),
        ("./gradlew -q :cart:test", "suite", "./gradlew -q :cart:test", True),
        ("nix develop -c go test ./... | tail", "suite", "nix develop -c go test ./...", False),
        ("mise run lint && mise run test:ci", "suite", "mise run test:ci", True),
        ("py -m pytest -k 'a|b'", "suite", "py -m pytest -k 'a|b'", True),
        ("poetry run python try.py", "script", "poetry run python try.py", True),
        ("./ci --fast 2>&1", "other", "./ci --fast", True),
        ('git add -A && git commit -m "test"', "hook", "", True),
        ("timeout 9 python3 try.py", "script", "timeout 9 python3 try.py", True),
        ('python -c "\nimport pytest; print(1 | 2)"', "inline", "python -c …", True),
        ("python - <<'EOF'\npytest\nEOF", "inline", "python - …", True),
    ],
)
def test_the_run_is_picked_out_of_its_command_line(line, kind, command, owns_exit_code):
    found = find_invocation(line)
    assert (found.kind, found.command, found.owns_exit_code) == (kind, command, owns_exit_code)


@pytest.mark.parametrize(
    "line",
    [
        "python -m pip install pytest",
        "grep pytest tox.ini",
        "pytest --version",
        "test -f a",
        "make",
        "mkdir test",
        "npm install jest",
        "docker build -t test .",
        "git checkout test",
        "go test -c ./cart",
    ],
)
def test_other_commands_ask_for_no_tests(line):
    found = find_invocation(line)
    assert found is None or found.kind == "other"


@pytest.mark.parametrize(
    ("later", "earlier", "covers"),
    [
        ("pytest", "pytest tests/test_a.py -k one", True),
        ("pytest -v tests/", "pytest tests/test_a.py::test_one", True),
        ("./runtests.py cart --parallel 1", "./runtests.py cart.tests.Totals", True),
        ("pytest tests/test_a.py", "pytest tests/test_ab.py", False),
        ("mise run test", "go test ./cart -run TestTotal", True),
        ("mise run test", "mise run test:integration", False),
        ("pnpm --filter web test", "pnpm --filter api test", False),
        ("./gradlew :tax:test", "./gradlew :cart:test", False),
        ("pytest tests -k one", "pytest tests", False),
        ("pytest tests/test_a.py", "pytest", False),
    ],
)
def test_a_run_covers_the_runs_of_its_parts(later, earlier, covers):
    assert find_invocation(later).covers(find_invocation(earlier)) is covers


@given(st.lists(st.sampled_from(["python", "pytest", "-m", "-c", "|", "'", "<<E", "a.py", "\n"]) | st.text()))
def test_any_command_line_gives_nothing_or_a_run_that_covers_itself(words):
    found = find_invocation(" ".join(words))
    assert found is None or found.covers(found)
