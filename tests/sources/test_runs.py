"""Which runs a session's calls give, whatever launched them and whenever their output came."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from codemem.model.events import Ran, Removed, Wrote
from codemem.model.records import ToolCall, ToolResult, WorkContext
from codemem.sources.reader import Reader

GREEN = "....\n4 passed in 0.05s\n"
RED = "FAILED tests/test_oven.py::test_cool - assert 1 == 2\n1 failed, 3 passed in 0.06s\n"
ONE_PACKAGE = "ok  \texample.org/kiln/door\t0.010s\n"
STARTED = "Command running in background with ID: {0}. Output is being written to: /tmp/tasks/{0}.output"
PREVIEW = (
    "<persisted-output>\nOutput too large (61KB). Full output saved to: /tmp/results/r1.txt\n\n"
    f"Preview (first 2KB):\n{ONE_PACKAGE}...\n</persisted-output>"
)


def use(tool, text="", **arguments):
    return ToolCall(tool, arguments), ToolResult(text)


def bash(command, text=""):
    return use("Bash", text, command=command)


def start(command="pytest", job="b1"):
    return bash(command, STARTED.format(job))


def poll(output, code=None, job="b1", kind="local_bash"):
    status = (
        "<status>running</status>"
        if code is None
        else f"<status>completed</status>\n<exit_code>{code}</exit_code>"
    )
    return use(
        "TaskOutput", f"<task_type>{kind}</task_type>\n{status}\n<output>\n{output}</output>", task_id=job
    )


def edit(path="kiln/oven.py"):
    return use("Edit", "The file has been updated.", file_path=path, old_string="2", new_string="1")


def read(path, text, **arguments):
    numbered = "".join(f"{number:>6}→{line}\n" for number, line in enumerate(text.splitlines(), 1))
    return use("Read", numbered, file_path=path, **arguments)


def events(*exchanges, kind=Ran):
    reader = Reader()
    records = [WorkContext(cwd="/src"), *(record for pair in exchanges for record in pair)]
    return [event for record in records for event in reader.feed(record) if isinstance(event, kind)]


@pytest.mark.parametrize(
    "exchange",
    [
        start(),
        bash("pytest", "Command was manually backgrounded by user with ID: b1"),
        bash("pytest > /tmp/log 2>&1 &"),
    ],
)
def test_starting_a_job_is_no_run(exchange):
    assert events(exchange) == []


def test_a_job_s_output_is_joined_to_its_own_command_once():
    exchanges = [start(), start("make lint", "b2"), poll("...\n"), poll(RED, 1), poll(RED, 1)]
    assert events(*exchanges) == [Ran("pytest", RED, 1)]


def test_output_that_comes_in_pieces_is_added_up():
    first = use("BashOutput", "<status>running</status>\n<stdout>\n....\n</stdout>", bash_id="b1")
    ended = "<status>completed</status>\n<exit_code>0</exit_code>\n<stderr>\ndone\n</stderr>"
    assert events(start(), first, use("BashOutput", ended, bash_id="b1")) == [
        Ran("pytest", "....\ndone\n", 0)
    ]


def test_codex_sessions_are_told_apart():
    def running(session):
        return f"Chunk ID: a\nProcess running with session ID {session}\nOutput:\n"

    assert events(
        use("exec_command", running(7), cmd="pytest"),
        use("exec_command", running(8), cmd="make serve"),
        use("write_stdin", f"Chunk ID: b\nProcess exited with code 1\nOutput:\n{RED}", session_id=7),
    ) == [Ran("pytest", RED, 1)]


def test_a_job_begun_before_an_edit_says_nothing_of_it():
    assert events(start(), edit(), poll(GREEN, 0), read("/tmp/tasks/b1.output", GREEN)) == []
    assert events(start(), edit("README.md"), poll(GREEN, 0)) == [Ran("pytest", GREEN, 0)]


@pytest.mark.parametrize(
    "exchanges",
    [
        (start(), read("/tmp/tasks/b1.output", GREEN)),
        (start(), bash("sleep 9 && tail -5 /tmp/tasks/b1.output", GREEN)),
        (bash("pytest > /tmp/log 2>&1 &"), bash("cat /tmp/log", GREEN)),
    ],
)
def test_reading_a_job_s_file_is_its_run(exchanges):
    [ran] = events(*exchanges)
    assert (ran.command.split()[0], ran.output.strip(), ran.cut_off) == ("pytest", GREEN.strip(), False)


@pytest.mark.parametrize("output", [ONE_PACKAGE, "Listening on port 3000\n"])
def test_a_job_that_may_go_on_has_not_passed(output):
    assert events(start("make check"), poll(output), bash("cat /tmp/tasks/b1.output", output)) == []


@pytest.mark.parametrize(
    ("output", "cut_off"),
    [
        (PREVIEW, True),
        (f"{ONE_PACKAGE}\n... [90 lines truncated] ...", True),
        (f"...\n... [90 lines truncated] ...\n{ONE_PACKAGE}", False),
        ("ok: long names are truncated", False),
    ],
)
def test_output_without_its_end_is_marked(output, cut_off):
    assert [ran.cut_off for ran in events(bash("go test ./...", output))] == [cut_off]


def test_the_saved_output_is_the_run_s_if_it_is_read_to_its_end():
    run = bash("go test ./...", PREVIEW)
    preview, whole = events(run, read("/tmp/results/r1.txt", ONE_PACKAGE * 2))
    assert preview == Ran("go test ./...", ONE_PACKAGE, 0, cut_off=True)
    assert whole == Ran("go test ./...", (ONE_PACKAGE * 2).rstrip(), 0)
    assert events(run, read("/tmp/results/r1.txt", ONE_PACKAGE, limit=1)) == [preview]
    assert events(run, bash("head /tmp/results/r1.txt", ONE_PACKAGE)) == [preview]
    assert events(run, bash("grep FAIL /tmp/results/r1.txt", RED))[1].output == RED


def test_a_subagent_s_last_quoted_log_is_a_run():
    report = f"Before:\n```\n{RED}```\nAfter:\n```text\n$ pytest -q\n{GREEN}```\nDone."
    assert events(use("Task", report)) == [Ran("pytest -q", GREEN)]
    launch = use("Agent", "Async agent launched successfully.\nagentId: a1")
    assert events(launch, poll(report, 0, "a1", "local_agent")) == [Ran("pytest -q", GREEN)]
    assert events(bash("pytest", GREEN), use("Task", report)) == [Ran("pytest", GREEN, 0)]


@pytest.mark.parametrize(
    "claim", ["All 12 tests passed.", "I ran pytest: 4 passed in 0.05s.", "- 4 passed", "OK"]
)
def test_a_subagent_s_claim_is_no_run(claim):
    assert events(use("Task", claim), poll(claim, 0, "a1", "local_agent")) == []


@pytest.mark.parametrize(
    ("script", "commands"),
    [
        ('out=$(pytest -q); echo "$out" | tail -3', ["pytest -q"]),
        ("pytest $(python list_tests.py)", ["pytest $(python list_tests.py)"]),
        ("cat $(python where.py)", []),
    ],
)
def test_a_substitution_is_a_run_if_its_output_is_shown(script, commands):
    assert [ran.command for ran in events(bash(script, GREEN))] == commands


@pytest.mark.parametrize(
    ("script", "commands"),
    [
        (r"Set-Location C:\kiln; & .\gradlew.bat test", ["./gradlew.bat test"]),
        ('$env:CI = "1"; pytest `\n tests\\unit', ["pytest   tests/unit"]),
        (r"Get-ChildItem kiln\ | Select-Object -First 3", []),
    ],
)
def test_powershell_runs_commands_too(script, commands):
    assert [ran.command for ran in events(use("PowerShell", GREEN, command=script))] == commands


def test_a_here_string_holds_no_commands():
    script = "git commit -m @'\nIt isn't used\nrm old.py\n'@\nRemove-Item kiln\\tmp.py"
    assert events(use("PowerShell", command=script), kind=Removed) == [Removed("/src/kiln/tmp.py")]


@pytest.mark.parametrize(
    ("script", "paths"),
    [
        ("cp a Makefile", ["/src/Makefile"]),
        ("cp a.py Dockerfile", ["/src/Dockerfile"]),
        ("cp a.py bin/a", ["/src/bin/a"]),
        ("cp a.py kiln", ["/src/kiln/a.py"]),
        ("cp a kiln/", ["/src/kiln/a"]),
        ("mkdir conf.d && cp a conf.d", ["/src/conf.d/a"]),
        ("cp a kiln", []),
    ],
)
def test_a_copy_goes_into_a_folder_only_where_there_is_one(script, paths):
    written = events(bash("echo x > a; echo x > a.py"), bash(script), kind=Wrote)
    assert [event.path for event in written[2:]] == paths


PIECES = [
    STARTED.format("b1"),
    PREVIEW,
    GREEN,
    "<status>failed</status>",
    "\n<output>",
    "```\n",
    "@'\n",
    "`",
    '"',
]


@given(
    st.sampled_from(["Bash", "PowerShell", "TaskOutput", "Task", "write_stdin", "Read"]),
    st.lists(st.sampled_from(PIECES) | st.text(max_size=5), max_size=6).map("".join),
)
def test_nothing_that_follows_an_edit_revives_an_earlier_job(tool, text):
    later = use(tool, text, command=text, task_id="b1", session_id="b1", file_path="/tmp/tasks/b1.output")
    assert all(ran.command != "make check" for ran in events(start("make check"), edit(), later))
