"""One invented session, with a wrong fix, a refused edit and then the right fix, as each agent keeps it."""

import hashlib
import json

from tests import sessions
from tests.sessions import ANSWER, COMMAND, FAILED, NEW, OLD, PASSED, ROOT, SOURCE, TASK

WRONG = "    return sum(items) - 1"
FILE = f"{ROOT}/cart/pricing.py"
HOOKED = "&lt;codemem-memory&gt;\nAn earlier card\n&lt;/codemem-memory&gt;"
NO_MATCH = "Nothing in the file is like the old text."
STEPS = (
    ("run", FAILED, 1),
    ("read", SOURCE, None),
    ("edit", OLD, WRONG),
    ("run", FAILED.replace("4 == 3", "2 == 3"), 1),
    ("miss", "def total(items):", "def total(things):"),
    ("edit", WRONG, NEW),
    ("run", PASSED, 0),
)


def steps():
    return ((f"c{number}", *step) for number, step in enumerate(STEPS))


def listing(text, separator):
    return "\n".join(f"{number}{separator}{line}" for number, line in enumerate(text.splitlines(), 1))


def gemini_call(kind, first, second):
    if kind == "run":
        return "run_shell_command", {"command": COMMAND}
    if kind == "read":
        return "read_file", {"file_path": FILE}
    return "replace", {"file_path": FILE, "old_string": first, "new_string": second}


def gemini_cli(root=ROOT):
    hook = f"<hook_context>{HOOKED}</hook_context>"
    setting = f"<session_context>\n- **Workspace Directories:**\n  - {root}\n</session_context>"
    rows = [
        {"sessionId": "s1", "projectHash": hashlib.sha256(root.encode()).hexdigest(), "kind": "main"},
        {"id": "m0", "type": "user", "content": [{"text": setting}]},
        {"id": "m1", "type": "user", "content": [{"text": f"{hook}\n\n{TASK}"}, {"text": hook}]},
    ]
    for call_id, kind, first, second in steps():
        footer = f"\nExit Code: {second}" * bool(second) + "\nProcess Group PGID: 9"
        run = f"<untrusted_context>\nOutput: {first}{footer}\n</untrusted_context>"
        output = {"run": run, "read": first, "edit": "Successfully modified file"}.get(kind)
        response = {"output": f"{output}\n\n{hook}"} if output else {"error": NO_MATCH}
        result = [{"functionResponse": {"response": response}}]
        name, arguments = gemini_call(kind, first, second)
        call = {"id": call_id, "name": name, "args": arguments, "status": "scheduled"}
        done = {**call, "status": "success" if output else "error", "result": result}
        rows += [{"id": call_id, "type": "gemini", "toolCalls": [each]} for each in (call, done)]
        rows.append({"id": f"{call_id}r", "type": "user", "content": result})
    return [*rows, {"id": "m2", "type": "gemini", "content": ANSWER}, {"$rewindTo": "m2"}]


def qwen_code(root=ROOT):
    def row(kind, *parts, **more):
        message = {"role": "model" if kind == "assistant" else "user", "parts": list(parts)}
        return {"sessionId": "s1", "type": kind, "cwd": root, "gitBranch": "main", "message": message, **more}

    hook = f"<qwen:user-prompt-submit-context>\n{HOOKED}\n</qwen:user-prompt-submit-context>"
    rows = [row("user", {"text": TASK}, {"text": hook}), {"sessionId": "s1", "type": "system"}]
    for call_id, kind, first, second in steps():
        run = f"Command: {COMMAND}\nDirectory: (root)\nOutput: {first}\nError: (none)\nExit Code: {second}"
        text = {"run": run, "read": first, "edit": "The file has been updated.", "miss": NO_MATCH}[kind]
        response = {"error": text} if kind == "miss" or second == 1 else {"output": f"{text}\n\n{HOOKED}"}
        name, arguments = gemini_call(kind, first, second)
        rows.append(row("assistant", {"functionCall": {"id": call_id, "name": name, "args": arguments}}))
        rows.append(row("tool_result", {"functionResponse": {"id": call_id, "response": response}}))
    notice = row("user", {"text": "A task has ended"}, subtype="notification")
    return [*rows, notice, row("assistant", {"text": ANSWER})]


