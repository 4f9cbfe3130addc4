import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from codemem.model.events import Diffed, Patched, Ran, Replaced, Restored, Splice, Viewed, Wrote
from codemem.model.records import Message, Prompt, Prose, ToolCall, ToolResult, WorkContext
from codemem.sources.reader import Reader

DIFF = "diff --git a/a.py b/a.py\n--- a/a.py\n+++ b/a.py\n@@ -1 +1 @@\n-x\n+y\n"
EDIT = {"file_path": "a.py", "old_string": "x", "new_string": "y"}
EDITED = Replaced("a.py", "x", "y")


def read(*records):
    reader = Reader()
    return [event for record in records for event in reader.feed(record)]


def agent(text):
    return Message("assistant", text)


def user(text):
    return Message("user", text)


def use(tool, **arguments):
    return agent(f"[tool_use {tool}] {json.dumps(arguments)}")


@pytest.mark.parametrize(
    ("role", "expected"),
    [("Human", [Prompt("Hi")]), ("critic", [Prompt("Hi")]), ("model", [Prose("Hi")]), ("system", [])],
)
def test_odd_roles_find_their_side(role, expected):
    assert read(Message(role, "Hi<system-reminder>Be brief.</system-reminder>")) == expected


def test_one_message_may_hold_several_blocks():
    events = read(
        agent('[thinking] Hm.\n[tool_use Bash] {"command": "a"} [tool_use Bash] {"command": "b"}'),
        user("[tool_result] fine\n[tool_result] Exit code 2\nbroken"),
    )
    assert events == [Prose("Hm."), Ran("a", "fine", 0), Ran("b", "broken", 2)]


def test_markers_inside_arguments_and_results_are_text():
    text = "See. [tool_use Bash] {}"
    assert read(use("Write", file_path="a", content=text), user("ok")) == [Wrote("a", text)]
    assert (
        read(use("Bash", command="a"), user("[tool_result] b\n[thinking] c"))[0].output == "b\n[thinking] c"
    )


def test_cut_json_keeps_a_command_but_not_half_an_edit():
    assert read(agent('[tool_use Bash] {"command": "make te'), user("ok")) == [Ran("make te", "ok", 0)]
    assert read(agent(use("Edit", **EDIT).text[:-2]), user("ok")) == []


def test_results_out_of_order_are_paired_by_shape_and_a_test_follows_its_edit():
    calls = use("Edit", **EDIT), use("TodoWrite"), use("Bash", command="make")
    results = "built", "Todos have been modified.", "The file a.py has been updated."
    events = read(*calls, *(user(f"[tool_result] {text}") for text in results))
    assert events == [EDITED, Ran("make", "built", 0)]


def test_ids_decide_the_pairing():
    calls = ToolCall("shell", {"command": "a"}, "1"), ToolCall("shell", {"command": "b"}, "2")
    assert read(*calls, ToolResult("B", "2"), ToolResult("A", "1")) == [Ran("b", "B"), Ran("a", "A")]


def test_an_unanswered_edit_is_pending_until_the_agent_moves_on():
    reader = Reader()
    assert reader.feed(use("Edit", **EDIT)) == []
    assert reader.pending() == reader.pending() == [EDITED]
    assert reader.feed(user("Now update the docs")) == [EDITED, Prompt("Now update the docs")]
    assert reader.pending() == []


def test_calls_that_are_never_answered_do_not_pile_up():
    assert len(read(*[ToolCall("Edit", EDIT)] * 100)) > 60


@pytest.mark.parametrize(
    "refusal",
    ["<tool_use_error>No.</tool_use_error>", "ERROR:\nNo replacement", "The user doesn't want that"],
)
def test_a_refused_edit_gives_nothing(refusal):
    assert read(ToolCall("Edit", EDIT), ToolResult(refusal)) == []


def test_an_edits_snippet_shows_the_state_before_it():
    result = ToolResult("The file a.py has been updated:\n     7→def f():\n     8→    y")
    assert read(ToolCall("Edit", EDIT), result) == [Viewed("a.py", ("def f():", "    x"), 7), EDITED]


def test_the_original_file_comes_before_the_edit_and_paths_join_the_directory():
    events = read(WorkContext(cwd="C:\\shop"), ToolCall("replace", EDIT), ToolResult("", original="x\n"))
    assert events[1:] == [Viewed("C:/shop/a.py", ("x",), 1, whole=True), Replaced("C:/shop/a.py", "x", "y")]


