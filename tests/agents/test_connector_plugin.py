"""OpenCode's plugin under Node, with a script in place of the hook."""

import json
import shutil
import subprocess
import sys

import pytest

from codemem.agents.connectors import agent_named
from codemem.agents.setup import files

pytestmark = pytest.mark.skipif(not shutil.which("node"), reason="Node is not installed")

HOOK = """
import json, sys
event = json.load(sys.stdin)
print(json.dumps(event), file=open("events.jsonl", "a"))
name = event["hook_event_name"]
print(json.dumps({} if name.startswith("session.") else {"context": name, "notice": "Seen"}))
"""
SESSION = """
import { Codemem } from "./plugin.mjs";
import { Codemem as Copy } from "./plugin.mjs?copy";

const toasts = [];
const parents = { grandchild: "child", child: "s" };
const client = {
  session: { get: async ({ path }) => ({ data: { parentID: parents[path.id] } }) },
  tui: { showToast: async ({ body }) => toasts.push(body.message) },
};
const hooks = await Codemem({ client, directory: "/cart" });
const copy = await Copy({ client, directory: "/cart" });
const parts = [
  { id: "prt_1", type: "text", text: "Go; `now`" },
  { id: "prt_2", type: "text", text: "A file", synthetic: true },
];
const call = { tool: "bash", sessionID: "grandchild", args: { command: "make" } };
const result = { output: "x".repeat(200_000), metadata: { exit: 2 } };

hooks.event({ event: { type: "session.created", properties: { info: { id: "s" } } } });
await hooks["chat.message"]({ sessionID: "s" }, { message: { id: "msg_1" }, parts });
hooks.event({ event: { type: "session.compacted", properties: { sessionID: "s" } } });
await hooks["tool.execute.before"](call, call);
await hooks["tool.execute.after"](call, result);
hooks.event({ event: { type: "session.idle", properties: { sessionID: "s" } } });
await hooks.dispose();
console.log(JSON.stringify({ added: parts.slice(2), output: result.output.slice(199_999), toasts, copy }));
process.exit();
"""


def session(folder, program):
    [plugin, _] = files.additions(agent_named("opencode").parts(None), program)
    (folder / "plugin.mjs").write_text(plugin.after)
    (folder / "session.mjs").write_text(SESSION)
    return json.loads(subprocess.check_output(["node", "session.mjs"], cwd=folder))


def test_events_reach_the_hook_in_order_and_its_words_the_model_and_the_person(tmp_path):
    seen = session(tmp_path, [sys.executable, "-S", "-c", HOOK])
    events = list(map(json.loads, (tmp_path / "events.jsonl").read_text().splitlines()))
    assert [(each["hook_event_name"], each["agent_id"], each.get("source")) for each in events] == [
        ("session.start", "", "startup"),
        ("chat.message", "", None),
        ("session.compacted", "", None),
        ("session.start", "grandchild", "resume"),
        ("tool.execute.before", "grandchild", None),
        ("tool.execute.after", "grandchild", None),
        ("session.idle", "", None),
    ]
    calls = [agent_named("opencode").read(each, each["hook_event_name"]) for each in events]
    assert {call.session_id for call in calls} == {"s"}
    assert (calls[1].prompt, calls[5].command, calls[5].exit_code) == ("Go; `now`", "make", 2)
    assert [(part["text"], part["synthetic"]) for part in seen["added"]] == [("chat.message", True)]
    assert seen["output"] == "x\n\ntool.execute.before\n\ntool.execute.after"
    assert (seen["toasts"], seen["copy"]) == (["Seen"] * 3, {})


@pytest.mark.parametrize("program", [["/gone/codemem"], ["sh", "-c", "echo broken; exit 2"]])
def test_a_missing_or_broken_codemem_changes_nothing(program, tmp_path):
    assert session(tmp_path, program) == {"added": [], "output": "x", "toasts": [], "copy": {}}
