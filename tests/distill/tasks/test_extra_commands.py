import pytest

from tests.histories import BUG, PASSED, RIGHT, TASK, add, edit, run, search, tool, user


def card(memory, *steps):
    add(
        memory,
        "s",
        [user(TASK), *run("", "make clean"), *edit("cart/pricing.py", BUG, RIGHT), *steps, *run(PASSED)],
    )
    return search(memory, TASK)[0]["content"]


@pytest.mark.parametrize(
    "command",
    [
        "python tools/rates.py --write",
        "make protos",
        "go generate ./...",
        "cargo test -- --ignored",
        "awk -f tools/rates.awk rates.txt > cart/rates.py",
    ],
)
def test_the_project_s_own_command_after_an_edit_is_on_the_card(memory, command):
    assert f"Also ran: {command}\n" in card(memory, *run("done", command))


def test_scratch_scripts_failures_and_earlier_commands_are_not(memory):
    scratch = tool(
        "Write", "File created successfully at: /tmp/a/try.py", file_path="/tmp/a/try.py", content="1"
    )
    steps = [*scratch, *run("1", "python /tmp/a/try.py"), *run("Exit code 2\nNo rule", "make gen")]
    steps += [
        *run("", "awk -f /tmp/a/try.awk rates.txt > out.txt"),
        *run("3", "awk -f tools/n.awk rates.txt"),
    ]
    assert "Also ran" not in card(memory, *steps, *run("usage", "./tools/gen.py --help"))
