"""Replay the fixtures, and fail if a task cannot be run or a score is below its floor.

usage: python tools/check_replay.py
"""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

FIXTURES = Path(__file__).parents[1] / "fixtures" / "repos"
MIN_SHARE = 0.9
MIN_NOISY_SHARE = 0.7  # The aim is 0.9; docs/evaluation.md has the measured figures.
CACHES = {"HF_HOME": ".cache/huggingface", "RUSTUP_HOME": ".rustup", "CARGO_HOME": ".cargo"}


def main() -> int:
    kept = {name: os.environ.get(name, str(Path.home() / folder)) for name, folder in CACHES.items()}
    with tempfile.TemporaryDirectory() as home:
        homes = dict.fromkeys(("HOME", "CODEMEM_HOME", "CLAUDE_CONFIG_DIR", "CODEX_HOME"), home)
        command = [sys.executable, "-m", "codemem", "replay", "tasks", str(FIXTURES), "--json"]
        done = subprocess.run(command, env=os.environ | kept | homes, stdout=subprocess.PIPE)
    if done.returncode:
        return done.returncode
    relevant, noisy = (json.loads(done.stdout)["conditions"][name] for name in ("relevant", "noisy"))
    checks = [
        ("evidence, relevant", relevant["evidence"]["delivered"], relevant["evidence"]["total"], MIN_SHARE),
        ("evidence, noisy", noisy["evidence"]["delivered"], noisy["evidence"]["total"], MIN_NOISY_SHARE),
        (
            "fixes carried over",
            relevant["carries_over"]["solved"],
            relevant["carries_over"]["total"],
            MIN_SHARE,
        ),
        ("noisy against relevant", noisy["solved"], relevant["solved"], MIN_NOISY_SHARE),
    ]
    for name, count, total, floor in checks:
        print(f"{name}: {count}/{total}, at least {floor:.0%} wanted")
    return int(any(count < floor * total for _, count, total, floor in checks))


if __name__ == "__main__":
    sys.exit(main())
