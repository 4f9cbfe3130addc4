"""JSON that is rewritten only where its value changes, so that the rest keeps its bytes."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from difflib import SequenceMatcher
from typing import Any

from codemem.agents.setup.part import Data, Malformed

EMPTY = "{}\n"
_SPACE = re.compile(r"[ \t\r\n]*")
_INDENT = re.compile(r'\n([ \t]*)"')


@dataclass(frozen=True, slots=True)
class _Member:
    lead: str  # The white space before it.
    label: str  # An object's key, with its colon.
    value: str
    trail: str = ""  # The white space before its comma.


@dataclass(frozen=True, slots=True)
class _Style:
    newline: str
    step: str


def parse(text: str) -> Data:
    try:
        data = json.loads(text if text.strip() else EMPTY, parse_constant=_refuse)
    except (ValueError, RecursionError) as error:
        raise Malformed(f"is not valid JSON ({error})") from None
    if not isinstance(data, dict):
        raise Malformed("does not hold a JSON object")
    return data


def rewrite(text: str, new: Data) -> str:
    text = text if text.strip() else EMPTY
    indent = _INDENT.search(text)
    style = _Style("\r\n" if "\r\n" in text else "\n", indent[1] if indent else "  ")
    start, end = _skip(text, 0), len(text.rstrip())
    return text[:start] + _patched(text[start:end], new, style.newline, style) + text[end:]


def _refuse(constant: str) -> None:
    raise ValueError(f"it has {constant}")


def _patched(text: str, new: Any, lead: str, style: _Style) -> str:
    old = json.loads(text)
    if old == new:
        return text
    if not (old and new and type(old) is type(new) and isinstance(new, dict | list)):
        return _dumped(new, lead, style)
    members = list(_members(text))
    if len(members) != len(old):
        raise Malformed("has the same key twice in one object")
    # The first member of a one-line container does not show how the others are set off.
    usual = members[-1].lead or (" " if len(members) == 1 and members[0].label.endswith(" ") else "")
    parts: list[str] = []
    for place, label, value in _pairing(old, new):
        if place is None:
            before, body, after = usual, label + _dumped(value, usual, style), ""
        else:
            member = members[place]
            before, after = member.lead if place else usual, member.trail
            body = member.label + _patched(member.value, value, member.lead, style)
        parts.append((before if parts else members[0].lead) + body + after)
    return text[0] + ",".join(parts).rstrip() + text[len(text[:-1].rstrip()) :]


def _pairing(old: Any, new: Any) -> Iterator[tuple[int | None, str, Any]]:
    """For each member of `new`: the place of the old one that it continues, its label and its value."""
    if isinstance(new, dict):
        places = {key: place for place, key in enumerate(old)}
        yield from ((places.get(key), f"{json.dumps(key)}: ", value) for key, value in new.items())
        return
    matcher = SequenceMatcher(None, list(map(repr, old)), list(map(repr, new)), autojunk=False)
    for _, old_start, old_end, start, end in matcher.get_opcodes():
        for place, value in enumerate(new[start:end], old_start):
            yield (place if place < old_end else None), "", value


def _members(text: str) -> Iterator[_Member]:
    """Of a valid object or array that is not empty."""
    decoder, at = json.JSONDecoder(), 1
    while at < len(text):
        label = value = _skip(text, at)
        if text[0] == "{":
            colon = _skip(text, decoder.raw_decode(text, label)[1])
            value = _skip(text, colon + 1)
        end = decoder.raw_decode(text, value)[1]
        comma = _skip(text, end)
        trail = text[end:comma] if text[comma] == "," else ""
        yield _Member(text[at:label], text[label:value], text[value:end], trail)
        at = comma + 1


def _skip(text: str, at: int) -> int:
    return match.end() if (match := _SPACE.match(text, at)) else at


def _dumped(value: Any, lead: str, style: _Style) -> str:
    """On several lines if the member has a line of its own."""
    _, own_line, margin = lead.rpartition("\n")
    text = json.dumps(value, indent=style.step if own_line else None, ensure_ascii=False)
    return text.replace("\n", style.newline + margin)
