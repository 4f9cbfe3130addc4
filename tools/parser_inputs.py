"""What the fuzzer and the pattern benchmark share: texts from the tests, and the ways a text comes in."""

import ast
import json
import logging
import sys
from collections.abc import Callable
from pathlib import Path

from codemem.distill.distiller import distill
from codemem.model.records import Message
from codemem.parsing.symbols import outline
from codemem.parsing.traces import error_signature, find_failures
from codemem.search.query import read_query
from codemem.sources.cleaning import storable
from codemem.sources.echoes import without_cards
from codemem.sources.exclusions import Exclusions

TESTS = Path(__file__).parent.parent / "tests"
_TASK = Message("user", "Fix the total of discounted baskets")
_EXCLUSIONS = Exclusions(["private/", "*.pem"])


class _Raising(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        raise sys.exception() or AssertionError(record.getMessage())


def raise_swallowed_faults() -> None:
    """The distiller logs a parser's exception and goes on, which would hide it here."""
    logging.getLogger("codemem.distill").addHandler(_Raising(logging.ERROR))


def texts_in(*globs: str) -> list[str]:
    """The logs, and the string constants of the modules, that these patterns name under tests/."""
    texts = []
    for path in sorted(path for glob in globs for path in TESTS.glob(glob)):
        if path.suffix == ".py":
            constants = (
                n.value for n in ast.walk(ast.parse(path.read_text())) if isinstance(n, ast.Constant)
            )
            texts += [text for text in constants if isinstance(text, str) and len(text) > 10]
        else:
            texts.append(path.read_text())
    return list(dict.fromkeys(texts))


def exchange(tool: str, output: str, **arguments: str) -> list[Message]:
    call = Message("assistant", f"[tool_use {tool}] {json.dumps(arguments)}")
    return [call, Message("user", f"[tool_result] {output}")]


def add(*messages: Message) -> object:
    return distill(storable([_TASK, *messages]))


def _edit(text: str, path: str = "cart.py") -> list[Message]:
    return exchange("Edit", "The file has been updated.", file_path=path, old_string="x = 1", new_string=text)


def _diff(text: str) -> str:
    lines = text.split("\n")
    header = f"diff --git a/cart.py b/cart.py\n--- a/cart.py\n+++ b/cart.py\n@@ -1 +1,{len(lines)} @@\n-x\n+"
    return header + "\n+".join(lines) + "\n"


DOORS: dict[str, Callable[[str], object]] = {
    "prompt": lambda text: distill(storable([Message("user", text)])),
    "prose": lambda text: add(Message("assistant", text), *_edit("x = 2")),
    "command": lambda text: add(*exchange("Bash", "ok", command=text)),
    "result": lambda text: add(*exchange("Bash", text, command="pytest"), *_edit("x = 2")),
    "edit": lambda text: add(*_edit(text)),
    "diff": lambda text: add(*exchange("Bash", _diff(text), command="git diff")),
    "query": read_query,
    "exclusions": lambda text: list(_EXCLUSIONS.applied([Message("user", text), Message("assistant", text)])),
    "cards": without_cards,
}

BOUNDED: dict[str, Callable[[str], object]] = {
    "codemem.parsing.definitions": lambda text: outline("a.cpp", f"void A<{text[:-1]}>::f() {{}}"),
    "codemem.parsing.traces.errors": error_signature,
    "codemem.parsing.traces.javascript": lambda text: find_failures(f"error TS {text}"),
    "codemem.parsing.traces.jvm": find_failures,
    "codemem.parsing.traces.php": find_failures,
}
"""Modules whose patterns only ever see a short piece, each with the function that cuts it."""
