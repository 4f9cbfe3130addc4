"""What is read from inputs whose shape could make time grow faster than their size."""

from codemem.distill.distiller import distill
from codemem.distill.edits.files import MAX_CHANGED, MAX_KNOWN
from codemem.model.records import Prompt, ToolCall, ToolResult
from codemem.parsing.diffs import parse_diffs
from codemem.parsing.shell import parse_shell
from codemem.parsing.testlogs.report import WORD_THEN_NUMBER, counts
from codemem.sources.echoes import without_cards
from codemem.sources.exclusions import Exclusions

MEGABYTE = 1 << 20
TASK = Prompt("Totals are one cent too high")


def edit(path, old="a = 1", new="a = 2"):
    return [
        ToolCall("Edit", {"file_path": path, "old_string": old, "new_string": new}),
        ToolResult("Updated"),
    ]


def shell(command, output=""):
    return [ToolCall("Bash", {"command": command}), ToolResult(output)]


def diff(path, indent=""):
    lines = (f"--- a/{path}", f"+++ b/{path}", "@@ -1 +1 @@", "-a", "+b", "")
    return "".join(f"{indent}{line}\n" for line in lines)


def test_an_unclosed_string_full_of_card_openings_is_kept():
    text = '\\"Past note · ' * (MEGABYTE // 14)
    assert without_cards(f'{text}\n["Past note · x"]') == f'{text}\n[""]'


def test_a_summary_is_counted_after_a_very_long_word():
    assert counts("a" * MEGABYTE + ", Failures: 2", WORD_THEN_NUMBER) == {"Failures": 2}


def test_diffs_are_not_looked_for_at_any_depth():
    text = "".join(diff(f"m{depth}.py", " " * depth) + "end\n" for depth in range(0, 400, 20))
    assert [change.path for change in parse_diffs(text)] == ["m0.py", "m20.py", "m40.py"]


def test_a_command_with_very_many_here_documents():
    (pipeline,) = parse_shell("cat" + " <<E" * 20_000 + "\n" + "x\nE\n" * 20_000)
    assert pipeline.commands[0].stdin == "x\n"
    assert pipeline.text.endswith("<<E" + "\nx\nE" * 20_000)


def test_very_many_excluded_diffs_are_all_left_out():
    text = "".join(f"{diff('private/key.py')}kept\n" for _ in range(2000))
    assert Exclusions(["private/"]).filtered(text).split() == ["kept"] * 2000


def test_a_very_long_script_is_read_at_both_ends():
    lines = ["echo a > src/first.py", *["ls"] * 1000, "echo a > src/middle.py", *["ls"] * 1000]
    (episode,) = distill([TASK, *shell("\n".join([*lines, "echo a > src/last.py"]))])
    assert [change.path for change in episode.fix] == ["src/first.py", "src/last.py"]


def test_a_task_follows_the_first_files_that_it_changes():
    paths = [f"src/m{number:04}.py" for number in range(MAX_CHANGED + 10)]
    edits = [record for path in paths for record in edit(path)]
    (episode,) = distill([TASK, *edits, *edit(paths[0], "a = 2", "a = 3")])
    assert [change.path for change in episode.fix] == paths[:MAX_CHANGED]
    assert list(episode.fix[0].hunks[0].added) == ["a = 3"]


def test_edits_outlast_any_number_of_files_that_were_only_seen():
    reads = [
        record
        for number in range(MAX_KNOWN + 10)
        for record in (ToolCall("Read", {"file_path": f"src/m{number}.py"}), ToolResult("     1\ta = 1"))
    ]
    (episode,) = distill([TASK, *edit("src/first.py"), *reads, *edit("src/last.py")])
    assert [change.path for change in episode.fix] == ["src/first.py", "src/last.py"]
