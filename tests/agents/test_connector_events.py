"""What each agent's events mean. Cursor's are invented in its documented form; the others were seen."""

import json
import os
import subprocess
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from codemem.agents.connectors import agent_named
from codemem.agents.hook.call import Call, Reply
from codemem.agents.hook.log import recent_errors
from codemem.errors import InvalidInput
from codemem.local.ingest import ingest
from codemem.local.project import Project
from tests.checkout.repos import Repo
from tests.cli.driving import COMMAND
from tests.sessions import FAILED, SOURCE, TASK, claude_code, write
from tests.stores import home

COMMON = {
    "gemini": {"session_id": "s", "cwd": "/cart"},
    "opencode": {"session_id": "s", "cwd": "/cart"},
    "copilot": {"sessionId": "s", "cwd": "/cart"},
    "cursor": {"conversation_id": "s", "workspace_roots": ["/cart"], "cursor_version": "3.0.0"},
}
EVENTS = {
    "gemini": "SessionStart PreCompress BeforeAgent BeforeTool AfterTool AfterAgent",
    "opencode": "session.start chat.message tool.execute.before tool.execute.after session.idle",
    "copilot": "sessionStart userPromptSubmitted preToolUse postToolUse postToolUseFailure agentStop",
    "cursor": "sessionStart beforeSubmitPrompt postToolUse postToolUseFailure subagentStop stop",
}
KEYS = st.sampled_from(
    """tool_name tool_input tool_response tool_output toolName toolArgs toolResult textResultForLlm llmContent
    command path prompt agent_name exitCode workdir dir_path workspace_roots sessionId""".split()  # noqa: SIM905
)
WORDS = st.sampled_from(["bash", "Shell", "run_shell_command", "view", "Read", '{"command": 1}', "\0"])
VALUES = st.recursive(
    st.none() | st.integers() | WORDS,
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(KEYS, inner),
    max_leaves=6,
)
OUTPUTS = st.lists(
    st.sampled_from(["a", "", "Exit Code: 7", "Output: b", "<exited with exit code 7>"]), min_size=1
)


def read(agent, event, **fields):
    return agent_named(agent).read(COMMON[agent] | fields, event)


@given(st.sampled_from(list(EVENTS)), st.dictionaries(KEYS, VALUES), st.data())
def test_any_input_is_read_or_refused_and_no_reply_decides_anything(agent, fields, data):
    try:
        call = read(agent, data.draw(st.sampled_from(EVENTS[agent].split())), **fields)
    except InvalidInput:
        return
    assert call is None or isinstance(call, Call)
    reply = json.dumps(call and agent_named(agent).write(call, Reply("Context", "Notice")))
    assert not any(word in reply.lower() for word in ("permission", "decision", "followup", "false"))


@given(OUTPUTS.map("\n".join), st.integers(1, 255))
def test_a_commands_output_and_exit_code_come_out_of_their_wrapping(output, code):
    command = {"command": "make"}
    status = f"Exit Code: {code}\nProcess Group PGID: 9"
    told = f"<untrusted_context>\nOutput: {output}\n{status}\n</untrusted_context>"
    ended = {"textResultForLlm": f"{output}\n<shellId: 0 completed with exit code {code}>"}
    result = json.dumps({"exitCode": code, "stdout": output})
    calls = [
        read(
            "gemini",
            "AfterTool",
            tool_name="run_shell_command",
            tool_input=command,
            tool_response={"llmContent": told},
        ),
        read("copilot", "postToolUse", toolName="bash", toolArgs=json.dumps(command), toolResult=ended),
        read("cursor", "postToolUse", tool_name="Shell", tool_input=command, tool_output=result),
    ]
    assert {(call.command, call.output, call.exit_code) for call in calls} == {("make", output, code)}


def test_geminis_prompt_is_without_what_other_hooks_put_before_it():
    assert read("gemini", "BeforeAgent", prompt="<hook_context>&lt;a&gt;</hook_context>\n\nGo").prompt == "Go"


def test_gemini_has_compacted_for_certain_only_when_asked_to():
    assert read("gemini", "PreCompress", trigger="auto") is None
    assert read("gemini", "PreCompress", trigger="manual").moment == "compaction"


