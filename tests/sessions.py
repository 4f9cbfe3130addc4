"""One invented bug fix, as each agent would write it down."""

import hashlib
import json

from codemem.distill.distiller import distill
from codemem.sources.files import read_file

ROOT = "/home/ada/shop"
TASK = "Totals are one cent too high for discounted baskets"
ANSWER = "The cause is that total adds a stray cent to the sum."
SOURCE = "def total(items):\n    return sum(items) + 1\n"
OLD, NEW = "    return sum(items) + 1", "    return sum(items)"
HUNK = f"@@ -1,2 +1,2 @@\n def total(items):\n-{OLD}\n+{NEW}\n"
DIFF = f"diff --git a/cart/pricing.py b/cart/pricing.py\n--- a/cart/pricing.py\n+++ b/cart/pricing.py\n{HUNK}"
PATCH = f"*** Begin Patch\n*** Update File: cart/pricing.py\n{HUNK}*** End Patch"
COMMAND = "pytest tests/test_pricing.py"
FAILED = "FAILED tests/test_pricing.py::test_total - assert 4 == 3\n=== 1 failed, 2 passed in 0.02s ===\n"
PASSED = "=== 3 passed in 0.02s ===\n"


def jsonl(rows):
    return "".join(json.dumps(row, ensure_ascii=False) + "\n" for row in rows)


def write(path, rows):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(jsonl(rows), encoding="utf-8")
    return path


def records_in(path):
    return [record for history in read_file(path) for record in history.records]


def episodes_in(path):
    return distill(records_in(path))


def edit(root):
    path = f"{root}/cart/pricing.py"
    return {
        "file_path": path.replace("/", "\\") if "\\" in root else path,
        "old_string": OLD,
        "new_string": NEW,
    }


def anthropic(root=ROOT):
    def exchange(number, name, arguments, output, failed=False):
        call = {"type": "tool_use", "id": f"t{number}", "name": name, "input": arguments}
        result = {"type": "tool_result", "tool_use_id": f"t{number}", "content": output, "is_error": failed}
        return [{"role": "assistant", "content": [call]}, {"role": "user", "content": [result]}]

    return [
        {"role": "user", "content": TASK},
        *exchange(1, "Bash", {"command": COMMAND}, f"Exit code 1\n{FAILED}", failed=True),
        *exchange(2, "Edit", edit(root), "The file has been updated."),
        *exchange(3, "Bash", {"command": COMMAND}, PASSED),
        {"role": "assistant", "content": [{"type": "text", "text": ANSWER}]},
    ]


def openai(root=ROOT):
    def exchange(call_id, name, arguments, output):
        call = {"id": call_id, "function": {"name": name, "arguments": json.dumps(arguments)}}
        return [
            {"role": "assistant", "content": None, "tool_calls": [call]},
            {"role": "tool", "tool_call_id": call_id, "content": output},
        ]

    return [
        {"role": "system", "content": "You fix bugs."},
        {"role": "user", "content": TASK},
        *exchange("a", "bash", {"command": f"cd '{root}' && {COMMAND}"}, FAILED),
        *exchange("b", "apply_patch", {"input": PATCH}, "Done"),
        *exchange("c", "bash", {"command": COMMAND}, PASSED),
        {"role": "assistant", "content": ANSWER},
    ]


def claude_row(role, content, root=ROOT, **more):
    message = {"role": role, "content": content}
    return {"type": role, "sessionId": "s1", "cwd": root, "gitBranch": "main", "message": message, **more}


def claude_code(root=ROOT):
    rows = [claude_row(m["role"], m["content"], root, uuid=f"u{i}") for i, m in enumerate(anthropic(root))]
    rows[4]["toolUseResult"] = {"originalFile": SOURCE}
    return [{"type": "file-history-snapshot"}, *rows]


def item(kind, **fields):
    return {"type": "response_item", "payload": {"type": kind, **fields}}


def event(kind, **fields):
    return {"type": "event_msg", "payload": {"type": kind, **fields}}


def said(role, text):
    return item("message", role=role, content=[{"type": "input_text", "text": text}])


