from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from codemem.agents.connectors import agent_named
from codemem.agents.framing import framed
from codemem.agents.hook.cues import failure_in, task_in
from codemem.agents.hook.log import MAX_BYTES, log_error, log_path, recent_errors
from tests.sessions import FAILED, TASK

LOGS = sorted((Path(__file__).parents[1] / "parsing" / "logs").glob("*.log"))
TRACEBACK = 'Traceback (most recent call last):\n  File "cart/tax.py", line 3, in rate\nKeyError: "EU"\n'


@pytest.mark.parametrize(
    "prompt",
    [
        "yes, go on",
        "what does this repo do?",
        "bump the version",
        "Hello there!",
        "/compact keep the plan",
        "/pr:review 12",
        "<task-notification>x",
        "",
    ],
)
def test_these_prompts_state_no_task(prompt):
    assert task_in(prompt) == ""


@pytest.mark.parametrize(
    "prompt", [TASK, "fix round_total", "折扣商品的总价多了一分钱", "/srv/shop/cart.py rounds wrongly"]
)
def test_these_prompts_state_a_task(prompt):
    assert task_in(prompt) == prompt


def test_each_runners_failure_is_seen_through_a_pipe_that_hides_the_exit_code():
    seen = [log for log in LOGS if failure_in("./ci 2>&1 | tail -99", log.read_text(), 0)]
    assert seen == [log for log in LOGS if ".passed" not in log.name] != []


@pytest.mark.parametrize(
    ("command", "output", "expected"),
    [
        ("pytest -q | tail -3", FAILED, "test_pricing.py::test_total"),
        ("tail -20 /tmp/run.log", FAILED, "test_pricing.py::test_total"),
        ("shop serve", TRACEBACK, "cart/tax.py::rate"),
        ("make 2>&1 | head", "cart.c:3:9: error: unknown type name 'cent'\n", "unknown type name"),
        ("terraform plan", "Exit code 1\nError: Unsupported argument\n", "Unsupported argument"),
        ("pytest", f"Wall time: 1 seconds\nProcess exited with code 1\nOutput:\n{FAILED}", "4 == 3"),
    ],
)
def test_a_failure_becomes_a_query(command, output, expected):
    assert expected in failure_in(command, output)


@pytest.mark.parametrize(
    ("command", "output", "expected"),
    [
        ("python -c 'import yaml' 2>&1 | tail -1", "ModuleNotFoundError: No module named 'yaml'\n", "'yaml'"),
        ("python -m pytest", "/usr/bin/python: No module named pytest\n", "No module named pytest"),
        ("pytest", "bash: line 1: pytest: command not found\n", "pytest: command not found"),
        ("node a.js 2>&1 | head -1", "Error: Cannot find module 'left-pad'\n", "'left-pad'"),
        (
            "node a.js",
            "Error: Cannot find module 'pad'\nRequire stack:\n- /a.js\n- /b.js\n- /c.js\n- /d.js",
            "pad",
        ),
        ("npm run check", 'npm error Missing script: "check"\n', "Missing script"),
        (
            "make",
            "cart.c:(.text+0x9): undefined reference to `total'\ncollect2: error: ld returned 1",
            "total",
        ),
        ("cc cart.o", 'Undefined symbols for architecture arm64:\n  "_total", referenced from:\n', "_total"),
        ("cargo build", "error: linking with `cc` failed\n  = note: ld: cannot find -lssl\n", "-lssl"),
        ("cl cart.obj", "cart.obj : error LNK2019: unresolved external symbol total\n", "symbol total"),
        ("make docs", "render: fatal: no theme 'dusk'\nmake: *** [Makefile:2: docs] Error 1\n", "dusk"),
    ],
)
def test_without_an_exit_code_a_failure_counts_by_its_text(command, output, expected):
    assert expected in failure_in(command, output)


@pytest.mark.parametrize(
    ("command", "output"),
    [
        ("cat docs/errors.md", TRACEBACK),
        ("cd cart && grep -rn Error . | head", "tax.py:3:    raise ValueError('rate')\n"),
        ("git log -3", f"commit 4f1c2ab\n\n{FAILED}"),
        ("grep -c failure cart.py", "Exit code 1\n"),
        ("pip install errorhandler", "Successfully installed errorhandler-2.0\n"),
        ("./setup.sh", "which: ccache: not found\n" + "copied a file\n" * 8),
        ("grep -rn 'undefined reference' docs", "docs/faq.md:3:undefined reference to `main'\n"),
        ("pytest -s", f"{TRACEBACK}=== 3 passed in 0.02s ===\n"),
        ("python recall.py", framed([{"id": "ab12", "content": TRACEBACK}])),
    ],
)
def test_naming_an_error_is_no_failure(command, output):
    assert failure_in(command, output) == ""


def test_an_exit_code_of_0_counts_unless_it_may_be_another_programs():
    output = "cart.c:(.text+0x9): undefined reference to `total'\n"
    assert failure_in("gh issue view 7", output, 0) == ""
    assert "total" in failure_in("make | tail", output, 0)


@given(st.text(), st.lists(st.sampled_from([*TRACEBACK.splitlines(), FAILED, "error: ", "\0", "\ud800"])))
def test_any_command_and_output_give_a_short_query(command, lines):
    assert len(failure_in(command, "\n".join(lines))) < 5_000


def test_the_log_has_one_redacted_line_for_each_error_and_stays_small(tmp_path):
    assert recent_errors(tmp_path) == []
    for number in range(900):
        log_error(tmp_path, "Stop", f"{number} https://bot:hunter2secret@example.org\n{'word ' * 200}")
    assert [line.split()[1:3] for line in recent_errors(tmp_path, 2)] == [["Stop", "898"], ["Stop", "899"]]
    assert "hunter2secret" not in "".join(recent_errors(tmp_path))
    assert sum(path.stat().st_size for path in log_path(tmp_path).parent.iterdir()) < 2.1 * MAX_BYTES


@pytest.mark.parametrize("path", ["~nobody-here/a.jsonl", "~\0/a.jsonl", "~\ud800/a.jsonl"], ids=ascii)
def test_a_prompt_is_heard_though_its_transcript_is_in_nobody_s_home(path):
    fields = {"session_id": "s", "prompt": TASK, "transcript_path": path}
    assert agent_named("claude-code").read(fields, "UserPromptSubmit").prompt == TASK
