"""What can be seen from here of other systems and Pythons. CI type-checks and runs the rest."""

import ast
import subprocess
import sys
from pathlib import Path

import pytest

import codemem

pytestmark = pytest.mark.slow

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


def hidden_types(definition):
    """The names in a class's annotations that it also gives to its own members."""
    fields = [each for each in definition.body if isinstance(each, ast.AnnAssign)]
    methods = [each for each in definition.body if isinstance(each, ast.FunctionDef | ast.AsyncFunctionDef)]
    used = {node.id for each in fields for node in ast.walk(each.annotation) if isinstance(node, ast.Name)}
    return used & {*(ast.unparse(each.target) for each in fields), *(each.name for each in methods)}


def test_no_member_hides_a_fields_type_from_python_3_14_which_reads_annotations_late():
    hidden = [
        (path.name, node.name, name)
        for path in Path(codemem.__file__).parent.rglob("*.py")
        for node in ast.walk(ast.parse(path.read_bytes()))
        if isinstance(node, ast.ClassDef)
        for name in hidden_types(node)
    ]
    assert hidden == []
