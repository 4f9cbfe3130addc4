"""The real agent programs, at the versions that codemem is tested with, and what keeps them offline."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

from filelock import FileLock

ROOT = Path(__file__).parents[2]
VERSIONS = {
    "@anthropic-ai/claude-code": "2.1.358",
    "@openai/codex": "0.177.3",
    "@google/gemini-cli": "0.72.0",
    "opencode-ai": "1.19.5",
    "@github/copilot": "1.0.102",
}
URL = "http://127.0.0.1:8099"
NAMESPACE = ["unshare", "--net", *(["--map-root-user"] if os.name == "posix" and os.getuid() else [])]
# Each takes the prompt as its last argument.
COMMANDS = {
    "claude-code": ["claude", "--allowedTools", "Bash", "--permission-mode", "acceptEdits", "-p"],
    "codex": ["codex", "exec", "-s", "workspace-write", "--dangerously-bypass-hook-trust"],
    "gemini": ["gemini", "-m", "gemini-2.5-pro", "--yolo", "-p"],
    "opencode": ["opencode", "run"],
    "copilot": ["copilot", "--allow-all-tools", "-p"],
}
SETTINGS = {
    ".codex/config.toml": f"""model_provider = "scripted"
check_for_update_on_startup = false

[model_providers.scripted]
name = "scripted"
base_url = "{URL}/v1"
env_key = "DUMMY_KEY"
wire_api = "responses"

[analytics]
enabled = false

[features]
daemon_auto_start = false
""",
    ".gemini/settings.json": json.dumps(
        {
            "security": {"auth": {"selectedType": "gemini-api-key"}},
            "privacy": {"usageStatisticsEnabled": False},
            "general": {"enableAutoUpdate": False},
            "telemetry": {"enabled": False},
        }
    ),
    ".config/opencode/opencode.json": json.dumps(
        {
            "model": "scripted/m",
            "autoupdate": False,
            "share": "disabled",
            "permission": {"edit": "allow", "bash": "allow"},
            "provider": {
                "scripted": {
                    "npm": "@ai-sdk/openai-compatible",
                    "models": {"m": {}},
                    "options": {"baseURL": f"{URL}/v1", "apiKey": "dummy"},
                }
            },
        }
    ),
}
VARIABLES = {
    "DO_NOT_TRACK": "1",
    "DUMMY_KEY": "dummy",
    "ANTHROPIC_BASE_URL": URL,
    "ANTHROPIC_API_KEY": "dummy",
    "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
    "DISABLE_AUTOUPDATER": "1",
    "DISABLE_TELEMETRY": "1",
    "GOOGLE_GEMINI_BASE_URL": URL,
    "GEMINI_API_KEY": "dummy",
    "GEMINI_CLI_TRUST_WORKSPACE": "true",
    "OPENCODE_DISABLE_AUTOUPDATE": "1",
    "OPENCODE_DISABLE_MODELS_FETCH": "1",
    "OPENCODE_DISABLE_DEFAULT_PLUGINS": "1",
    "OPENCODE_DISABLE_LSP_DOWNLOAD": "1",
    "COPILOT_OFFLINE": "true",
    "COPILOT_AUTO_UPDATE": "false",
    "COPILOT_PROVIDER_BASE_URL": f"{URL}/v1",
    "COPILOT_MODEL": "scripted",
}


def install(folder):
    """Returns the folder of the commands. What is there at the right versions is used again."""
    folder.mkdir(parents=True, exist_ok=True)
    with FileLock(folder / "install.lock"):
        if any(_version(folder, name) != version for name, version in VERSIONS.items()):
            packages = [f"{name}@{version}" for name, version in VERSIONS.items()]
            command = ["npm", "install", "--save-exact", "--prefix", folder, *packages]
            subprocess.run(command, stdout=sys.stderr, check=True)
    return folder / "node_modules" / ".bin"


def lacking():
    """What this machine lacks to run them, if anything."""
    if missing := [name for name in ("node", "npm", "unshare") if not shutil.which(name)]:
        return f"not on PATH: {', '.join(missing)}"
    trial = subprocess.run([*NAMESPACE, "true"], capture_output=True, text=True)
    return f"no network namespace: {trial.stderr.strip()}" if trial.returncode else ""


def _version(folder, name):
    manifest = folder / "node_modules" / name / "package.json"
    return json.loads(manifest.read_text())["version"] if manifest.exists() else None


if __name__ == "__main__":
    if cause := lacking():
        raise SystemExit(f"The agents cannot be run here; {cause}")
    print(install(Path(os.environ.get("TEST_AGENTS_DIR") or ROOT / ".agents-under-test").absolute()))