def opencode(root=ROOT):
    def message(name, role, *parts, **more):
        parts = [{"id": f"prt_{name}{number}", **part} for number, part in enumerate(parts)]
        return {"info": {"id": f"msg_{name}", "role": role, **more}, "parts": parts}

    added = {"type": "text", "text": "Called the Read tool", "synthetic": True}
    messages = [message("a", "user", {"type": "text", "text": f'"{TASK}"'}, added)]
    for call_id, kind, first, second in steps():
        shown = f"<path>{FILE}</path>\n<content>\n{listing(first, ': ')}\n\n(End of file)\n</content>"
        edit = {"input": {"filePath": FILE, "oldString": first, "newString": second}}
        tool, state = {
            "run": ("bash", {"input": {"command": COMMAND}, "output": first, "metadata": {"exit": second}}),
            "read": ("read", {"input": {"filePath": FILE}, "output": shown}),
            "edit": ("edit", {**edit, "output": "Edit applied successfully."}),
            "miss": ("edit", {**edit, "status": "error", "error": NO_MATCH}),
        }[kind]
        part = {"type": "tool", "tool": tool, "callID": call_id, "state": {"status": "completed", **state}}
        messages.append(message(call_id, "assistant", {"type": "step-start"}, part))
    messages.append(message("d", "assistant", {"type": "text", "text": ANSWER}))
    messages.append(message("e", "user", {"type": "compaction"}))
    messages.append(message("f", "assistant", {"type": "text", "text": "So far, so good."}, summary=True))
    return [{"info": {"id": "ses_1", "directory": root}, "messages": messages}]


def copilot_event(kind, **data):
    return {"type": kind, "data": data}


def copilot_exchange(call_id, tool, arguments, text):
    guided = f'{text}\n\nTool "{tool}" succeeded. Additional guidance from postToolUse hooks:\n{HOOKED}'
    outcome = {"success": True, "result": {"content": guided}}
    outcome = {"success": False, "error": {"message": text}} if text == NO_MATCH else outcome
    return [
        copilot_event("tool.execution_start", toolCallId=call_id, toolName=tool, arguments=arguments),
        copilot_event("tool.execution_complete", toolCallId=call_id, **outcome),
    ]


def copilot_cli(root=ROOT):
    context = {"cwd": root, "branch": "main", "headCommit": "4f1c2ab", "repository": "ada/shop"}
    rows = [
        copilot_event("session.start", sessionId="s1", context=context),
        copilot_event("user.message", content=TASK, transformedContent=f"{TASK}\n{HOOKED}"),
        copilot_event("user.message", content="How to deploy", source="skill-deploy"),
    ]
    for call_id, kind, first, second in steps():
        edit = {"path": FILE, "old_str": first, "new_str": second}
        exchange = {
            "run": ("bash", {"command": COMMAND}, f"{first}<shellId: 1 completed with exit code {second}>"),
            "read": ("view", {"path": FILE}, listing(first, ". ")),
            "edit": ("edit", edit, "File updated with changes."),
            "miss": ("edit", edit, NO_MATCH),
        }[kind]
        rows += copilot_exchange(call_id, *exchange)
    return [*rows, copilot_event("assistant.message", content=ANSWER)]


def pi_entry(role, content, **more):
    return {
        "type": "message",
        "id": "e",
        "parentId": None,
        "message": {"role": role, "content": content, **more},
    }


def pi(root=ROOT):
    rows = [{"type": "session", "id": "s1", "cwd": root}, pi_entry("user", TASK)]
    for call_id, kind, first, second in steps():
        edit = {"path": "cart/pricing.py", "edits": [{"oldText": first, "newText": second}]}
        tool, arguments, text = {
            "run": ("bash", {"command": COMMAND}, first + "\n\nCommand exited with code 1" * (second == 1)),
            "read": ("read", {"path": "cart/pricing.py"}, first),
            "edit": ("edit", edit, "Successfully replaced 1 block(s)."),
            "miss": ("edit", edit, NO_MATCH),
        }[kind]
        call = {"type": "toolCall", "id": call_id, "name": tool, "arguments": arguments}
        rows.append(pi_entry("assistant", [call]))
        rows.append(pi_entry("toolResult", text, toolCallId=call_id, isError=kind == "miss" or second == 1))
    summaries = [{"type": kind, "summary": "So far, so good."} for kind in ("compaction", "branch_summary")]
    return [*rows, *summaries, pi_entry("assistant", [{"type": "text", "text": ANSWER}])]


def texts(role, *parts):
    return {
        "role": role,
        "content": [{"type": "text", "text": p} if isinstance(p, str) else p for p in parts],
    }


def cline_details(root):
    return f"<environment_details>\n# Current Working Directory ({root}) Files\ncart/\n</environment_details>"


def cline_steps():
    for call_id, kind, first, second in steps():
        diff = f"------- SEARCH\n{first}\n=======\n{second}\n+++++++ REPLACE"
        edit = {"path": "cart/pricing.py", "diff": diff}
        final = f'<final_file_content path="p">\n{SOURCE.replace(OLD, str(second))}\n</final_file_content>'
        ended = "failed with exit code 1" if second else "executed successfully (exit code 0)"
        yield (
            call_id,
            *{
                "run": ("execute_command", {"command": COMMAND}, f"Command {ended}.\nOutput:\n{first}"),
                "read": ("read_file", {"path": "cart/pricing.py"}, listing(first, " | ")),
                "edit": ("replace_in_file", edit, f"The content was successfully saved to p.\n\n{final}"),
                "miss": ("replace_in_file", edit, f"The tool execution failed with this error:\n{NO_MATCH}"),
            }[kind],
        )
    yield "z", "attempt_completion", {"result": ANSWER}, "Done"


