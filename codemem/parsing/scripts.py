"""What a Python script does to files, found by reading it. Nothing is ever executed."""

import ast
import warnings
from collections.abc import Sequence
from dataclasses import dataclass, replace

from codemem.model.events import Replaced, Splice, Spliced, Wrote
from codemem.parsing.listings import split_lines
from codemem.parsing.plans import FixedPlan, RegexPlan, unknown_plan
from codemem.parsing.regexes import Substitution, compiled, template

Edit = Replaced | Spliced | Wrote

_LONGEST_SCRIPT = 100_000
_MOST_EDITS = 64
_REGEX_FLAGS = {"DOTALL": "s", "S": "s", "MULTILINE": "m", "M": "m", "IGNORECASE": "i", "I": "i"}


@dataclass(frozen=True, slots=True)
class _File:
    path: str
    mode: str = "r"


@dataclass(frozen=True, slots=True)
class _Content:
    """The text or the lines read from `path`, after `edits`."""

    path: str
    edits: tuple[Edit, ...] = ()


_Value = str | int | _File | _Content | None


def script_edits(source: str) -> list[Edit]:
    if "write" not in source or len(source) > _LONGEST_SCRIPT:
        return []
    reader = _Reader()
    try:
        with warnings.catch_warnings(action="ignore"):
            reader.visit(ast.parse(source))
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return []
    return [edit for edit in reader.edits if edit.path not in reader.own]