@pytest.mark.parametrize(
    ("tool", "arguments", "said", "expected"),
    [
        ("Read", {"file_path": "a"}, "     1→x", [Viewed("a", ("x",), 1, whole=True)]),
        ("Read", {"file_path": "a", "limit": 1}, "     1→x", [Viewed("a", ("x",), 1)]),
        ("Grep", {"path": "a"}, "4:x", [Viewed("a", ("x",), 4, searched=True)]),
        ("MultiEdit", {"file_path": "a.py", "edits": [EDIT, EDIT]}, "", [EDITED, EDITED]),
        ("Write", {"file_path": "a", "content": "x"}, "File created", [Wrote("a", "x", created=True)]),
        ("file_editor", {"command": "undo_edit", "path": "a"}, "", [Restored("a", last_only=True)]),
        ("apply_patch", {"input": "*** Update File: a.py\n-x\n+y"}, "Success.", [EDITED]),
        (
            "shell",
            {"command": ["bash", "-lc", "cat a"], "workdir": "/r"},
            "x",
            [Viewed("/r/a", ("x",), 1, True)],
        ),
        ("WebFetch", {"url": "a"}, "x", []),
    ],
)
def test_tools_are_read_by_name(tool, arguments, said, expected):
    assert read(ToolCall(tool, arguments), ToolResult(said)) == expected


@pytest.mark.parametrize(
    ("reply", "code"),
    [
        ("<returncode>1</returncode>\n<output>\n1 failed</output>", 1),
        ('{"returncode": 1, "output": "1 failed"}', 1),
        ('{"output": "1 failed", "metadata": {"exit_code": 1}}', 1),
        ("Observation: {'output': '1 failed', 'returncode': 1}", 1),
        ("OBSERVATION:\n1 failed\n[The command completed with exit code 1.]", 1),
        ("Exit code: 1\nWall time: 1 seconds\nOutput:\n1 failed", 1),
        ("Chunk ID: a\nProcess exited with code 1\nOutput:\n1 failed", 1),
        ("Command: make\nOutput: 1 failed\nError: (none)\nExit Code: 1", 1),
        ("1 failed", None),
    ],
)
def test_a_fenced_command_is_answered_in_any_wrapping(reply, code):
    prose, ran = read(agent("THOUGHT: Try.\n\n```bash\nmake\n```"), user(reply))
    assert (prose, ran.command, ran.output.strip(), ran.exit_code) == (
        Prose("Try."),
        "make",
        "1 failed",
        code,
    )


def test_a_here_document_may_hold_a_fence():
    events = read(
        agent("```sh\ncat > a.md <<'END'\n```\nx\n```\nEND\n```"), user("<returncode>0</returncode>")
    )
    assert events[-1] == Wrote("a.md", "```\nx\n```\n")


@pytest.mark.parametrize("reply", ["Thanks, that worked", "好的", "Totals are wrong for gift cards"])
def test_a_fence_that_a_person_answers_is_prose(reply):
    advice = "Run:\n```bash\nrm -r build\n```"
    assert read(agent(advice), user(reply)) == [Prose(advice), Prompt(reply)]


def test_a_command_that_the_harness_rejects_did_not_run():
    assert read(agent("THOUGHT:\n```bash\nrm a\n```"), user("Please give exactly one action.")) == []


def test_the_editor_works_as_a_command_and_as_a_function_block():
    command = "```\nstr_replace_editor str_replace a.py --old_str 'x' --new_str 'y'\n```"
    assert read(agent(command), user("The file a.py has been edited.")) == [EDITED]
    values = {"command": "insert", "path": "a", "insert_line": "2", "new_str": "\nx\n"}
    block = "".join(f"<parameter={name}>{value}</parameter>\n" for name, value in values.items())
    (edit,) = read(agent(f"<function=str_replace_editor>\n{block}</function>"), user("ok"))
    assert edit.plan([None]) == [Splice(2, 2, ("x",))]


def test_a_diff_means_what_its_sender_makes_it():
    assert [type(event) for event in read(agent(f"Like so:\n```diff\n{DIFF}```"))] == [Prose, Patched]
    assert [type(event) for event in read(user(DIFF))] == [Diffed]
    assert [type(event) for event in read(user(f"This broke it:\n{DIFF}"))] == [Prompt]
    assert read(agent("THOUGHT:\n```bash\ngit show\n```"), user(DIFF)) == []


PIECES = [
    *(DIFF, "\n", " ", "```bash\n", "\n```", "THOUGHT:", "[thinking]", "[tool_result]", "[tool_use Edit] "),
    *(
        '[tool_use Bash] {"command": "',
        '"}',
        "{",
        "<returncode>",
        "<function=bash>",
        "cat a",
        "|",
        "Exit code 1",
    ),
]
texts = st.lists(st.sampled_from(PIECES) | st.text(max_size=3), max_size=8).map("".join)
values = st.none() | st.integers() | texts | st.lists(texts | st.integers(), max_size=3)
names = st.sampled_from([*EDIT, "command", "edits", "limit", "content", "input", "workdir"])
tools = st.sampled_from(["Bash", "Edit", "Read", "Grep", "Write", "file_editor", "apply_patch"])
records = (
    st.builds(Message, st.sampled_from(["user", "assistant", "tool"]), texts)
    | st.builds(ToolCall, tools, st.dictionaries(names, values))
    | st.builds(ToolResult, texts)
)


@given(st.lists(records, max_size=12))
def test_peeking_changes_nothing_and_a_record_gives_at_most_one_prompt(history):
    plain, watched = Reader(), Reader()
    for record in history:
        watched.pending()
        events = plain.feed(record)
        assert events == watched.feed(record)
        assert sum(isinstance(event, Prompt) for event in events) <= 1
