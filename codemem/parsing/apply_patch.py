"""The `*** Begin Patch` format, which has no line numbers."""

import re
from collections.abc import Iterator

from codemem.model.events import Removed, Replaced, Wrote

_HEADER = re.compile(r"^\*\*\* (Add|Update|Delete) File: (.+)$", re.MULTILINE)


def parse_apply_patch(text: str) -> list[Replaced | Wrote | Removed]:
    """The edits in order. Those of a moved file keep its old path, where their context was seen."""
    edits: list[Replaced | Wrote | Removed] = []
    parts = _HEADER.split(text.replace("\r\n", "\n").partition("\n*** End Patch")[0])[1:]
    for verb, name, body in zip(parts[::3], parts[1::3], parts[2::3], strict=True):
        path, lines = name.strip(), body.rstrip("\n").split("\n")[1:]
        if verb == "Delete":
            edits.append(Removed(path))
        elif verb == "Add":
            content = "".join(line[1:] + "\n" for line in lines if line.startswith("+"))
            edits.append(Wrote(path, content, created=True))
        else:
            edits.extend(_replacements(path, lines))
    return edits


def _replacements(path: str, lines: list[str]) -> Iterator[Replaced | Wrote]:
    old: list[str] = []
    new: list[str] = []
    for line in [*lines, "@@"]:
        if line.startswith("@@"):
            if new and not old:
                yield Wrote(path, "\n".join(new) + "\n", append=True)
            elif old != new:
                yield Replaced(path, "\n".join(old) + ("" if new else "\n"), "\n".join(new))
            old, new = [], []
        if line[:1] in ("", " ", "-"):
            old.append(line[1:])
        if line[:1] in ("", " ", "+"):
            new.append(line[1:])