class _Reader(ast.NodeVisitor):
    """Follows constants and file contents through assignments, taking every branch in order.

    A list of strings is held as the text that they add up to.
    """

    def __init__(self) -> None:
        self.names: dict[str, _Value] = {}
        self.read: set[str] = set()
        self.own: set[str] = set()
        self.edits: list[Edit] = []
        self.loops = 0

    def visit_Assign(self, node: ast.Assign) -> None:
        self._bind(node.targets[0], self._value(node.value))

    def visit_AugAssign(self, node: ast.AugAssign) -> None:
        self._bind(node.target, self._value(ast.BinOp(node.target, node.op, node.value)))

    def visit_For(self, node: ast.For | ast.While) -> None:
        self.loops += 1
        if isinstance(node, ast.For):
            self.names.update({name.id: None for name in ast.walk(node.target) if isinstance(name, ast.Name)})
        self.generic_visit(node)
        self.loops -= 1

    def visit_While(self, node: ast.While) -> None:
        self.visit_For(node)

    def visit_Delete(self, node: ast.Delete) -> None:
        self._bind(node.targets[0], "")

    def visit_withitem(self, node: ast.withitem) -> None:
        self._bind(node.optional_vars, self._value(node.context_expr))

    def visit_Call(self, node: ast.Call) -> None:
        self._value(node)

    def _bind(self, target: ast.expr | None, value: _Value) -> None:
        if isinstance(target, ast.Name):
            self.names[target.id] = None if self.loops and isinstance(value, int) else value
        elif isinstance(target, ast.Subscript) and isinstance(span := target.slice, ast.Slice):
            self._splice(target.value, self._value(span.lower), self._value(span.upper), value)
        elif isinstance(target, ast.Subscript):
            index = self._value(target.slice)
            self._splice(target.value, index, index + 1 if isinstance(index, int) else None, value)

    def _splice(self, holder: ast.expr, start: _Value, end: _Value, text: _Value) -> None:
        """Change a list of lines in place."""
        if not isinstance(holder, ast.Name):
            return
        content = self.names.pop(holder.id, None)
        if isinstance(content, _Content):
            edit = Spliced(content.path, unknown_plan)
            if isinstance(start, int) and isinstance(end, int) and isinstance(text, str) and start <= end:
                edit = Spliced(content.path, FixedPlan(Splice(start, end, tuple(split_lines(text)))))
            self.names[holder.id] = _edited(content, edit)

    def _value(self, node: ast.expr | None) -> _Value:
        if isinstance(node, ast.Constant):
            return node.value if isinstance(node.value, str | int) else None
        if isinstance(node, ast.List):
            texts = [text for item in node.elts if isinstance(text := self._value(item), str)]
            is_known = len(texts) == len(node.elts) and 0 < sum(map(len, texts)) < _LONGEST_SCRIPT
            return "".join(texts) if is_known else None
        if isinstance(node, ast.Name):
            return self.names.get(node.id)
        if isinstance(node, ast.BinOp) and isinstance(node.op, ast.Add):
            left, right = self._value(node.left), self._value(node.right)
            if isinstance(left, int) and isinstance(right, int):
                return left + right if left + right < _LONGEST_SCRIPT else None
            if isinstance(left, _Content) and isinstance(right, str):
                return _edited(left, Wrote(left.path, right, append=True))
            if isinstance(left, str) and isinstance(right, str) and len(left + right) < _LONGEST_SCRIPT:
                return left + right
        return self._call(node) if isinstance(node, ast.Call) else None

    def _call(self, node: ast.Call) -> _Value:
        owner = self._value(node.func.value) if isinstance(node.func, ast.Attribute) else None
        name = node.func.attr if isinstance(node.func, ast.Attribute) else getattr(node.func, "id", "")
        values = [self._value(argument) for argument in node.args]
        first, second, third = [*values, None, None, None][:3]
        if isinstance(owner, _File):
            return self._on_file(owner, name, first)
        if isinstance(node.func, ast.Attribute) and name in ("insert", "append", "extend", "pop", "remove"):
            self._splice(node.func.value, first, first, second if name == "insert" else None)
            return None
        if name == "join" and owner == "":
            return first
        if name in ("open", "Path") and isinstance(first, str | _File):
            mode = next((self._value(k.value) for k in node.keywords if k.arg == "mode"), second)
            return _File(
                first if isinstance(first, str) else first.path, mode if isinstance(mode, str) else "r"
            )
        if not isinstance(first, str) or not isinstance(second, str):
            return None
        if name == "replace" and isinstance(owner, _Content) and first:
            return _edited(owner, Replaced(owner.path, first, second, everywhere=len(values) < 3))
        if name == "sub" and isinstance(third, _Content):
            return _edited(third, _substitution(third.path, first, second, node))
        return None

    def _on_file(self, file: _File, method: str, argument: _Value) -> _Value:
        if method == "open":
            return replace(file, mode=argument if isinstance(argument, str) else "r")
        if method in ("read", "read_text", "readlines"):
            self.read.add(file.path)
            return _Content(file.path)
        if method in ("write", "write_text", "writelines") and len(self.edits) < _MOST_EDITS:
            self.edits += [edit for edit in self._written(file, argument) if edit not in self.edits]
        return None

    def _written(self, file: _File, value: _Value) -> Sequence[Edit]:
        if isinstance(value, _Content) and value.path == file.path:
            return value.edits
        if isinstance(value, str) and "a" in file.mode:
            return [Wrote(file.path, value, append=True)]
        # A file that was never read is the script's own output, not an edit to the project.
        if file.path not in self.read:
            self.own.add(file.path)
            return []
        return [Spliced(file.path, unknown_plan)]


def _edited(content: _Content, edit: Edit) -> _Content:
    return replace(content, edits=(*content.edits[:_MOST_EDITS], edit))


def _substitution(path: str, pattern: str, replacement: str, call: ast.Call) -> Spliced:
    named = {node.attr for node in ast.walk(call) if isinstance(node, ast.Attribute)}
    flags = "".join(sorted({letter for name, letter in _REGEX_FLAGS.items() if name in named}))
    everywhere = len(call.args) < 4 and not any(keyword.arg == "count" for keyword in call.keywords)
    plain = Substitution(pattern, template(replacement, "python"), everywhere)
    flagged = replace(plain, pattern=f"(?{flags}){pattern}") if flags else plain
    texts = plain.as_texts()
    fallback = Replaced(path, *texts, everywhere) if texts else None
    return Spliced(path, RegexPlan(flagged) if compiled(flagged.pattern) else unknown_plan, fallback)
