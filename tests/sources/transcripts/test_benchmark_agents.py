"""SWE-agent, mini-swe-agent, OpenHands and ATIF, each doing the same small repair."""

import json
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from codemem.distill.distiller import distill
from codemem.model.episodes import Anchor
from codemem.model.records import Prompt, WorkContext, text_of
from codemem.sources.transcripts import format_of
from codemem.sources.transcripts.document import Document
from codemem.sources.transcripts.mini_swe_agent import records_of

TASK = "The kiln cools one degree too far"
BEFORE = "def cool(heat):\n    return heat - 2\n"
AFTER = BEFORE.replace("2", "1")
PATCH = (
    "diff --git a/kiln/oven.py b/kiln/oven.py\n--- a/kiln/oven.py\n+++ b/kiln/oven.py\n"
    "@@ -1,2 +1,2 @@\n def cool(heat):\n-    return heat - 2\n+    return heat - 1\n"
)
PATH = "/testbed/kiln/oven.py"
PASSED = "========== 3 passed in 0.02s =========="
SED = "sed -i 's/- 2/- 1/' kiln/oven.py"
SUBMIT = "echo COMPLETE_TASK_AND_SUBMIT_FINAL_OUTPUT && git diff"
REPLACE = {"command": "str_replace", "path": PATH, "old_str": "- 2", "new_str": "- 1"}
WRONG = {**REPLACE, "old_str": "cool", "new_str": "chill"}


def window(text):
    lines = "".join(f"{n}:{line}\r\n" for n, line in enumerate(text.splitlines(), 1))
    return f"[File: {PATH} (2 lines total)]\r\n{lines}"


def swe_agent(*steps, submission=None):
    state = json.dumps({"working_dir": "/testbed"})
    return {
        "history": [
            {"role": "user", "content": "A demonstration about teapots", "is_demo": True},
            {"role": "user", "content": f"<pr_description>\n{TASK}\n</pr_description>\nFollow the steps."},
        ],
        "trajectory": [
            {"action": a, "observation": o, "state": state} for a, o in (*steps, ("pytest", PASSED))
        ],
        "info": {"submission": submission},
    }


def mini_v1():
    messages = [{"role": "system", "content": f"Finish with {SUBMIT}"}, {"role": "user", "content": TASK}]
    for command, output in ((SED, ""), ("pytest", PASSED)):
        messages.append({"role": "assistant", "content": f"THOUGHT: Next.\n```bash\n{command}\n```"})
        messages.append(
            {"role": "user", "content": f"<returncode>0</returncode>\n<output>\n{output}</output>"}
        )
    return [
        *messages,
        {"role": "assistant", "content": "```bash\necho teapots > kiln/a.py\n```\n```bash\nls\n```"},
        {"role": "user", "content": "Give one command at a time."},
        {"role": "assistant", "content": f"```bash\n{SUBMIT}\n```"},
        {"role": "user", "content": PATCH},
    ]


def mini_v2(responses):
    messages = [{"role": "user", "content": [{"type": "input_text", "text": TASK}]}]
    for command, output in ((SED, ""), ("pytest", PASSED), (SUBMIT, None)):
        turn = (
            {"output": [{"type": "function_call"}]} if responses else {"role": "assistant", "content": None}
        )
        messages.append({**turn, "extra": {"actions": [{"command": command, "tool_call_id": command}]}})
        answer = {"call_id": command} if responses else {"role": "tool", "tool_call_id": command}
        if output is not None:
            messages.append({**answer, "extra": {"raw_output": output, "returncode": 0}})
    messages.append({"role": "exit", "extra": {"submission": PATCH}})
    return {"trajectory_format": "mini-swe-agent-1.1", "messages": messages}


def legacy_events():
    def answer(cause, kind, content, **extras):
        return {"source": "agent", "observation": kind, "cause": cause, "content": content, "extras": extras}

    return [
        {"id": 0, "source": "user", "action": "message", "args": {"content": TASK}},
        {"id": 1, "source": "agent", "action": "edit", "args": WRONG},
        answer(1, "error", "The runtime was busy"),
        {"id": 3, "source": "agent", "action": "edit", "args": REPLACE},
        answer(3, "edit", "Edited.", path=PATH, old_content=BEFORE, new_content=AFTER),
        {"id": 5, "source": "agent", "action": "run", "args": {"command": "pytest"}},
        answer(5, "run", "collecting", metadata={"exit_code": -1}),
        {"id": 7, "source": "agent", "action": "run", "args": {"command": "", "is_input": True}},
        answer(7, "run", f"\n{PASSED}", metadata={"exit_code": 0}),
    ]


def sdk_events():
    def event(kind, **fields):
        return {"kind": kind, "source": "agent", "tool_call_id": "c", **fields}

    return [
        event("MessageEvent", source="user", llm_message={"content": [{"text": TASK}]}),
        event("ActionEvent", action={"kind": "FileEditorAction", **WRONG}),
        event("UserRejectObservation", rejection_reason="Keep the name"),
        event("ActionEvent", action={"kind": "FileEditorAction", **REPLACE}),
        event("ObservationEvent", observation={"old_content": BEFORE}),
        event("ActionEvent", action={"kind": "TerminalAction", "command": "pytest"}),
        event("ObservationEvent", observation={"content": [{"text": PASSED}], "exit_code": 0}),
    ]


