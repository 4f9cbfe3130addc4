"""Settings as `codemem install` wrote them in the first release."""

import json
import shlex

from codemem.agents.setup.program import own_program

_SHARED = ("SessionStart", "UserPromptSubmit", "PostToolUse", "Stop")
_EVENTS = {"claude-code": (*_SHARED, "PostToolUseFailure", "SessionEnd"), "codex": _SHARED}


def install_as_first_release(agent, folder):
    [program] = own_program()
    group = {"hooks": [{"type": "command", "command": shlex.join([program, "hook"]), "timeout": 15}]}
    hooks = {event: [{"matcher": "Bash"} | group if "Tool" in event else group] for event in _EVENTS[agent]}
    _write(folder / ("hooks.json" if agent == "codex" else "settings.json"), {"hooks": hooks})
    if agent == "codex":
        with (folder / "config.toml").open("a") as config:
            config.write("\n" if config.tell() else "")
            config.write(f'[mcp_servers.codemem]\ncommand = "{program}"\nargs = ["mcp"]\n')
            config.write('env_vars = ["CODEMEM_HOME", "HF_HOME", "HF_HUB_OFFLINE"]\n')
            config.write("startup_timeout_sec = 30\n")
    else:
        server = {"command": program, "args": ["mcp"], "type": "stdio"}
        _write(folder / ".claude.json", {"mcpServers": {"codemem": server}})


def _write(path, data):
    path.write_text(json.dumps(data, indent=2) + "\n")
