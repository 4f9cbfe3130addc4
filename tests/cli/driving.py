"""Running the real commands, and things to run them on."""

import json
import os
import pty
import subprocess
import sys
from contextlib import suppress

from click.testing import CliRunner

from codemem.cli import main
from tests.histories import BUG, PASSED, PRICING, RIGHT, TASK, patch

COMMAND = (sys.executable, "-m", "codemem")
USER = "git.example/shop/cart"
FIXED = PRICING.replace(BUG, RIGHT)
MESSAGE = f"Fix rounding: {TASK}"
DIFF = patch("cart/pricing.py", BUG, RIGHT, "def total(self, lines, rate):")
LOG = f"========= test session starts =========\ncollected 2 items\n\n{PASSED}\n"


def codemem(*arguments, stdin=None):
    return CliRunner().invoke(main, list(map(str, arguments)), input=stdin, catch_exceptions=False)


def answer(*arguments, stdin=None):
    result = codemem(*arguments, "--json", stdin=stdin)
    assert result.exit_code == 0, result.stderr
    return json.loads(result.stdout)


def on_terminal(*arguments, **env):
    """What a process prints when a terminal is its output."""
    reader, writer = pty.openpty()
    env = {**os.environ, "TERM": "xterm", **env}
    with subprocess.Popen([*COMMAND, *arguments], stdout=writer, stderr=writer, env=env):
        os.close(writer)
        output = b""
        with suppress(OSError):  # How Linux says that the other end is closed.
            while chunk := os.read(reader, 4096):
                output += chunk
    os.close(reader)
    return output.decode()


def git(folder, *arguments):
    identity = ("-c", "user.name=Test", "-c", "user.email=test@example.org")
    subprocess.run(["git", *identity, *map(str, arguments)], cwd=folder, check=True, capture_output=True)


def commit(root, message, files):
    for name, text in files.items():
        write(root / name, text)
    git(root, "add", ".")
    git(root, "commit", "-m", message)


def write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    return path


def transcript(session, *prompts, cwd="/home/ann/cart"):
    """Claude Code's JSONL, in which each prompt is answered."""
    turns = [
        turn for prompt in prompts for turn in (("user", prompt), ("assistant", "Run make protos first."))
    ]
    rows = (
        {
            "type": role,
            "sessionId": session,
            "uuid": f"{session}-{number}",
            "parentUuid": f"{session}-{number - 1}" if number else None,
            "cwd": str(cwd),
            "message": {"role": role, "content": [{"type": "text", "text": text}]},
        }
        for number, (role, text) in enumerate(turns)
    )
    return "".join(f"{json.dumps(row)}\n" for row in rows)
