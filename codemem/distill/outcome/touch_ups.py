"""Edits after a test run that leave its result standing: formatting, and what a linter asked for."""

import re
from collections import Counter
from collections.abc import Collection

from codemem.distill.outcome.code_state import CodeState, file_name

_MAX_LINT_LINES = 12
_TOKEN = re.compile(r"""\w+|(["'])[^"'\n]{0,200}\1|[^\s\w,;]""")
_BRACKETS = frozenset("()[]{}")
_TRAILING_COMMENT = re.compile(r""" (?://|# )[^"'`]{0,300}$""")
_LOGIC = re.compile(
    r"\b(?:\d+|if|else|for|while|return|not|and|or|true|false|True|False)\b|[=!<>]="
    r"|&&|\|\|| [-+*/%<>] |!(?=[\w(])"
)
_INDENTED = (".py", ".pyi", ".yml", ".yaml")


def only_touched_up(tested: CodeState, final: CodeState, linted: Collection[str]) -> bool:
    """`linted` are the paths that a linter has faulted since the run."""
    names = {name for name, _, _ in tested.lines ^ final.lines}
    faulted = set(map(file_name, linted))
    for name in names:
        old, new = _replaced_lines(name, tested, final)
        if not (_same_but_for_layout(name, old, new) or (name in faulted and _same_logic(old, new))):
            return False
    return True


def _replaced_lines(name: str, tested: CodeState, final: CodeState) -> tuple[list[str], list[str]]:
    """The file's lines that went and came between the two states, in their order."""
    gained = Counter({line: count for file, line, count in final.lines if file == name})
    gained.subtract({line: count for file, line, count in tested.lines if file == name})

    def in_order(left: Counter[str], adding: CodeState, removing: CodeState) -> list[str]:
        added = (
            line for c in adding.changes if file_name(c.path) == name for h in c.hunks for line in h.added
        )
        removed = (
            line for c in removing.changes if file_name(c.path) == name for h in c.hunks for line in h.removed
        )
        lines = []
        for line in map(str.rstrip, (*added, *removed)):
            if left[line] > 0:
                left[line] -= 1
                lines.append(_TRAILING_COMMENT.sub("", line).rstrip())
        return lines

    return in_order(-gained, tested, final), in_order(+gained, final, tested)


def _same_but_for_layout(name: str, old: list[str], new: list[str]) -> bool:
    if not (old and new):
        return False
    if name.endswith(_INDENTED) and _indents(old, new) != _indents(new, old):
        return False
    # Wrapping a line moves its closing brackets among those of other lines.
    ignored = _BRACKETS if len(old) != len(new) else frozenset()
    return _tokens(old, ignored) == _tokens(new, ignored)


def _indents(lines: list[str], others: list[str]) -> list[int]:
    return [len(line) - len(line.lstrip()) for line in (lines if len(lines) == len(others) else lines[:1])]


def _tokens(lines: list[str], ignored: frozenset[str]) -> list[str]:
    found = (match[0].replace("'", '"') for line in lines for match in _TOKEN.finditer(line))
    return [token for token in found if token not in ignored]


def _same_logic(old: list[str], new: list[str]) -> bool:
    """A few lines in which names, types or imports changed, but no number, operator or branch."""
    is_small = 0 < len(old) + len(new) <= _MAX_LINT_LINES
    return is_small and _LOGIC.findall("\n".join(old)) == _LOGIC.findall("\n".join(new))
