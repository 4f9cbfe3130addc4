"""A script's words and operators in the order written, as tree-sitter-bash reads them.

The tree's shape is not passed on: it hangs the `> f` of `a && b > f` on the whole list, and can join lines.
"""

import re
import time
from collections.abc import Iterator
from functools import cache, lru_cache
from typing import TYPE_CHECKING, Literal, NamedTuple

from codemem.parsing.here_documents import HereDocument, here_documents

if TYPE_CHECKING:
    from tree_sitter import Language, Node

Kind = Literal[
    "bare", "single", "double", "ansi", "verbatim", "redirect", "operator", "skipped", "enter", "leave"
]
"""The first five are parts of words. `enter` and `leave` surround the tokens of a substitution."""


class Token(NamedTuple):
    kind: Kind
    start: int
    end: int


_SUBSTITUTIONS = ("command_substitution", "process_substitution")
_KINDS: dict[str, Kind] = {
    "raw_string": "single",
    "string": "double",
    "ansi_c_string": "ansi",
    "comment": "skipped",
    **dict.fromkeys(("word", "simple_expansion", "expansion"), "bare"),
    **dict.fromkeys(("arithmetic_expansion", "array", *_SUBSTITUTIONS), "verbatim"),
    **dict.fromkeys(("<", ">", ">>", ">|", "&>", "&>>", ">&", "<&", ">&-", "<&-"), "redirect"),
    **dict.fromkeys(("&&", "||", "|", "|&", ";", ";;", ";&", ";;&", "&", "(", ")"), "operator"),
}
_HEAD_ENDS = {
    "case_statement": "in",
    "case_item": ")",
    "c_style_for_statement": "))",
    "function_definition": ")",
}
# What the grammar misreads is hidden from it: escapes, globs, `<<`, and all but ASCII, which can crash it.
_HIDDEN = re.compile(r"\\[^'\n]|\[\[(?=\s)|(?<=\s)\]\]|<<+-?|[][]|[^\t\n -~]")
_SHOWN_AS = {"[[": "[[", "]]": "]]", "\r": " "}
_UNCLOSED: dict[str, Kind] = {"'": "single", '"': "double", "`": "verbatim"}
_BETWEEN = re.compile(r"""\\\n|(?P<operator>\n)|(?P<quote>['"`])|(?P<bare>\\'|[^\s'"`\\]+|\\)""")
_MOST_READINGS = 4
_MOST_PIPES = 200
_DEEPEST_SUBSTITUTION = 8
_FARTHEST_CALL = 20_000
_CHUNK = 1024
_SECONDS, _SECONDS_A_CHARACTER = 0.5, 1e-5


@lru_cache(maxsize=4)  # A command is read for its edits, and then again for its tests.
def tokenize(script: str) -> tuple[list[Token], dict[int, HereDocument]]:
    """The tokens, and the here-documents by the position of their `<<`. Callers must not alter them."""
    quoted: set[int] = set()
    for _ in range(_MOST_READINGS):
        documents = here_documents(script, quoted)
        shown = _shown(script, documents)
        root = _parse(shown.encode())
        tokens = list(_tokens(root, shown, 0, len(shown), 0)) if root else []
        mistaken = documents.keys() - {token.start for token in tokens if token.kind == "redirect"}
        if not root or not any(documents[at].closing for at in mistaken):
            return tokens, documents
        quoted |= mistaken
    return [], {}


def _shown(script: str, documents: dict[int, HereDocument]) -> str:
    """The script as the grammar gets it, with each character in its place."""
    parts, at = [], 0
    for document in documents.values():
        if document.closing:
            parts += [script[at : document.start], " " * (document.closing[1] - document.start)]
            at = document.closing[1]
    shown = _HIDDEN.sub(_stand_in, "".join([*parts, script[at:]]))
    if shown.count("|") > _MOST_PIPES:  # The grammar's memory grows with the square of a pipeline's length.
        shown = shown.replace("||", "&&").replace("|&", "; ").replace("|", ";")
    return shown


def _stand_in(match: re.Match[str]) -> str:
    text = match[0]
    return "<".ljust(len(text)) if text[0] == "<" else _SHOWN_AS.get(text, "_" * len(text))


@cache
def _grammar() -> "Language":
    import tree_sitter
    import tree_sitter_bash

    return tree_sitter.Language(tree_sitter_bash.language())


def _parse(source: bytes) -> "Node | None":
    """None if it takes far longer than any script would: recovering from errors can be quadratic."""
    import tree_sitter

    parser = tree_sitter.Parser(_grammar())
    if len(source) <= _CHUNK:
        return parser.parse(source).root_node
    deadline = time.thread_time() + _SECONDS + _SECONDS_A_CHARACTER * len(source)
    tree = parser.parse(lambda at, _: source[at : at + _CHUNK] if time.thread_time() < deadline else b"")
    return tree.root_node if time.thread_time() < deadline else None


def _tokens(root: "Node", shown: str, at: int, limit: int, depth: int) -> Iterator[Token]:
    """The tokens under `root` between two positions. An unclosed quote takes all that follows."""
    for node, kind in _leaves(root, shown):
        start, end = (node.start_byte, node.end_byte) if node else (limit, limit)
        if start < at or end > limit:
            continue
        if start > at and shown[at:start] != " ":
            for found in _BETWEEN.finditer(shown, at, start):
                if found["quote"]:
                    yield Token(_UNCLOSED[found[0]], found.start(), limit)
                    return
                if found.lastgroup:
                    yield Token("operator" if found["operator"] else "bare", *found.span())
        if node and kind in ("double", "verbatim") and depth < _DEEPEST_SUBSTITUTION:
            yield from _substitutions(node, shown, depth + 1)
        if end > start:
            yield Token(kind, start, end)
        at = end


def _substitutions(word: "Node", shown: str, depth: int) -> Iterator[Token]:
    for node in [word] if word.type in _SUBSTITUTIONS else word.named_children:
        if node.type in _SUBSTITUTIONS and node.child_count > 2:
            opening, *_, closing = node.children
            yield Token("enter", opening.end_byte, opening.end_byte)
            yield from _tokens(node, shown, opening.end_byte, closing.start_byte, depth)
            yield Token("leave", closing.start_byte, closing.start_byte)


def _leaves(root: "Node", shown: str) -> Iterator[tuple["Node | None", Kind]]:
    """The nodes that are tokens, and then None. The rest, such as keywords, is read from between them."""
    stack = [(node, False) for node in reversed(root.children)]
    while stack:
        node, is_skipped = stack.pop()
        name = node.type
        if is_skipped or (name == "function_definition" and _is_never_called(node, shown)):
            yield node, "skipped"
        elif kind := _KINDS.get(name):
            if name != "word" or not shown[node.start_byte : node.start_byte + 1].isspace():
                yield node, kind
        elif name == "test_command" or (name == "compound_statement" and shown[node.start_byte] == "("):
            yield node, "verbatim"
        elif children := node.children:
            head = _head(name, children) if name in _HEAD_ENDS else 0
            stack += [(children[index], index < head) for index in range(len(children) - 1, -1, -1)]
    yield None, "skipped"


def _head(name: str, children: list["Node"]) -> int:
    """How many children come before the first that holds commands."""
    return next((index + 1 for index, child in enumerate(children) if child.type == _HEAD_ENDS[name]), 0)


def _is_never_called(function: "Node", shown: str) -> bool:
    name = function.child_by_field_name("name")
    text = shown[name.start_byte : name.end_byte] if name else ""
    return shown.find(text, function.end_byte, function.end_byte + _FARTHEST_CALL) < 0
