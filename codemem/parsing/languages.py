"""The languages whose definitions are known. Each is a line here and a query in `grammars/`.

A query captures a definition as `@function`, `@class`, `@module` or `@value`, its name as `@name`,
and a receiver's type as `@owner`.
"""

from dataclasses import dataclass
from functools import cache
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import tree_sitter

STAND_IN = "StandIn__"
"""The name of a class that exists only so that a lone method parses."""
_IN_CLASS = f"class {STAND_IN} {{ %s\n}}"


@dataclass(frozen=True, slots=True)
class Language:
    suffixes: str
    grammar: str
    """`module` or `module:function`, after `tree_sitter_`."""
    queries: str
    settings: tuple[str, ...] = ("%s",)
    """Surroundings in which the first line of a definition may parse."""
    block_end: str = ""
    """What completes a block's first line, where blocks have no braces."""
    comments: tuple[str, ...] = ("//", "/*", "* ", "*/", "*\t")
    decorators: tuple[str, ...] = ("@",)
    free_function: str = ""
    """Matches a line that opens a function and cannot be a method, so that what it indents is local."""
    has_macros: bool = False
    """Macros make correct code parse with errors."""


_JS_SETTINGS = ("%s", _IN_CLASS, "({ %s\n})")
_JS_FREE = r"(?:export|const|function|async function) "
_PY_FREE = r"(?:async )?def \w+\((?!self|cls)."
_C_ASIDES = ("//", "/*", "* ", "*/", "#if", "#el", "#endif", "#pragma", "#line")
_LANGUAGES = (
    Language("py pyi pyx", "python", "python", block_end=": pass", comments=("#",), free_function=_PY_FREE),
    Language("js jsx mjs cjs", "javascript", "javascript", _JS_SETTINGS, free_function=_JS_FREE),
    Language(
        "ts mts cts",
        "typescript:language_typescript",
        "javascript typescript",
        _JS_SETTINGS,
        free_function=_JS_FREE,
    ),
    Language("tsx", "typescript:language_tsx", "javascript typescript", _JS_SETTINGS, free_function=_JS_FREE),
    Language("go", "go", "go"),
    Language("rs", "rust", "rust", decorators=("#[",)),
    Language("java", "java", "java", (_IN_CLASS,)),
    Language("c", "c", "c", ("%s", "int %s"), comments=_C_ASIDES, has_macros=True),
    Language(
        "cc cpp cxx h hh hpp hxx",
        "cpp",
        "c cpp",
        comments=_C_ASIDES,
        decorators=("template",),
        has_macros=True,
    ),
    Language(
        "cs", "c_sharp", "csharp", (_IN_CLASS,), comments=("//", "/*", "* ", "*/", "#"), decorators=("[",)
    ),
    Language("rb rake", "ruby", "ruby", block_end="\nend", comments=("#",), decorators=()),
    Language("php", "php:language_php", "php", ("<?php %s", f"<?php {_IN_CLASS}"), decorators=("#[",)),
)
_BY_SUFFIX = {suffix: language for language in _LANGUAGES for suffix in language.suffixes.split()}
SUFFIXES = tuple(_BY_SUFFIX)


def language_of(path: str) -> Language | None:
    _, dot, suffix = path.rpartition(".")
    return _BY_SUFFIX.get(suffix.lower()) if dot else None


@cache
def load(language: Language) -> "tuple[tree_sitter.Language, tree_sitter.Query]":
    """Both may be shared between threads, unlike a parser or a cursor."""
    import tree_sitter

    module, _, function = language.grammar.partition(":")
    grammar = tree_sitter.Language(getattr(import_module(f"tree_sitter_{module}"), function or "language")())
    source = "".join(_query_text(name) for name in language.queries.split())
    return grammar, tree_sitter.Query(grammar, source)


def _query_text(name: str) -> str:
    package = Path(__file__).parents[1]
    in_wheel, in_checkout = (folder / "grammars" / f"{name}.scm" for folder in (package, package.parent))
    return (in_wheel if in_wheel.exists() else in_checkout).read_text(encoding="utf-8")
