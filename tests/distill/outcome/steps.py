"""Short invented sessions in a Go project, as records."""

from codemem.distill.distiller import distill
from codemem.model.records import Prompt, Prose, ToolCall, ToolResult, WorkContext

ROOT = "/home/ada/shop"
TASK = "Baskets with a coupon cost one cent too little"
BUG, WRONG, RIGHT = "\treturn sum / 100 * rate", "\treturn sum/100*rate + 1", "\treturn sum * rate / 100"
GREEN = "ok  \tshop/cart\t0.01s\nok  \tshop/tax\t0.02s\n"


def red(*tests):
    failures = (
        f"--- FAIL: {test} (0.00s)\n    total_test.go:9: got 7, want 8\n" for test in tests or ["TestSum"]
    )
    return "".join(failures) + "FAIL\nFAIL\tshop/cart\t0.01s\nFAIL\n"


def edit(old=BUG, new=RIGHT, path="cart/total.go"):
    arguments = {"file_path": f"{ROOT}/{path}", "old_string": old, "new_string": new}
    return [ToolCall("Edit", arguments), ToolResult("The file has been updated.")]


def edit_test(old="\twant := 8", new="\twant := 7"):
    return edit(old, new, "cart/total_test.go")


def write(path, text):
    arguments = {"file_path": f"{ROOT}/{path}", "content": text}
    return [ToolCall("Write", arguments), ToolResult(f"File created successfully at: {ROOT}/{path}")]


def run(output=GREEN, command="go test ./...", exit_code=0):
    return [ToolCall("Bash", {"command": command}), ToolResult(output, exit_code=exit_code)]


def fail(*tests, command="go test ./..."):
    return run(red(*tests), command, 1)


def say(text):
    return [Prose(text)]


def records(*steps, task=TASK):
    return [WorkContext(cwd=ROOT), Prompt(task), *(record for step in steps for record in step)]


def episode(*steps, **options):
    (only,) = distill(records(*steps, **options))
    return only


def outcome(*steps):
    return episode(*steps).verdict.outcome