def test_gemini_briefs_a_built_in_subagent_but_none_that_may_be_remote():
    own, other = ({"agent_name": name, "prompt": "Go"} for name in ("generalist", "partner"))
    reply = agent_named("gemini").write(read("gemini", "BeforeTool", tool_input=own), Reply("Rules"))
    assert reply["hookSpecificOutput"]["tool_input"] == own | {"prompt": "Go\n\nRules"}
    assert read("gemini", "BeforeTool", tool_input=other) is None
    assert read("gemini", "BeforeTool", tool_input=own | {"model": "small"}) is None


def test_a_copilot_subagents_events_belong_to_its_parents_session():
    call = read("copilot", "preToolUse", sessionId="sub", agentId="sub", parentAgentId="s")
    assert (call.session_id, call.subagent) == ("s", "sub")
    assert call.transcripts == (str(Path.home() / ".copilot/session-state/s/events.jsonl"),)


def test_a_patch_names_its_files():
    patch = "*** Begin Patch\n*** Update File: a.py\n@@\n-1\n+2\n*** End Patch"
    first = read("copilot", "postToolUse", toolName="apply_patch", toolArgs=patch)
    second = read("opencode", "tool.execute.after", tool_name="apply_patch", tool_input={"patchText": patch})
    assert first.paths == second.paths == ("a.py",)


def test_opencodes_session_is_in_the_database_that_is_being_written(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path))
    (folder := tmp_path / "opencode").mkdir()
    for time, name in enumerate(["opencode-dev.db", "opencode.db", "opencode-dev.db-wal"]):
        (folder / name).touch()
        os.utime(folder / name, (time, time))
    assert read("opencode", "session.idle", agent_id="sub").transcripts == (
        str(folder / "opencode-dev.db/sub"),
    )
    monkeypatch.setenv("OPENCODE_DB", "mine.db")
    assert read("opencode", "session.idle").transcripts == (str(folder / "mine.db/s"),)


def test_claude_codes_hook_is_silent_in_the_agents_that_borrow_it(monkeypatch):
    event, claude = {"session_id": "s", "prompt": TASK}, agent_named("claude-code")
    assert claude.read(event | COMMON["cursor"], "UserPromptSubmit") is None
    monkeypatch.setenv("COPILOT_PROJECT_DIR", "/cart")
    assert claude.read(event | {"timestamp": "2026-01-01T00:00:00Z"}, "UserPromptSubmit") is None
    assert claude.read(event, "UserPromptSubmit").prompt == TASK


def test_cursor_names_its_own_and_a_subagents_transcript():
    call = read("cursor", "subagentStop", transcript_path="/t/s.jsonl", agent_transcript_path="/t/sub.jsonl")
    assert (call.moment, call.transcripts) == ("stop", ("/t/s.jsonl", "/t/sub.jsonl")) and call.subagent
    assert read("cursor", "stop", workspace_roots=[]) is None


@pytest.mark.parametrize("cause", [{"is_interrupt": True}, {"failure_type": "permission_denied"}])
def test_a_command_that_the_person_stopped_in_cursor_has_not_failed(cause):
    assert not read(
        "cursor", "postToolUseFailure", tool_name="Shell", error_message="Error: no", **cause
    ).output


@pytest.mark.parametrize(
    ("event", "fields", "reply"),
    [
        ("beforeSubmitPrompt", {"prompt": TASK}, {"continue": True}),
        (
            "postToolUseFailure",
            {"tool_name": "Shell", "tool_input": {"command": "pytest"}, "error_message": FAILED},
            {},
        ),
    ],
)
def test_cursor_gets_the_card_with_the_next_tools_result(event, fields, reply, tmp_path, monkeypatch):
    monkeypatch.setenv("CODEMEM_EMBEDDER", "none")
    repo = Repo.init(tmp_path / "shop")
    repo.commit({"cart/pricing.py": SOURCE})
    with Project.open(repo=repo.path) as project:
        ingest(project, [write(tmp_path / "past.jsonl", claude_code(str(repo.path)))])

    def hook(event, **fields):
        sent = COMMON["cursor"] | {"hook_event_name": event, "workspace_roots": [str(repo.path)]} | fields
        command = [*COMMAND, "hook", "--agent", "cursor", "--event", event]
        return json.loads(subprocess.check_output(command, input=json.dumps(sent), text=True, cwd=tmp_path))

    assert hook(event, **fields) == reply
    assert "Past fix" in hook("postToolUse", tool_name="Grep")["additional_context"]
    assert hook("postToolUse", tool_name="Grep") == {} and not recent_errors(home())
