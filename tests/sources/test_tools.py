import pytest

from codemem.distill.distiller import distill
from codemem.model.records import Prompt, ToolCall, ToolResult, WorkContext

SOURCE = "def cool(heat):\n    return heat - 2\n"
HUNK = "@@ -1,2 +1,2 @@\n def cool(heat):\n-    return heat - 2\n+    return heat - 1\n"


def shell(command, output=""):
    return ToolCall("bash", {"command": command}), ToolResult(output, exit_code=0)


def episode_of(*exchanges):
    records = [record for pair in (shell("cat kiln/oven.py", SOURCE), *exchanges) for record in pair]
    [episode] = distill([WorkContext(cwd="/src/pottery"), Prompt("The kiln cools too far"), *records])
    return episode


def summary(episode):
    return [(c.old_path, c.path, [line for hunk in c.hunks for line in hunk.added]) for c in episode.fix]


@pytest.mark.parametrize("move", ["mv kiln/oven.py kiln/stove.py", "cd kiln && git mv oven.py stove.py"])
def test_a_moved_file_takes_its_contents_along(move):
    episode = episode_of(shell(move), shell("sed -i 's/2/1/' kiln/stove.py"))
    assert summary(episode) == [("kiln/oven.py", "kiln/stove.py", ["    return heat - 1"])]


def test_a_file_moved_back_is_no_change():
    assert not episode_of(shell("mv kiln/oven.py kiln/stove.py; mv kiln/stove.py kiln/oven.py")).fix


def test_a_patch_may_edit_and_move():
    patch = f"*** Begin Patch\n*** Update File: kiln/oven.py\n*** Move to: kiln/stove.py\n{HUNK}*** End Patch"
    episode = episode_of((ToolCall("apply_patch", {"input": patch}), ToolResult("Success.")))
    assert summary(episode) == [("kiln/oven.py", "kiln/stove.py", ["    return heat - 1"])]


def test_patch_changes_the_file_that_it_is_given():
    write = shell(f"cat > /tmp/fix.diff <<'E'\n--- old.py\n+++ new.py\n{HUNK}E")
    episode = episode_of(write, shell("patch kiln/oven.py /tmp/fix.diff"))
    assert summary(episode) == [("", "kiln/oven.py", ["    return heat - 1"])]


def test_a_command_left_running_is_judged_by_its_later_output():
    running = "Chunk ID: a\nProcess running with session ID 7\nOutput:\ncollected 3 items\n"
    ended = "Chunk ID: b\nProcess exited with code 0\nOutput:\n===== 3 passed in 9.1s ====="
    episode = episode_of(
        shell("sed -i 's/2/1/' kiln/oven.py"),
        (ToolCall("exec_command", {"cmd": "pytest"}), ToolResult(running)),
        (ToolCall("write_stdin", {"session_id": 7, "chars": ""}), ToolResult(ended)),
    )
    assert (episode.verdict.outcome, episode.verdict.command) == ("passed", "pytest")


def test_the_windowed_editor_inserts_into_the_file_that_its_result_names():
    shown = ToolResult("[File: /src/pottery/kiln/oven.py (3 lines total)]\n1:def cool(heat):\n")
    episode = episode_of((ToolCall("insert", {"text": "    heat += 1", "line": 1}), shown))
    assert summary(episode) == [("", "kiln/oven.py", ["    heat += 1"])]


def test_notebook_cells_that_are_edited_are_the_fix():
    def cell(source, said="Updated cell", **more):
        arguments = {"notebook_path": "/src/pottery/heat.ipynb", "new_source": source, **more}
        return ToolCall("NotebookEdit", arguments), ToolResult(said)

    refused = cell("c = 3", "Error: no such cell")
    episode = episode_of(cell("a = 1"), cell("b = 2", edit_mode="insert"), refused)
    assert summary(episode) == [("", "heat.ipynb", ["a = 1", "b = 2"])]
    assert not episode.fix[0].exact
    assert summary(episode_of(cell("", edit_mode="delete"))) == [("", "heat.ipynb", [])]
