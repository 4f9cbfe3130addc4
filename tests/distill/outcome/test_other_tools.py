"""Runs that reach the transcript by another way than a shell call's own result."""

from codemem.model.records import ToolCall, ToolResult
from tests.distill.outcome.steps import GREEN, edit, episode, outcome, red, run


def powershell(output, exit_code):
    return [ToolCall("PowerShell", {"command": "go test ./..."}), ToolResult(output, exit_code=exit_code)]


def test_powershell_gives_the_symptom_and_the_outcome():
    found = episode(powershell(red(), 1), edit(), powershell(GREEN, 0))
    assert (found.symptom.error, found.verdict.outcome) == ("got 7, want 8", "passed")


def test_a_background_job_counts_once_its_output_is_read():
    start = [
        ToolCall("Bash", {"command": "go test ./...", "run_in_background": True}),
        ToolResult("Command running in background with ID: b7"),
    ]
    result = f"<status>completed</status>\n\n<exit_code>1</exit_code>\n\n<output>\n{red()}</output>"
    read = [ToolCall("TaskOutput", {"task_id": "b7"}), ToolResult(result)]
    assert [outcome(edit(), start), outcome(edit(), start, read)] == ["unverified", "failed"]


def test_the_preview_of_a_saved_output_is_no_pass():
    notice = "Output too large (90KB). Full output saved to: /tmp/out/a1.txt"
    preview = f"<persisted-output>\n{notice}\n\nPreview (first 2KB):\n{GREEN}...\n</persisted-output>"
    assert outcome(edit(), run(preview)) == "unverified"
