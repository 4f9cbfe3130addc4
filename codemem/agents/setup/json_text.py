"""JSON that is rewritten only where its value changes, so that the rest keeps its bytes and its comments."""

import json
import math
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from difflib import SequenceMatcher
from typing import Any

from codemem.agents.setup.part import Data, Malformed
from codemem.agents.setup.servers import NAME

EMPTY = "{}\n"
_SPACE = re.compile(r"[ \t\r\n]*")
_INDENT = re.compile(r'\n([ \t]*)"')
_STRING = r'"(?:[^"\\]++|\\.)*+"'
_COMMENT = re.compile(rf"{_STRING}|(?P<blank>//[^\r\n]*|/\*.*?\*/)", re.DOTALL)
_LAST_COMMA = re.compile(rf"{_STRING}|[\[{{]\s*+,|(?P<blank>,)(?=\s*+[\]}}])", re.DOTALL)


@dataclass(frozen=True, slots=True)
class _Member:
    lead: str  # The white space before it.
    label: str  # An object's key, with its colon.
    value: str
    trail: str = ""  # What stands before its comma.
    remark: str = ""  # The comments from there to the next member.


@dataclass(frozen=True, slots=True)
class _Container:
    brackets: str
    remark: str  # The comments before the first member.
    members: list[_Member]
    has_last_comma: bool
    closing: str  # The white space before the closing bracket.


@dataclass(frozen=True, slots=True)
class _Style:
    newline: str
    step: str


def parse(text: str) -> Data:
    try:
        data = json.loads(text if text.strip() else EMPTY, parse_constant=_finite, parse_float=_finite)
    except (ValueError, RecursionError) as error:
        raise Malformed(f"is not valid JSON ({error})") from None
    if not isinstance(data, dict):
        raise Malformed("does not hold a JSON object")
    return data


def strict(text: str) -> str:
    """With spaces for comments and trailing commas, so that all else keeps its line and column."""
    return _blanked(_LAST_COMMA, _blanked(_COMMENT, text))


def rewrite(text: str, new: Data) -> str:
    """An object or list that `new` lacks stays, emptied, if it holds comments, unless it is codemem's."""
    newline = "\r\n" if "\r\n" in text else "\n"
    if not strict(text).strip():
        text = (text.rstrip() + newline).lstrip() + EMPTY
    plain = strict(text)
    indent = _INDENT.search(plain)
    style = _Style(newline, indent[1] if indent else "  ")
    start, end = _skip(plain, 0), len(plain.rstrip())
    return text[:start] + _patched(text[start:end], new, newline, style) + text[end:]


def _finite(number: str) -> float:
    """Any other would be written back as no JSON."""
    if not math.isfinite(value := float(number)):
        raise ValueError(f"it has {number[:40]}")
    return value


def _blanked(pattern: re.Pattern[str], text: str) -> str:
    return pattern.sub(lambda found: re.sub(r"[^\r\n]", " ", found[0]) if found["blank"] else found[0], text)


def _has_comments(text: str) -> bool:
    return _blanked(_COMMENT, text) != text


def _patched(text: str, new: Any, lead: str, style: _Style) -> str:
    old = json.loads(strict(text))
    if old == new:
        return text
    is_alike = type(old) is type(new) and isinstance(new, dict | list)
    if not (is_alike and ((old and new) or _has_comments(text))):
        return _dumped(new, lead, style)
    container = _container(text)
    members = container.members
    if len(members) != len(old):
        raise Malformed("has the same key twice in one object")
    usual, parts = _usual_lead(container, lead, style), list[_Member]()
    pairs = list(_pairing(old, _with_commented(old, new, members)))
    remarks = _remarks(container, {place for place, _, _ in pairs}, style)
    for place, label, value in pairs:
        if place is None:
            part = _Member(usual, label, _dumped(value, usual, style))
        else:
            member = members[place]
            body = _patched(member.value, value, member.lead, style)
            part = replace(member, lead=member.lead if place else usual, value=body, remark=remarks[place])
        parts.append(replace(part, lead=members[0].lead) if members and not parts else part)
    return _text(replace(container, remark=remarks[-1], members=parts), style)


def _usual_lead(container: _Container, lead: str, style: _Style) -> str:
    if not (members := container.members):
        return style.newline + lead.rpartition("\n")[2] + style.step
    # The first member of a one-line container does not show how the others are set off.
    return members[-1].lead or (" " if len(members) == 1 and members[0].label.endswith(" ") else "")


def _with_commented(old: Any, new: Any, members: list[_Member]) -> Any:
    if not isinstance(new, dict):
        return new
    gone = (
        key
        for key, member in zip(old, members, strict=True)
        if key not in new and _has_comments(member.value)
    )
    emptied = {key: type(old[key])() for key in gone if key != NAME}
    return {key: emptied.get(key) for key in old if key in emptied or key in new} | new if emptied else new


def _remarks(container: _Container, kept: set[int | None], style: _Style) -> dict[int, str]:
    """By place, with -1 for the opening bracket. Those of a member that goes pass to what is before it."""
    remarks, heir = {-1: container.remark}, -1
    for place, member in enumerate(container.members):
        if place in kept:
            remarks[heir := place] = member.remark
        else:
            remarks[heir] = _joined([remarks[heir], member.trail.rstrip(), member.remark], style)
    return remarks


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


def _container(text: str) -> _Container:
    """Of a valid object or array."""
    bare, plain, decoder = _blanked(_COMMENT, text), strict(text), json.JSONDecoder()
    label, has_comma, members = _skip(bare, 1), False, []
    opening, space = _gap(text[1:label])
    while label < len(text) - 1:
        value = label
        if text[0] == "{":
            value = _skip(bare, _skip(bare, decoder.raw_decode(plain, label)[1]) + 1)
        end = decoder.raw_decode(plain, value)[1]
        comma = _skip(bare, end)
        has_comma = bare[comma] == ","
        trail, after = (text[end:comma], comma + 1) if has_comma else ("", end)
        following = _skip(bare, after)
        remark, next_space = _gap(text[after:following])
        members.append(_Member(space, text[label:value], text[value:end], trail, remark))
        label, space = following, next_space
    return _Container(text[0] + text[-1], opening, members, has_comma, space)


def _gap(text: str) -> tuple[str, str]:
    """Its comments, and the white space after them."""
    end = max((found.end() for found in _COMMENT.finditer(text)), default=0)
    return text[:end], text[end:]


def _text(container: _Container, style: _Style) -> str:
    pieces = [container.brackets[0], container.remark]
    for number, member in enumerate(container.members, 1):
        has_comma = number < len(container.members) or container.has_last_comma
        ending = member.trail + "," if has_comma else member.trail.rstrip()
        pieces += [member.lead + member.label + member.value, ending, member.remark]
    return _joined([*pieces, container.closing + container.brackets[1]], style)


def _joined(pieces: list[str], style: _Style) -> str:
    """With a line break wherever a `//` comment would swallow what follows."""
    joined: list[str] = []
    for piece in filter(None, pieces):
        if joined and piece[0] not in "\r\n" and not _blanked(_COMMENT, joined[-1] + "x").endswith("x"):
            joined.append(style.newline)
        joined.append(piece)
    return "".join(joined)


def _skip(text: str, at: int) -> int:
    return match.end() if (match := _SPACE.match(text, at)) else at


def _dumped(value: Any, lead: str, style: _Style) -> str:
    """On several lines if the member has a line of its own."""
    _, own_line, margin = lead.rpartition("\n")
    text = json.dumps(value, indent=style.step if own_line else None, ensure_ascii=False)
    return text.replace("\n", style.newline + margin)
