"""The edits that a reply to Aider proposes, in its `diff`, `udiff` and `whole` formats."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

_SEARCH = re.compile(r"<{5,9} SEARCH>?\s*$")
_DIVIDER = re.compile(r"={5,9}\s*$")
_REPLACE = re.compile(r">{5,9} REPLACE\s*$")
_FENCE = re.compile(r"(`{3,9})[\w+#.-]{0,30}\s*$|<(source|code|pre|codeblock|sourcecode)>\w{0,30}\s*$")
_PATH = re.compile(r"[\w@~./\\][\w@+~./\\()\[\]-]{0,300}")


@dataclass(frozen=True, slots=True)
class Proposal:
    path: str
    old: str | None
    """None if `new` is the whole file."""
    new: str


def read_reply(lines: list[str]) -> tuple[str, list[Proposal]]:
    """The reply's prose and its proposals. Only Aider's answer tells whether a listing was a whole file."""
    prose: list[str] = []
    proposals: list[Proposal] = []
    rest, previous = iter(lines), ""
    for line in rest:
        if not (fence := _FENCE.match(line)):
            prose.append(line)
            previous = line if line.strip() else previous
            continue
        closing = fence[1] or f"</{fence[2]}>"
        body, named = list(_fenced(rest, closing)), _path(previous)
        edits = list(_blocks(body, named or (proposals[-1].path if proposals else ""))) or list(_hunks(body))
        proposals += edits or ([Proposal(named, None, _text(body))] if named else [])
        prose += [] if edits or named else [line, *body, closing]
        previous = ""
    return "\n".join(prose).strip(), proposals


def _fenced(lines: Iterator[str], closing: str) -> Iterator[str]:
    """A fence inside a SEARCH/REPLACE block closes nothing."""
    in_block = False
    for line in lines:
        if line.rstrip() == closing and not in_block:
            return
        in_block = not _REPLACE.match(line) if in_block else bool(_SEARCH.match(line))
        yield line


def _blocks(body: list[str], path: str) -> Iterator[Proposal]:
    sides: list[list[str]] = []
    for line in body:
        if _SEARCH.match(line):
            sides = [[]]
        elif not sides:
            path = _path(line) or path
        elif len(sides) == 1 and _DIVIDER.match(line):
            sides.append([])
        elif len(sides) == 2 and _REPLACE.match(line):
            yield Proposal(path, _text(sides[0]), _text(sides[1]))
            sides = []
        else:
            sides[-1].append(line)


def _hunks(body: list[str]) -> Iterator[Proposal]:
    """Aider's unified diffs have no line numbers."""
    path = ""
    hunk: list[str] = []
    for line, following in zip([*body, "@@"], [*body[1:], "", ""], strict=False):
        is_header = line.startswith("--- ") and following.startswith("+++ ")
        if is_header or line.startswith("@@"):
            old, new = ([kept[1:] for kept in hunk if not kept.startswith(other)] for other in "+-")
            if path and old != new:
                yield Proposal(path, _text(old), _text(new))
            path, hunk = following[4:].strip() if is_header else path, []
        elif line != f"+++ {path}":
            hunk.append(line)


def _path(line: str) -> str:
    name = line.strip().strip("#*`: ")
    return name.replace("\\", "/") if _PATH.fullmatch(name) and not name.endswith(".") else ""


def _text(lines: list[str]) -> str:
    return "".join(line + "\n" for line in lines)
