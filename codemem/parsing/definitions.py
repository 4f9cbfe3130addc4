"""What tree-sitter finds defined in a text."""

import re
from dataclasses import dataclass
from typing import TYPE_CHECKING

from codemem.parsing.languages import STAND_IN, Language, load

if TYPE_CHECKING:
    from tree_sitter import Node

_KINDS = ("function", "class", "module", "value")
"""Where two patterns capture one node, the earlier kind wins."""
_MAX_DEPTH = 40
_MAX_NAME_CHARS = 200
_TYPE_ARGUMENTS = re.compile(r"<[^()]*>|\[.*\]")
_NOT_PART_OF_NAME = re.compile(r"^(?:(?:module\.)?exports|this)\.|\.prototype\b|^[*&(.]+|\s")
_DECORATORS = ("decorator", "attribute_item")
_WRAPPERS = ("decorated_definition", "template_declaration", "export_statement")


@dataclass(frozen=True, slots=True)
class Definition:
    """A name qualified with dots, and its lines: from 1, inclusive, with its decorators."""

    name: str
    start: int
    end: int
    kind: str = "function"


def parse(language: Language, text: str) -> "Node":
    from tree_sitter import Parser

    return Parser(load(language)[0]).parse(text.encode(errors="replace")).root_node


def definitions(language: Language, root: "Node") -> tuple[Definition, ...]:
    """In the order of the text, so that a class comes before its members. Locals are left out."""
    found: list[Definition] = []
    around: list[tuple[int, Definition]] = []
    for node, kind, name in _captured(language, root):
        while around and around[-1][0] <= node.start_byte:
            around.pop()
        if around:
            end, outer = around[-1]
            same_node = end == node.end_byte and outer.name.rpartition(".")[2] == name
            if outer.kind == "function" or kind == "value" or (same_node and outer.kind != "module"):
                continue
            name = f"{outer.name}.{name}"
        found.append(Definition(name, _first_row(node) + 1, _last_row(node) + 1, kind))
        around.append((node.end_byte, found[-1]))
    return tuple(found)


def _captured(language: Language, root: "Node") -> "list[tuple[Node, str, str]]":
    from tree_sitter import QueryCursor

    cursor = QueryCursor(load(language)[1])
    cursor.set_max_start_depth(_MAX_DEPTH)
    captured = []
    for _, nodes in cursor.matches(root):
        kind = next(kind for kind in _KINDS if kind in nodes)
        name = ".".join(_name(nodes[part][0]) for part in ("owner", "name") if part in nodes)
        if name and name != STAND_IN:
            captured.append((nodes[kind][0], kind, name))
    return sorted(captured, key=lambda item: (item[0].start_byte, -item[0].end_byte, _KINDS.index(item[1])))


def _name(node: "Node") -> str:
    text = (node.text or b"")[:_MAX_NAME_CHARS].decode(errors="replace").replace("::", ".")
    if node.child_count and "operator" not in text:
        text = _TYPE_ARGUMENTS.sub("", text)
    return _NOT_PART_OF_NAME.sub("", text)


def _first_row(node: "Node") -> int:
    if (parent := node.parent) and parent.type in _WRAPPERS:
        node = parent
    while (previous := node.prev_named_sibling) and previous.type in _DECORATORS:
        node = previous
    return node.start_point[0]


def _last_row(node: "Node") -> int:
    """A `#define` takes in its line feed, and so ends at the start of the next row."""
    row, column = node.end_point
    return row if column else max(row - 1, node.start_point[0])
