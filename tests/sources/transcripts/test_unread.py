import json

import pytest

from codemem.sources.files import Evidence, UnknownFormat, read_file
from tests.sessions import DIFF, FAILED, TASK, jsonl, write

ERROR = "src/total.ts(4,10): error TS2322: Type 'string' is not assignable to type 'number'.\n"
ASKED = {"role": "user", "content": TASK}
DETAILS = "<environment_details>\n# Current Workspace Directory (/shop) Files\n</environment_details>"
NAMED = {
    "Roo Code": [{"role": "user", "content": f"<task>{TASK}</task>\n{DETAILS}"}],
    "Continue": [{"sessionId": "s", "history": [{"message": ASKED, "contextItems": []}]}],
    "Goose": [{"working_dir": "/shop", "message_count": 1}, ASKED],
    "Amp": [{"v": 3, "id": "T-1", "messages": [ASKED]}],
    "Droid": [{"type": "session_start", "id": "s", "title": "Totals"}, {"type": "message", "message": ASKED}],
    "Kimi": [{"role": "_checkpoint", "id": 0}, ASKED],
    "codex exec --json": [{"type": "thread.started"}, {"type": "item.completed", "item": {"text": ERROR}}],
}
INVENTED = {
    "own blocks": [ASKED, {"role": "assistant", "content": [{"type": "invoke", "run": "make"}]}],
    "own role": [ASKED, {"role": "assistant", "content": "On it."}, {"role": "sandbox", "content": FAILED}],
    "own key": [ASKED, {"role": "assistant", "content": "", "toolInvocations": [{"result": FAILED}]}],
    "own rows": [ASKED, {"role": "assistant", "content": "On it."}, {"kind": "step", "command": "make"}],
    "own calls": [ASKED, {"role": "assistant", "tool_calls": [{"run": "make"}]}],
    "own speakers": [{"speaker": "human", "says": TASK}, {"speaker": "bot", "says": ERROR}],
    "events": [{"event": "user.said", "text": TASK}, {"event": "tool.done", "diff": DIFF, "log": ERROR}],
    "one object": [{"turns": [{"prompt": TASK, "steps": [{"tool": "sh", "out": FAILED}]}]}],
    "like Claude Code": [
        {"type": "user", "sessionId": "s", "message": ASKED},
        {"type": "assistant", "sessionId": "s", "message": {"content": [{"type": "tool-call"}]}},
    ],
    "like pi": [{"type": "session", "id": "s", "cwd": "/"}, {"type": "user/message"}, {"type": "tool/call"}],
}


@pytest.mark.parametrize("name", [*NAMED, *INVENTED])
@pytest.mark.parametrize("spelling", [jsonl, json.dumps])
def test_a_transcript_that_is_not_read_is_refused_as_one(tmp_path, name, spelling):
    (tmp_path / "file").write_text(spelling((NAMED | INVENTED)[name]))
    with pytest.raises(
        UnknownFormat, match=r"transcript in a format that is not read.*Codex, Copilot"
    ) as error:
        read_file(tmp_path / "file")
    assert (name in str(error.value)) == (name in NAMED)


def test_an_error_that_rows_of_json_quote_makes_no_log(tmp_path):
    with pytest.raises(UnknownFormat, match="not a transcript, a diff or a test log"):
        read_file(write(tmp_path / "file", [{"n": 1}, {"n": 2, "out": ERROR}]))


def test_a_runner_s_json_and_a_log_that_opens_with_json_are_logs(tmp_path):
    lines = ["=== RUN   TestTotal\n", "--- FAIL: TestTotal (0.00s)\n", "FAIL\n", "FAIL\tshop/cart\t0.01s\n"]
    go = jsonl({"Action": "output", "Package": "shop/cart", "Output": line} for line in lines)
    chatty = (
        jsonl([{"role": "user", "msg": "in"}, {"source": "agent", "msg": "out"}]) + "noise\n" * 3 + FAILED
    )
    for text in (go, chatty):
        (tmp_path / "file").write_text(text)
        assert read_file(tmp_path / "file") == Evidence("log", text)