def cline_native(root=ROOT):
    rows = [texts("user", f"<task>\n{TASK}\n</task>", cline_details(root))]
    for call_id, tool, arguments, text in cline_steps():
        result = {
            "type": "tool_result",
            "tool_use_id": call_id,
            "content": f"[{tool} for 'x'] Result:\n{text}",
        }
        rows.append(texts("assistant", {"type": "tool_use", "id": call_id, "name": tool, "input": arguments}))
        rows.append(texts("user", result, cline_details(root)))
    return rows


def cline_xml(root=ROOT):
    rows = [texts("user", f"<task>\n{TASK}\n</task>", cline_details(root))]
    for _, tool, arguments, text in cline_steps():
        tags = "".join(f"<{name}>\n{value}\n</{name}>\n" for name, value in arguments.items())
        rows.append(texts("assistant", f"<{tool}>\n{tags}</{tool}>"))
        rows.append(texts("user", f"[{tool} for 'x'] Result:", text, cline_details(root)))
    return rows


def cline_session(root=ROOT):
    typed = f'<user_input mode="act">{TASK}</user_input>'
    messages = [texts("user", typed), texts("user", "[SYSTEM] This run is not complete.")]
    for call_id, kind, first, second in steps():
        run = {"query": COMMAND, "result": "[Command exited with code 1]\n" * (second == 1) + first}
        edit = {"path": FILE, "old_text": first, "new_text": second}
        shown = {"query": FILE, "result": listing(first, " | "), "success": True}
        tool, arguments, content = {
            "run": ("run_commands", {"commands": [COMMAND]}, [{**run, "success": not second}]),
            "read": ("read_files", {"files": [{"path": FILE}]}, [shown]),
            "edit": ("editor", edit, json.dumps({"query": "edit", "result": "Edited", "success": True})),
            "miss": ("editor", edit, json.dumps({"query": "edit", "error": NO_MATCH, "success": False})),
        }[kind]
        messages.append(
            texts("assistant", {"type": "tool_use", "id": call_id, "name": tool, "input": arguments})
        )
        messages.append(texts("user", {"type": "tool_result", "tool_use_id": call_id, "content": content}))
    header = {
        "sessionId": "s1",
        "agent": "lead",
        "updated_at": "",
        "system_prompt": f"4. Working Directory: {root}",
    }
    return [{**header, "messages": [*messages, texts("assistant", ANSWER)]}]


def codex_subagent(root=ROOT, order=TASK):
    def done(kind, **fields):
        return sessions.event("item_completed", item={"type": kind, **fields})

    inherited = [
        sessions.said("user", "Tidy up the whole shop"),
        *sessions.called("p", "exec_command", {"cmd": "make lint"}, "Process exited with code 0\nOutput:\n"),
        sessions.item("function_call", name="spawn_agent", call_id="q", arguments="{}"),
    ]
    meta = {"id": "s1", "cwd": root, "source": {"subagent": {}}, "subagent_history_start_ordinal": 5}
    header = {"text": "Message Type: NEW_TASK\nTask name: /root/fix_totals\nSender: /root\nPayload:\n"}
    rows = [sessions.item("agent_message", author="/root", content=[header, {"encrypted_content": order}])]
    for call_id, kind, first, second in steps():
        if kind == "run":
            run = {"command": ["bash", "-lc", COMMAND], "exit_code": second, "aggregated_output": first}
            rows.append(done("CommandExecution", id=call_id, **run))
        elif kind == "edit":
            hunk = f"@@ -1,2 +1,2 @@\n def total(items):\n-{first}\n+{second}\n"
            rows.append(done("FileChange", id=call_id, changes={FILE: {"unified_diff": hunk}}))
    rows = [{"type": "session_meta", "payload": meta}, *inherited, *rows, sessions.said("assistant", ANSWER)]
    return [{"ordinal": number, **row} for number, row in enumerate(rows)]


def cursor(root=ROOT):
    """It has no results."""
    query = (
        f"<timestamp>Monday, Mar 2, 2026, 1:05 PM (UTC+3)</timestamp>\n<user_query>\n{TASK}\n</user_query>"
    )
    run = {"type": "tool_use", "name": "Shell", "input": {"command": COMMAND, "working_directory": root}}
    edit = {
        "type": "tool_use",
        "name": "StrReplace",
        "input": {"path": FILE, "old_string": OLD, "new_string": NEW},
    }
    replies = (run, edit, run, f"{ANSWER} All tests pass.\n\n[REDACTED]")
    said = [texts("user", f"<hooks_context>{HOOKED}</hooks_context>"), texts("user", query)]
    said += [texts("assistant", part) for part in replies]
    rows = [{"role": each["role"], "message": {"content": each["content"]}} for each in said]
    return [*rows, {"type": "turn_ended", "status": "success"}]


WITH_RESULTS = (
    gemini_cli, qwen_code, opencode, copilot_cli, pi, cline_native, cline_xml, cline_session, codex_subagent
)  # fmt: skip
WRITERS = (*WITH_RESULTS, cursor)