def called(call_id, name, arguments, output):
    return [
        item("function_call", name=name, call_id=call_id, arguments=json.dumps(arguments)),
        item("function_call_output", call_id=call_id, output=output),
    ]


def rollout(root, *rows):
    git = {"commit_hash": "4f1c2ab", "branch": "main", "repository_url": "git@example.com:ada/shop.git"}
    return [
        {"type": "session_meta", "payload": {"id": "s1", "cwd": root, "git": git}},
        said("developer", "Sandbox rules"),
        said("user", "<environment_context>zsh</environment_context>"),
        said("user", TASK),
        *rows,
        said("assistant", ANSWER),
    ]


def codex_oldest(root=ROOT):
    def run(call_id, argv, output, code):
        wrapped = json.dumps({"output": output, "metadata": {"exit_code": code}})
        return called(call_id, "shell", {"command": argv, "workdir": root}, wrapped)

    shell = ["powershell.exe", "-Command"] if "\\" in root else ["bash", "-lc"]
    return rollout(
        root,
        *run("a", [*shell, COMMAND], FAILED, 1),
        *run("b", ["apply_patch", PATCH], "Success.", 0),
        *run("c", [*shell, COMMAND], PASSED, 0),
    )


def codex_middle(root=ROOT):
    def output(state, text):
        return f"Chunk ID: 1\nWall time: 1 seconds\nProcess {state}\nOutput:\n{text}"

    return rollout(
        root,
        event("user_message", message=TASK),
        *called("a", "exec_command", {"cmd": COMMAND}, output("exited with code 1", FAILED)),
        item("custom_tool_call", name="apply_patch", call_id="b", input=PATCH),
        event("patch_apply_end", call_id="b", changes={"cart/pricing.py": {"unified_diff": HUNK}}),
        item("custom_tool_call_output", call_id="b", output="Success."),
        *called("c", "exec_command", {"cmd": COMMAND}, output("running with session ID 7", "...\n")),
        *called("d", "write_stdin", {"session_id": 7, "chars": ""}, output("exited with code 0", PASSED)),
        event("agent_message", message=ANSWER),
    )


def codex_newest(root=ROOT):
    def done(kind, **fields):
        return event("item_completed", item={"type": kind, **fields})

    def run(call_id, output, code):
        uri = "file:///" + root.replace("\\", "/").lstrip("/")
        argv = ["/bin/bash", "-lc", COMMAND]
        return done(
            "CommandExecution", id=call_id, command=argv, cwd=uri, exit_code=code, aggregated_output=output
        )

    changes = {edit(root)["file_path"]: {"type": "update", "unified_diff": HUNK}}
    return rollout(
        root,
        done("UserMessage", content=[{"type": "text", "text": TASK}]),
        item("custom_tool_call", name="exec", call_id="x", input="await tools.run()"),
        run("a", FAILED, 1),
        done("FileChange", id="b", status="completed", changes=changes),
        run("c", PASSED, 0),
        item("custom_tool_call_output", call_id="x", output="Script completed"),
        done("AgentMessage", content=[{"type": "Text", "text": ANSWER}]),
    )


def gemini_cli(root=ROOT):
    def call(call_id, name, arguments, output):
        result = [{"functionResponse": {"response": {"output": output}}}]
        return {"id": call_id, "name": name, "args": arguments, "status": "success", "result": result}

    calls = [
        call("a", "run_shell_command", {"command": COMMAND}, f"Output: {FAILED}\nExit Code: 1"),
        call("b", "replace", edit(root), "Successfully modified file"),
        call("c", "run_shell_command", {"command": COMMAND}, f"Output: {PASSED}\nProcess Group PGID: 9"),
    ]
    return [
        {"sessionId": "s1", "projectHash": hashlib.sha256(root.encode()).hexdigest()},
        {"id": "m1", "type": "user", "content": [{"text": TASK}]},
        {"$set": {"lastUpdated": "2026-01-01T00:00:00Z"}},
        *({"id": "m2", "type": "gemini", "content": "On it.", "toolCalls": calls[:n]} for n in range(4)),
        {"id": "m3", "type": "gemini", "content": ANSWER},
    ]


WRITERS = (claude_code, codex_oldest, codex_middle, codex_newest, gemini_cli, anthropic, openai)
