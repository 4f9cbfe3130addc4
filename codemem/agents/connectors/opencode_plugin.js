// Written by `codemem install opencode`, and removed by `codemem uninstall opencode`.
// It hands OpenCode's events to `codemem hook`, and what that says to the model.
import { execFile } from "node:child_process";

const PROGRAM = ["codemem"];
const TIMEOUT_MS = 15_000;
const TOOLS = new Set(["bash", "read", "edit", "write", "apply_patch"]);

// A codemem that is missing, slow or broken says nothing.
function hook(fields) {
  return new Promise((resolve) => {
    const words = [...PROGRAM.slice(1), "hook", "--agent", "opencode"];
    const options = { timeout: TIMEOUT_MS, killSignal: "SIGKILL", windowsHide: true };
    const child = execFile(PROGRAM[0], words, options, (_error, stdout) => resolve(stdout));
    child.stdin.on("error", () => {});
    child.stdin.end(JSON.stringify(fields));
  })
    .then((stdout) => JSON.parse(stdout) ?? {})
    .catch(() => ({}));
}

// OpenCode fails the prompt or the tool call whose handler throws.
function harmless(handlers) {
  const caught = ([name, handler]) => [name, (...given) => handler(...given).catch(() => {})];
  return Object.fromEntries(Object.entries(handlers).map(caught));
}

export const Codemem = async ({ client, directory }) => {
  // OpenCode loads both the user's copy of this file and a repository's.
  const owners = (globalThis[Symbol.for("codemem.plugins")] ??= new Map());
  if ((owners.get(directory) ?? import.meta.url) !== import.meta.url) return {};
  owners.set(directory, import.meta.url);

  const parents = new Map();
  const created = new Set();
  const started = new Set();
  const waiting = new Map();
  let background = Promise.resolve();

  // A subagent has a session of its own, and so may its own subagents.
  async function rootOf(id) {
    if (!parents.has(id)) parents.set(id, (await client.session.get({ path: { id } })).data?.parentID);
    return parents.get(id) ? rootOf(parents.get(id)) : id;
  }

  async function send(event, id, fields = {}) {
    const root = await rootOf(id);
    const session = { session_id: root, agent_id: root === id ? "" : id, cwd: directory };
    const { context, notice } = await hook({ hook_event_name: event, ...session, ...fields });
    if (notice) client.tui.showToast({ body: { message: notice, variant: "info" } }).catch(() => {});
    return context;
  }

  async function ask(event, id, fields) {
    await background;
    if (!started.has(id)) {
      started.add(id);
      await send("session.start", id, { source: created.has(id) ? "startup" : "resume" });
    }
    return send(event, id, fields);
  }

  return harmless({
    async event({ event: { type, properties } }) {
      if (type === "session.created") {
        created.add(properties.info.id);
        parents.set(properties.info.id, properties.info.parentID);
      } else if (type === "session.idle" || type === "session.compacted") {
        // OpenCode does not wait for this handler. The next event does, and so does `dispose`.
        background = background.then(() => send(type, properties.sessionID)).catch(() => {});
      }
    },

    async dispose() {
      owners.delete(directory);
      await background;
    },

    async "chat.message"({ sessionID }, { message, parts }) {
      const typed = parts.filter((part) => part.type === "text" && !part.synthetic);
      const text = await ask("chat.message", sessionID, { prompt: typed.map((part) => part.text).join("\n") });
      if (!text) return;
      // Parts are kept in the order of their ids. A synthetic one is not shown as the person's words.
      const id = `${parts.at(-1).id}m`;
      parts.push({ id, sessionID, messageID: message.id, type: "text", text, synthetic: true });
    },

    // Nothing can be added to a call, so this is said with its result.
    async "tool.execute.before"({ tool, sessionID }, { args }) {
      if (tool !== "bash") return;
      const text = await ask("tool.execute.before", sessionID, { tool_name: tool, tool_input: args });
      if (text) waiting.set(sessionID, [...(waiting.get(sessionID) ?? []), text]);
    },

    async "tool.execute.after"({ tool, sessionID, args }, result) {
      if (!TOOLS.has(tool)) return;
      const response = tool === "bash" ? { output: result.output, exit_code: result.metadata?.exit } : {};
      const fields = { tool_name: tool, tool_input: args, tool_response: response };
      const text = await ask("tool.execute.after", sessionID, fields);
      const said = [...(waiting.get(sessionID) ?? []), text].filter(Boolean);
      waiting.delete(sessionID);
      if (said.length) result.output = [result.output, ...said].join("\n\n");
    },
  });
};
