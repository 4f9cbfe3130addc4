"""What a source file imports, as paths without their suffixes.

Re-exports and most path aliases are not followed.
"""

import posixpath
import re
from collections.abc import Callable, Iterator
from typing import NamedTuple

from codemem.parsing.languages import language_of

_PYTHON = re.compile(
    r"(?m)^[ \t]{0,40}(?:from (\.{0,9})([\w.]{0,200}) import (\([^)]{0,4000}\)|.{1,400})|import (.{1,400}))"
)
_JAVASCRIPT = re.compile(
    r"""(?m)^(?![ \t]{0,40}(?://|\*)).{0,400}?\b(?:from|import|require) ?\(?['"]([^'"\n]{1,300})['"]"""
)
_GO = re.compile(r"(?m)^import (?:\(([^)]{0,9000})\)|(.{1,300}))")
_RUST = re.compile(r"(?m)^[ \t]{0,40}(?:pub(?:\(\w{1,9}\))? )?(?:mod (\w{1,80})|use ([^;]{1,4000}));")
_JAVA = re.compile(r"(?m)^import (?:static )?([\w.]{1,300})")
_PHP = re.compile(r"(?m)^use \\?\w{1,80}\\([\w\\]{1,300})")
_C = re.compile(r'(?m)^[ \t]{0,9}#[ \t]{0,9}include ?["<]([^">\n]{1,300})')
_RUBY = re.compile(r"""(?m)^[ \t]{0,40}require(_relative)?[ (]['"]([^'"\n]{1,300})""")
_FOLDERS_OWN = ("__init__", "index", "mod")


class Import(NamedTuple):
    path: str
    is_whole: bool
    """It starts at the repository's root. Otherwise it starts in some folder of a search path."""


def imports_in(path: str, text: str) -> list[Import]:
    language = language_of(path)
    read = _READERS.get(language.queries.split()[0]) if language else None
    return list(read(path, text)) if read else []


def module_of(path: str) -> str:
    """What an import of this file names."""
    folder, name = posixpath.split(path)
    stem, suffix = posixpath.splitext(name)
    if suffix == ".go" or stem in _FOLDERS_OWN:
        return folder
    return (
        path
        if suffix in (".h", ".hh", ".hpp", ".hxx", ".c", ".cc", ".cpp", ".cxx")
        else path.removesuffix(suffix)
    )


def _beside(path: str, relative: str) -> Import:
    joined = posixpath.normpath(posixpath.join(posixpath.dirname(path), relative))
    return Import("" if joined == "." else joined, True)


def _python(path: str, text: str) -> Iterator[Import]:
    for dots, module, names, plain in _PYTHON.findall(text):
        listed = re.findall(r"(?:^|[,(])\s{0,40}([\w.]{1,200})", re.sub("#.*", "", names or plain))
        for dotted in listed if plain else [module, *(f"{module}.{name}".lstrip(".") for name in listed)]:
            name = dotted.replace(".", "/")
            yield _beside(path, "../" * (len(dots) - 1) + name) if dots else Import(name, False)


def _javascript(path: str, text: str) -> Iterator[Import]:
    for name in _JAVASCRIPT.findall(text):
        name = re.sub(r"\.[cm]?[jt]sx?$", "", name).removesuffix("/index")
        if name.startswith("."):
            yield _beside(path, name)
        elif name.startswith(("@/", "~/")):
            yield Import(name[2:], False)


def _go(_: str, text: str) -> Iterator[Import]:
    """Where the module's own name ends is not known, so every tail of a path with a host is offered."""
    for name in re.findall(r'"([^"\n]{1,300})"', " ".join(map("".join, _GO.findall(text)))):
        parts = name.split("/")
        if "." in parts[0]:
            yield from (Import("/".join(parts[start:]), True) for start in range(1, len(parts)))


def _rust(path: str, text: str) -> Iterator[Import]:
    own = posixpath.dirname(path) if path.endswith(("/lib.rs", "/main.rs")) else module_of(path)
    starts = {"crate": f"{path.rpartition('src/')[0]}src", "self": own, "super": posixpath.dirname(own)}
    for declared, used in _RUST.findall(text):
        for first, *rest in [["self", declared]] if declared else _spelled_out(used):
            if first in starts:
                yield from (
                    Import("/".join([starts[first], *rest[:n]]), True) for n in range(1, len(rest) + 1)
                )


def _spelled_out(tree: str) -> Iterator[list[str]]:
    """Each path in `a::{b, c::d}`."""
    names: list[str] = []
    depths = [0]
    for token in [*re.findall(r"\w{1,80}|[{},]", tree), ","]:
        if token == "{":
            depths.append(len(names))
        elif token in ",}":
            yield from [list(names)] if len(names) > depths[-1] else []
            del names[depths[-1] :]
            depths = depths[:-1] or [0] if token == "}" else depths
        else:
            names.append(token)


def _java(_: str, text: str) -> Iterator[Import]:
    for name in (each.replace(".", "/") for each in _JAVA.findall(text)):
        yield from (Import(name, False), Import(posixpath.dirname(name), False))


def _php(_: str, text: str) -> Iterator[Import]:
    return (Import(name.replace("\\", "/"), False) for name in _PHP.findall(text))


def _c(path: str, text: str) -> Iterator[Import]:
    for name in _C.findall(text):
        yield from (_beside(path, name), Import(name, False))


def _ruby(path: str, text: str) -> Iterator[Import]:
    for is_relative, name in _RUBY.findall(text):
        yield _beside(path, name.removesuffix(".rb")) if is_relative else Import(f"lib/{name}", False)


_READERS: dict[str, Callable[[str, str], Iterator[Import]]] = {
    "python": _python,
    "javascript": _javascript,
    "go": _go,
    "rust": _rust,
    "java": _java,
    "php": _php,
    "c": _c,
    "ruby": _ruby,
}
