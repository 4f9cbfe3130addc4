"""What can be seen of Windows from another system. CI type-checks the rest."""

import subprocess
import sys

POSIX_ONLY = "curses fcntl grp posix pty pwd readline resource syslog termios tty"
# Libraries choose what to import by the platform, so only codemem's own imports are refused.
IMPORT_ALL = """
import builtins, importlib, pkgutil, sys

def without_posix(name, globals=None, *rest, load=builtins.__import__, **named):
    importer = (globals or {}).get("__name__", "")
    if importer.startswith("codemem.") and name.partition(".")[0] in sys.argv:
        raise SystemExit(f"{importer} imports {name}")
    return load(name, globals, *rest, **named)

builtins.__import__ = without_posix
import codemem
for module in pkgutil.walk_packages(codemem.__path__, "codemem."):
    print(importlib.import_module(module.name).__name__)
"""


def test_every_module_loads_without_the_modules_that_windows_lacks():
    command = [sys.executable, "-c", IMPORT_ALL, *POSIX_ONLY.split()]
    result = subprocess.run(command, capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
    assert {"codemem.server.run", "codemem.agents.mcp.session"} <= set(result.stdout.split())