def terminus():
    typed = (("cat kiln/oven.py", BEFORE), (SED, ""), ("pytest", PASSED + "\n"))
    screen = "".join(f"root@box:/app# {keys}\n{output}" for keys, output in typed)
    turn = {
        "source": "agent",
        "tool_calls": [{"function_name": "bash_command", "arguments": {"keystrokes": k}} for k, _ in typed],
        "observation": {"results": [{"content": f"New Terminal Output:\n{screen}root@box:/app# "}]},
    }
    asked = f"Answer in JSON.\nTask Description:\n{TASK}\n\nCurrent terminal state:\n"
    steps = [{"source": "user", "message": asked}, turn, {"source": "user", "message": "Notes about teapots"}]
    return {"schema_version": "ATIF-v1.6", "agent": {"name": "terminus-2"}, "steps": steps}


OPEN = ("open kiln/oven.py", window(BEFORE))
REFUSED = (
    "edit 1:1\ndef chill(\nend_of_edit",
    f"Your proposed edit has introduced errors.\n{window(BEFORE)}",
)
RUNS = {
    "window by number": swe_agent(
        OPEN, REFUSED, ("edit 2:2\n    return heat - 1\nend_of_edit", window(AFTER))
    ),
    "window by text": swe_agent(OPEN, ("edit '- 2' '- 1' False", f"Text replaced.\n{window(AFTER)}")),
    "editor": swe_agent(
        (f"str_replace_editor view {PATH}", "     1\tdef cool(heat):\n     2\t    return heat - 2\n"),
        (f"str_replace_editor str_replace {PATH} --old_str '- 2' --new_str '- 1'", "Edited."),
        submission=PATCH.replace("\n", "\r\n"),
    ),
    "mini bare list": mini_v1(),
    "mini 1": {"trajectory_format": "mini-swe-agent-1", "messages": mini_v1()},
    "mini 2": mini_v2(responses=False),
    "mini responses": mini_v2(responses=True),
    "openhands 0": legacy_events(),
    "openhands evaluation": {
        "instance_id": "kiln-7",
        "history": legacy_events(),
        "test_result": {"git_patch": PATCH},
    },
    "openhands sdk": sdk_events(),
    "openhands page": {"items": sdk_events()},
    "terminus": terminus(),
}


def read(path: Path):
    document = Document(path)
    reader = format_of(document)
    return [(history.id, list(history.records)) for history in reader.read(document)] if reader else []


@pytest.fixture(scope="module")
def histories(tmp_path_factory):
    path = tmp_path_factory.mktemp("runs") / "run.json"

    def of(value):
        path.write_text(json.dumps(value, indent=1))
        return read(path)

    return of


@pytest.mark.parametrize("name", RUNS)
def test_a_run_is_one_verified_episode_with_only_the_edit_that_took_effect(histories, name):
    [(_, records)] = histories(RUNS[name])
    [episode] = distill(records)
    assert isinstance(records[0], WorkContext)
    assert episode.task == TASK
    assert episode.locations == (Anchor("kiln/oven.py", "cool"),)
    assert [hunk.added for change in episode.fix for hunk in change.hunks] == [["    return heat - 1"]]
    assert episode.verdict.outcome == "passed"
    assert not any("teapots" in text_of(record) for record in records if isinstance(record, Prompt))


@pytest.mark.parametrize("items", [mini_v1(), mini_v2(False)["messages"], legacy_events(), sdk_events()])
def test_a_grown_run_keeps_its_id_and_its_earlier_records(histories, items):
    [(name, whole)] = histories(items)
    for end in range(2, len(items)):
        [(earlier_name, earlier)] = histories(items[:end])
        assert (earlier_name, earlier) == (name, whole[: len(earlier)])


def test_each_attempt_is_a_history_and_the_chosen_one_is_not_repeated(histories):
    attempts = [RUNS["editor"], RUNS["window by text"]]
    names = [name for name, _ in histories({**attempts[0], "attempts": attempts})]
    assert len(names) == len(set(names)) == 2


def test_a_folder_of_events_is_read_once_in_numeric_order(tmp_path):
    folder = tmp_path / "events"
    folder.mkdir()
    for number, event in enumerate(legacy_events()):
        (folder / f"{number * 5}.json").write_text(json.dumps(event))
    [(_, records)] = [history for path in folder.iterdir() for history in read(path)]
    assert distill(records)[0].verdict.outcome == "passed"


def test_a_live_agent_may_be_given_a_second_task():
    messages = [*mini_v1()[:-1], {"role": "user", "content": "The user added a new task: Log each firing"}]
    assert [r.text for r in records_of(messages) if isinstance(r, Prompt)] == [TASK, "Log each firing"]


def damaged(value, data):
    if not value or not isinstance(value, dict | list) or data.draw(st.integers(0, 4)) == 0:
        return data.draw(st.sampled_from([None, True, -1, 1.5, "", "x", [], [[]], {}, {"x": []}]))
    key = data.draw(st.sampled_from(list(value) if isinstance(value, dict) else range(len(value))))
    copy = value.copy()
    copy[key] = damaged(value[key], data)
    return copy


@given(name=st.sampled_from(list(RUNS)), data=st.data())
def test_a_mistyped_value_is_passed_over(histories, name, data):
    for history_id, records in histories(damaged(RUNS[name], data)):
        assert isinstance(history_id, str)
        assert isinstance(records[0], WorkContext)
        assert all(isinstance(text_of(record), str) for record in records)
